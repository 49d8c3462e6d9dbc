// Joins the controls, the board and the service. Whatever opens a view, be it the address, undo, the
// menu of maps or a reload in the service, does it by reading the current state.

import { fitsAddress, readAddress, writeAddress } from "./address.js";
import { Unavailable, fetchMap, fetchMapNames } from "./api.js";
import { Board } from "./board.js";
import { chosen, fillMenu, find, whileBusy } from "./dom.js";
import { followGestures } from "./gestures.js";
import { ZOOM_STEP, followKeys } from "./keys.js";
import { runLivePanel } from "./live.js";
import { showKey } from "./marks.js";
import { changedOptions, enableOptions, optionsForm } from "./options.js";
import { showLegend, showNotice, showPointer, showReply } from "./report.js";
import { RouteUpdater } from "./route.js";
import { firstState, joinState, mapNameIn, quote, readState, writeState } from "./state.js";
import { beginDrag, cursorAt, offerTools, setUpToolbar } from "./toolbar.js";
import { UndoStack } from "./undo.js";
import { View } from "./view.js";

const CHANGED = "The service has a new version of this map. Any paint and areas are laid over it.";
const TOO_LARGE = "This is too much for an address. It survives a reload, but can't be shared.";

const mapMenu = find("#map", HTMLSelectElement);
const profileMenu = find("#profile", HTMLSelectElement);
const board = new Board(find("#board", HTMLCanvasElement), getScene, saveAddress);
const steps = new UndoStack(readAddress().state);
const route = new RouteUpdater({ getView: () => view, show, fail, onMapChange: refresh });

/** @type {import("./api.js").MapData | null} The one that the current state names, once it is here. */
let map = null;
/** @type {View | null} Of that map. */
let view = null;
/** @type {import("./api.js").Point | null} */
let pointer = null;
let refreshes = 0; // only the latest counts
let needsRetry = false;

/** @returns {import("./painter.js").Scene | null} */
function getScene() {
  return view && { ...view.scene(), cursor: pointer && cursorAt(view.world, pointer) };
}

function saveAddress() {
  writeAddress(steps.current, board.camera);
}

function showView() {
  const enable = (/** @type {string} */ id, /** @type {unknown} */ isEnabled) =>
    (find(`#${id}`, HTMLButtonElement).disabled = !isEnabled);
  enable("undo", steps.canUndo);
  enable("redo", steps.canRedo);
  enable("reset", view?.hasEdits);
  enableOptions(Boolean(view));
  board.redraw();
}

/** @param {import("./api.js").Reply} reply */
function show(reply) {
  if (view) view.reply = reply;
  showReply(reply);
  showKey(view?.scene() ?? null);
  showLegend(view);
  showPointer(view, pointer);
  showView();
}

/** @param {unknown} error */
function fail(error) {
  needsRetry = error instanceof Unavailable;
  const cause = error instanceof Error ? error.message : String(error);
  show({ status: "error", message: needsRetry ? `${cause} The page will try again.` : cause });
}

function update() {
  showView();
  route.update();
}

/** Ends a change of the user's, which makes it a step to undo. */
function commit() {
  if (!view) return;
  const state = writeState(view);
  if (view.isIncomplete) showNotice([]);
  if (fitsAddress(steps.current) && !fitsAddress(state)) showNotice([TOO_LARGE]);
  view.isIncomplete = false;
  steps.push(state);
  saveAddress();
  update();
}

/** @param {import("./api.js").Reply} why */
function closeView(why) {
  [map, view] = [null, null];
  document.title = "Wend";
  show(why);
}

/**
 * @param {import("./api.js").MapData} data
 * @param {string[]} news
 */
