// What worlds of either kind have in common: opening, moving and closing, and news of their map.

import type { FlagWorld, Reporter, World } from "./client";
import { MapInfo, WendError } from "./messages";
import { UploadResource, WorldResource } from "./resources";
import { snapshot } from "./snapshots";
import { clipped, GridState } from "./states";

export class WorldKeeper {
  isMoving = false;
  private isClosed = false;
  private reportedHash?: string | null;
  private world!: World | FlagWorld; // that events name

  private constructor(
    public resource: WorldResource, // which a move replaces
    private readonly reporter?: Reporter,
  ) {}

  /** Has the service make the world, and gives a handle of that class for it. */
  static async open<W extends World | FlagWorld>(
    handleClass: new (keeper: WorldKeeper) => W,
    resource: WorldResource,
    reporter?: Reporter,
  ): Promise<W> {
    const keeper = new WorldKeeper(resource, reporter);
    const world = (keeper.world = new handleClass(keeper));
    try {
      if (resource.map) await keeper.confirmMap(reporter?.changes.count);
      else await resource.request({ op: "tile.flags_at", x: 0, z: 0 }).promise;
    } catch (error) {
      keeper.close();
      throw error;
    }
    return world;
  }

  /** Of one of the service's own maps. */
  get mapName(): string | undefined {
    const { map } = this.resource;
    return map instanceof UploadResource ? undefined : (map?.fields.map as string | undefined);
  }

  async move(target = this.resource.map): Promise<void> {
    const old = this.resource;
    if (!target || this.isMoving || this.isClosed)
      throw new WendError("error", "it has no map, is moving already, or is closed", "invalid");
    const [taken, count] = [snapshot(old), this.reporter?.changes.count];
    const next = new WorldResource(old.dispatcher, old.state.bare(), target, old.version);
    next.beginMove(old, this.infoOp);
    this.isMoving = true;
    this.resource = next;
    try {
      const { version, edits } = await taken;
      next.info = (await target.request({ op: this.infoOp }).promise) as unknown as MapInfo;
      next.state.apply(next.state instanceof GridState ? clipped(edits, next.info) : edits);
      await next.finishMove(old.isLiveOn(target, next.info) ? version : version + 1);
    } catch (error) {
      next.failMove(error as Error);
      this.resource = old;
      this.watchMap();
      if (this.isClosed) this.close();
      throw error;
    } finally {
      this.isMoving = false;
    }
    this.reportedHash = undefined;
    this.watchMap(count);
    const drained = Promise.allSettled([...old.log].map((request) => request.promise));
    drained.then(() => old.close(new WendError("cancelled", "it has moved")));
  }

  close(): void {
    this.isClosed = true;
    this.reporter?.changes.maps.delete(this);
    this.resource.close(new WendError("cancelled", "the world is closed"));
  }

  /** The op that describes its map. */
  private get infoOp(): string {
    return this.resource.state instanceof GridState ? "map.info" : "tile.file";
  }

  /** Has the service make the world. */
  private async confirmMap(count?: number): Promise<void> {
    const { resource } = this;
    resource.info = (await resource.request({ op: this.infoOp }).promise) as unknown as MapInfo;
    this.watchMap(count);
  }

  /** It may have missed a reload, unless `count` is still that of the client's changes. */
  private watchMap(count?: number): void {
    const { infoOp: op, mapName: name } = this;
    const changes = this.reporter?.changes;
    changes?.maps.delete(this);
    if (!changes || !name || this.isClosed) return;
    changes.maps.set(this, { op, name, tell: (hash) => this.takeHash(hash) });
    if (changes.count !== count) changes.check(op, name);
  }

  private takeHash(hash: string | null): void {
    if (this.isMoving) return; // it checks again when that is over
    const kind = hash ? "map_reloaded" : "map_removed";
    const message = `the map '${this.mapName}' ${hash ? "has new content" : "is gone"}`;
    if (hash !== this.reportedHash && hash !== this.resource.info?.hash)
      this.reporter?.report({ kind, message, world: this.world });
    this.reportedHash = hash;
  }
}
