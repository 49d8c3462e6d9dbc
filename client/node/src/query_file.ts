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

/** The map's tiles and passages. `request` asks about the world. */
export async function mapFields(
  request: (op: string, fields: Message) => Promise<Message>,
  { hash, width, height, passage_count = 0 }: MapInfo,
): Promise<Message> {
  const fetch = async (op: string, fields: Message) => {
    const piece = await request(op, fields);
    if (piece.hash !== hash)
      throw new WendError("error", "the world has moved meanwhile", "map_changed");
    return piece;
  };
  const step = Math.floor(PIECE_TILES / width);
  const runs = [];
  for (let row = 0; row < height; row += step) {
    const rows = { first_row: row, row_count: Math.min(step, height - row) };
    runs.push(runsOf((await fetch("map.tiles", rows)).tiles as Uint8Array));
  }
  const passages: Message[] = [];
  while (passages.length < passage_count) {
    const piece = await fetch("map.passages", { first: passages.length });
    passages.push(...(piece.passages as Message[]));
  }
  return { tiles: Buffer.concat(runs), passages: passages.length ? passages : undefined };
}
