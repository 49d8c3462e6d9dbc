// Puts a reply into words, with what to try next.

import { chosen } from "./dom.js";
import { ignoredByFlee } from "./options.js";

/** @typedef {import("./api.js").Reply} Reply */
/** @typedef {import("./trip.js").Fields} Fields */

/**
 * A change to a query that gave no route. If that gives one, the cause is found.
 * @typedef {{change: object, words: string}} Trial
 */

const OBSTRUCTED = ["blocked_start", "blocked_goal", "unreachable", "nearest"];

/** @type {Record<string, string | undefined>} By reason, by status, or else by stage. */
const OUTCOMES = {
  blocked_start: "The unit can't stand at the start.",
  too_far: "The route has more steps than allowed.",
  nearest: "The goal can't be reached, and this is as close as the unit gets.",
  seek: "This is as much of the route as the steps allow.",
  stopped: "The route ends where it enters a Stop at rectangle.",
  busy: "The service is overloaded, and refused the query.",
  expired: "The query took too long.",
  direct: "A straight line was clear, so there was no search.",
  search: "No route costs less.",
};

/** @param {Reply} reply */
export const isObstructed = ({ reason }) => OBSTRUCTED.includes(reason ?? "");

/**
 * @param {Fields} fields
 * @returns {Trial[]}
 */
export function trialsFor({ sight, avoid, explosives }) {
  return [
    sight && { change: { sight: undefined }, words: "Without In sight, there is a route." },
    avoid && { change: { avoid: undefined }, words: "Without Avoid, there is a route." },
    !explosives && { change: { explosives: true }, words: "With Explosives, there is a route." },
  ].flatMap((trial) => trial || []);
}

/**
 * @param {string[]} words
 * @param {Intl.ListFormatType} type
 */
const listOf = (words, type) => new Intl.ListFormat("en-GB", { type }).format(words);

/**
 * Where the route may end.
 * @param {Fields} fields
 */
function endsOf({ op, sight, range, next_to }) {
  if (op === "flee") return "anywhere that far from the threats";
  if (sight) return "anywhere in range that has the goal in sight";
  if (next_to) return "beside the goal";
  return range === undefined ? "at the goal" : "in range of the goal";
}

/**
 * @param {Reply} reply
 * @param {Fields} fields
 */
function outcomeOf({ message, reason, status, stage }, fields) {
  if (reason === "blocked_goal") return `The unit can't stand ${endsOf(fields)}.`;
  if (reason === "unreachable") return `No route ends ${endsOf(fields)}.`;
  if (reason === "blocked_start" && (fields.unstick || fields.strict_unstick))
    return "The start is blocked, and the unit has no way out of 16 steps or fewer.";
  return message ?? OUTCOMES[reason ?? status] ?? OUTCOMES[stage ?? ""];
}

/**
 * Only those that are off, and that go with the rest.
 * @param {Reply} reply
 * @param {Fields} fields
 */
function suggestionsFor({ reason }, fields) {
  const overlay = (/** @type {string} */ name) =>
    chosen("overlay") !== name.toLowerCase() && `the ${name} overlay`;
  const isFleeing = fields.op === "flee";
  const hasRange = fields.range !== undefined;
  const range = hasRange && `a ${isFleeing ? "smaller" : "larger"} range`;
  const nearest = !isFleeing && !fields.nearest && "Nearest";
  const byReason = {
    blocked_start: [overlay("Footprint"), !fields.unstick && !fields.strict_unstick && "Unstick"],
    blocked_goal: [!hasRange && !fields.next_to && "Next to", range, nearest],
    unreachable: [overlay("Regions"), range, nearest],
    too_far: ["more steps", !fields.seek && fields.max_steps && "Seek"],
  };
  return (new Map(Object.entries(byReason)).get(reason ?? "") ?? []).flatMap((each) => each || []);
}

/**
 * @param {Reply} reply
 * @param {Fields} fields Of its query.
 * @param {Trial} [cause]
 */
export function explain(reply, fields, cause) {
  const [suggestions, ignored] = [suggestionsFor(reply, fields), ignoredByFlee()];
  const count = reply.obstacles?.length;
  const links = reply.links?.length;
  const outcome = outcomeOf(reply, fields);
  return [
    outcome?.replace(/([^.])$/, "$1."),
    cause?.words ?? (suggestions.length && `Try ${listOf(suggestions, "disjunction")}.`),
    reply.moved && "The start was blocked, and was moved.",
    links && `It takes ${links} ${links === 1 ? "link" : "links"}.`,
    count && `It breaks ${count} ${count === 1 ? "obstacle" : "obstacles"}.`,
    ignored.length && `Flee ignores ${listOf(ignored, "conjunction")}.`,
    fields.break_cost && !fields.explosives && "Break cost counts only with Explosives.",
  ]
    .filter(Boolean)
    .join(" ");
}
