// The client, and the maps and worlds that it can ask about. Requests keep the order of the calls,
// and those of one turn of the event loop leave as one frame.

import { ChangeWatch } from "./changes";
import { Dispatcher, Fields, Resource } from "./dispatcher";
import { defaultEndpoint } from "./endpoints";
import * as m from "./messages";
import { mapFields, queryFields } from "./query_file";
import { clipped, FlagState, GridState } from "./states";
import { UploadResource, WorldResource } from "./resources";
import { snapshot } from "./snapshots";
import { FieldsOf, NamesOf, TileEdit, TileQueries } from "./tile_messages";
import { decodeWorld, encodeWorld, SavedWorld } from "./world_file";
import { WorldKeeper } from "./world_keeper";

export type ClientEvent =
  | { kind: "map_reloaded" | "map_removed"; message: string; world: World | FlagWorld }
  | { kind: "rules_changed"; message: string };

/** What a client that was given `onEvent` shares with its maps and worlds. */
export interface Reporter {
  changes: ChangeWatch;
  report(event: ClientEvent): void;
}

export interface ClientOptions {
  /** By default, where wendd listens by default. */
  endpoint?: string;
  keys?: m.Keys;
  /** For `wend top` and the service's log. */
  name?: string;
  /** A request with no `deadline_ms` expires after this. Default 30,000. */
  timeoutMs?: number;
  /** A service that answers nothing for this long is hung. Default 10,000. */
  silenceMs?: number;
  /** Requests sent and unanswered; more wait their turn. Default 1,024. */
  maxInFlight?: number;
  /** Requests not yet ended; more queries are rejected as "busy". Default 65,536. */
  maxPending?: number;
  /** Is told when a world's map is reloaded, and when a new service has other rules. */
  onEvent?: (event: ClientEvent) => void;
}

/** Has what a handle's requests are about. */
interface Holder {
  readonly resource: Resource;
}

class Handle<H extends Holder = Holder> {
  protected static resourceOf(handle?: Handle): Resource | undefined {
    return handle?.resource;
  }

  constructor(
    protected readonly holder: H,
    protected readonly reporter?: Reporter,
  ) {}

  protected get resource(): H["resource"] {
    return this.holder.resource;
  }

  /** A query of a flag world or a flag file. */
  request<Op extends keyof TileQueries>(
    op: Op,
    fields: TileQueries[Op]["fields"],
  ): Promise<TileQueries[Op]["reply"]>;
  /** Any query of the wire protocol, by its name. It must change nothing in the service. */
  request<T = m.Answer & m.Message, Op extends string = string>(
    op: Op,
    fields?: FieldsOf<Op>,
  ): Promise<T>;
  request(op: string, fields?: object): Promise<unknown> {
    return this.ask(fields, { op });
  }

  protected ask<T>(options: object | undefined, fields: Fields): Promise<T> {
    // V8 is many times slower to add fields to an object that a spread has made.
    return this.resource.request(Object.assign({}, options, fields)).promise as Promise<T>;
  }
}

/** A map or a world: something to ask for routes. */
export class Place<H extends Holder = Holder> extends Handle<H> {
  /** The cheapest route to `to`, or to one of `options.targets`. */
  find(from: m.Point, to: m.Point | null, options?: m.FindOptions): Promise<m.Route | m.NoRoute> {
    return this.ask(options, { op: "find", from, to });
  }

  /** The cheapest route to any of the targets. With none it is "no_path". */
  findAny(
    from: m.Point,
    targets: readonly (m.Point | m.Rect)[],
    options?: m.GoalOptions,
  ): Promise<m.Route | m.NoRoute> {
    return this.ask(options, { op: "find_any", from, targets });
  }

  /** Whether any route leads there. */
  reachable(from: m.Point, to: m.Point, options?: m.QueryOptions): Promise<m.Reachable> {
    return this.ask(options, { op: "reachable", from, to });
  }

