// The types of a tile-flag world's edits, queries and replies, as in docs/tile-flags.md.

import { Answer, Message, RequestOptions } from "./messages";

export type TilePoint = [x: number, z: number];
export type Collision = "normal" | "blocked" | "indoors" | "outdoors" | "line_of_sight";

interface At {
  x: number;
  z: number;
  level?: number;
}

interface Blocking {
  add?: boolean;
  block_range?: boolean;
  break_route?: boolean;
}

export type TileEdit = At &
  (
    | { kind: "floor" | "roof"; add?: boolean }
    | { kind: "npc" | "player"; add?: boolean; size?: number }
    | ({ kind: "loc"; width?: number; length?: number } & Blocking)
    | ({ kind: "wall"; shape?: number; angle?: number } & Blocking)
    | { kind: "flags"; add?: boolean; mask: number }
    | { kind: "set"; mask: number }
    | { kind: "zone"; add?: boolean; planes?: Uint8Array }
  );

interface Ends {
  level?: number;
  src_x: number;
  src_z: number;
  dest_x: number;
  dest_z: number;
  dest_width?: number;
  dest_length?: number;
}

interface Footprints extends Ends {
  src_width?: number;
  src_length?: number;
}

interface Approach extends Ends {
  src_size?: number;
  shape?: number;
  angle?: number;
  block_access?: number;
}

interface Target {
  target: "item" | "creature" | "loc";
  dest_level?: number;
}

interface Sight {
  symmetric?: boolean;
  stop_at_void?: boolean;
}

interface Mover {
  extra?: number;
  collision?: Collision;
}

type TileLine = Footprints & Sight & { extra?: number };

interface Query<Fields, Result, More = unknown> {
  fields: Fields & RequestOptions;
  reply: Answer & Message & { result: Result } & More;
}

/** The fields and the reply of each op. */
export interface TileQueries {
  "tile.flags_at": Query<At, number, { allocated: boolean }>;
  "tile.flagged": Query<At & { mask: number }, boolean>;
  "tile.step": Query<At & Mover & { dx?: number; dz?: number; size?: number }, boolean>;
  "tile.reached": Query<Approach, boolean>;
  "tile.find": Query<
    Approach & { collision?: Collision; move_near?: boolean; max_waypoints?: number },
    TilePoint[],
    { outcome: "arrived" | "near" | "none"; cut: boolean }
  >;
  "tile.sight": Query<TileLine, boolean>;
  "tile.walk_line": Query<TileLine, boolean>;
  "tile.sight_tiles": Query<TileLine, TilePoint[]>;
  "tile.walk_tiles": Query<TileLine, TilePoint[]>;
  "tile.naive": Query<Footprints & Mover & { seed?: number }, TilePoint[]>;
  "tile.can_operate": Query<Approach & Target, boolean>;
  "tile.in_range": Query<Ends & Target & Sight & { src_size?: number; range: number }, boolean>;
  "tile.distance": Query<Footprints, number>;
}

/** For objects of a wider type, such as a `string` for `kind`: only the fields' names count. */
export type NamesOf<T> = T extends unknown ? { [Name in keyof T]?: unknown } : never;

/** What `request()` accepts for the op. */
export type FieldsOf<Op> = Op extends keyof TileQueries
  ? NamesOf<TileQueries[Op]["fields"]>
  : Message & RequestOptions;
