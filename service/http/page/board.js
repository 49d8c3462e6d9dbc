// The canvas: where it looks, and when it is drawn.

import { Painter } from "./painter.js";

/** @typedef {import("./api.js").Point} Point */
/** @typedef {import("./api.js").Rect} Rect */

/** @typedef {import("./painter.js").Scene} Scene */

/** @typedef {{x: number, y: number, scale: number}} Camera The centre in tiles, and the scale. */

const MAX_SCALE = 96; // pixels a tile

export class Board {
  scale = 1;
  centre = { x: 0, y: 0 }; // in tiles
  #fitted = true; // until the user moves the view, it follows the window's size
  #drawPending = false;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {() => Scene | null} getScene
   * @param {() => void} onMove Called when the user has moved the camera.
   */
  constructor(canvas, getScene, onMove) {
    this.canvas = canvas;
    this.painter = new Painter(this);
    this.getScene = getScene;
    this.onMove = onMove;
    new ResizeObserver(() => this.settle()).observe(canvas);
  }

  /** @type {Camera | null} Null while the whole map is shown. */
  get camera() {
    return this.#fitted ? null : { ...this.centre, scale: this.scale };
  }

  set camera(camera) {
    this.#fitted = !camera;
    if (camera) [this.centre, this.scale] = [{ x: camera.x, y: camera.y }, camera.scale];
  }

  /** Brings the camera within the limits of the map and the window. */
  settle() {
    const bounds = this.getScene()?.bounds;
    if (!bounds) return;
    const [x, y, width, height] = bounds;
    if (this.#fitted) this.centre = { x: x + width / 2, y: y + height / 2 };
    this.scale = this.#fitted ? this.#fittingScale() : this.#limitScale(this.scale);
    this.centre.x = Math.min(Math.max(this.centre.x, x), x + width);
    this.centre.y = Math.min(Math.max(this.centre.y, y), y + height);
    this.redraw();
  }

  fit() {
    this.camera = null;
    this.settle();
    this.onMove();
  }

  /**
   * @param {number} right In pixels.
   * @param {number} down
   */
  pan(right, down) {
    if (!this.getScene()) return;
    const { centre, scale } = this;
    this.camera = { x: centre.x - right / scale, y: centre.y - down / scale, scale };
    this.settle();
    this.onMove();
  }

  /**
   * @param {number} factor
   * @param {Point} [pixel] It stays over the same place on the map.
   */
  zoom(factor, pixel = this.toPixel([this.centre.x, this.centre.y])) {
    if (!this.getScene()) return;
    const place = this.toPlace(pixel);
    this.scale = this.#limitScale(this.scale * factor);
    const moved = this.toPixel(place);
    this.pan(pixel[0] - moved[0], pixel[1] - moved[1]);
  }

  /**
   * @param {Point} place In tiles, with fractions.
   * @returns {Point}
   */
  toPixel([x, y]) {
    return [
      (x - this.centre.x) * this.scale + this.canvas.clientWidth / 2,
      (y - this.centre.y) * this.scale + this.canvas.clientHeight / 2,
    ];
  }

  /**
   * @param {Point} pixel
   * @returns {Point}
   */
  toPlace([x, y]) {
    return [
      (x - this.canvas.clientWidth / 2) / this.scale + this.centre.x,
      (y - this.canvas.clientHeight / 2) / this.scale + this.centre.y,
    ];
  }

  /** @param {Rect} rect */
  middleOf([x, y, width, height]) {
    return this.toPixel([x + width / 2, y + height / 2]);
  }

  /** Draws once, before the next frame, however often it is called. */
  redraw() {
    if (this.#drawPending) return;
    this.#drawPending = true;
    requestAnimationFrame(() => {
      this.#drawPending = false;
      this.#draw();
    });
  }

  /** @param {number} scale */
  #limitScale(scale) {
    return Math.min(Math.max(scale, this.#fittingScale() / 2), MAX_SCALE);
  }

  #fittingScale() {
    const [, , width, height] = this.getScene()?.bounds ?? [0, 0, 1, 1];
    const { clientWidth, clientHeight } = this.canvas;
    return Math.min((0.96 * clientWidth) / width, (0.96 * clientHeight) / height, MAX_SCALE) || 1;
  }

  #draw() {
    const { canvas, painter } = this;
    const { context } = painter;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
    const scene = this.getScene();
    if (scene) painter.draw(scene);
  }
}
