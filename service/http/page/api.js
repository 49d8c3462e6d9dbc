// What the page asks of the service.

/** @typedef {import("./passages.js").Passage} Passage */
/** @typedef {[number, number]} Point */
/** @typedef {[number, number, number, number]} Rect */

/**
 * @typedef {object} Profile
 * @property {string} name
 * @property {number} size
 * @property {number[]} costs Of a straight step, by terrain number. Zero is impassable.
 */

/** @typedef {Partial<import("./areas.js").Area> & {rect: Rect}} Edit Paint, unless it has `put`. */

/**
 * The query of a query file. Its other fields are options.
 * @typedef {{op: string, profile: string, from?: Point, to?: Point, targets?: (Point | Rect)[],
 *   threats?: Point[], avoid?: (Point | Rect)[], stop_at?: (Point | Rect)[],
 *   [option: string]: unknown}} SavedQuery
 */

/**
 * @typedef {object} MapInfo
 * @property {string} name
 * @property {string} hash
 * @property {Rect} bounds
 * @property {string[]} terrains
 * @property {Profile[]} profiles
 * @property {Passage[]} passages Its own.
 * @property {(Edit | Passage)[]} edits Of a saved world.
 * @property {SavedQuery} [query] To begin with.
 */

/** @typedef {{info: MapInfo, tiles: Uint8Array}} MapData */

/**
 * The protocol's reply, with two more fields.
 * @typedef {object} Reply
 * @property {string} status
 * @property {string} [reason]
 * @property {string} [message]
 * @property {string} [stage]
 * @property {number} [cost]
 * @property {Point[]} [path]
 * @property {[index: number, id: number][]} [links]
 * @property {Point[]} [obstacles]
 * @property {boolean} [moved]
 * @property {string} [hash] Of the map that answered.
 * @property {number} [time_us] Through the queue and back.
 */

const METRICS_TIMEOUT_MS = 3000;
const ROUTE_TIMEOUT_MS = 20000; // longer than the service takes to give up on a query

/** A failure that passes when the service is back, or has settled after a reload. */
export class Unavailable extends Error {}

/** @returns {never} */
function noAnswer() {
  throw new Unavailable("The service does not answer.");
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function request(path, options) {
  const response = await fetch(path, options).catch(noAnswer);
  if (response.ok) return response;
  const { status, headers } = response;
  // A proxy's page of HTML is no message.
  const isText = headers.get("Content-Type")?.startsWith("text/plain");
  const text = isText ? (await response.text().catch(noAnswer)).trim() : `HTTP status ${status}`;
  const sentence = `${text.replace(/^./, (first) => first.toUpperCase())}.`;
  throw status === 409 || status >= 500 ? new Unavailable(sentence) : new Error(sentence);
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
const requestJson = async (path, options) => (await request(path, options)).json().catch(noAnswer);

/** @returns {Promise<string[]>} */
export function fetchMapNames() {
  return requestJson("viewer/maps");
}

/**
 * @param {string} name
 * @param {MapData | null} known It is returned, if the service's is the same.
 * @returns {Promise<MapData>}
 */
export async function fetchMap(name, known) {
  /** @type {MapInfo} */
  const info = await requestJson(`viewer/map?${new URLSearchParams({ name })}`);
  if (known && JSON.stringify(info) === JSON.stringify(known.info)) return known;
  const tiles = await request(`viewer/map?${new URLSearchParams({ name, hash: info.hash })}`);
  return { info, tiles: new Uint8Array(await tiles.arrayBuffer().catch(noAnswer)) };
}

/**
 * @param {object} query A `find` or `flee` on a map, with the `edits` of the scratch world.
 * @returns {Promise<Reply>}
 */
export async function fetchRoute(query) {
  /** @type {{time_us: number, replies: (Reply & {id: number})[]}} */
  const { time_us, replies } = await requestJson("viewer/route", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(query),
    signal: AbortSignal.timeout(ROUTE_TIMEOUT_MS),
  });
  // The first request made the scratch world, and the second asked it.
  const [created, answer] = replies.sort((a, b) => a.id - b.id);
  return created.status === "ok" ? { ...answer, hash: created.hash, time_us } : created;
}

/** The texts of /metrics and /healthz. */
export async function fetchHealth() {
  const options = { signal: AbortSignal.timeout(METRICS_TIMEOUT_MS) };
  const metrics = await (await request("metrics", options)).text();
  return { metrics, health: (await (await fetch("healthz", options)).text()).trim() };
}
