// The areas that the user has put over the scratch world, and what a team sees of them.

import { OBSTACLES, makeTile, obstacleOf, terrainOf } from "./world.js";

/** @typedef {import("./api.js").Point} Point */
/** @typedef {import("./api.js").Rect} Rect */
/** @typedef {import("./world.js").World} World */

/**
 * As the protocol has it.
 * @typedef {object} Area
 * @property {number} put Its id.
 * @property {Rect} rect On the map.
 * @property {string} [terrain]
 * @property {string} [obstacle]
 * @property {number} [extra_cost]
 * @property {number[]} [teams]
 */

/** @typedef {Pick<Area, "terrain" | "obstacle">} Filling */

/**
 * @param {World} world
 * @returns {Map<string, Filling | null>} By name. Null removes areas.
 */
export function fillingsFor(world) {
  /** @type {Map<string, Filling | null>} */
  const fillings = new Map();
  for (const obstacle of OBSTACLES.slice(1).reverse())
    fillings.set(`${obstacle} obstacle`, { obstacle });
  fillings.set("extra cost alone", {}).set("remove area", null);
  for (const terrain of world.info.terrains) fillings.set(terrain, { terrain });
  return fillings;
}

/**
 * @param {{teams?: number[]}} object
 * @param {number | undefined} team
 */
export const existsFor = ({ teams }, team) => team === undefined || !teams || teams.includes(team);

/**
 * @param {{rect: Rect}} area
 * @param {Point} point
 */
export const covers = ({ rect: [left, top, width, height] }, [x, y]) =>
  x >= left && x < left + width && y >= top && y < top + height;

/**
 * The world's tiles with the areas laid over them. They are in the order of their ids.
 * @param {World} world
 * @param {(Filling & {rect: Rect})[]} areas
 */
export function tilesWith(world, areas) {
  const tiles = areas.length ? world.tiles.slice() : world.tiles;
  for (const { rect, terrain, obstacle = "none" } of areas) {
    const [number, strength] = [
      terrain === undefined ? -1 : world.info.terrains.indexOf(terrain),
      OBSTACLES.indexOf(obstacle),
    ];
    for (let y = rect[1]; y < rect[1] + rect[3]; y++) {
      const first = world.indexOf([rect[0], y]);
      for (let i = first; i < first + rect[2]; i++)
        tiles[i] = makeTile(
          number < 0 ? terrainOf(tiles[i]) : number,
          Math.max(strength, obstacleOf(tiles[i])),
        );
    }
  }
  return tiles;
}

/** @param {Area} area */
export function labelOf({ put, extra_cost, teams }) {
  const owners = teams && `${teams.length === 1 ? "team" : "teams"} ${teams.join(", ")}`;
  return [`#${put}`, extra_cost && `+${extra_cost}`, owners].filter(Boolean).join(" ");
}
