// Draws a scene on the board.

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

const GRID_SCALE = 10; // the least at which lines are drawn between tiles
const OBSTACLE_MARK = { least: 9, most: 20 }; // pixels, and always wider than the route

export class Painter {
  /** @param {import("./board.js").Board} board */
  constructor(board) {
    this.board = board;
    this.context = contextOf(board.canvas);
  }

  /**
   * @param {Rect} rect
   * @returns {Rect}
   */
  #toPixels([x, y, width, height]) {
    return [...this.board.toPixel([x, y]), width * this.board.scale, height * this.board.scale];
  }

  /** @param {Scene} scene */
  draw(scene) {
    const { context } = this;
    context.imageSmoothingEnabled = this.board.scale < 1.5;
    for (const layer of scene.layers) context.drawImage(layer, ...this.#toPixels(scene.bounds));
    if (this.board.scale >= GRID_SCALE) this.#drawGrid(scene.bounds);
    for (const area of scene.areas) this.#drawArea(area, existsFor(area, scene.team));
    this.#drawPassages(scene);
    for (const rect of scene.avoid) this.#drawBox(rect, COLOURS.avoid);
    for (const rect of scene.stopAt) this.#drawBox(rect, COLOURS.stopAt);
    const { range, size, from } = scene;
    for (const [x, y, across, down] of scene.goals)
      this.#drawBox([x - range, y - range, across + 2 * range, down + 2 * range], COLOURS.goal);
    if (from) this.#drawBox([...from, size, size], COLOURS.start);
    if (scene.path.length) this.#drawPath(scene);
    this.#drawObstacles(scene.obstacles);
    if (from) this.#drawDot(this.board.middleOf([...from, size, size]), 7, COLOURS.start);
    for (const goal of scene.goals) this.#drawDot(this.board.middleOf(goal), 7, COLOURS.goal);
    if (scene.cursor) this.#drawBox(scene.cursor, COLOURS.cursor);
  }

  /** @param {Rect} bounds */
  #drawGrid(bounds) {
    const { context } = this;
    const { scale, canvas } = this.board;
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
    const side = Math.min(
      Math.max(0.6 * this.board.scale, OBSTACLE_MARK.least),
      OBSTACLE_MARK.most,
    );
    const marks = new Path2D();
    for (const tile of tiles) {
      const [x, y] = this.board.middleOf([...tile, 1, 1]);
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
    const scale = Math.min(Math.max(this.board.scale / 5, 3), 8) / (Math.hypot(dx, dy) || 1);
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
      const line = lineOf(passage, bounds)?.map((corner) => this.board.toPixel(corner));
      const pixels = line ?? passage.link?.map((end) => this.board.middleOf([...end, 1, 1]));
      if (!pixels) continue;
      const [[x0, y0], [x1, y1]] = pixels;
      (line ? fences : links).moveTo(x0, y0);
      (line ? fences : links).lineTo(x1, y1);
      for (const [x, y] of line ? [] : pixels) ends.roundRect(x - 4, y - 4, 8, 8, 4);
      if (passage.one_way)
        this.#addArrowhead(ends, [(x0 + x1) / 2, (y0 + y1) / 2], [x1 - x0, y1 - y0]);
      const sign = Number(passage.stops === "entering") - Number(passage.stops === "leaving");
      const [dx, dy] = OUTWARD[passage.side ?? "north"];
      const count =
        sign && this.board.scale >= GRID_SCALE ? (x1 - x0 + y1 - y0) / this.board.scale : 0;
      for (let i = 0.5; i < count; i++)
        this.#addArrowhead(
          fences,
          [x0 + ((x1 - x0) * i) / count, y0 + ((y1 - y0) * i) / count],
          [sign * dx, sign * dy],
        );
    }
    context.save();
    const lineWidth = this.board.scale >= GRID_SCALE ? 2.5 : 1;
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
   */
  #drawPath({ path, links, size }) {
    const { context } = this;
    const pixels = path.map((position) => this.board.middleOf([...position, size, size]));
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
    for (const pixel of this.board.scale >= GRID_SCALE ? pixels : pixels.slice(-1))
      this.#drawDot(pixel, 4, COLOURS.route);
  }
}
