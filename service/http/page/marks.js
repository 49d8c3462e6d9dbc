// The colours of what is drawn over the map, and the key to them.

import { existsFor } from "./areas.js";
import { chosen, find, isChecked, makeSwatchRow } from "./dom.js";

export const COLOURS = {
  route: "#e8356d",
  start: "#0f9d58",
  goal: "#2456e6",
  obstacle: "#f97316",
  area: "#1f2937",
  fence: "#7a1f12",
  link: "#0891b2",
  extraCost: "#facc1580",
  avoid: "#b91c1c",
  stopAt: "#7c3aed",
  cursor: "#ffffff",
  noFit: "#960a328c",
  noRegion: "#14171c8c",
};

const GOLDEN_ANGLE = 137.5; // degrees of hue, so that neighbours in number never look alike

/** @param {number} number */
export const hueOf = (number) => number * GOLDEN_ANGLE;

export const REGION_COLOURS = Array.from(
  { length: 34 },
  (_, i) => `hsl(${170 + hueOf(i)} 80% 55% / 55%)`,
);

/**
 * Lists the marks that the scene has. Each shape is a class in the style sheet.
 * @param {Omit<import("./painter.js").Scene, "cursor"> | null} scene
 */
export function showKey(scene) {
  const key = find("#key", HTMLElement);
  if (!scene) return key.replaceChildren();
  const areas = scene.areas.filter((area) => existsFor(area, scene.team));
  const passages = scene.passages.filter((passage) => existsFor(passage, scene.team));
  const overlay = chosen("overlay");
  /** @type {[isShown: unknown, name: string, shape: string, colour: string][]} */
  const marks = [
    [scene.from, "start", "dot", COLOURS.start],
    [scene.goals.length, isChecked("flee") ? "threat" : "goal", "dot", COLOURS.goal],
    [scene.goals.length && scene.range, "range", "box", COLOURS.goal],
    [scene.path.length, "route", "line", COLOURS.route],
    [scene.links.length, "route by a link", "dashed", COLOURS.route],
    [scene.obstacles.length, "broken obstacle", "fill", COLOURS.obstacle],
    [scene.avoid.length, "avoid", "box", COLOURS.avoid],
    [scene.stopAt.length, "stop at", "box", COLOURS.stopAt],
    [areas.length, "area", "box", COLOURS.area],
    [areas.length < scene.areas.length, "other teams' area", "dashed", COLOURS.area],
    [areas.some((area) => area.extra_cost), "extra cost", "fill", COLOURS.extraCost],
    [passages.some(({ fence }) => fence), "fence", "line", COLOURS.fence],
    [passages.some(({ link }) => link), "link", "line", COLOURS.link],
    [overlay === "footprint", "unit doesn't fit", "fill", COLOURS.noFit],
    [overlay === "regions", "unit doesn't fit", "fill", COLOURS.noRegion],
    [overlay === "regions", "region (a colour each)", "fill", REGION_COLOURS[0]],
  ];
  const shown = marks.filter(([isShown]) => isShown);
  key.replaceChildren(
    ...shown.map(([, name, shape, colour]) => makeSwatchRow(name, shape, colour)),
  );
}
