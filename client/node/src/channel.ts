// The socket: connects, greets, notices a lost or hung service, and connects again.

import { lstatSync, mkdirSync } from "node:fs";
import { connect } from "node:net";
import { isAbsolute } from "node:path";

import { Decoder, Encoder } from "@msgpack/msgpack";
import { Dealer } from "zeromq";

import { Keys, Message, State } from "./messages";

const ARRAY_32 = 0xdd;
const ARRAY_HEADER_BYTES = 5;
const FIRST_WAIT_MS = 50;
const LONGEST_WAIT_MS = 1000;
const NEVER_MS = 1 << 29;
// A service that wants another key cuts the handshake, but so does one that is dying or full, and a
// balancer with none behind it. A TCP probe tells them apart.
const CUTS_BEFORE_PROBE = 2;
const CUTS_BEFORE_DENIAL = 4;
const PROBE_STAY_MS = 250; // by then a full service has turned it out

const FAILURES = [
  ["handshake:error:auth", "the service does not allow this client's key", "refusal"],
  ["handshake:error:protocol", "only one side uses keys, or the peer is not Wend", "refusal"],
  ["handshake:error:other", "the handshake was cut: a wrong key, or no room", "cut"],
  ["connect:retry", "no service is listening"],
  ["disconnect", "the connection was closed"],
] as const;

