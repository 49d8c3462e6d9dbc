// The page's address: its state, and where the board looks.

import { joinState, mapNameIn } from "./state.js";

/** @typedef {import("./board.js").Camera} Camera */

const MAX_LENGTH = 100_000; // characters, well within what browsers take
const INTERVAL_MS = 150; // between changes, since browsers limit their rate
const CAMERA = /(?:^|&)view=(-?[\d.]+),(-?[\d.]+),([\d.]+)(?=&|$)/;

/** @type {{state: string, camera: Camera | null} | null} */
let unwritten = null;
let isResting = false;
let knownHash = ""; // any other is the user's, and is about to be read

/** @param {string} state */
export const fitsAddress = (state) => state.length <= MAX_LENGTH;

/** @returns {{state: string, camera: Camera | null}} */
export function readAddress() {
  [unwritten, knownHash] = [null, location.hash];
  const text = location.hash.slice(1).replace(/%2C/gi, ",");
  const [x, y, scale] = text.match(CAMERA)?.slice(1).map(Number) ?? [];
  const camera = [x, y, 1 / scale].every(Number.isFinite) ? { x, y, scale } : null;
  return { state: history.state ?? (camera ? text.replace(CAMERA, "") : text), camera };
}

/**
 * @param {string} state
 * @param {Camera | null} camera Null when the whole map is shown.
 */
export function writeAddress(state, camera) {
  unwritten = { state, camera };
  if (!isResting) flush();
}

// A state that doesn't fit stays with the tab, so that a reload still finds it.
function flush() {
  if (location.hash !== knownHash) unwritten = null;
  isResting = Boolean(unwritten);
  if (!unwritten) return;
  const { state, camera } = unwritten;
  const stub = { map: mapNameIn(state) ?? "", incomplete: "on" };
  const numbers = camera && [camera.x, camera.y, camera.scale].map((n) => Number(n.toFixed(4)));
  const view = numbers ? `&view=${numbers}` : "";
  if (fitsAddress(state)) history.replaceState(null, "", `#${state}${view}`);
  else history.replaceState(state, "", `#${joinState(Object.entries(stub))}${view}`);
  [unwritten, knownHash] = [null, location.hash];
  setTimeout(flush, INTERVAL_MS);
}
