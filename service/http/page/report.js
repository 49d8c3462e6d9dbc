// Puts the service's answer, and the costs behind it, into words.

import { covers } from "./areas.js";
import { find, formatNumber, formatTime, showText } from "./dom.js";
import { colourOf } from "./layers.js";
import { OBSTACLES, makeTile, obstacleOf, terrainOf } from "./world.js";

/** @typedef {import("./api.js").Reply} Reply */
/** @typedef {import("./api.js").Profile} Profile */
/** @typedef {import("./world.js").World} World */

/** @type {Record<string, string | undefined>} By reason, by status, or else by stage. */
const EXPLANATIONS = {
  blocked_start: "The unit can't stand at the start. Try the Footprint overlay, or Unstick.",
  blocked_goal: "The unit can't stand at the goal. Try Next to, a range, or Nearest.",
  unreachable: "No route joins them. Try the Regions overlay, or Nearest.",
  too_far: "The route has more steps than allowed. Try Seek.",
  nearest: "The goal can't be reached, and this is as close as the unit gets.",
  seek: "This is as far toward the goal as the steps allow.",
  stopped: "The route ends where it enters a Stop at rectangle.",
  busy: "The service is overloaded, and refused the query.",
  expired: "The query took too long.",
  direct: "A straight line was clear, so there was no search.",
  search: "No route costs less.",
};

/** @param {Reply} reply */
function explain({ message, reason, status, stage, moved, obstacles }) {
  const count = obstacles?.length;
  return [
    message ?? EXPLANATIONS[reason ?? status] ?? EXPLANATIONS[stage ?? ""],
    moved && "The start was blocked, and was moved.",
    count && `It breaks ${count} ${count === 1 ? "obstacle" : "obstacles"}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {Reply} reply With an empty status, it is only a message. */
export function showReply(reply) {
  find("#status", HTMLElement).dataset.status = reply.status;
  showText("status", [reply.status, reply.reason].filter(Boolean).join(": "));
  showText("explanation", explain(reply));
  showText("cost", reply.cost === undefined ? "–" : formatNumber(reply.cost));
  showText("stage", reply.stage ?? "–");
  showText("time", reply.time_us === undefined ? "–" : formatTime(reply.time_us / 1e6));
}

/**
 * Lists the terrains that the world has, with what each costs the unit.
 * @param {World} world
 * @param {Set<number>} tiles Every kind that it has.
 * @param {Profile} profile
 * @param {boolean} explosives
 * @param {number} breakCost
 */
export function showLegend(world, tiles, profile, explosives, breakCost) {
  const kinds = new Set(
    [...tiles].map((tile) => (obstacleOf(tile) ? makeTile(0, obstacleOf(tile)) : tile)),
  );
  const rows = [...kinds]
    .sort((a, b) => a - b)
    .map((tile) => {
      const obstacle = obstacleOf(tile);
      const [row, swatch, name, cost] = ["li", "i", "span", "b"].map((tag) =>
        document.createElement(tag),
      );
      swatch.style.background = colourOf(world, tile);
      name.textContent = obstacle ? OBSTACLES[obstacle] : world.info.terrains[tile];
      if (obstacle)
        cost.textContent = obstacle <= Number(explosives) ? `+${formatNumber(breakCost)}` : "✕";
      else cost.textContent = profile.costs[tile] ? formatNumber(profile.costs[tile]) : "✕";
      row.title = name.textContent;
      row.append(swatch, name, cost);
      return row;
    });
  find("#legend", HTMLElement).replaceChildren(...rows);
}

/**
 * @param {import("./main.js").View} view
 * @param {import("./api.js").Point | null} point
 */
export function showPointer({ world, seen, regions }, point) {
  const index = point ? world.indexOf(point) : -1;
  if (!point || index < 0) return showText("pointer", "–");
  const tile = seen.tiles[index];
  const extraCost = seen.areas
    .filter((area) => covers(area, point))
    .reduce((sum, area) => sum + (area.extra_cost ?? 0), 0);
  const parts = [
    point.join(", "),
    world.info.terrains[terrainOf(tile)],
    obstacleOf(tile) && OBSTACLES[obstacleOf(tile)],
    extraCost && `+${formatNumber(extraCost)}`,
    regions?.[index] && `region ${regions[index]}`,
  ];
  showText("pointer", parts.filter(Boolean).join(" · "));
}
