// What pressing and dragging on the map does, for each tool.

import { covers } from "./areas.js";
import { OBSTACLES, makeTile, terrainOf } from "./world.js";

/** @typedef {import("./api.js").Point} Point */
/** @typedef {import("./api.js").Rect} Rect */
/** @typedef {import("./gestures.js").Drag} Drag */
/** @typedef {import("./world.js").World} World */
/** @typedef {(tile: number, original: number) => number} Brush */

const GRAB_DISTANCE = 10; // pixels from a marker

/**
 * @param {World} world
 * @returns {Map<string, Brush>} By name.
 */
export function brushesFor(world) {
  /** @type {Map<string, Brush>} */
  const brushes = new Map();
  for (const [obstacle, name] of [...OBSTACLES.entries()].reverse())
    brushes.set(`${obstacle ? name : "no"} obstacle`, (tile) =>
      makeTile(terrainOf(tile), obstacle),
    );
  brushes.set("erase paint", (_, original) => original);
  world.info.terrains.forEach((name, terrain) => brushes.set(name, () => makeTile(terrain)));
  return brushes;
}

/**
 * @param {Point} tile
 * @param {number} size
 * @returns {Rect}
 */
export function squareAround([x, y], size) {
  const half = (size - 1) >> 1;
  return [x - half, y - half, size, size];
}

/**
 * Paints a stroke with no gaps, however far the pointer jumps.
 * @param {World} world
 * @param {Point} start
 * @param {number} size
 * @param {(index: number) => void} paintTile
 * @returns {Drag}
 */
export function dragStroke(world, start, size, paintTile) {
  let last = start;
  return (tile) => {
    const [across, down] = [tile[0] - last[0], tile[1] - last[1]];
    const steps = Math.max(Math.abs(across), Math.abs(down), 1);
    for (let step = 1; step <= steps; step++) {
      const [dx, dy] = [across, down].map((distance) => Math.round((distance * step) / steps));
      const [left, top] = squareAround([last[0] + dx, last[1] + dy], size);
      for (let i = 0; i < size * size; i++) {
        const index = world.indexOf([left + (i % size), top + Math.floor(i / size)]);
        if (index >= 0) paintTile(index);
      }
    }
    last = tile;
  };
}

/**
 * Adds a rectangle to the list, with a corner that follows the pointer.
 * @param {World} world
 * @param {Point} start
 * @param {Rect[]} rects
 * @returns {Drag}
 */
export function dragRectangle(world, start, rects) {
  const place = rects.length;
  const [x0, y0] = world.clamp(start);
  return (tile) => {
    const [x1, y1] = world.clamp(tile);
    rects[place] = [
      Math.min(x0, x1),
      Math.min(y0, y1),
      Math.abs(x1 - x0) + 1,
      Math.abs(y1 - y0) + 1,
    ];
  };
}

/**
 * Puts an area with a corner that follows the pointer, or removes those that the pointer crosses.
 * @param {World} world
 * @param {Point} start
 * @param {Omit<import("./areas.js").Area, "put" | "rect"> | null} content
 * @returns {Drag}
 */
export function dragArea(world, start, content) {
  if (!content)
    return (tile) => void (world.areas = world.areas.filter((area) => !covers(area, tile)));
  const place = world.areas.length;
  const taken = new Set(world.passageEdits.map((edit) => edit.put));
  let put = 1 + (world.areas.at(-1)?.put ?? 0);
  while (taken.has(put)) put++;
  /** @type {Rect[]} */
  const rects = [];
  const drag = dragRectangle(world, start, rects);
  return (tile) => {
    drag(tile);
    world.areas[place] = { put, rect: rects[0], ...content };
  };
}

/**
 * Moves the start or goal that is under the pointer, if any is.
 * @param {World} world
 * @param {import("./trip.js").Trip} trip
 * @param {import("./board.js").Board} board
 * @param {number} size Of the footprint.
 * @param {Point} start The tile that was pressed.
 * @param {Point} pixel
 * @returns {Drag | null}
 */
export function dragMarker(world, trip, board, size, start, pixel) {
  const isHit = (/** @type {Rect} */ rect) => {
    const [x, y] = board.middleOf(rect);
    return Math.hypot(x - pixel[0], y - pixel[1]) <= GRAB_DISTANCE;
  };
  // Until there is a goal, a click near the start sets one.
  const marker =
    trip.goals[trip.goalRects(size).findIndex(isHit)] ??
    (trip.from && trip.goals.length && isHit([...trip.from, size, size]) ? trip.from : null);
  if (!marker) return null;
  const [dx, dy] = [marker[0] - start[0], marker[1] - start[1]];
  return ([x, y]) => void Object.assign(marker, world.clamp([x + dx, y + dy]));
}
