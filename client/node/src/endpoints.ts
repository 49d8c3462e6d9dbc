// Where the service is: the default endpoint, the addresses of a name, and a probe of one.

import dns from "node:dns/promises";
import { lstatSync, mkdirSync } from "node:fs";
import { connect, isIP } from "node:net";
import { isAbsolute } from "node:path";

const PROBE_STAY_MS = 250; // by then a full service has turned it out
const WITH_HOST = /^(tcp:\/\/(?:.*;)?)([a-z\d][\w.-]*)(:\d+)$/i; // which may follow a source address

const lookups = new Map<string, Promise<string[]>>(); // that are running, by name

/** Where wendd listens by default, in a folder where no other user can stand in for it. */
export function defaultEndpoint(): string {
  const { WEND_ENDPOINT: chosen, XDG_RUNTIME_DIR: runtime = "" } = process.env;
  if (chosen) return chosen;
  const user = process.geteuid?.();
  const folder = isAbsolute(runtime) ? `${runtime}/wend` : `/tmp/wend-${user}`;
  mkdirSync(folder, { mode: 0o700, recursive: true });
  const found = lstatSync(folder);
  if (!found.isDirectory() || found.uid !== user || found.mode & 0o077)
    throw new Error(`${folder} must be a folder that only this user can open`);
  return `ipc://${folder}/wend.sock`;
}

/** Whether a service greets a TCP connection that has shown no key yet, and lets it stay. */
export function probe(endpoint: string, patienceMs: number, signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    const { hostname, port } = new URL(endpoint);
    const socket = connect({ host: hostname.replace(/[[\]]/g, ""), port: Number(port), signal });
    socket.setTimeout(patienceMs);
    socket.on("data", () => socket.setTimeout(PROBE_STAY_MS));
    socket.on("timeout", () => {
      resolve(socket.bytesRead > 0);
      socket.destroy();
    });
    for (const end of ["error", "close"]) socket.on(end, () => resolve(false));
  });
}

/** Clients share a lookup, since a slow one holds a thread of Node's small pool. */
function addressesOf(name: string): Promise<string[]> {
  const lookup =
    lookups.get(name) ??
    dns
      .lookup(name, { all: true })
      .then((found) => found.sort((a, b) => a.family - b.family))
      .then((found) =>
        found.map(({ address, family }) => (family === 6 ? `[${address}]` : address)),
      )
      .finally(() => lookups.delete(name));
  lookups.set(name, lookup);
  return lookup;
}

/**
 * The endpoint with each address of its host's name, those of IPv4 first. Undefined if it has no
 * name. libzmq would look it up on the thread that carries all frames, and for one family alone.
 */
export function lookUp(endpoint: string): Promise<string[]> | undefined {
  const [, before, host, port] = WITH_HOST.exec(endpoint) ?? [];
  if (!host || isIP(host)) return undefined;
  return addressesOf(host).then((addresses) => addresses.map((each) => before + each + port));
}
