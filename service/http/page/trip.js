// The question on the screen: where from, where to, and past which rectangles.

import { isChecked, numberIn } from "./dom.js";
import { optionFields } from "./options.js";

/** @typedef {import("./api.js").Point} Point */
/** @typedef {import("./api.js").Rect} Rect */

export class Trip {
  /** @type {Point | null} */
  from = null;
  /** @type {(Point | Rect)[]} Or threats, when fleeing. */
  goals = [];
  /** Whether even a lone goal is a target, as in a saved query. Only then may it be a rectangle. */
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
   * @returns {Rect[]}
   */
  goalRects(footprint) {
    const isTile = numberIn("range") !== undefined || isChecked("next_to") || isChecked("flee");
    const size = isTile || this.#goalsAreTargets ? 1 : footprint;
    return this.goals.map(([x, y, width = size, height = size]) => [x, y, width, height]);
  }

  /** The fields of the request. Those that are undefined are left out of it. */
  fields() {
    const { from, goals, avoid, stopAt } = this;
    const goal = this.#goalsAreTargets ? { targets: goals } : { to: goals[0] };
    return {
      from,
      ...(isChecked("flee") ? { threats: goals } : goal),
      avoid: avoid.length ? avoid : undefined,
      stop_at: stopAt.length ? stopAt : undefined,
      ...optionFields(),
    };
  }
}

/** @typedef {ReturnType<Trip["fields"]>} Fields */
