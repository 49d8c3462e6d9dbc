// The links and fences of the scratch world: its map's own, and those of a saved world.

/** @typedef {import("./api.js").Point} Point */
/** @typedef {import("./api.js").Rect} Rect */
/** @typedef {import("./world.js").World} World */

/**
 * As the protocol has it: a link, a fence, or the removal of one of the map's.
 * @typedef {object} Passage
 * @property {number} [put] Its id.
 * @property {number} [remove]
 * @property {[Point, Point]} [link]
 * @property {boolean} [one_way]
 * @property {number} [max_size]
 * @property {Rect} [fence]
 * @property {string} [side]
 * @property {string} [stops]
 * @property {number[]} [teams]
 */

/** @type {Record<string, Point>} */
export const OUTWARD = { north: [0, -1], east: [1, 0], south: [0, 1], west: [-1, 0] };

/**
 * Those that are left of the map's own, and then the saved ones.
 * @param {import("./api.js").MapInfo} info
 * @returns {Passage[]}
 */
export function passagesOf({ passages, edits }) {
  const saved = edits.flatMap((edit) => ("rect" in edit ? [] : [edit]));
  const replaced = new Set([...edits.map(({ put }) => put), ...saved.map(({ remove }) => remove)]);
  return [
    ...passages.filter((_, i) => !replaced.has(Number.MAX_SAFE_INTEGER - i)),
    ...saved.filter(({ link, fence }) => link ?? fence),
  ];
}

/**
 * The ends of a fence, at corners of tiles, as far as it is on the map. Null if it isn't.
 * @param {Passage} passage
 * @param {Rect} bounds
 * @returns {[Point, Point] | null}
 */
export function lineOf({ fence, side = "" }, [left, top, width, height]) {
  if (!fence) return null;
  const [x, y, across, down] = fence;
  const [x0, x1] = [side === "east" ? x + across : x, side === "west" ? x : x + across];
  const [y0, y1] = [side === "south" ? y + down : y, side === "north" ? y : y + down];
  /** @type {Point} */
  const from = [Math.max(x0, left), Math.max(y0, top)];
  /** @type {Point} */
  const to = [Math.min(x1, left + width), Math.min(y1, top + height)];
  return from[0] <= to[0] && from[1] <= to[1] ? [from, to] : null;
}

/**
 * What differs from open ground in the moves that can be made both ways, by indexes of positions.
 * @typedef {object} Joins
 * @property {Set<number>} cutFromWest
 * @property {Set<number>} cutFromNorth
 * @property {Map<number, number[]>} links
 */

/**
 * @param {World} world
 * @param {Passage[]} passages
 * @param {number} size Of the footprint.
 * @returns {Joins}
 */
export function joinsOf(world, passages, size) {
  /** @type {Joins} */
  const joins = { cutFromWest: new Set(), cutFromNorth: new Set(), links: new Map() };
  for (const passage of passages) {
    const { link, one_way, max_size = size, side } = passage;
    const ends = link && !one_way && size <= max_size ? link.map((end) => world.indexOf(end)) : [];
    ends.forEach((end, i) => joins.links.set(end, [...(joins.links.get(end) ?? []), ends[1 - i]]));
    const line = lineOf(passage, world.info.bounds);
    if (!line || line[0].join() === line[1].join()) continue;
    const [[x0, y0], [x1, y1]] = line;
    const isUpright = side === "east" || side === "west";
    const cuts = isUpright ? joins.cutFromWest : joins.cutFromNorth;
    for (let y = y0 - size + 1; y < y1 + Number(!isUpright); y++)
      for (let x = x0 - size + 1; x < x1 + Number(isUpright); x++) cuts.add(world.indexOf([x, y]));
  }
  return joins;
}
