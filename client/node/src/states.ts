// What a world's edits add up to, in a form that does not grow with their history.

import { Edit, MapInfo, Message, Tile } from "./messages";

export const OBSTACLES = ["none", "breakable", "solid"];

/** Of the links and fences that a map may bring. */
export const LEAST_MAP_ID = 2 ** 53 - 2 ** 18;

export const FLAG_MAP_SIDE = 16384;
const ZONE_SIDE = 8;
const KINDS_WITH_OWN_BITS = ["floor", "roof", "npc", "player", "loc"];
const LEAST_SWEEP = 256; // edits

export interface WorldState {
  /** As in world.create. */
  readonly kind: string;
  /** Another of its kind, with no edits, for a world over a map. */
  bare(): WorldState;
  /** Takes in edits that are known to be valid. */
  apply(edits: readonly Message[]): void;
  /** Those that make the state out of the bare map. */
  edits(): Message[];
}

/** To the service, a field that is null is absent. */
export const givenFields = (edit: Message) =>
  Object.entries(edit).filter(([, value]) => value != null);

export function isPaint(edit: Message): edit is Message & Edit {
  return edit.put == null && edit.remove == null;
}

export function isOnMap([x, y]: readonly number[], { origin, width, height }: MapInfo): boolean {
  return x >= origin[0] && y >= origin[1] && x < origin[0] + width && y < origin[1] + height;
}

/** Without what they paint off the map, or link to a place off it. */
export function clipped(edits: readonly Message[], info: MapInfo): Message[] {
  const [mapLeft, mapTop] = info.origin;
  return edits.flatMap((edit): Message[] => {
    const ends = (edit.link ?? []) as number[][];
    if (!ends.every((end) => isOnMap(end, info))) return [{ remove: edit.put }];
    if (!isPaint(edit)) return [edit];
    const [x, y, width, height] = edit.rect;
    const [left, right] = [Math.max(x, mapLeft), Math.min(x + width, mapLeft + info.width)];
    const [top, bottom] = [Math.max(y, mapTop), Math.min(y + height, mapTop + info.height)];
    const rect = [left, top, right - left, bottom - top];
    return left < right && top < bottom ? [{ ...edit, rect }] : [];
  });
}

/** Equal tiles of a row, lasting until the next run starts. What is unset is the map's own. */
interface Run extends Tile {
  x: number;
}

/** The index of a run that starts at x. */
function split(row: Run[], x: number): number {
  let [low, high] = [0, row.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (row[middle].x < x) low = middle + 1;
    else high = middle;
  }
  if (row[low]?.x !== x) row.splice(low, 0, { ...row[low - 1], x });
  return low;
}

type Brush = (tile: Tile) => Tile;

const UNEDITED: Tile = { terrain: undefined, obstacle: undefined };

function brushOf({ reset, terrain, obstacle }: Message & Edit): Brush {
  if (reset) return () => UNEDITED;
  return (tile) => ({ terrain: terrain ?? tile.terrain, obstacle: obstacle ?? tile.obstacle });
}

function paint(row: Run[], x: number, width: number, brush: Brush): void {
  const [first, end] = [split(row, x), split(row, x + width)];
  for (const run of row.slice(first, end)) Object.assign(run, brush(run));
  for (let i = end; i >= first; i--)
    if (row[i].terrain === row[i - 1].terrain && row[i].obstacle === row[i - 1].obstacle)
      row.splice(i, 1);
}

export class GridState implements WorldState {
  readonly kind = "grid";
  private readonly rows = new Map<number, Run[]>();
  private readonly objects = new Map<number, Message>(); // by id, and removals of a map's own

  bare(): GridState {
    return new GridState();
  }

  apply(edits: readonly Message[]): void {
    for (const edit of edits) {
      if (isPaint(edit)) this.paint(edit);
      else if (edit.put)
        this.objects.set(edit.put as number, Object.fromEntries(givenFields(edit)));
      else if ((edit.remove as number) >= LEAST_MAP_ID)
        this.objects.set(edit.remove as number, { remove: edit.remove });
      else this.objects.delete(edit.remove as number);
    }
  }

