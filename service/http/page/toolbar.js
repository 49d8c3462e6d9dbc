// The bar above the map: which tool is in hand, and its settings.

import { fillingsFor } from "./areas.js";
import { chosen, fillMenu, find, numberIn, showText } from "./dom.js";
import {
  brushesFor,
  dragArea,
  dragMarker,
  dragRectangle,
  dragStroke,
  squareAround,
} from "./tools.js";

/** @typedef {import("./api.js").Point} Point */
/** @typedef {import("./gestures.js").Drag} Drag */
/** @typedef {import("./world.js").World} World */

/** @type {Record<string, string>} */
const HINTS = {
  route: "Click a start and a goal, or drag them. Shift-click adds a goal. Drag to pan.",
  paint: "Drag to paint. The right button pans.",
  area: "Drag a rectangle.",
  avoid: "Drag a rectangle that the route must keep out of.",
  stop_at: "Drag a rectangle at which the route stops.",
};

const form = find("#tools", HTMLFormElement);
const paintMenu = find("#paint", HTMLSelectElement);
const fillingMenu = find("#filling", HTMLSelectElement);

const brushSize = () => (chosen("tool") === "paint" && numberIn("brush-size")) || 1;

function showTool() {
  showText("hint", HINTS[chosen("tool")]);
  find("#brush", HTMLElement).hidden = chosen("tool") !== "paint";
  find("#area", HTMLElement).hidden = chosen("tool") !== "area";
}

export function setUpToolbar() {
  form.addEventListener("input", showTool);
  showTool();
}

/** @param {World} world */
export function offerTools(world) {
  fillMenu(paintMenu, [...brushesFor(world).keys()]);
  fillMenu(fillingMenu, [...fillingsFor(world).keys()]);
}

/**
 * The tiles that the tool would touch.
 * @param {World} world
 * @param {Point} tile
 */
export function cursorAt(world, tile) {
  return world.indexOf(tile) >= 0 ? squareAround(tile, brushSize()) : null;
}

/**
 * @param {World} world
 * @param {Point} start
 */
function beginArea(world, start) {
  const filling = fillingsFor(world).get(fillingMenu.value);
  if (filling && !form.reportValidity()) return null;
  const teams = find("#teams", HTMLInputElement).value.match(/\d+/g)?.map(Number);
  const content = filling ? { ...filling, extra_cost: numberIn("extra_cost"), teams } : null;
  return dragArea(world, start, content);
}

/**
 * Null if the tool has nothing to drag there.
 * @param {import("./view.js").View} view
 * @param {import("./board.js").Board} board
 * @param {Point} tile
 * @param {Point} pixel
 * @returns {Drag | null}
 */
export function beginDrag(view, board, tile, pixel) {
  const { world, trip } = view;
  const brush = brushesFor(world).get(paintMenu.value) ?? ((same) => same);
  /** @type {(drag: Drag | null) => Drag | null} */
  const invalidating = (drag) =>
    drag &&
    ((next) => {
      drag(next);
      view.invalidate();
    });
  switch (chosen("tool")) {
    case "paint":
      return dragStroke(world, tile, brushSize(), (index) => view.paint(index, brush));
    case "area":
      return invalidating(beginArea(world, tile));
    case "avoid":
      return invalidating(dragRectangle(world, tile, trip.avoid));
    case "stop_at":
      return dragRectangle(world, tile, trip.stopAt);
    default:
      return dragMarker(world, trip, board, view.profile.size, tile, pixel);
  }
}
