// Typed access to the page, and figures as text.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function find(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`The page has no ${selector}.`);
  return element;
}

/** @param {string} id */
export const isChecked = (id) => find(`#${id}`, HTMLInputElement).checked;

/** @param {string} group Of radio buttons. */
export const chosen = (group) => find(`[name=${group}]:checked`, HTMLInputElement).value;

/**
 * Undefined if the box is empty.
 * @param {string} id
 */
export function numberIn(id) {
  const { valueAsNumber } = find(`#${id}`, HTMLInputElement);
  return Number.isNaN(valueAsNumber) ? undefined : valueAsNumber;
}

/**
 * @param {string} id
 * @param {string} text
 */
export function showText(id, text) {
  find(`#${id}`, HTMLElement).textContent = text;
}

/**
 * Replaces a menu's entries, and keeps its choice if that is among them.
 * @param {HTMLSelectElement} menu
 * @param {string[]} values
 * @param {string} [choice]
 */
export function fillMenu(menu, values, choice = menu.value) {
  menu.replaceChildren(...values.map((value) => new Option(value, value, false, value === choice)));
}

/**
 * A line of a key to colours.
 * @param {string} name
 * @param {string} shape A class in the style sheet.
 * @param {string} colour
 */
export function makeSwatchRow(name, shape, colour) {
  const [row, swatch, label] = ["li", "i", "span"].map((tag) => document.createElement(tag));
  swatch.className = `swatch ${shape}`;
  swatch.style.color = colour;
  label.textContent = row.title = name;
  row.append(swatch, label);
  return row;
}

let busyTasks = 0;

/**
 * Marks the page as busy until the task ends.
 * @param {() => Promise<void>} task
 */
export function whileBusy(task) {
  document.body.ariaBusy = String(++busyTasks > 0);
  return task().finally(() => (document.body.ariaBusy = String(--busyTasks > 0)));
}

/** @param {HTMLCanvasElement} canvas */
export function contextOf(canvas) {
  const context = canvas.getContext("2d");
  if (!context) throw new Error("This browser can't draw a canvas of that size.");
  return context;
}

/** @param {number} number */
export function formatNumber(number) {
  return Math.round(number).toLocaleString("en");
}

/** @param {number} seconds */
export function formatTime(seconds) {
  if (seconds < 1e-3) return `${Math.round(seconds * 1e6)} µs`;
  return seconds < 1 ? `${(seconds * 1e3).toFixed(1)} ms` : `${seconds.toFixed(1)} s`;
}
