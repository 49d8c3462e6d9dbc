// The page's state as text, such as "map=valley&profile=robot&from=1,2&to=9,2&explosives=on". The
// address and each step of undo hold one. Text that a release wrote must stay readable.

import { changedOptions, isOption, setOption } from "./options.js";
import { OBSTACLES } from "./world.js";

/** @typedef {import("./api.js").Edit} Edit */
/** @typedef {import("./api.js").Point} Point */
/** @typedef {import("./api.js").Rect} Rect */
/** @typedef {import("./view.js").View} View */
/** @typedef {import("./world.js").World} World */

const MAX_QUOTE = 60; // characters of the user's text in a message

/** @param {string} text */
export const quote = (text) =>
  `“${text.length > MAX_QUOTE ? `${text.slice(0, MAX_QUOTE)}…` : text}”`;

/** @param {string[][]} entries Names and values. */
export const joinState = (entries) =>
  String(new URLSearchParams(entries)).replace(/%2C|%3A|%3B/g, decodeURIComponent);

/** @param {string} state */
export const mapNameIn = (state) => new URLSearchParams(state).get("map");

/**
 * @param {string} name
 * @param {unknown[]} values
 */
const entriesOf = (name, values) => values.map((value) => [name, String(value)]);

/** @param {Edit} edit */
function writeEdit(edit) {
  return Object.entries(edit)
    .flatMap(([field, value]) => (value === undefined ? [] : `${field}:${value}`))
    .join(";");
}

/** @param {View} view */
export function writeState({ world, trip, profile }) {
  const edits = world.edits();
  // With no entry the world is as it began, so an empty one stands for no edits.
  const editTexts = world.beganWith(edits) ? [] : edits.length ? edits.map(writeEdit) : [""];
  return joinState([
    ["map", world.info.name],
    ["profile", profile.name],
    ...entriesOf("from", trip.from ? [trip.from] : []),
    ...entriesOf(trip.hasTargets ? "target" : "to", trip.goals),
    ...changedOptions(),
    ...entriesOf("avoid", trip.avoid),
    ...entriesOf("stop_at", trip.stopAt),
    ...entriesOf("edit", editTexts),
  ]);
}

/**
 * The state that an empty address stands for: that of the saved query, if there is one.
 * @param {import("./api.js").MapInfo} info
 */
export function firstState({ query }) {
  if (!query) return "";
  const { profile, from, to, threats = [], targets = [], avoid = [], stop_at = [] } = query;
  const fields = { ...query, smooth: query.shape === "smooth", flee: query.op === "flee" };
  const options = Object.entries(fields).filter(
    ([name, value]) => isOption(name) && value !== false,
  );
  return joinState([
    ["profile", profile],
    ...entriesOf("from", from ? [from] : []),
    ...entriesOf("to", to ? [to] : threats),
    ...entriesOf("target", from ? targets : []),
    ...options.map(([name, value]) => [name, value === true ? "on" : String(value)]),
    ...entriesOf("avoid", avoid),
    ...entriesOf("stop_at", stop_at),
  ]);
}

// Each of these readers gives undefined for text that it can't take.

/** @param {string} text */
const readIntegers = (text) =>
  /^(-?\d+(,-?\d+)*)?$/.test(text) ? (text.match(/-?\d+/g) ?? []).map(Number) : undefined;

/** @param {string} text */
const readCount = (text) => (/^\d+$/.test(text) ? Number(text) : undefined);

/**
 * @param {string} text
 * @param {World} world
 * @returns {Point | undefined}
 */
function readPoint(text, world) {
  const [x, y, ...rest] = readIntegers(text) ?? [];
  return !rest.length && world.indexOf([x, y]) >= 0 ? [x, y] : undefined;
}

/**
 * @param {string} text
 * @param {World} world
 * @returns {Rect | undefined}
 */
function readRect(text, world) {
  const [x, y, width = 1, height = 1, ...rest] = readIntegers(text) ?? [];
  const isOnMap = world.indexOf([x, y]) >= 0 && world.indexOf([x + width - 1, y + height - 1]) >= 0;
  return !rest.length && width > 0 && height > 0 && isOnMap ? [x, y, width, height] : undefined;
}

/** @type {Record<string, (text: string, world: World) => unknown>} */
const EDIT_READERS = {
  put: (text) => readCount(text) || undefined,
  rect: readRect,
  terrain: (text, world) => world.info.terrains.find((name) => name === text),
  obstacle: (text) => OBSTACLES.find((name) => name === text),
  extra_cost: readCount,
  teams: readIntegers,
};

/**
 * @param {string} text
 * @param {World} world
 * @returns {Edit | undefined}
 */
function readEdit(text, world) {
  const fields = text.split(";").map((part) => {
    const [, field = "", value] = part.match(/^(\w+):(.*)$/) ?? [];
    return [
      field,
      Object.hasOwn(EDIT_READERS, field) ? EDIT_READERS[field](value, world) : undefined,
    ];
  });
  const edit = Object.fromEntries(fields);
  return edit.rect && !Object.values(edit).includes(undefined) ? edit : undefined;
}

/**
 * @template T
 * @param {T[]} list
 * @param {T | undefined} item
 */
const addTo = (list, item) => item !== undefined && list.push(item) > 0;

/**
 * Returns why the entry can't be used, if it can't.
 * @param {View} view
 * @param {Edit[]} edits Gets the entry, if it is one.
 * @param {string} name
 * @param {string} text
 */
function readEntry(view, edits, name, text) {
  const { world, trip } = view;
  const misfit = (/** @type {string} */ what) =>
    `${quote(`${name}=${text}`)} is not ${what} of this map.`;
  switch (name) {
    case "map":
      return;
    case "profile":
      return view.chooseProfile(text) ? undefined : `This map has no profile ${quote(text)}.`;
    case "from":
      trip.from = readPoint(text, world) ?? null;
      return trip.from ? undefined : misfit("a point");
    case "to":
      return addTo(trip.goals, readPoint(text, world)) ? undefined : misfit("a point");
    case "target":
      trip.hasTargets = true;
      if (addTo(trip.goals, readPoint(text, world) ?? readRect(text, world))) return;
      return misfit("a point or a rectangle");
    case "avoid":
    case "stop_at":
      if (addTo(name === "avoid" ? trip.avoid : trip.stopAt, readRect(text, world))) return;
      return misfit("a rectangle");
    case "edit":
      return !text || addTo(edits, readEdit(text, world)) ? undefined : misfit("an edit");
    case "incomplete":
      return "The paint and the trip were too large for the address.";
    default:
      if (!isOption(name)) return `${quote(`${name}=${text}`)} is not an option.`;
      return setOption(name, text) ? undefined : `The option ${name} can't be ${quote(text)}.`;
  }
}

/**
 * Sets up a new view, and the options, which are at their defaults.
 * @param {View} view
 * @param {string} state
 * @returns {string[]} Why each part that was left out can't be used.
 */
export function readState(view, state) {
  const entries = new URLSearchParams(state);
  /** @type {Edit[]} */
  const edits = [];
  const faults = [...entries].flatMap(([name, text]) => readEntry(view, edits, name, text) ?? []);
  if (entries.has("edit")) view.replaceEdits(edits);
  if (view.trip.goals.length && !entries.has("from")) faults.push("There is a goal but no start.");
  if (!view.trip.from) view.trip.goals = [];
  return faults;
}
