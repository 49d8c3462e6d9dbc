// The options on the left. Each goes by its control's id, in requests and in the address.

import { find, isChecked, numberIn } from "./dom.js";

/** Those that `find` has and `flee` lacks. */
const FIND_ONLY = ["direct", "nearest", "next_to", "sight"];

export const optionsForm = find("#options", HTMLFormElement);
const directMenu = find("#direct", HTMLSelectElement);
const controls = [directMenu, ...optionsForm.querySelectorAll("input")];

/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

const nameOf = (/** @type {Control} */ control) => control.name || control.id;

/** @param {string} name */
export const isOption = (name) => controls.some((control) => nameOf(control) === name);

/** @param {Control} control */
function isChanged(control) {
  if (control instanceof HTMLSelectElement) return control.selectedIndex > 0;
  return control.type === "number"
    ? control.value !== ""
    : control.checked && !control.defaultChecked;
}

/** The name and value of each option that is not at its default. */
export function changedOptions() {
  return controls.filter(isChanged).map((control) => [nameOf(control), control.value]);
}

/**
 * False, with nothing changed, if no option has that name and takes that value.
 * @param {string} name
 * @param {string} value
 */
export function setOption(name, value) {
  const takes = (/** @type {Control} */ control) => {
    if (control instanceof HTMLSelectElement)
      return [...control.options].some((option) => option.value === value);
    return control.type === "number"
      ? /^-?\d*\.?\d+(e[-+]?\d\d?)?$/i.test(value)
      : control.value === value;
  };
  const control = controls.find((each) => nameOf(each) === name && takes(each));
  if (control instanceof HTMLInputElement && control.type !== "number") control.checked = true;
  else if (control) control.value = value;
  return Boolean(control);
}

/**
 * Disables the options that would have no effect.
 * @param {boolean} hasMap
 */
export function enableOptions(hasMap) {
  for (const control of [find("#profile", HTMLSelectElement), ...controls])
    control.disabled = !hasMap || (isChecked("flee") && FIND_ONLY.includes(control.id));
}

/** The labels of the options that are set, and that Flee leaves out. */
export function ignoredByFlee() {
  return controls
    .filter((control) => isChecked("flee") && FIND_ONLY.includes(control.id) && isChanged(control))
    .map((control) => control.labels?.[0].querySelector("span")?.textContent ?? control.id);
}

/** As a request has them. Those that are undefined are left out of it. */
export function optionFields() {
  const ifChecked = (/** @type {string} */ id) => isChecked(id) || undefined;
  const findOnly = {
    direct: directMenu.value,
    nearest: ifChecked("nearest"),
    next_to: ifChecked("next_to"),
    sight: ifChecked("sight"),
  };
  return {
    op: isChecked("flee") ? "flee" : "find",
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
    ...(isChecked("flee") ? {} : findOnly),
  };
}
