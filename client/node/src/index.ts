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
