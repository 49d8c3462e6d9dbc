// The canvas: where it looks, and what it draws.

import { existsFor, labelOf } from "./areas.js";
import { contextOf } from "./dom.js";
import { COLOURS } from "./marks.js";
import { OUTWARD, lineOf } from "./passages.js";

/** @typedef {import("./api.js").Point} Point */
/** @typedef {import("./api.js").Rect} Rect */

/**
 * @typedef {object} Scene
 * @property {Rect} bounds
 * @property {HTMLCanvasElement[]} layers A pixel a tile, from the bottom up.
 * @property {number} size Of the footprint.
 * @property {Point | null} from
 * @property {Rect[]} goals
 * @property {number} range
 * @property {Point[]} path
 * @property {[index: number, id: number][]} links That the path takes.
 * @property {import("./passages.js").Passage[]} passages
 * @property {Point[]} obstacles
 * @property {import("./areas.js").Area[]} areas
 * @property {number | undefined} team
 * @property {Rect[]} avoid
 * @property {Rect[]} stopAt
 * @property {Rect | null} cursor
 */

/** @typedef {{x: number, y: number, scale: number}} Camera The centre in tiles, and the scale. */

const MAX_SCALE = 96; // pixels a tile
const GRID_SCALE = 10; // the least at which lines are drawn between tiles
const OBSTACLE_MARK = { least: 9, most: 20 }; // pixels, and always wider than the route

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
    this.context = contextOf(canvas);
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

  /**
   * @param {Rect} rect
   * @returns {Rect}
   */
  #toPixels([x, y, width, height]) {
    return [...this.toPixel([x, y]), width * this.scale, height * this.scale];
  }

  #draw() {
    const { canvas, context } = this;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
    const scene = this.getScene();
    if (!scene) return;

    context.imageSmoothingEnabled = this.scale < 1.5;
    for (const layer of scene.layers) context.drawImage(layer, ...this.#toPixels(scene.bounds));
    if (this.scale >= GRID_SCALE) this.#drawGrid(scene.bounds);
    for (const area of scene.areas) this.#drawArea(area, existsFor(area, scene.team));
    this.#drawPassages(scene);
    for (const rect of scene.avoid) this.#drawBox(rect, COLOURS.avoid);
    for (const rect of scene.stopAt) this.#drawBox(rect, COLOURS.stopAt);
    const { range, size, from } = scene;
    for (const [x, y, across, down] of scene.goals)
      this.#drawBox([x - range, y - range, across + 2 * range, down + 2 * range], COLOURS.goal);
    if (from) this.#drawBox([...from, size, size], COLOURS.start);
    if (scene.path.length) this.#drawPath(scene, size);
    this.#drawObstacles(scene.obstacles);
    if (from) this.#drawDot(this.middleOf([...from, size, size]), 7, COLOURS.start);
    for (const goal of scene.goals) this.#drawDot(this.middleOf(goal), 7, COLOURS.goal);
    if (scene.cursor) this.#drawBox(scene.cursor, COLOURS.cursor);
  }

  /** @param {Rect} bounds */
  #drawGrid(bounds) {
    const { context, scale, canvas } = this;
    const [left, top, width, height] = this.#toPixels(bounds);
    const [right, bottom] = [left + width, top + height];
    context.fillStyle = "rgb(0 0 0 / 7%)";
    for (
      let x = left < 0 ? left % scale : left;
      x < Math.min(right, canvas.clientWidth);
      x += scale
    )
      context.fillRect(Math.round(x), top, 1, height);
    for (let y = top < 0 ? top % scale : top; y < Math.min(bottom, canvas.clientHeight); y += scale)
      context.fillRect(left, Math.round(y), width, 1);
  }

  /**
   * @param {Rect} rect
   * @param {string} colour
   */
  #drawBox(rect, colour) {
    const { context } = this;
    Object.assign(context, { fillStyle: `${colour}33`, strokeStyle: colour, lineWidth: 1.5 });
    context.fillRect(...this.#toPixels(rect));
    context.strokeRect(...this.#toPixels(rect));
  }

  /**
   * Its terrain and obstacle are in the ground's layer. One that the team doesn't see is dashed.
   * @param {import("./areas.js").Area} area
   * @param {boolean} exists
   */
  #drawArea(area, exists) {
    const { context } = this;
    const box = this.#toPixels(area.rect);
    context.save();
    context.fillStyle = COLOURS.extraCost;
    if (exists && area.extra_cost) context.fillRect(...box);
    context.setLineDash(exists ? [] : [4, 4]);
    Object.assign(context, { strokeStyle: COLOURS.area, lineWidth: 1.5 }).strokeRect(...box);
    context.setLineDash([]);
    Object.assign(context, { font: "12px system-ui", fillStyle: COLOURS.area, lineJoin: "round" });
    Object.assign(context, { strokeStyle: "#fff", lineWidth: 3 });
    context.strokeText(labelOf(area), box[0] + 3, box[1] + 13);
    context.fillText(labelOf(area), box[0] + 3, box[1] + 13);
    context.restore();
  }

  /**
   * As one shape, so that marks that overlap don't hide each other with their outlines.
   * @param {Point[]} tiles
   */
  #drawObstacles(tiles) {
    const { context } = this;
    const side = Math.min(Math.max(0.6 * this.scale, OBSTACLE_MARK.least), OBSTACLE_MARK.most);
    const marks = new Path2D();
    for (const tile of tiles) {
      const [x, y] = this.middleOf([...tile, 1, 1]);
      marks.rect(x - side / 2, y - side / 2, side, side);
    }
    Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 }).stroke(marks);
    Object.assign(context, { fillStyle: COLOURS.obstacle }).fill(marks);
  }

  /**
   * Adds an arrowhead whose tip lies a little way on from a pixel.
   * @param {Path2D} path
   * @param {Point} pixel
   * @param {Point} direction
   */
  #addArrowhead(path, [x, y], [dx, dy]) {
    const scale = Math.min(Math.max(this.scale / 5, 3), 8) / (Math.hypot(dx, dy) || 1);
    const [right, down] = [dx * scale, dy * scale];
    path.moveTo(x - down, y + right);
    path.lineTo(x + right, y + down);
    path.lineTo(x + down, y - right);
  }

  /**
   * Arrowheads point the way in which alone a fence or a link may be passed.
   * @param {Scene} scene
   */
  #drawPassages({ passages, bounds, team }) {
    const { context } = this;
    const [fences, links, ends] = [new Path2D(), new Path2D(), new Path2D()];
    for (const passage of passages.filter((each) => existsFor(each, team))) {
      const line = lineOf(passage, bounds)?.map((corner) => this.toPixel(corner));
      const pixels = line ?? passage.link?.map((end) => this.middleOf([...end, 1, 1]));
      if (!pixels) continue;
      const [[x0, y0], [x1, y1]] = pixels;
      (line ? fences : links).moveTo(x0, y0);
      (line ? fences : links).lineTo(x1, y1);
      for (const [x, y] of line ? [] : pixels) ends.roundRect(x - 4, y - 4, 8, 8, 4);
      if (passage.one_way)
        this.#addArrowhead(ends, [(x0 + x1) / 2, (y0 + y1) / 2], [x1 - x0, y1 - y0]);
      const sign = Number(passage.stops === "entering") - Number(passage.stops === "leaving");
      const [dx, dy] = OUTWARD[passage.side ?? "north"];
      const count = sign && this.scale >= GRID_SCALE ? (x1 - x0 + y1 - y0) / this.scale : 0;
      for (let i = 0.5; i < count; i++)
        this.#addArrowhead(
          fences,
          [x0 + ((x1 - x0) * i) / count, y0 + ((y1 - y0) * i) / count],
          [sign * dx, sign * dy],
        );
    }
    context.save();
    const lineWidth = this.scale >= GRID_SCALE ? 2.5 : 1;
    Object.assign(context, { strokeStyle: COLOURS.fence, lineWidth }).stroke(fences);
    Object.assign(context, { strokeStyle: COLOURS.link, lineWidth: 2 }).stroke(ends);
    context.setLineDash([2, 5]);
    context.stroke(links);
    context.restore();
  }

  /**
   * @param {Point} pixel
   * @param {number} radius
   * @param {string} colour
   */
  #drawDot(pixel, radius, colour) {
    const { context } = this;
    Object.assign(context, { fillStyle: colour, strokeStyle: "#fff", lineWidth: radius / 3 });
    context.beginPath();
    context.arc(...pixel, radius, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }

  /**
   * A link is dashed.
   * @param {Scene} scene
   * @param {number} size
   */
  #drawPath({ path, links }, size) {
    const { context } = this;
    const pixels = path.map((position) => this.middleOf([...position, size, size]));
    const [line, dashes] = [new Path2D(), new Path2D()];
    const byLink = new Set(links.map(([index]) => index + 1));
    pixels.forEach((pixel, i) => {
      if (!byLink.has(i)) return line.lineTo(...pixel);
      dashes.moveTo(...pixels[i - 1]);
      dashes.lineTo(...pixel);
      line.moveTo(...pixel);
    });
    Object.assign(context, { lineJoin: "round", lineCap: "round" });
    Object.assign(context, { strokeStyle: "#fffc", lineWidth: 6 }).stroke(line);
    Object.assign(context, { strokeStyle: COLOURS.route, lineWidth: 3 }).stroke(line);
    context.setLineDash([3, 8]);
    context.stroke(dashes);
    context.setLineDash([]);
    this.#drawBox([...path[path.length - 1], size, size], COLOURS.route);
    for (const pixel of this.scale >= GRID_SCALE ? pixels : pixels.slice(-1))
      this.#drawDot(pixel, 4, COLOURS.route);
  }
}
