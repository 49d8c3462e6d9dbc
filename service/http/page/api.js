// What the page asks of the service.

/** @typedef {[number, number]} Point */
/** @typedef {[number, number, number, number]} Rect */

/**
 * @typedef {object} Profile
 * @property {string} name
 * @property {number} size
 * @property {number[]} costs Of a straight step, by terrain number. Zero is impassable.
 */

/**
 * The query of a query file. Its other fields are options.
 * @typedef {{op: string, profile: string, from?: Point, to?: Point, targets?: Point[],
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
 * @property {(Partial<import("./areas.js").Area> & {rect: Rect})[]} edits Of a saved world.
 * @property {SavedQuery} [query] To begin with.
 */

/**
 * The protocol's reply, with two more fields.
 * @typedef {object} Reply
 * @property {string} status
 * @property {string} [reason]
 * @property {string} [message]
 * @property {string} [stage]
 * @property {number} [cost]
 * @property {Point[]} [path]
 * @property {Point[]} [obstacles]
 * @property {boolean} [moved]
 * @property {string} [hash] Of the map that answered.
 * @property {number} [time_us] Through the queue and back.
 */

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The service does not answer.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @returns {Promise<string[]>} */
export async function fetchMapNames() {
  return (await request("viewer/maps")).json();
}

/** @param {string} name */
export async function fetchMap(name) {
  /** @type {MapInfo} */
  const info = await (await request(`viewer/map?${new URLSearchParams({ name })}`)).json();
  const tiles = await request(`viewer/map?${new URLSearchParams({ name, hash: info.hash })}`);
  return { info, tiles: new Uint8Array(await tiles.arrayBuffer()) };
}

/**
 * @param {object} query A `find` or `flee` on a map, with the `edits` of the scratch world.
 * @returns {Promise<Reply>}
 */
export async function fetchRoute(query) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await request("viewer/route", { ...options, body: JSON.stringify(query) });
  /** @type {{time_us: number, replies: (Reply & {id: number})[]}} */
  const { time_us, replies } = await response.json();
  // The first request made the scratch world, and the second asked it.
  const [created, answer] = replies.sort((a, b) => a.id - b.id);
  return created.status === "ok" ? { ...answer, hash: created.hash, time_us } : created;
}

export async function fetchMetrics() {
  return (await request("metrics")).text();
}
