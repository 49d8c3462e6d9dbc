// Holds the page's state, and joins its controls, the board and the service.

import { fetchMap, fetchMapNames, fetchRoute } from "./api.js";
import { existsFor, fillingsFor, tilesWith } from "./areas.js";
import { Board } from "./board.js";
import { fillMenu, find, showText } from "./dom.js";
import { followGestures } from "./gestures.js";
import { footprintLayer, groundLayer, regionLayer, updateGround } from "./layers.js";
import { runLivePanel } from "./live.js";
import { showLegend, showPointer, showReply } from "./report.js";
import {
  HINTS,
  brushesFor,
  dragArea,
  dragMarker,
  dragRectangle,
  dragStroke,
  squareAround,
} from "./tools.js";
import { Trip, isChecked, numberIn } from "./trip.js";
import { World, labelRegions } from "./world.js";

/** @typedef {import("./api.js").Point} Point */

/**
 * All that goes with the open map.
 * @typedef {object} View
 * @property {World} world
 * @property {Trip} trip
 * @property {Set<number>} tileKinds
 * @property {HTMLCanvasElement} ground
 * @property {{areas: import("./areas.js").Area[], tiles: Uint8Array}} seen By the chosen team.
 * @property {HTMLCanvasElement | null} builtOver In place of `ground`, if that team sees any area.
 * @property {HTMLCanvasElement | null} overlay
 * @property {Uint32Array | null} regions While they are shown.
 * @property {boolean} isOverlayStale
 * @property {import("./api.js").Reply | null} reply
 */

const mapMenu = find("#map", HTMLSelectElement);
const profileMenu = find("#profile", HTMLSelectElement);
const paintMenu = find("#paint", HTMLSelectElement);
const fillingMenu = find("#filling", HTMLSelectElement);
const board = new Board(find("#board", HTMLCanvasElement), getScene);

/** @type {View | null} */
let view = null;
/** @type {Point | null} */
let pointer = null;

const chosen = (/** @type {string} */ group) =>
  find(`[name=${group}]:checked`, HTMLInputElement).value;
const profileOf = (/** @type {World} */ world) => world.info.profiles[profileMenu.selectedIndex];
const brushSize = () => (chosen("tool") === "paint" && numberIn("brush-size")) || 1;

/** @returns {import("./board.js").Scene | null} */
function getScene() {
  if (!view) return null;
  const { world, trip, overlay, reply } = view;
  const ground = view.builtOver ?? view.ground;
  const { size } = profileOf(world);
  return {
    ...trip,
    bounds: world.info.bounds,
    layers: overlay ? [ground, overlay] : [ground],
    areas: world.areas,
    team: numberIn("team"),
    size,
    goalSize: trip.goalSize(size),
    range: Math.max(numberIn("range") ?? 0, 0),
    path: reply?.path ?? [],
    obstacles: reply?.obstacles ?? [],
    cursor: pointer && world.indexOf(pointer) >= 0 ? squareAround(pointer, brushSize()) : null,
  };
}

/**
 * @param {Set<number>} kinds
 * @param {Uint8Array} tiles
 */
function addKinds(kinds, tiles) {
  const isPresent = new Uint8Array(256);
  for (let i = 0; i < tiles.length; i++) isPresent[tiles[i]] = 1;
  isPresent.forEach((present, tile) => present && kinds.add(tile));
  return kinds;
}

/** @param {unknown} error */
function showError(error) {
  if (view) view.reply = null;
  showReply({ status: "error", message: error instanceof Error ? error.message : String(error) });
  board.redraw();
}

/**
 * @param {string} name
 * @param {URLSearchParams} [link] The profile and the trip to begin with.
 */
async function openMap(name, link = new URLSearchParams()) {
  const { info, tiles } = await fetchMap(name);
  if (mapMenu.value !== name) return; // the user has chosen another meanwhile
  const world = new World(info, tiles);
  const trip = new Trip();
  if (info.query) trip.loadQuery(info.query);
  else trip.loadLink(link, world);
  const tileKinds = addKinds(new Set(), tiles);
  const profiles = info.profiles.map((profile) => profile.name);
  fillMenu(profileMenu, profiles, info.query?.profile ?? link.get("profile") ?? profileMenu.value);
  fillMenu(paintMenu, [...brushesFor(world).keys()]);
  fillMenu(fillingMenu, [...fillingsFor(world).keys()]);
  const ground = groundLayer(world);
  view = {
    world,
    trip,
    tileKinds,
    ground,
    seen: { areas: [], tiles },
    builtOver: null,
    overlay: null,
    regions: null,
    isOverlayStale: true,
    reply: null,
  };
  document.title = `${name} · Wend`;
  board.fit();
  update();
}

async function openLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  fillMenu(mapMenu, await fetchMapNames(), link.get("map") ?? "");
  if (mapMenu.value) await openMap(mapMenu.value, link);
  else showReply({ status: "", message: "This service has no map files. Start it with one." });
}

/** @param {View} shown */
function updateOverlay(shown) {
  const { world, tileKinds } = shown;
  const [profile, explosives, overlay] = [
    profileOf(world),
    isChecked("explosives"),
    chosen("overlay"),
  ];
  const areas = world.areas.filter((area) => existsFor(area, numberIn("team")));
  const tiles = tilesWith(world, areas);
  shown.seen = { areas, tiles };
  shown.builtOver = areas.length ? groundLayer(world, tiles) : null;
  if (areas.length) addKinds(tileKinds, tiles);
  const stands = overlay === "none" ? null : world.positionsFor(tiles, profile, explosives);
  shown.regions = stands && overlay === "regions" ? labelRegions(stands, world.width) : null;
  shown.overlay = shown.regions
    ? regionLayer(world, shown.regions)
    : stands && footprintLayer(world, stands);
  shown.isOverlayStale = false;
  showLegend(world, tileKinds, profile, explosives, numberIn("break_cost") ?? 0);
  showPointer(shown, pointer);
}

