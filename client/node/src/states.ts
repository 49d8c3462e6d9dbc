// What a world's edits add up to, in a form that does not grow with their history.

import { Edit, Message, Tile } from "./messages";

export interface WorldState {
  /** Takes in an edit request that the service has accepted. */
  apply(request: Message): void;
  /** The fields of world.create that restore the state. */
  fields(): Message;
}

/** Equal tiles of a row, lasting until the next run starts. What is unset is the map's own. */
interface Run extends Tile {
  x: number;
}

/** The index of a run that starts at x. */
function split(row: Run[], x: number): number {
  let i = row.findIndex((run) => run.x >= x);
  if (i < 0) i = row.length;
  if (row[i]?.x !== x) row.splice(i, 0, { ...row[i - 1], x });
  return i;
}

function paint(row: Run[], { rect: [x, , width], terrain, obstacle }: Edit): void {
  const [first, end] = [split(row, x), split(row, x + width)];
  for (const run of row.slice(first, end)) {
    run.terrain = terrain ?? run.terrain;
    run.obstacle = obstacle ?? run.obstacle;
  }
  for (let i = end; i >= first; i--)
    if (row[i].terrain === row[i - 1].terrain && row[i].obstacle === row[i - 1].obstacle)
      row.splice(i, 1);
}

export class GridState implements WorldState {
  private readonly rows = new Map<number, Run[]>();

  apply(request: Message): void {
    for (const edit of request.edits as Edit[]) {
      const [, top, , height] = edit.rect;
      for (let y = top; y < top + height; y++) {
        const row = this.rows.get(y) ?? [{ x: -Infinity }];
        this.rows.set(y, row);
        paint(row, edit);
      }
    }
  }

  fields(): Message {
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
    return { edits };
  }
}

/** An edit only sets or clears bits, so of those that are alike the last alone matters. */
export class FlagState implements WorldState {
  private readonly edits = new Map<string, Message>();

  apply(request: Message): void {
    for (const edit of request.edits as Message[]) {
      const identity = JSON.stringify(edit);
      this.edits.delete(identity);
      this.edits.set(identity, edit);
    }
  }

  fields(): Message {
    return { kind: "flags", edits: [...this.edits.values()] };
  }
}