function openView(data, news = []) {
  const { info } = data;
  [map, view] = [data, new View(data)];
  optionsForm.reset();
  const faults = readState(view, steps.current || firstState(info));
  view.isIncomplete = faults.length > 0;
  if (!view.isIncomplete) steps.current = writeState(view);
  const profiles = info.profiles.map((profile) => profile.name);
  fillMenu(profileMenu, profiles, view.profile.name);
  mapMenu.value = info.name;
  document.title = `${info.name} · Wend`;
  offerTools(view.world);
  showNotice(fitsAddress(steps.current) ? news : [...news, TOO_LARGE], faults);
  board.settle();
  saveAddress();
  update();
}

/** Asks the service for the current state's map, and opens it unless it is open and unchanged. */
async function refresh() {
  const turn = ++refreshes;
  needsRetry = false;
  await whileBusy(async () => {
    const names = await fetchMapNames();
    if (turn !== refreshes) return;
    const name = mapNameIn(steps.current) ?? names[0];
    fillMenu(mapMenu, names, name);
    if (!names.length) return closeView({ status: "", message: "The service has no map files." });
    if (!names.includes(name)) {
      mapMenu.value = "";
      const message = `The service has no map ${quote(name)}. Choose one from the menu.`;
      return closeView({ status: "error", message });
    }
    const latest = await fetchMap(name, map);
    if (turn !== refreshes) return;
    if (latest === map) update();
    else openView(latest, map ? [CHANGED] : []);
  }).catch((error) => turn === refreshes && fail(error));
}

/** @param {import("./board.js").Camera | null} [camera] If absent, it stays unless the map changes. */
function openState(camera) {
  const name = mapNameIn(steps.current);
  const sameMap = name === map?.info.name ? map : null;
  if (camera !== undefined || !sameMap) board.camera = camera ?? null;
  if (sameMap) return openView(sameMap);
  mapMenu.value = name ?? "";
  showNotice([]);
  closeView({ status: "", message: "Loading the map…" });
  saveAddress();
  refresh();
}

function openAddress() {
  const { state, camera } = readAddress();
  steps.push(state);
  openState(camera);
}

// The options go along to the new map, and the rest is a step to undo.
function chooseMap() {
  const profile = profileMenu.value ? [["profile", profileMenu.value]] : [];
  steps.push(joinState([["map", mapMenu.value], ...profile, ...changedOptions()]));
  openState();
}

followGestures(board, {
  press(start, pixel) {
    const drag = view && beginDrag(view, board, start, pixel);
    if (!drag) return null;
    let last = "";
    const follow = (/** @type {import("./api.js").Point} */ tile) => {
      if (tile.join() === last) return;
      last = tile.join();
      drag(tile);
      update();
    };
    follow(start);
    return follow;
  },
  release: commit,
  click(tile, withShift) {
    if (!view || view.world.indexOf(tile) < 0 || chosen("tool") !== "route") return;
    view.trip.click(tile, withShift);
    commit();
  },
  hover(tile) {
    if (tile?.join() === pointer?.join()) return;
    pointer = tile;
    showPointer(view, tile);
    board.redraw();
  },
});

const commands = {
  undo: () => steps.undo() && openState(),
  redo: () => steps.redo() && openState(),
  reset() {
    view?.reset();
    commit();
  },
  dismiss() {
    showNotice([]);
    if (view?.isIncomplete) commit();
  },
  "zoom-in": () => board.zoom(ZOOM_STEP),
  "zoom-out": () => board.zoom(1 / ZOOM_STEP),
  fit: () => board.fit(),
};
for (const [id, command] of Object.entries(commands))
  find(`#${id}`, HTMLButtonElement).addEventListener("click", command);
followKeys(board, commands);

/** @param {Event} event */
function changeOption({ target }) {
  if (target === mapMenu) return chooseMap();
  view?.chooseProfile(profileMenu.value);
  view?.invalidate();
  commit();
}

optionsForm.addEventListener("change", changeOption);
// A number's box has no change event until the user leaves it.
for (const box of optionsForm.querySelectorAll("[type=number]"))
  box.addEventListener("input", changeOption);

addEventListener("hashchange", openAddress);
setUpToolbar();
openAddress();
runLivePanel((mayHaveChanged) => (mayHaveChanged || needsRetry) && refresh());
