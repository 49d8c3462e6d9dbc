// Pictures of a world, a pixel a tile: its ground, and the overlays.

import { contextOf } from "./dom.js";
import { COLOURS, REGION_COLOURS, hueOf } from "./marks.js";
import { obstacleOf, terrainOf } from "./world.js";

/** @typedef {import("./world.js").World} World */

// The built-in terrains and the obstacles, by number, as `wend find` draws them.
const TERRAIN_COLOURS = [
  "#d9e8c5",
  "#d8be8a",
  "#b0844c",
  "#8cc4ec",
  "#8fae7c",
  "#3674b8",
  "#42464d",
];
const OBSTACLE_COLOURS = ["", "#9a9088", "#5c4033"];

/**
 * @param {World} world
 * @param {number} tile
 */
export function colourOf(world, tile) {
  const terrain = terrainOf(tile);
  const colour = OBSTACLE_COLOURS[obstacleOf(tile)] || TERRAIN_COLOURS[terrain];
  if (colour) return colour;
  // An editor's numeric cost is named like "open*2.5". Dearer ground is browner.
  const factor = Number(world.info.terrains[terrain]?.split("*")[1]);
  if (!factor) return `hsl(${hueOf(terrain)} 45% 70%)`;
  const share = Math.min(Math.max(0.25 + Math.log2(factor) / 5, 0), 1);
  return `hsl(${80 - 47 * share} 50% ${92 - 52 * share}%)`;
}

/**
 * The colours as a canvas stores them.
 * @param {string[]} colours
 */
function toPixels(colours) {
  const context = contextOf(makeCanvas(colours.length, 1));
  colours.forEach((colour, x) => {
    context.fillStyle = colour;
    context.fillRect(x, 0, 1, 1);
  });
  return new Uint32Array(context.getImageData(0, 0, colours.length, 1).data.buffer);
}

/**
 * @param {number} width
 * @param {number} height
 */
function makeCanvas(width, height) {
  return Object.assign(document.createElement("canvas"), { width, height });
}

/**
 * @param {World} world
 * @param {Uint8Array | Uint32Array} values One for each tile.
 * @param {string[]} colours By value. Values past the last begin again at the second.
 */
function makeLayer({ width, height }, values, colours) {
  const palette = toPixels(colours);
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let i = 0; i < values.length; i++)
    pixels[i] = palette[values[i] && 1 + ((values[i] - 1) % (palette.length - 1))];
  const canvas = makeCanvas(width, height);
  contextOf(canvas).putImageData(image, 0, 0);
  return canvas;
}

/**
 * @param {World} world
 * @param {Uint8Array} tiles
 */
export function groundLayer(world, tiles) {
  const colours = Array.from({ length: 256 }, (_, tile) => colourOf(world, tile));
  return makeLayer(world, tiles, colours);
}

/**
 * @param {HTMLCanvasElement} ground
 * @param {World} world
 * @param {number} index Of the tile that changed.
 */
export function updateGround(ground, world, index) {
  const context = contextOf(ground);
  context.fillStyle = colourOf(world, world.tiles[index]);
  context.fillRect(index % world.width, Math.floor(index / world.width), 1, 1);
}

/**
 * @param {World} world
 * @param {Uint8Array} stands
 */
export function footprintLayer(world, stands) {
  return makeLayer(world, stands, [COLOURS.noFit, "transparent"]);
}

/**
 * @param {World} world
 * @param {Uint32Array} labels
 */
export function regionLayer(world, labels) {
  return makeLayer(world, labels, [COLOURS.noRegion, ...REGION_COLOURS]);
}