  edits(): Message[] {
    const edits: Message[] = [];
    const latest = new Map<string, number[]>(); // rectangles that a run may extend
    for (const [y, row] of [...this.rows].sort(([a], [b]) => a - b)) {
      for (const [i, { x, terrain, obstacle }] of row.entries()) {
        if (!terrain && !obstacle) continue;
        const width = row[i + 1].x - x;
        const run = [x, width, obstacle, terrain].join();
        const above = latest.get(run);
        if (above && above[1] + above[3] === y) {
          above[3]++;
        } else {
          const rect = [x, y, width, 1];
          latest.set(run, rect);
          edits.push({ rect, terrain, obstacle });
        }
      }
    }
    return edits.concat([...this.objects].sort(([a], [b]) => a - b).map(([, object]) => object));
  }

  paintedRows(): number[] {
    return [...this.rows.keys()].sort((a, b) => a - b);
  }

  /** Drops the paint of a row that is like the map's own tiles, as map.tiles gives them. */
  forgetUndone(y: number, own: Uint8Array, { origin: [left], terrains }: MapInfo): void {
    const row = this.rows.get(y) ?? [];
    const runs = row.map((run, i) => ({ ...run, end: row[i + 1]?.x }));
    for (const { x: start, end, terrain, obstacle } of runs) {
      for (let x = start, width = 1; (terrain || obstacle) && x < end; x += width, width = 1) {
        const tile = own[x - left];
        while (x + width < end && own[x + width - left] === tile) width++;
        paint(row, x, width, () => ({
          terrain: terrain === terrains[tile & 63].name ? undefined : terrain,
          obstacle: obstacle === OBSTACLES[tile >> 6] ? undefined : obstacle,
        }));
      }
    }
  }

  private paint(edit: Message & Edit): void {
    const [[x, top, width, height], brush] = [edit.rect, brushOf(edit)];
    for (let y = top; y < top + height; y++) {
      const row = this.rows.get(y) ?? [{ x: -Infinity }];
      this.rows.set(y, row);
      paint(row, x, width, brush);
    }
  }
}

/** That a tile edit writes to, by their first tiles. Of a wall's, only that of its own tile. */
export function zonesOf(edit: Message): { x: number; z: number; level: number }[] {
  const { x: left, z: near, level, size, width, length } = edit as Record<string, number>;
  const right = Math.min(left + (size ?? width ?? 1), FLAG_MAP_SIDE);
  const far = Math.min(near + (size ?? length ?? 1), FLAG_MAP_SIDE);
  const zones = [];
  for (let x = left & -ZONE_SIDE; x < right; x += ZONE_SIDE)
    for (let z = near & -ZONE_SIDE; z < far; z += ZONE_SIDE)
      zones.push({ x, z, level: level ?? 0 });
  return zones;
}

/** An edit only sets or clears bits, so of those on the same bits the last alone matters. */
export class FlagState implements WorldState {
  readonly kind = "flags";
  private latest = new Map<string, Message>();
  private sweptCount = LEAST_SWEEP;

  constructor(private readonly hasMap = true) {}

  bare(): FlagState {
    return new FlagState();
  }

  apply(edits: readonly Message[]): void {
    for (const edit of edits) this.add(edit);
    if (!this.hasMap && this.latest.size > 2 * this.sweptCount) this.sweep();
  }

  edits(): Message[] {
    if (!this.hasMap) this.sweep();
    return [...this.latest.values()];
  }

  private add(edit: Message): void {
    // Allocating a zone doesn't undo freeing it, which cleared its flags.
    const outcome = edit.kind === "zone" ? "" : edit.kind === "set" ? "mask" : "add";
    const bits = givenFields(edit)
      .filter(([name]) => name !== outcome)
      .sort()
      .join(";");
    this.latest.delete(bits);
    this.latest.set(bits, edit);
  }

  /** With no map, a removal of bits that no earlier edit sets only allocates its zones. */
  private sweep(): void {
    const edits = this.latest.values();
    this.latest = new Map();
    const mayBeSet = new Set<string>(); // zones, each with the kind that sets bits there, or "any"
    for (const edit of edits) {
      const [kind, zones] = [edit.kind as string, zonesOf(edit)];
      const keys = (setter: string) =>
        zones.map(({ x, z, level }) => `${x} ${z} ${level} ${setter}`);
      const setsAny = kind === "flags" || kind === "set" || edit.planes;
      if (edit.add ?? true) for (const key of keys(setsAny ? "any" : kind)) mayBeSet.add(key);
      const overlaps = [...keys(kind), ...keys("any")].some((key) => mayBeSet.has(key));
      if (overlaps || !KINDS_WITH_OWN_BITS.includes(kind)) this.add(edit);
      else for (const zone of zones) this.add({ kind: "zone", ...zone });
    }
    this.sweptCount = Math.max(this.latest.size, LEAST_SWEEP);
  }
}