const encoder = new Encoder({ ignoreUndefined: true });
const decoder = new Decoder();
export const pack = (message: Message): Uint8Array => encoder.encode(message);
export const unpack = (data: Uint8Array): Message => decoder.decode(data) as Message;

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
function probe(endpoint: string, patienceMs: number, signal: AbortSignal): Promise<boolean> {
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

interface Limits {
  max_frame_bytes: number;
  max_waiting_commands: number;
}

export interface Reply extends Message {
  id: number;
  status: "ok" | "partial" | "no_path" | "error" | "busy" | "expired" | "cancelled";
  code?: string;
  message?: string;
  retry_after_ms?: number;
  limits?: Limits;
  features?: string[];
}

interface Listener {
  /** A new connection is ready, and holds no uploads or worlds. */
  connected(): void;
  /** Throws to have the connection replaced. */
  received(reply: Reply): void;
  /** All that was sent and not answered is lost. */
  disconnected(): void;
}

/** The ids of its own requests are 0. */
export class Channel {
  state: State = "connecting";
  cause: string;
  limits: Limits = { max_frame_bytes: 0, max_waiting_commands: 0 };
  greeting?: Reply; // the latest reply to hello
  private socket?: Dealer;
  private timer?: NodeJS.Timeout; // for silence while there is a socket, else for the next attempt
  private pinged = false;
  private cuts = 0; // handshakes in a row, before any has succeeded
  private readonly closing = new AbortController();
  private waitMs = FIRST_WAIT_MS;

  constructor(
    private readonly listener: Listener,
    private readonly endpoint: string,
    private readonly keys: Keys | undefined,
    private readonly silenceMs: number,
    private readonly name?: string,
  ) {
    this.cause = `${endpoint}: no answer yet`;
    this.open();
  }

  get largestRequest(): number {
    return this.limits.max_frame_bytes - ARRAY_HEADER_BYTES;
  }

  /** Sends packed requests in as few frames as the service's limit allows. */
  send(requests: Uint8Array[]): void {
    let batch: Uint8Array[] = [];
    let room = this.largestRequest;
    for (const request of requests) {
      if (request.length > room) {
        this.sendBatch(batch);
        [batch, room] = [[], this.largestRequest];
      }
      batch.push(request);
      room -= request.length;
    }
    if (batch.length) this.sendBatch(batch);
  }

  close(): void {
    [this.state, this.cause] = ["closed", "the client is closed"];
    this.closing.abort();
    this.closeSocket();
  }

  private sendBatch(batch: Uint8Array[]): void {
    const header = Buffer.alloc(ARRAY_HEADER_BYTES, ARRAY_32);
    header.writeUInt32BE(batch.length, 1);
    this.sendFrame(Buffer.concat([header, ...batch]));
  }

  private sendFrame(frame: Uint8Array): void {
    const socket = this.socket;
    socket?.send(frame).catch((error: Error) => this.fail(socket, error.message));
  }

  private open(): void {
    const socket = (this.socket = new Dealer({
      // ZeroMQ's own reconnection would carry old requests to a service without their worlds.
      reconnectInterval: NEVER_MS,
      linger: 0,
      sendTimeout: 0,
      sendHighWaterMark: 0,
      receiveHighWaterMark: 0,
      ipv6: this.endpoint.includes("["),
    }));
    for (const [event, cause, kind] of FAILURES)
      socket.events.on(event, () => this.fail(socket, cause, kind));
    try {
      if (this.keys) {
        socket.curveServerKey = this.keys.server.trim();
        socket.curvePublicKey = this.keys.public.trim();
        socket.curveSecretKey = this.keys.secret.trim();
      }
      socket.connect(this.endpoint);
    } catch (cause) {
      this.closeSocket();
      throw new TypeError(`bad endpoint or keys for ${this.endpoint}`, { cause });
    }
    this.pinged = false;
    this.timer = setInterval(() => this.onSilence(socket), this.silenceMs / 2);
    this.sendFrame(pack({ id: 0, op: "hello" }));
    this.listen(socket).catch((error: Error) => this.fail(socket, error.message));
  }

  private closeSocket(): void {
    clearTimeout(this.timer);
    this.socket?.close();
    this.socket = undefined;
  }

  private onSilence(socket: Dealer): void {
    if (this.pinged) return this.fail(socket, `the service was silent for ${this.silenceMs} ms`);
    this.pinged = true;
    this.sendFrame(pack({ id: 0, op: "ping" }));
  }

  private fail(socket: Dealer, cause: string, kind?: "refusal" | "cut"): void {
    if (socket !== this.socket) return;
    if (this.state === "connected") this.waitMs = FIRST_WAIT_MS;
    const hasConnected = this.limits.max_frame_bytes > 0;
    const mayBeKeys = this.endpoint.startsWith("tcp:") && !hasConnected;
    this.cuts = kind === "cut" && mayBeKeys ? this.cuts + 1 : 0;
    if (kind === "refusal" || this.cuts >= CUTS_BEFORE_DENIAL) this.state = "denied";
    else this.state = hasConnected ? "reconnecting" : "connecting";
    this.cause = `${this.endpoint}: ${cause}`;
    this.closeSocket();
    this.openLater();
    this.listener.disconnected();
  }

  private openLater(): void {
    const { signal } = this.closing;
    const attempt = async (): Promise<void> => {
      try {
        if (
          this.cuts === CUTS_BEFORE_PROBE &&
          !(await probe(this.endpoint, this.silenceMs, signal))
        )
          this.cuts = 0;
        if (!signal.aborted) this.open();
      } catch (error) {
        this.cuts = 0;
        this.cause = `${this.endpoint}: ${error}`; // such as a lack of descriptors
        this.openLater();
      }
    };
    this.timer = setTimeout(attempt, (this.waitMs * (1 + Math.random())) / 2);
    this.waitMs = Math.min(2 * this.waitMs, LONGEST_WAIT_MS);
  }

  private async listen(socket: Dealer): Promise<void> {
    for await (const [frame] of socket) {
      if (socket !== this.socket) return;
      this.pinged = false;
      this.timer?.refresh();
      if (frame.length) for (const reply of [unpack(frame)].flat()) this.receive(reply as Reply);
    }
  }

  private receive(reply: Reply): void {
    if (typeof reply?.status !== "string") throw new Error("a reply has no status");
    if (this.state === "connected") {
      this.listener.received(reply);
    } else if (reply.status !== "ok") {
      throw new Error(`the service answered hello with ${reply.status}`);
    } else if (reply.limits) {
      [this.state, this.cause, this.limits] = ["connected", "", reply.limits];
      this.greeting = reply;
      if (this.name) this.sendFrame(pack({ id: 0, op: "connection.name", name: this.name }));
      this.listener.connected();
    }
  }
}
