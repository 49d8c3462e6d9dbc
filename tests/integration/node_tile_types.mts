// Compiled against the installed package, and run: the types of tile requests are true to the wire.
import assert from "node:assert/strict";

import { Client, Message, TileEdit, TileQueries } from "wend-client";

const client = new Client();
const world = await client.createFlagWorld();
const edits: TileEdit[] = [{ kind: "wall", x: 3, z: 2, block_range: true }];
await world.edit(edits);

const ends = { src_x: 2, src_z: 2, dest_x: 3, dest_z: 2 };
const route = await world.request("tile.find", { ...ends, collision: "normal" });
const last: [number, number] = route.result[route.result.length - 1];
const outcome: "arrived" | "near" | "none" = route.outcome;
assert.deepEqual([last, outcome], [[3, 2], "arrived"]);

// Each op with every field that its type has. The service refuses one that it doesn't know.
const place = { level: 0, x: 2, z: 2 };
const both = { ...ends, level: 0, dest_width: 1, dest_length: 1 };
const footprints = { ...both, src_width: 1, src_length: 1 };
const approach = { ...both, src_size: 1, shape: 0, angle: 0, block_access: 0 };
const sight = { symmetric: true, stop_at_void: true };
const line = { ...footprints, ...sight, extra: 0 };
const target = { target: "loc", dest_level: 0 } as const;
const mover = { extra: 0, collision: "indoors" } as const;
type Every<Op extends keyof TileQueries> = Required<
  Omit<TileQueries[Op]["fields"], "signal" | "deadline_ms" | "priority" | "key">
>;
const queries: { [Op in keyof TileQueries]: Every<Op> } = {
  "tile.flags_at": place,
  "tile.flagged": { ...place, mask: 1 },
  "tile.step": { ...place, ...mover, dx: 1, dz: 0, size: 1 },
  "tile.reached": approach,
  "tile.find": { ...approach, collision: "normal", move_near: true, max_waypoints: 9 },
  "tile.sight": line,
  "tile.walk_line": line,
  "tile.sight_tiles": line,
  "tile.walk_tiles": line,
  "tile.naive": { ...footprints, ...mover, seed: 1 },
  "tile.can_operate": { ...approach, ...target },
  "tile.in_range": { ...both, ...target, ...sight, src_size: 1, range: 2 },
  "tile.distance": footprints,
};
for (const [op, fields] of Object.entries(queries)) await world.request(op, fields);

// @ts-expect-error: a misspelt field
await assert.rejects(world.request("tile.step", { x: 1, z: 1, dy: 1 }));
// @ts-expect-error: likewise
await assert.rejects(world.edit([{ kind: "loc", x: 1, z: 1, height: 2 }]));
// @ts-expect-error: a step's result is no list
(await world.request("tile.step", place)).result.length satisfies number;

// Programs that were written without these types still compile.
const loose: Message = { kind: "floor", x: 1, z: 1 };
const widened = { kind: "roof", x: 1, z: 1 };
await world.edit([loose, widened]);
await world.request("tile.flags_at", place as Message);
assert.equal((await world.request<{ result: number }>("tile.distance", ends)).result, 1);
client.close();
