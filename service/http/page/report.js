// Shows the service's answer, the costs behind it, and notices.

import { covers } from "./areas.js";
import {
  find,
  formatNumber,
  formatTime,
  isChecked,
  makeSwatchRow,
  numberIn,
  showText,
} from "./dom.js";
import { colourOf } from "./layers.js";
import { OBSTACLES, makeTile, obstacleOf, terrainOf } from "./world.js";

/** @typedef {import("./view.js").View} View */

const MAX_FAULTS = 3; // that a notice spells out

/**
 * With neither, the notice goes.
 * @param {string[]} news
 * @param {string[]} faults Why parts of the state were left out.
 */
export function showNotice(news, faults = []) {
  const more = faults.length - MAX_FAULTS;
  const sentences = [...news, ...faults.slice(0, MAX_FAULTS)];
  if (more > 0) sentences.push(`${formatNumber(more)} more can't be used.`);
  find("#notice", HTMLElement).hidden = !sentences.length;
  showText("notice-text", sentences.join(" "));
  showText("dismiss", faults.length ? "Go on without" : "Close");
}

/** @param {import("./api.js").Reply} reply With an empty status, it is only a message. */
export function showReply(reply) {
  find("#status", HTMLElement).dataset.status = reply.status;
  showText("status", [reply.status, reply.reason].filter(Boolean).join(": "));
  showText("explanation", reply.message ?? "");
  showText("cost", reply.cost === undefined ? "–" : formatNumber(reply.cost));
  showText("stage", reply.stage ?? "–");
  showText("time", reply.time_us === undefined ? "–" : formatTime(reply.time_us / 1e6));
}

/**
 * What a step onto a kind of tile costs the unit.
 * @param {View} view
 * @param {number} tile
 */
function priceOf({ profile }, tile) {
  if (!obstacleOf(tile)) return profile.costs[tile] ? formatNumber(profile.costs[tile]) : "✕";
  const breaks = obstacleOf(tile) <= Number(isChecked("explosives"));
  return breaks ? `+${formatNumber(numberIn("break_cost") ?? 0)}` : "✕";
}

/**
 * Lists the terrains and obstacles that the world has, with their prices.
 * @param {View | null} view
 */
export function showLegend(view) {
  const legend = find("#legend", HTMLElement);
  if (!view) return legend.replaceChildren();
  const { world, tileKinds } = view;
  const kinds = [...tileKinds].map((tile) =>
    obstacleOf(tile) ? makeTile(0, obstacleOf(tile)) : tile,
  );
  const rows = [...new Set(kinds)]
    .sort((a, b) => a - b)
    .map((tile) => {
      const name = obstacleOf(tile) ? OBSTACLES[obstacleOf(tile)] : world.info.terrains[tile];
      const row = makeSwatchRow(name, "fill", colourOf(world, tile));
      row.append(Object.assign(document.createElement("b"), { textContent: priceOf(view, tile) }));
      return row;
    });
  legend.replaceChildren(...rows);
}

/**
 * @param {View | null} view
 * @param {import("./api.js").Point | null} point
 */
export function showPointer(view, point) {
  const index = view && point ? view.world.indexOf(point) : -1;
  if (!view || !point || index < 0) return showText("pointer", "–");
  const { world, trip, seen } = view;
  const tile = seen.tiles[index];
  const extraCost = seen.areas
    .filter((area) => covers(area, point))
    .reduce((sum, area) => sum + (area.extra_cost ?? 0), 0);
  const parts = [
    point.join(", "),
    world.info.terrains[terrainOf(tile)],
    obstacleOf(tile) && OBSTACLES[obstacleOf(tile)],
    extraCost && `+${formatNumber(extraCost)}`,
    trip.avoid.some((rect) => covers({ rect }, point)) && "avoided",
    seen.regions?.[index] && `region ${seen.regions[index]}`,
  ];
  showText("pointer", parts.filter(Boolean).join(" · "));
}