  /** The cheapest route to beyond `range` of every threat. */
  flee(
    from: m.Point,
    threats: readonly m.Point[],
    range: number,
    options?: m.RouteOptions,
  ): Promise<m.Route | m.NoRoute> {
    return this.ask(options, { op: "flee", from, threats, range });
  }

  /** Whether the unit can slide straight there. */
  line(from: m.Point, to: m.Point, options?: m.QueryOptions): Promise<m.Line> {
    return this.ask(options, { op: "line", from, to });
  }

  /** Every position that costs no more than `maxCost`. */
  reach(from: m.Point, maxCost: number, options?: m.QueryOptions): Promise<m.Reach> {
    return this.ask(options, { op: "reach", from, max_cost: maxCost });
  }

  /** The cost from each source to each target. */
  costs(
    sources: readonly m.Point[],
    targets: readonly m.Point[],
    options?: m.QueryOptions,
  ): Promise<m.Costs> {
    return this.ask(options, { op: "costs", sources, targets });
  }

  /** The next step toward the targets, from every position. */
  field(targets: readonly (m.Point | m.Rect)[], options?: m.FieldOptions): Promise<m.Field> {
    return this.ask(options, { op: "field", targets });
  }
}

export class GameMap extends Place {
  /** A world of its own for one game instance, to edit. */
  async createWorld(): Promise<World> {
    if (this.resource.failure) throw this.resource.failure;
    const resource = new WorldResource(this.resource.dispatcher, new GridState(), this.resource);
    return WorldKeeper.open(World, resource, this.reporter);
  }

  /** As a world's saveQuery(). */
  async saveQuery(op: string, fields: m.Message): Promise<Uint8Array> {
    const world = await this.createWorld();
    return world.saveQuery(op, fields).finally(() => world.close());
  }

  /** A world from the bytes of a world file, with its edits, objects and version. */
  async loadWorld(data: Uint8Array, { allowChangedMap = false } = {}): Promise<World> {
    const { hash, version, edits } = decodeWorld(data);
    const info = await this.request<m.MapInfo>("map.info");
    if (hash !== info.hash && !allowChangedMap) {
      const message = `the world was saved on a map with the hash ${hash}, and this map has ${info.hash}`;
      throw new m.WendError("error", message, "map_changed");
    }
    const resource = new WorldResource(
      this.resource.dispatcher,
      new GridState(),
      this.resource,
      version,
    );
    resource.info = info;
    resource.state.apply(clipped(edits, info));
    return WorldKeeper.open(World, resource, this.reporter);
  }
}

/** A map that only this client can name. */
export class Upload extends GameMap {
  /** Frees it in the service, and cancels its unanswered queries. Worlds over it live on. */
  close(): void {
    this.resource.close(new m.WendError("cancelled", "the upload is closed"));
  }
}

export class World extends Place<WorldKeeper> {
  /** 0 at first, and one more for each edit() that stands and each move() to another map. */
  get version(): number {
    return this.resource.version;
  }

  /** Applies all of the edits or none. Later requests see them, with no need to wait. */
  edit(edits: readonly m.Change[]): Promise<m.Answer> {
    return this.resource.request({ op: "world.edit", edits }, true).promise as Promise<m.Answer>;
  }

  /** The world file of the world as it is now. It works with the service away too. */
  async save(): Promise<Uint8Array> {
    return encodeWorld(await this.take());
  }

  /** The query file of such a request() on the world as it is now, which wend find replays. */
  async saveQuery(op: string, fields: m.Message): Promise<Uint8Array> {
    const more = queryFields(op, fields, this.resource.dispatcher.channel.greeting);
    const saved = await this.take();
    const map = await mapFields((...asked) => this.request(...asked), saved);
    return encodeWorld(saved, { ...more, ...map });
  }

  private async take(): Promise<SavedWorld> {
    const { info } = this.resource;
    if (!info || this.holder.isMoving)
      throw new m.WendError("error", "the world is moving", "invalid");
    return { ...info, map: this.holder.mapName, ...(await snapshot(this.resource)) };
  }

