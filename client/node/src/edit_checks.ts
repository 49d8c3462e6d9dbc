// Checks of the edits that no service has answered, before they are saved or moved.

import { MapInfo, Message } from "./messages";
import { FLAG_MAP_SIDE, givenFields, isOnMap, OBSTACLES } from "./states";

const [MAX_ID, MAX_EXTRA_COST, TEAM_COUNT] = [Number.MAX_SAFE_INTEGER, 65535, 64];
const [MAX_LINK_COST, MAX_FOOTPRINT] = [2 ** 32 - 1, 16];
const [MIN_COORDINATE, MAX_COORDINATE] = [-(2 ** 31), 2 ** 31 - 1];
const PAINT_FIELDS = ["rect", "terrain", "obstacle", "reset"];
const AREA_FIELDS = [...PAINT_FIELDS, "extra_cost"];
const LINK_FIELDS = ["link", "cost", "one_way", "max_size"];
const FENCE_FIELDS = ["fence", "side", "stops"];

/** `kind` is the world's, and `info` describes its map. */
export function areValid(edits: unknown, kind: string, info?: MapInfo): boolean {
  if (!Array.isArray(edits) || !edits.every((edit) => edit?.constructor === Object)) return false;
  const given = edits.map((edit) => Object.fromEntries(givenFields(edit)));
  if (kind === "flags") return given.every(isTileEdit);
  return info !== undefined && given.every((edit) => isGridEdit(edit, info));
}

function isWhole(value: unknown, least: number, most: number): boolean {
  return typeof value === "number" && Number.isInteger(value) && least <= value && value <= most;
}

function isRect(rect: unknown): rect is number[] {
  if (!Array.isArray(rect) || rect.length !== 4) return false;
  return rect.every((number, i) => isWhole(number, i < 2 ? MIN_COORDINATE : 1, MAX_COORDINATE));
}

function hasOnly(edit: Message, fields: string[]): boolean {
  return Object.keys(edit).every((field) => fields.includes(field));
}

function isGridEdit(edit: Message, info: MapInfo): boolean {
  if ("remove" in edit) return hasOnly(edit, ["remove"]) && isWhole(edit.remove, 1, MAX_ID);
  if ("link" in edit) return isObject(edit, LINK_FIELDS) && isLink(edit, info);
  if ("fence" in edit) return isObject(edit, FENCE_FIELDS) && isFence(edit);
  const { rect, reset = false, terrain, obstacle = "none" } = edit;
  if (typeof reset !== "boolean" || (reset && !hasOnly(edit, ["rect", "reset"]))) return false;
  if ("terrain" in edit && !info.terrains.some(({ name }) => name === terrain)) return false;
  if (!isRect(rect) || !OBSTACLES.includes(obstacle as string)) return false;
  if ("put" in edit)
    return isObject(edit, AREA_FIELDS) && isWhole(edit.extra_cost ?? 0, 0, MAX_EXTRA_COST);
  const [[x, y, width, height], [left, top]] = [rect, info.origin];
  const fits = x + width <= left + info.width && y + height <= top + info.height;
  return hasOnly(edit, PAINT_FIELDS) && fits && x >= left && y >= top;
}

function isObject(edit: Message, fields: string[]): boolean {
  const teams = edit.teams ?? [];
  return (
    hasOnly(edit, [...fields, "put", "teams"]) &&
    isWhole(edit.put, 1, MAX_ID) &&
    Array.isArray(teams) &&
    teams.length <= TEAM_COUNT &&
    teams.every((team) => isWhole(team, 0, TEAM_COUNT - 1))
  );
}

function isLink({ link, cost, max_size = 1, one_way = false }: Message, info: MapInfo): boolean {
  const isEnd = (end: unknown) =>
    Array.isArray(end) && isRect([...end, 1, 1]) && isOnMap(end, info);
  return (
    Array.isArray(link) &&
    link.length === 2 &&
    link.every(isEnd) &&
    isWhole(cost, 1, MAX_LINK_COST) &&
    isWhole(max_size, 1, MAX_FOOTPRINT) &&
    typeof one_way === "boolean"
  );
}

function isFence({ fence, side, stops = "both" }: Message): boolean {
  return (
    isRect(fence) &&
    ["north", "east", "south", "west"].includes(side as string) &&
    ["both", "entering", "leaving"].includes(stops as string)
  );
}

/** Only as far as a FlagState relies on it. The service checks the rest at a move. */
function isTileEdit({ kind, x, z, level, size, width, length }: Message): boolean {
  const numbers = [x, z, level ?? 0, size ?? 0, width ?? 0, length ?? 0];
  return typeof kind === "string" && numbers.every((number) => isWhole(number, 0, FLAG_MAP_SIDE));
}