/** @param {View} shown */
async function updateRoute(shown) {
  const { world, trip } = shown;
  if (!trip.goals.length) {
    shown.reply = null;
    return showReply({ status: "", message: trip.from ? "Now click a goal." : "Click a start." });
  }
  const { name, hash } = world.info;
  const reply = await fetchRoute({ map: name, edits: world.edits(), ...trip.fields() });
  if (shown !== view) return;
  if (reply.hash && reply.hash !== hash) {
    trip.saveLink(name, profileMenu.value);
    return openLink(); // the service has reloaded the map
  }
  shown.reply = reply;
  showReply(reply);
}

let isUpdating = false;
let isOutdated = false;

// However fast the user drags, one query is on its way at a time, and the last change is not lost.
async function update() {
  isOutdated = true;
  board.redraw();
  if (isUpdating) return;
  isUpdating = true;
  document.body.ariaBusy = "true";
  while (view && isOutdated) {
    await new Promise(requestAnimationFrame);
    isOutdated = false;
    if (view.isOverlayStale) updateOverlay(view);
    const { world, trip } = view;
    find("#reset", HTMLButtonElement).disabled = !(
      world.covered.size +
      world.areas.length +
      trip.avoid.length +
      trip.stopAt.length
    );
    await updateRoute(view).catch(showError);
    board.redraw();
  }
  isUpdating = false;
  document.body.ariaBusy = "false";
}

// Browsers limit how often the address may change, so this is not done during a drag.
function saveLink() {
  view?.trip.saveLink(view.world.info.name, profileMenu.value);
}

/**
 * @param {View} shown
 * @param {number} index
 * @param {import("./tools.js").Brush} brush
 */
function paintTile(shown, index, brush) {
  const { world } = shown;
  const before = world.tiles[index];
  world.paint(index, brush);
  if (world.tiles[index] === before) return;
  updateGround(shown.ground, world, index);
  shown.tileKinds.add(world.tiles[index]);
  shown.isOverlayStale = true;
}

/**
 * @param {View} shown
 * @param {Point} start
 * @returns {import("./gestures.js").Drag | null}
 */
function beginArea(shown, start) {
  const filling = fillingsFor(shown.world).get(fillingMenu.value);
  if (filling && !find("#tools", HTMLFormElement).reportValidity()) return null;
  const teams = find("#teams", HTMLInputElement).value.match(/\d+/g)?.map(Number);
  const content = filling ? { ...filling, extra_cost: numberIn("extra_cost"), teams } : null;
  const drag = dragArea(shown.world, start, content);
  return (tile) => {
    drag(tile);
    shown.isOverlayStale = true;
  };
}

/**
 * @param {View} shown
 * @param {Point} tile
 * @param {Point} pixel
 */
function beginDrag(shown, tile, pixel) {
  const { world, trip } = shown;
  const brush = brushesFor(world).get(paintMenu.value) ?? ((same) => same);
  switch (chosen("tool")) {
    case "paint":
      return dragStroke(world, tile, brushSize(), (index) => paintTile(shown, index, brush));
    case "area":
      return beginArea(shown, tile);
    case "avoid":
      return dragRectangle(world, tile, trip.avoid);
    case "stop_at":
      return dragRectangle(world, tile, trip.stopAt);
    default:
      return dragMarker(world, trip, board, profileOf(world).size, tile, pixel);
  }
}

followGestures(board, {
  press(start, pixel) {
    const drag = view && beginDrag(view, start, pixel);
    if (!drag) return null;
    let last = "";
    const follow = (/** @type {Point} */ tile) => {
      if (tile.join() === last) return;
      last = tile.join();
      drag(tile);
      update();
    };
    follow(start);
    return follow;
  },
  click(tile, withShift) {
    if (!view || view.world.indexOf(tile) < 0) return;
    view.trip.click(tile, withShift);
    update();
  },
  hover(tile) {
    if (tile?.join() === pointer?.join()) return;
    pointer = tile;
    if (view) showPointer(view, tile);
    board.redraw();
  },
});
board.canvas.addEventListener("pointerup", saveLink);

function showTool() {
  showText("hint", HINTS[chosen("tool")]);
  find("#brush", HTMLElement).hidden = chosen("tool") !== "paint";
  find("#area", HTMLElement).hidden = chosen("tool") !== "area";
}

find("#tools", HTMLFormElement).addEventListener("input", showTool);
find("#fit", HTMLButtonElement).addEventListener("click", () => board.fit());

find("#reset", HTMLButtonElement).addEventListener("click", () => {
  if (!view) return;
  for (const index of view.world.covered.keys()) paintTile(view, index, (_, original) => original);
  Object.assign(view.trip, { avoid: [], stopAt: [] });
  view.world.areas = [];
  view.isOverlayStale = true;
  update();
});

find("#options", HTMLFormElement).addEventListener("change", (event) => {
  if (event.target === mapMenu) return void openMap(mapMenu.value).then(saveLink, showError);
  if (view) view.isOverlayStale = true;
  saveLink();
  update();
});

// A number's box has no change event until the user leaves it.
for (const id of ["range", "max_steps"])
  find(`#${id}`, HTMLElement).addEventListener("input", update);
for (const id of ["team", "break_cost"])
  find(`#${id}`, HTMLElement).addEventListener("input", () => {
    if (view) view.isOverlayStale = true;
    update();
  });

addEventListener("hashchange", () => openLink().catch(showError));
showTool();
openLink().catch(showError);
runLivePanel();