  /**
   * Moves it, with its edits and objects, onto the content that its map, or another, has now.
   * Later requests wait for that, and fail with it. A lost world can be moved too.
   */
  move(map?: GameMap): Promise<void> {
    return this.holder.move(Handle.resourceOf(map));
  }

  /** Frees it in the service, and cancels its unanswered requests. */
  close(): void {
    this.holder.close();
  }
}

/** A tile-flag world, with the members of a World. Ask it with request("tile.find", ...). */
export class FlagWorld extends Handle<WorldKeeper> {
  get version(): number {
    return this.resource.version;
  }

  edit(edits: readonly (TileEdit | NamesOf<TileEdit>)[]): Promise<m.Answer> {
    return this.resource.request({ op: "tile.edit", edits }, true).promise as Promise<m.Answer>;
  }

  move(map?: GameMap): Promise<void> {
    return this.holder.move(Handle.resourceOf(map));
  }

  close(): void {
    this.holder.close();
  }
}

/** It reports in a task of its own, so that the game's handler can't disturb the client. */
function reporterFor(dispatcher: Dispatcher, onEvent: (event: ClientEvent) => void): Reporter {
  const report = (event: ClientEvent): void => queueMicrotask(() => onEvent(event));
  const changes = new ChangeWatch(dispatcher, (message) =>
    report({ kind: "rules_changed", message }),
  );
  return { changes, report };
}

/** One connection, which mends itself. It keeps the process alive until it is closed. */
export class Client extends Handle {
  /** Starts to connect, and doesn't need the service to be up. */
  constructor({
    endpoint = defaultEndpoint(),
    keys,
    name,
    timeoutMs = 30_000,
    silenceMs = 10_000,
    maxInFlight = 1024,
    maxPending = 65_536,
    onEvent,
  }: ClientOptions = {}) {
    const bounds = { timeoutMs, silenceMs, maxInFlight, maxPending };
    for (const [bound, value] of Object.entries(bounds))
      if (!(value > 0)) throw new RangeError(`${bound} must be above 0`);
    if (name !== undefined && (!/^[^\p{Cc}\p{Cs}]+$/u.test(name) || Buffer.byteLength(name) > 255))
      throw new RangeError("a name is 1 to 255 bytes of UTF-8 without control characters");
    const dispatcher = new Dispatcher({ endpoint, keys, name, ...bounds });
    super({ resource: new Resource(dispatcher, {}) }, onEvent && reporterFor(dispatcher, onEvent));
  }

  get state(): m.State {
    return this.resource.dispatcher.channel.state;
  }

  /** Why the state is not "connected". */
  get cause(): string {
    return this.resource.dispatcher.channel.cause;
  }

  /** One of the service's own maps. */
  map(name: string): GameMap {
    const resource = new Resource(this.resource.dispatcher, { map: name });
    return new GameMap({ resource }, this.reporter);
  }

  /** Sends a map, a letter a tile, and waits until it is compiled. */
  async upload(rows: readonly string[], options?: m.UploadOptions): Promise<Upload> {
    const resource = new UploadResource(this.resource.dispatcher, { ...options, rows });
    try {
      await resource.request({ op: "map.info" }).promise; // which has the service make it
    } catch (error) {
      resource.close(error as m.WendError);
      throw error;
    }
    return new Upload({ resource }, this.reporter);
  }

  /** A tile-flag world: over one of the service's flag files, or else empty. */
  async createFlagWorld(map?: string): Promise<FlagWorld> {
    const { dispatcher } = this.resource;
    const base = map ? new Resource(dispatcher, { map }) : undefined;
    const resource = new WorldResource(dispatcher, new FlagState(Boolean(map)), base);
    return WorldKeeper.open(FlagWorld, resource, this.reporter);
  }

  /** Disconnects, which frees its uploads and worlds, and cancels all requests. */
  close(): void {
    this.resource.dispatcher.close();
  }
}
