// The socket: connects, greets, notices a lost or hung service, and connects again.

import { Decoder, Encoder } from "@msgpack/msgpack";
import { Dealer, EventType } from "zeromq";

import { lookUp, probe } from "./endpoints";
import { Keys, Message, State } from "./messages";
import { openSocket } from "./sockets";

const ARRAY_32 = 0xdd;
const ARRAY_HEADER_BYTES = 5;
const CURVE_BYTES = 33; // which an older service counts toward its limit on frames
const FIRST_WAIT_MS = 50;
const LONGEST_WAIT_MS = 1000;
// A service that wants another key cuts the handshake, but so does one that is dying or full, and a
// balancer with none behind it. A TCP probe tells them apart.
const CUTS_BEFORE_PROBE = 2;
const CUTS_BEFORE_DENIAL = 4;

const FAILURES: Partial<Record<EventType, [cause: string, kind?: "refusal" | "cut"]>> = {
  "handshake:error:auth": ["the service does not allow this client's key", "refusal"],
  "handshake:error:protocol": ["only one side uses keys, or the peer is not Wend", "refusal"],
  "handshake:error:other": ["the handshake was cut: a wrong key, or no room", "cut"],
  "connect:retry": ["no service is listening"],
  disconnect: ["the connection was closed"],
};

const encoder = new Encoder({ ignoreUndefined: true });
const decoder = new Decoder();
// A Buffer comes from Node's pool, which costs far less than an ArrayBuffer for each request.
export const pack = (message: Message): Uint8Array => Buffer.from(encoder.encodeSharedRef(message));
export const unpack = (data: Uint8Array): Message => decoder.decode(data) as Message;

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
  private address = ""; // the endpoint of the latest attempt, with no name in it
  private turn = 0; // counts round the addresses of a name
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
    return this.limits.max_frame_bytes - ARRAY_HEADER_BYTES - (this.keys ? CURVE_BYTES : 0);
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
    const socket: Dealer = (this.socket = openSocket((event) => {
      const failure = FAILURES[event];
      if (failure) this.fail(socket, ...failure);
    }));
    try {
      if (this.keys) {
        socket.curveServerKey = this.keys.server.trim();
        socket.curvePublicKey = this.keys.public.trim();
        socket.curveSecretKey = this.keys.secret.trim();
      }
      const lookup = lookUp(this.endpoint);
      if (!lookup) this.connect(socket, this.endpoint);
      lookup
        ?.then((addresses) => this.connect(socket, addresses[this.turn % addresses.length]))
        .catch((error: Error) => this.fail(socket, `can't look up its host: ${error.message}`));
    } catch (cause) {
      this.closeSocket();
      throw new TypeError(`bad endpoint or keys for ${this.endpoint}`, { cause });
    }
  }

  private connect(socket: Dealer, address: string): void {
    if (socket.closed) return;
    socket.ipv6 = address.includes("[");
    socket.connect(address);
    [this.address, this.pinged] = [address, false];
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
    if (this.state !== "connected" && kind !== "refusal" && !this.cuts) this.turn++;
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
        if (this.cuts === CUTS_BEFORE_PROBE && !(await probe(this.address, this.silenceMs, signal)))
          [this.cuts, this.turn] = [0, this.turn + 1];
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
      const value = frame.length ? decoder.decode(frame) : [];
      for (const reply of Array.isArray(value) ? value : [value]) this.receive(reply);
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
