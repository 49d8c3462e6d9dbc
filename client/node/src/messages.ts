// The types of requests and replies. Their fields are those of the wire protocol.

export type Message = Record<string, unknown>;
export type State = "connecting" | "connected" | "reconnecting" | "denied" | "closed";

export type Point = readonly [x: number, y: number];
export type Rect = readonly [x: number, y: number, width: number, height: number];

/** A request that got no answer. */
export class WendError extends Error {
  override readonly name = "WendError";

  constructor(
    readonly status: "error" | "busy" | "expired" | "cancelled",
    message: string,
    /** With the status "error". */
    readonly code?: string,
  ) {
    super(message);
  }
}

/** CURVE keys, each as 40 characters of Z85. */
export interface Keys {
  /** The service's public key. */
  server: string;
  public: string;
  secret: string;
}

export interface Profile {
  size?: number;
  moves?: 4 | 8;
  costs: Record<string, number | readonly [straight: number, diagonal: number]>;
}

export interface Tile {
  terrain?: string;
  obstacle?: "none" | "breakable" | "solid";
}

export interface Edit extends Tile {
  rect: Rect;
}

export interface Reset {
  rect: Rect;
  reset: true;
}

interface Put {
  put: number;
  teams?: readonly number[];
}

export interface Area extends Edit, Put {
  extra_cost?: number;
}

export interface MapLink {
  link: readonly [from: Point, to: Point];
  cost: number;
  one_way?: boolean;
  max_size?: number;
}

export interface MapFence {
  fence: Rect;
  side: "north" | "east" | "south" | "west";
  stops?: "both" | "entering" | "leaving";
}

export interface Link extends MapLink, Put {}
export interface Fence extends MapFence, Put {}

export interface Remove {
  remove: number;
}

/** An entry of a world's edits. */
export type Change = Edit | Reset | Area | Link | Fence | Remove;

/** The reply to map.info. */
export interface MapInfo {
  hash: string;
  width: number;
  height: number;
  origin: Point;
  terrains: { name: string; cost_factor?: number }[];
  passage_count?: number;
}

export interface UploadOptions {
  origin?: Point;
  legend?: Record<string, Tile>;
  index?: readonly string[];
  passages?: readonly (MapLink | MapFence)[];
}

export interface RequestOptions {
  /** Aborting it rejects the query as "cancelled". */
  signal?: AbortSignal;
  deadline_ms?: number;
  priority?: "low" | "normal" | "high";
  key?: number;
}

export interface QueryOptions extends RequestOptions {
  profile?: string | Profile;
  explosives?: boolean;
  break_cost?: number;
  team?: number;
  avoid?: readonly Rect[];
  with_work?: boolean;
}

export interface RouteOptions extends QueryOptions {
  shape?: "corners" | "tiles" | "smooth";
  direct?: "cheapest" | "always" | "never";
  unstick?: boolean;
  strict_unstick?: boolean;
  max_steps?: number;
  seek?: boolean;
  stop_at?: readonly Rect[];
  drop_last?: boolean;
}

export interface GoalOptions extends RouteOptions {
  range?: number;
  next_to?: boolean;
  sight?: boolean;
  nearest?: boolean;
}

export interface FindOptions extends GoalOptions {
  targets?: readonly (Point | Rect)[];
}

export interface FieldOptions extends QueryOptions {
  range?: number;
  rect?: Rect;
  with_costs?: boolean;
}

export interface Answer {
  status: "ok" | "partial" | "no_path";
  reason?: string;
  version?: number;
  work?: number;
}

export interface NoRoute extends Answer {
  status: "no_path";
  reason: string;
  stage: string;
}

export interface Route extends Answer {
  status: "ok" | "partial";
  stage: string;
  path: Point[];
  cost: number;
  /** Each leads from `path[index]` to the next point. */
  links?: [index: number, id: number][];
  obstacles?: Point[];
  target?: number;
  moved?: boolean;
}

export interface Line extends Answer {
  clear: boolean;
}

export interface Reachable extends Answer {
  reachable: boolean;
}

export interface Reach extends Answer {
  tiles: [x: number, y: number, cost: number][];
}

export interface Costs extends Answer {
  costs: (number | null)[][];
}

export interface Field extends Answer {
  directions: Uint8Array;
  /** Where the direction is 9. */
  links?: [x: number, y: number, id: number][];
  /** With `with_costs`: 32 bits a position, little-endian. */
  costs?: Uint8Array;
  rect: Rect;
}
