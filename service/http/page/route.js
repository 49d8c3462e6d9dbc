// Keeps the route and its explanation in step with the view.

import { fetchRoute } from "./api.js";
import { isChecked, numberIn, whileBusy } from "./dom.js";
import { explain, isObstructed, trialsFor } from "./explain.js";

/** @typedef {import("./api.js").Reply} Reply */
/** @typedef {import("./view.js").View} View */

/**
 * @typedef {object} Listener
 * @property {() => View | null} getView
 * @property {(reply: Reply) => void} show Its `message` is the whole explanation.
 * @property {(error: unknown) => void} fail
 * @property {() => Promise<void>} onMapChange The service answered for another version of the map.
 */

const PATIENCE_MS = 1000; // for which the last route stays while the next is awaited

/**
 * What to show in place of a route, if there is none to ask for.
 * @param {View} view
 * @returns {Reply | undefined}
 */
function promptFor({ isIncomplete, trip }) {
  if (isIncomplete)
    return { status: "error", message: "Part of the query was left out, so no route is shown." };
  if (!trip.from) return { status: "", message: "Click a start." };
  if (!trip.goals.length)
    return { status: "", message: `Now click a ${isChecked("flee") ? "threat" : "goal"}.` };
  if (isChecked("flee") && numberIn("range") === undefined)
    return { status: "error", message: "Flee needs a range: how far to get from the threats." };
}

export class RouteUpdater {
  #isUpdating = false;
  #isOutdated = false;

  /** @param {Listener} listener */
  constructor(listener) {
    this.listener = listener;
  }

  /** However fast the user drags, one query is on its way at a time, and the last is not lost. */
  async update() {
    this.#isOutdated = true;
    if (this.#isUpdating) return;
    this.#isUpdating = true;
    await whileBusy(async () => {
      while (this.#isOutdated) {
        await new Promise(requestAnimationFrame);
        this.#isOutdated = false;
        const view = this.listener.getView();
        if (view) await this.#answer(view).catch((error) => this.#fail(view, error));
      }
      this.#isUpdating = false;
    });
  }

  /**
   * @param {View} view
   * @param {Reply} reply
   */
  #show(view, reply) {
    if (view === this.listener.getView()) this.listener.show(reply);
  }

  /**
   * @param {View} view
   * @param {unknown} error
   */
  #fail(view, error) {
    if (view === this.listener.getView()) this.listener.fail(error);
  }

  /** @param {View} view */
  async #answer(view) {
    const prompt = promptFor(view);
    if (prompt) return this.#show(view, prompt);
    const { world, trip, profile } = view;
    const fields = structuredClone(trip.fields());
    const edits = [...world.passageEdits, ...world.edits()];
    const query = { map: world.info.name, profile: profile.name, edits, ...fields };
    const waiting = { status: "", message: "Waiting for the service…" };
    const timer = setTimeout(() => this.#show(view, waiting), PATIENCE_MS);
    const reply = await fetchRoute(query).finally(() => clearTimeout(timer));
    if (reply.hash && reply.hash !== world.info.hash) return this.listener.onMapChange();
    this.#show(view, { ...reply, message: explain(reply, fields) });

    for (const trial of isObstructed(reply) ? trialsFor(fields) : []) {
      if (this.#isOutdated) return;
      const other = await fetchRoute({ ...query, nearest: undefined, ...trial.change });
      if (other.path && !this.#isOutdated)
        return this.#show(view, { ...reply, message: explain(reply, fields, trial) });
    }
  }
}
