// The live panel, which reads /metrics as Prometheus would.

import { fetchHealth } from "./api.js";
import { contextOf, find, formatNumber, formatTime } from "./dom.js";

/** @typedef {{name: string, bound: number, value: number}} Sample `bound` is a bucket's. */
/** @typedef {{seconds: number, samples: Sample[]}} Reading */

const INTERVAL_MS = 1000;
const WINDOW = 10; // readings over which percentiles are taken
const HISTORY = 60; // readings in a chart
const TROUBLES = ["loading", "draining", "stalled"]; // as /healthz names them

/**
 * @param {string} text
 * @returns {Sample[]}
 */
function parse(text) {
  return [...text.matchAll(/^(\w+)(\{.*\})? (\S+)$/gm)].map(([, name, labels, value]) => ({
    name,
    bound: Number(labels?.match(/\ble="([^"]+)"/)?.[1].replace("+Inf", "Infinity")),
    value: Number(value),
  }));
}

/**
 * @param {Reading} reading
 * @param {string} name
 * @param {number} [bound]
 */
function total({ samples }, name, bound = NaN) {
  return samples
    .filter((sample) => sample.name === name && Object.is(sample.bound, bound))
    .reduce((sum, sample) => sum + sample.value, 0);
}

/**
 * The bound of the bucket that holds the 99th percentile between two readings, or NaN if none fell.
 * @param {Reading} before
 * @param {Reading} now
 * @param {string} histogram
 */
function slowest(before, now, histogram) {
  const name = `${histogram}_bucket`;
  const gained = (/** @type {number} */ bound) =>
    total(now, name, bound) - total(before, name, bound);
  if (gained(Infinity) <= 0) return NaN;
  const bounds = now.samples.filter((sample) => sample.name === name).map(({ bound }) => bound);
  const finite = bounds.filter(Number.isFinite);
  return finite.find((bound) => gained(bound) >= 0.99 * gained(Infinity)) ?? Math.max(...finite);
}

/**
 * @param {string} id
 * @param {(value: number) => string} format
 * @returns {(value: number) => void} Adds a value to the gauge.
 */
function makeGauge(id, format) {
  const output = find(`#${id} output`, HTMLOutputElement);
  const canvas = find(`#${id} canvas`, HTMLCanvasElement);
  const context = contextOf(canvas);
  let history = Array(HISTORY).fill(0);
  return (value) => {
    output.value = Number.isNaN(value) ? "–" : format(value);
    history = [...history.slice(1), value || 0];
    const { width, height } = canvas;
    const top = Math.max(...history) * 1.2 || 1;
    context.clearRect(0, 0, width, height);
    context.fillStyle = "#e8356d50";
    context.beginPath();
    context.moveTo(0, height);
    history.forEach((each, i) =>
      context.lineTo((i * width) / (HISTORY - 1), height * (1 - each / top)),
    );
    context.lineTo(width, height);
    context.fill();
  };
}

/**
 * Whether the service has restarted or reloaded between two readings.
 * @param {Reading} before
 * @param {Reading} now
 */
function hasReloaded(before, now) {
  const gain = (/** @type {string} */ name) => total(now, name) - total(before, name);
  return gain("wend_uptime_seconds") < 0 || gain("wend_reloads_total") !== 0;
}

/**
 * @param {(mayHaveChanged: boolean) => void} onLive Called each time that the service is well, with
 *   whether its maps may have changed since the last time.
 */
export async function runLivePanel(onLive) {
  const [rate, queued] = ["rate", "queued"].map((id) => makeGauge(id, formatNumber));
  const [wait, search] = ["wait", "search"].map((id) => makeGauge(id, formatTime));
  const label = find("#health", HTMLElement);
  /** @type {Reading[]} */
  let readings = [];
  let wasLive = true;
  for (; ; await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS))) {
    if (document.hidden) {
      wasLive = false;
      continue;
    }
    const { metrics: text, health } = await fetchHealth().catch(() => ({
      metrics: "",
      health: "",
    }));
    const trouble = text ? TROUBLES.find((name) => name === health) : "no answer";
    label.textContent = trouble ?? "live";
    label.classList.toggle("down", Boolean(trouble));
    const now = { seconds: performance.now() / 1000, samples: parse(text) };
    const [oldest, last] = [readings[0] ?? now, readings.at(-1) ?? now];
    const requests = total(now, "wend_requests_total") - total(last, "wend_requests_total");
    rate(text ? Math.max(requests, 0) / (now.seconds - last.seconds) : NaN);
    queued(text ? total(now, "wend_queue_depth") : NaN);
    wait(slowest(oldest, now, "wend_queue_wait_seconds"));
    search(slowest(oldest, now, "wend_search_seconds"));
    readings = text ? [...readings, now].slice(-WINDOW) : [];
    if (!trouble) onLive(!wasLive || hasReloaded(last, now));
    wasLive = !trouble;
  }
}
