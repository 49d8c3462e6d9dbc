// What a world holds at one version, for saving it or for moving it to another map.

import { unpack } from "./channel";
import { MapInfo, Message, WendError } from "./messages";
import { WorldResource } from "./resources";
import { GridState } from "./states";

const TILES_PER_FETCH = 1 << 19;

/** The edits that make the world as it is now, once a service has accepted them all. */
export async function snapshot(world: WorldResource): Promise<Message[]> {
  const state = world.state.bare();
  state.apply(world.state.edits());
  const pending = [...world.log].filter((request) => request.isEdit);
  await Promise.allSettled(pending.map((request) => request.promise));
  for (const { isAccepted, data } of pending) {
    if (!isAccepted)
      throw new WendError("error", "an earlier edit was not accepted", "version_mismatch");
    state.apply(unpack(data).edits as Message[]);
  }
  if (state instanceof GridState) await forgetUndone(state, world);
  return state.edits();
}

/** Only the service has the map. Without it the undone edits stay, and change no tile. */
async function forgetUndone(state: GridState, world: WorldResource): Promise<void> {
  const info = world.info as MapInfo;
  const {
    origin: [, top],
    width,
  } = info;
  const rows = state.paintedRows();
  let tiles: Uint8Array | undefined;
  let [firstRow, rowCount] = [0, 0];
  for (const y of rows) {
    if (y - top >= firstRow + rowCount) {
      if (world.dispatcher.channel.state !== "connected") return;
      firstRow = y - top;
      rowCount = Math.min(Math.floor(TILES_PER_FETCH / width), rows[rows.length - 1] - y + 1);
      const fetch = world.request({ op: "map.tiles", first_row: firstRow, row_count: rowCount });
      tiles = (await fetch.promise.catch(() => undefined))?.tiles as Uint8Array | undefined;
    }
    if (!tiles) return;
    state.forgetUndone(y, tiles.subarray((y - top - firstRow) * width), info);
  }
}
