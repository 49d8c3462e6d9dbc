// What a query file has beyond a world file, as docs/world-files.md lays it out.

import { pack } from "./channel";
import { MapInfo, Message, WendError } from "./messages";

const SCHEDULING = ["deadline_ms", "priority", "key", "version", "signal"];
const PIECE_TILES = 1 << 20;
const LONGEST_RUN = 255;

export function queryFields(op: string, fields: Message, greeting?: Message): Message {
  const query = Object.fromEntries(
    Object.entries(fields).filter(([name]) => !SCHEDULING.includes(name)),
  );
  const body: Message = { routes: greeting?.routes };
  const name = query.profile ?? "walker";
  if (typeof name === "string") {
    query.profile = new Map(Object.entries(greeting?.profiles ?? {})).get(name);
    body.profile_name = name;
    if (!query.profile)
      throw new WendError("error", `profile: there is no profile named '${name}'`, "invalid");
  }
  return { ...body, query: pack({ ...query, op }) };
}

function runsOf(tiles: Uint8Array): Uint8Array {
  const runs: number[] = [];
  for (let start = 0, end = 0; start < tiles.length; start = end) {
    while (end - start < LONGEST_RUN && tiles[end] === tiles[start]) end++;
    runs.push(end - start, tiles[start]);
  }
  return Uint8Array.from(runs);
}

/** The map's tiles. `fetchRows` asks map.tiles with those fields. */
export async function fetchRuns(
  fetchRows: (fields: Message) => Promise<{ hash: string; tiles: Uint8Array }>,
  { hash, width, height }: MapInfo,
): Promise<Uint8Array> {
  const step = Math.floor(PIECE_TILES / width);
  const runs = [];
  for (let row = 0; row < height; row += step) {
    const piece = await fetchRows({ first_row: row, row_count: Math.min(step, height - row) });
    if (piece.hash !== hash)
      throw new WendError("error", "the world has moved meanwhile", "map_changed");
    runs.push(runsOf(piece.tiles));
  }
  return Buffer.concat(runs);
}
