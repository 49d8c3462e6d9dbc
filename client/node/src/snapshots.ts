// What a world holds at one version, for saving it or for moving it to another map.

import { unpack } from "./channel";
import { MapInfo, Message, WendError } from "./messages";
import { WorldResource } from "./resources";
import { GridState } from "./states";

const TILES_PER_FETCH = 1 << 19;

/** The version of the world as it is now, and the edits that make it. It needs no service. */
export async function snapshot(
  world: WorldResource,
): Promise<{ version: number; edits: Message[] }> {
  const state = world.state.bare();
  state.apply(world.state.edits());
  const pending = [...world.log].filter((request) => request.isEdit);
  const settledVersion = world.version - pending.length;
  await Promise.all(pending.map((request) => world.dispatcher.replyWhileConnected(request)));
  if (pending.some((request) => request.isRefused))
    throw new WendError("error", "an earlier edit was refused", "version_mismatch");
  const standing = pending.filter((request) => world.stands(request));
  for (const { data } of standing) state.apply(unpack(data).edits as Message[]);
  if (state instanceof GridState) await forgetUndone(state, world);
  return { version: settledVersion + standing.length, edits: state.edits() };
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
      tiles = (await world.dispatcher.replyWhileConnected(fetch))?.tiles as Uint8Array | undefined;
    }
    if (!tiles) return;
    state.forgetUndone(y, tiles.subarray((y - top - firstRow) * width), info);
  }
}
