// The scratch world: a map's tiles with the user's paint and areas over them. It lives in the page
// alone, and goes to the service with each query.

import { passagesOf } from "./passages.js";

/** @typedef {import("./api.js").Edit} Edit */
/** @typedef {import("./api.js").Point} Point */
/** @typedef {import("./api.js").Rect} Rect */

export const OBSTACLES = ["none", "breakable", "solid"];

// A tile is one byte: its terrain's number, and its obstacle's in the top two bits.
export const terrainOf = (/** @type {number} */ tile) => tile & 63;
export const obstacleOf = (/** @type {number} */ tile) => tile >> 6;
export const makeTile = (/** @type {number} */ terrain, obstacle = 0) => terrain | (obstacle << 6);

export class World {
  #firstEdits;

  /**
   * @param {import("./api.js").MapInfo} info
   * @param {Uint8Array} tiles Row by row.
   */
  constructor(info, tiles) {
    this.info = info;
    this.tiles = tiles;
    this.left = info.bounds[0];
    this.top = info.bounds[1];
    this.width = info.bounds[2];
    this.height = info.bounds[3];
    /** @type {Map<number, number>} The map's own tile at each index that is painted over. */
    this.covered = new Map();
    /** @type {import("./areas.js").Area[]} In the order of their ids. */
    this.areas = [];
    this.passages = passagesOf(info);
    /** The saved edits of links and fences, which the page has no tool for. */
    this.passageEdits = info.edits.flatMap((edit) => ("rect" in edit ? [] : [edit]));
    this.replaceEdits(info.edits.filter((edit) => "rect" in edit));
    this.#firstEdits = JSON.stringify(this.edits());
  }

  /** @param {Edit[]} edits As edits() gives them. */
  beganWith(edits) {
    return JSON.stringify(edits) === this.#firstEdits;
  }

  /** @param {Edit[]} edits */
  replaceEdits(edits) {
    for (const [index, original] of this.covered) this.tiles[index] = original;
    this.covered.clear();
    this.areas = [];
    for (const edit of edits) this.#apply(edit);
    this.areas.sort((a, b) => a.put - b.put);
  }

