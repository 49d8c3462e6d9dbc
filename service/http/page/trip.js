// The question on the screen: where from, where to, and with which options.

import { find } from "./dom.js";

/** @typedef {import("./api.js").Point} Point */
/** @typedef {import("./api.js").Rect} Rect */

/** @param {string} id */
export const isChecked = (id) => find(`#${id}`, HTMLInputElement).checked;

/**
 * Undefined if the box is empty.
 * @param {string} id
 */
export function numberIn(id) {
  const { valueAsNumber } = find(`#${id}`, HTMLInputElement);
  return Number.isNaN(valueAsNumber) ? undefined : valueAsNumber;
}

export class Trip {
  /** @type {Point | null} */
  from = null;
  /** @type {Point[]} Or threats, when fleeing. */
  goals = [];
  /** Whether even a lone goal is a target, as in a saved query. */
  hasTargets = false;
  /** @type {Rect[]} */
  avoid = [];
  /** @type {Rect[]} */
  stopAt = [];

  /**
   * Clicks set the start and the goal in turn.
   * @param {Point} tile
   * @param {boolean} isExtraGoal
   */
  click(tile, isExtraGoal) {
    if (this.from && (isExtraGoal || !this.goals.length)) this.goals.push(tile);
    else [this.from, this.goals, this.hasTargets] = [tile, [], false];
  }

  get #goalsAreTargets() {
    return this.hasTargets || this.goals.length > 1;
  }

  /**
   * A lone goal is a place for the whole footprint. Any other is a tile to get near, or away from.
   * @param {number} footprint
   */
  goalSize(footprint) {
    const isTile = numberIn("range") !== undefined || isChecked("next_to") || isChecked("flee");
    return isTile || this.#goalsAreTargets ? 1 : footprint;
  }

  /** The fields of the request. Those that are undefined are left out of it. */
  fields() {
    const ifChecked = (/** @type {string} */ id) => isChecked(id) || undefined;
    const common = {
      from: this.from,
      profile: find("#profile", HTMLSelectElement).value,
      explosives: ifChecked("explosives"),
      break_cost: numberIn("break_cost"),
      team: numberIn("team"),
      shape: isChecked("smooth") ? "smooth" : undefined,
      range: numberIn("range"),
      max_steps: numberIn("max_steps"),
      seek: ifChecked("seek"),
      unstick: ifChecked("unstick"),
      strict_unstick: ifChecked("strict_unstick"),
      drop_last: ifChecked("drop_last"),
      avoid: this.avoid.length ? this.avoid : undefined,
      stop_at: this.stopAt.length ? this.stopAt : undefined,
    };
    if (isChecked("flee")) return { op: "flee", threats: this.goals, ...common };
    return {
      op: "find",
      ...(this.#goalsAreTargets ? { targets: this.goals } : { to: this.goals[0] }),
      direct: find("#direct", HTMLSelectElement).value,
      next_to: ifChecked("next_to"),
      sight: ifChecked("sight"),
      nearest: ifChecked("nearest"),
      ...common,
    };
  }

  /**
   * Takes up a saved query, and sets the options' boxes, which are named as its fields are.
   * @param {import("./api.js").SavedQuery} query
   */
  loadQuery(query) {
    /** @returns {Rect} */
    const asRect = (/** @type {Point | Rect} */ [x, y, width = 1, height = 1]) => [
      x,
      y,
      width,
      height,
    ];
    this.from = query.from ?? null;
    this.goals = !query.from ? [] : query.to ? [query.to] : (query.targets ?? query.threats ?? []);
    this.hasTargets = Boolean(query.targets);
    this.avoid = query.avoid?.map(asRect) ?? [];
    this.stopAt = query.stop_at?.map(asRect) ?? [];
    /** @type {Record<string, unknown>} */
    const options = { ...query, smooth: query.shape === "smooth", flee: query.op === "flee" };
    for (const box of Array.from(find("#options", HTMLFormElement).querySelectorAll("input")))
      if (box.type === "checkbox") box.checked = Boolean(options[box.id]);
      else if (box.type === "number") box.value = String(options[box.id] ?? "");
    find("#direct", HTMLSelectElement).value = String(query.direct ?? "cheapest");
  }

  /**
   * Puts the trip in the page's address, so that it can be reloaded or passed on.
   * @param {string} map
   * @param {string} profile
   */
  saveLink(map, profile) {
    const link = new URLSearchParams({ map, profile });
    if (this.from) link.set("from", this.from.join());
    for (const goal of this.goals) link.append("to", goal.join());
    history.replaceState(null, "", `#${String(link).replaceAll("%2C", ",")}`);
  }

  /**
   * @param {URLSearchParams} link
   * @param {import("./world.js").World} world
   */
  loadLink(link, world) {
    for (const text of link.has("from") ? [link.getAll("from")[0], ...link.getAll("to")] : []) {
      const [x, y] = text.split(",").map((part) => parseInt(part));
      if (world.indexOf([x, y]) >= 0) this.click([x, y], true);
    }
  }
}
