// All that goes with the open map: its world, the trip, the reply, and the pictures of them.

import { existsFor, tilesWith } from "./areas.js";
import { chosen, isChecked, numberIn } from "./dom.js";
import { footprintLayer, groundLayer, regionLayer, updateGround } from "./layers.js";
import { joinsOf } from "./passages.js";
import { Trip } from "./trip.js";
import { World, labelRegions } from "./world.js";

/**
 * The world as the chosen unit sees it.
 * @typedef {object} Seen
 * @property {import("./areas.js").Area[]} areas
 * @property {Uint8Array} tiles With those areas over them.
 * @property {Uint32Array | null} regions While they are shown.
 * @property {HTMLCanvasElement[]} layers
 */

export class View {
  trip = new Trip();
  /** @type {import("./api.js").Reply | null} */
  reply = null;
  /** Whether a part of its state was left out, so that a route would answer another question. */
  isIncomplete = false;
  /** @type {Set<number>} Every kind of tile that the world has had. */
  tileKinds = new Set();
  /** @type {HTMLCanvasElement | null} */
  #ground = null;
  /** @type {Seen | null} */
  #seen = null;

  /** @param {import("./api.js").MapData} map */
  constructor({ info, tiles }) {
    this.world = new World(info, tiles.slice());
    this.profile = info.profiles[0];
  }

  /**
   * False if the map has none of that name.
   * @param {string} name
   */
  chooseProfile(name) {
    const profile = this.world.info.profiles.find((each) => each.name === name);
    this.profile = profile ?? this.profile;
    return Boolean(profile);
  }

  /** To be called when an area, an Avoid rectangle or an option has changed. */
  invalidate() {
    this.#seen = null;
  }

  /** Whether reset() has anything to remove. */
  get hasEdits() {
    const { world, trip } = this;
    return world.covered.size + world.areas.length + trip.avoid.length + trip.stopAt.length > 0;
  }

  reset() {
    Object.assign(this.trip, { avoid: [], stopAt: [] });
    this.replaceEdits([]);
  }

  /** @param {import("./api.js").Edit[]} edits */
  replaceEdits(edits) {
    this.world.replaceEdits(edits);
    this.#ground = null;
    this.invalidate();
  }

  /**
   * @param {number} index
   * @param {import("./tools.js").Brush} brush
   */
  paint(index, brush) {
    const { world } = this;
    const before = world.tiles[index];
    world.paint(index, brush);
    if (world.tiles[index] === before) return;
    if (this.#ground) updateGround(this.#ground, world, index);
    this.tileKinds.add(world.tiles[index]);
    this.invalidate();
  }

  get seen() {
    return (this.#seen ??= this.#see());
  }

  /** @returns {Seen} */
  #see() {
    const { world } = this;
    const team = numberIn("team");
    const areas = world.areas.filter((area) => existsFor(area, team));
    const tiles = tilesWith(world, areas);
    const ground = areas.length ? this.#draw(tiles) : (this.#ground ??= this.#draw(tiles));
    if (chosen("overlay") === "none") return { areas, tiles, regions: null, layers: [ground] };

    const avoided = this.trip.avoid.map((rect) => ({ rect, obstacle: "solid" }));
    const walked = avoided.length ? tilesWith(world, [...areas, ...avoided]) : tiles;
    const stands = world.positionsFor(walked, this.profile, isChecked("explosives"));
    const regions = chosen("overlay") === "regions" ? this.#label(stands) : null;
    const overlay = regions ? regionLayer(world, regions) : footprintLayer(world, stands);
    return { areas, tiles, regions, layers: [ground, overlay] };
  }

  /** @param {Uint8Array} stands */
  #label(stands) {
    const { world } = this;
    const passages = world.passages.filter((passage) => existsFor(passage, numberIn("team")));
    return labelRegions(stands, world.width, joinsOf(world, passages, this.profile.size));
  }

  /**
   * Also notes their kinds.
   * @param {Uint8Array} tiles
   */
  #draw(tiles) {
    const isPresent = new Uint8Array(256);
    for (let i = 0; i < tiles.length; i++) isPresent[tiles[i]] = 1;
    isPresent.forEach((present, tile) => present && this.tileKinds.add(tile));
    return groundLayer(this.world, tiles);
  }

  /** @returns {Omit<import("./painter.js").Scene, "cursor">} */
  scene() {
    const { world, trip, reply, profile } = this;
    return {
      bounds: world.info.bounds,
      layers: this.seen.layers,
      areas: world.areas,
      passages: world.passages,
      team: numberIn("team"),
      size: profile.size,
      from: trip.from,
      goals: trip.goalRects(profile.size),
      range: Math.max(numberIn("range") ?? 0, 0),
      avoid: trip.avoid,
      stopAt: trip.stopAt,
      path: reply?.path ?? [],
      links: reply?.links ?? [],
      obstacles: reply?.obstacles ?? [],
    };
  }
}