  /** @param {Edit} edit */
  #apply(edit) {
    const { put, terrain, obstacle } = edit;
    const [x, y, width, height] = edit.rect;
    const [left, right] = [Math.max(x, this.left), Math.min(x + width, this.left + this.width)];
    const [top, bottom] = [Math.max(y, this.top), Math.min(y + height, this.top + this.height)];
    if (left >= right || top >= bottom) return;
    if (put)
      return void this.areas.push({ ...edit, put, rect: [left, top, right - left, bottom - top] });
    const brush = (/** @type {number} */ tile) =>
      makeTile(
        terrain ? this.info.terrains.indexOf(terrain) : terrainOf(tile),
        obstacle ? OBSTACLES.indexOf(obstacle) : obstacleOf(tile),
      );
    for (let row = top; row < bottom; row++)
      for (let column = left; column < right; column++)
        this.paint(this.indexOf([column, row]), brush);
  }

  /**
   * The point's index in `tiles`, or -1 if it is off the map.
   * @param {Point} point
   */
  indexOf(point) {
    const [x, y] = [point[0] - this.left, point[1] - this.top];
    return x >= 0 && x < this.width && y >= 0 && y < this.height ? y * this.width + x : -1;
  }

  /**
   * The nearest point on the map.
   * @param {Point} point
   * @returns {Point}
   */
  clamp([x, y]) {
    return [
      Math.min(Math.max(x, this.left), this.left + this.width - 1),
      Math.min(Math.max(y, this.top), this.top + this.height - 1),
    ];
  }

  /**
   * @param {number} index
   * @param {(tile: number, original: number) => number} brush Gives the new tile.
   */
  paint(index, brush) {
    const original = this.covered.get(index) ?? this.tiles[index];
    this.tiles[index] = brush(this.tiles[index], original);
    if (this.tiles[index] === original) this.covered.delete(index);
    else this.covered.set(index, original);
  }

  /**
   * The terrain and the obstacle of a tile's paint. One that is the map's own is undefined.
   * @param {number} index
   */
  #paintAt(index) {
    const [tile, original = tile] = [this.tiles[index], this.covered.get(index)];
    const [terrain, obstacle] = [terrainOf(tile), obstacleOf(tile)];
    return {
      terrain: terrain === terrainOf(original) ? undefined : this.info.terrains[terrain],
      obstacle: obstacle === obstacleOf(original) ? undefined : OBSTACLES[obstacle],
    };
  }

  /** Each run of like paint in a row, from the top. */
  #runs() {
    /** @type {{index: number, length: number, terrain?: string, obstacle?: string}[]} */
    const runs = [];
    for (const index of Uint32Array.from(this.covered.keys()).sort()) {
      const [{ terrain, obstacle }, last] = [this.#paintAt(index), runs.at(-1)];
      const isNext = last && index % this.width > 0 && last.index + last.length === index;
      if (isNext && last.terrain === terrain && last.obstacle === obstacle) last.length++;
      else runs.push({ index, length: 1, terrain, obstacle });
    }
    return runs;
  }

  /**
   * The protocol's edits: one for each rectangle of like paint, and one for each area.
   * @returns {Edit[]}
   */
  edits() {
    /** @type {Edit[]} */
    const edits = [];
    /** @type {Map<string, Rect>} By the run that would extend each downward. */
    const growing = new Map();
    for (const { index, length, terrain, obstacle } of this.#runs()) {
      const keyAt = (/** @type {number} */ first) => [first, length, terrain, obstacle].join();
      const [x, y] = [this.left + (index % this.width), this.top + Math.floor(index / this.width)];
      const rect = growing.get(keyAt(index)) ?? [x, y, length, 0];
      if (++rect[3] === 1) edits.push({ rect, terrain, obstacle });
      growing.set(keyAt(index + this.width), rect);
    }
    return [...edits, ...this.areas];
  }

  /**
   * A 1 for each position where the unit's whole footprint can stand.
   * @param {Uint8Array} tiles As the unit's team sees them.
   * @param {import("./api.js").Profile} profile
   * @param {boolean} explosives
   */
  positionsFor(tiles, { size, costs }, explosives) {
    const { width, height } = this;
    const isFree = Uint8Array.from({ length: 256 }, (_, tile) =>
      Number(costs[terrainOf(tile)] > 0 && obstacleOf(tile) <= Number(explosives)),
    );
    const stands = new Uint8Array(tiles.length);
    const freeBelow = new Uint16Array(width);
    for (let y = height - 1; y >= 0; y--) {
      for (let x = width - 1, freeRight = 0; x >= 0; x--) {
        freeRight = isFree[tiles[y * width + x]] ? freeRight + 1 : 0;
        freeBelow[x] = freeRight >= size ? freeBelow[x] + 1 : 0;
        stands[y * width + x] = Number(freeBelow[x] >= size);
      }
    }
    return stands;
  }
}

/**
 * Numbers the regions from 1, and gives each position's, or 0 where the unit can't stand. No move
 * cuts a corner, so diagonal steps don't matter. Nor do moves that lead only one way.
 * @param {Uint8Array} stands
 * @param {number} width
 * @param {import("./passages.js").Joins} joins
 */
export function labelRegions(stands, width, { cutFromWest, cutFromNorth, links }) {
  const labels = new Uint32Array(stands.length);
  const queue = new Uint32Array(stands.length);
  let [count, head, tail] = [0, 0, 0];
  const visit = (/** @type {number} */ index) => {
    if (!stands[index] || labels[index]) return;
    labels[index] = count;
    queue[tail++] = index;
  };
  for (let seed = 0; seed < stands.length; seed++) {
    if (!stands[seed] || labels[seed]) continue;
    count++;
    visit(seed);
    while (head < tail) {
      const index = queue[head++];
      if (index % width > 0 && !cutFromWest.has(index)) visit(index - 1);
      if (index % width < width - 1 && !cutFromWest.has(index + 1)) visit(index + 1);
      if (index >= width && !cutFromNorth.has(index)) visit(index - width);
      if (index + width < stands.length && !cutFromNorth.has(index + width)) visit(index + width);
      links.get(index)?.forEach(visit);
    }
  }
  return labels;
}
