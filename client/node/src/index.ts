// A client for Wend, the pathfinding service for games.

export { Client } from "./client";
export type {
  ClientEvent,
  ClientOptions,
  FlagWorld,
  GameMap,
  Place,
  Upload,
  World,
} from "./client";
export * from "./messages";
export type { Collision, TileEdit, TilePoint, TileQueries } from "./tile_messages";
