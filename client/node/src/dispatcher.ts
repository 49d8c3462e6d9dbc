// Requests on their way: batched, bounded, timed, cancelled, and sent again when lost or busy.

import { setMaxListeners } from "node:events";

import { Channel, pack, Reply } from "./channel";
import { Deadlines, LONGEST_TIMER_MS, Timed } from "./deadlines";
import { Keys, Message, RequestOptions, WendError } from "./messages";

export type Outcome = Reply | WendError;
export type Fields = Message & RequestOptions & { op: string };
export type Handler = (outcome: Outcome | Busy) => void;

/** A refusal under load, which had no effect. */
export class Busy {
  constructor(readonly retryAfterMs: number) {}
}

const SPARE_COMMANDS = 4; // for drops and retries, which don't wait for room in the window
const LEAST_WINDOW = 16;
const COMMAND_BYTES_PER_FLUSH = 1 << 16; // after so many, the event loop gets a turn

/** How long to wait before sending so many bytes a second time. */
export function resendDelayMs(size: number): number {
  return Math.min(size / 1000, 5000);
}

/** Anything else is left for the service to judge, and so must not expire first. */
function isDeadline(ms?: number): ms is number {
  return Number.isInteger(ms) && ms! > 0;
}

export interface Settings {
  endpoint: string;
  keys?: Keys;
  name?: string;
  timeoutMs: number;
  silenceMs: number;
  maxInFlight: number;
  maxPending: number;
}

export class Request implements Timed {
  version = 0; // of its world, when it was made
  key = "";
  settled = false; // it needs nothing more of this connection
  isAccepted = false; // an edit, by any service
  isRefused = false; // an edit, or one before it
  refusals = 0; // how often an edit has been busy
  told = false;
  expiresAt = 0;
  timedAmong?: Set<Timed>;
  private onTold?: () => void;
  readonly promise: Promise<Reply>;
  private resolve!: (reply: Reply) => void;
  private reject!: (error: WendError) => void;

  constructor(
    readonly id: number,
    public data: Uint8Array,
    readonly resource: Resource,
    readonly isEdit: boolean,
  ) {
    this.promise = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
  }

  tell(outcome: Outcome): void {
    if (this.told) return;
    this.told = true;
    this.timedAmong?.delete(this);
    this.onTold?.();
    if (outcome instanceof WendError) this.reject(outcome);
    else this.resolve(outcome);
  }

  expire(): void {
    const { cause } = this.resource.dispatcher.channel;
    this.abandon(new WendError("expired", cause || "no answer in time"));
  }

  cancelOn(signal: AbortSignal): void {
    const abort = (): void => this.abandon(new WendError("cancelled", "by its caller"));
    setMaxListeners(0, signal); // one signal may serve a whole army's queries
    signal.addEventListener("abort", abort);
    this.onTold = () => signal.removeEventListener("abort", abort);
  }

  /** Ends the caller's wait. An edit takes effect all the same. */
  private abandon(error: WendError): void {
    if (this.isEdit) this.tell(error);
    else this.resource.dispatcher.settle(this, error);
  }
}

/** What a request is about. This kind needs no preparing: the service, or one of its maps. */
export class Resource {
  failure?: WendError; // how every request ends from now on
  keyScope: Message; // within which a query's key cancels another

  constructor(
    readonly dispatcher: Dispatcher,
    public fields: Message, // that name it in a request
  ) {
    this.keyScope = fields;
  }

  /** It takes over `fields`, and adds to them: a copy would cost more than encoding them. */
  request(fields: Fields): Request {
    return this.dispatcher.submit(this, fields, false);
  }

  /** Takes a turn of the request: posts it, or something that it needs, or holds it. */
  send(request: Request): void {
    if (this.prepare?.(request) ?? true) this.dispatcher.postRequest(request, request.data);
  }

  /** Whether the service has it. If not, it holds the request until it does, or refuses. */
  prepare?(request: Request): boolean;

  /** The service won't have what the request was held for. */
  refuse(request: Request, error: WendError): void {
    this.dispatcher.settle(request, error);
  }

  /** Called once the request needs nothing more of this connection. */
  settle(request: Request, outcome: Outcome): void {
    this.dispatcher.end(request, outcome);
  }

  close(error: WendError): void {
    this.failure = error;
    this.dispatcher.endAll(error, (request) => request.resource === this);
  }
}

export class Dispatcher {
  connection = 0; // changes whenever the service loses what it held for us
  readonly live = new Map<number, Request>(); // all that a new connection must be sent
  readonly channel: Channel;
  onConnected?: () => void;
  private lastId = 0;
  private waiting = new Set<Request>(); // for their first turn on this connection
  private again: Request[] = []; // for another. Once they are sorted, the oldest is last
  private isAgainSorted = true;
  private readonly inFlight = new Map<number, Handler>();
  private readonly longPolls = new Map<number, Handler>(); // which take no room in the window
  private batch: Uint8Array[] = [];
  private readonly byKey = new Map<string, Request>();
  private readonly deadlines = new Deadlines();
  private flushIsDue = false;
  private readonly waiters = new Set<() => void>(); // to wake when the connection ends
  private readonly timers = new Set<NodeJS.Timeout>();
  private isPaused = false;
  private window: number; // as in TCP: grows with each answer, and halves when busy
  private commandBytes = 0; // in this flush

  constructor(private readonly settings: Settings) {
    this.window = settings.maxInFlight;
    const { endpoint, keys, silenceMs, name } = settings;
    this.channel = new Channel(this, endpoint, keys, Math.min(silenceMs, LONGEST_TIMER_MS), name);
  }

  nextId(): number {
    return ++this.lastId;
  }

  submit(resource: Resource, fields: Fields, isEdit: boolean): Request {
    // Keys are matched here, since a query that is sent again would cancel its successor.
    const { key, signal, deadline_ms: ms } = fields;
    if (key != null || signal) fields.key = fields.signal = undefined;
    const id = (fields.id = this.nextId());
    const request = new Request(id, pack(Object.assign(fields, resource.fields)), resource, isEdit);
    const refusal = resource.failure ?? this.refusal(request, signal);
    if (refusal) {
      this.end(request, refusal);
      return request;
    }
    if (key != null) {
      request.key = JSON.stringify([resource.keyScope, fields.op, key]);
      const older = this.byKey.get(request.key);
      if (older) this.settle(older, new WendError("cancelled", "a newer query has the same key"));
      this.byKey.set(request.key, request);
    }
    this.deadlines.add(request, isDeadline(ms) ? ms : this.settings.timeoutMs);
    if (signal) request.cancelOn(signal);
    this.live.set(id, request);
    this.waiting.add(request);
    this.flushSoon();
    return request;
  }

  /** Gives the caller the outcome, and sends the request no more. */
  end(request: Request, outcome: Outcome): void {
    request.settled = true;
    request.tell(outcome);
    if (!this.live.delete(request.id)) return;
    if (request.key) this.byKey.delete(request.key);
    this.waiting.delete(request);
    if (this.inFlight.has(request.id) && !request.isEdit)
      this.post({ op: "cancel", request: request.id });
  }

  endAll(error: WendError, chosen: (request: Request) => boolean): void {
    for (const request of this.live.values()) if (chosen(request)) this.settle(request, error);
  }

  close(): void {
    this.channel.close();
    this.deadlines.clear();
    this.disconnected();
    const error = new WendError("cancelled", this.channel.cause);
    for (const request of this.live.values()) this.end(request, error);
  }

  settle(request: Request, outcome: Outcome): void {
    if (this.live.has(request.id)) request.resource.settle(request, outcome);
  }

  /** The request's reply. Undefined if it fails, or as soon as there is no service to give one. */
  replyWhileConnected(request: Request): Promise<Reply | undefined> {
    return new Promise((resolve) => {
      const wake = (reply?: Reply): void => {
        this.waiters.delete(wake);
        resolve(reply);
      };
      request.promise.then(wake, () => wake());
      if (this.channel.state === "connected") this.waiters.add(wake);
      else wake();
    });
  }

  /** Gives each another turn, in their first order. */
  enqueue(requests: Iterable<Request>): void {
    for (const request of requests) {
      if (request.id > (this.again.at(-1)?.id ?? Infinity)) this.isAgainSorted = false;
      this.again.push(request);
    }
    this.flushSoon();
  }

  /** Acts then, unless the connection has ended. */
  later(ms: number, action: () => void): void {
    const timer = setTimeout(() => (this.timers.delete(timer), action()), Math.max(ms, 0));
    this.timers.add(timer);
  }

  /** For a command, which waits longer each time, and holds up no other resource. */
  backOff(busy: Busy, refusals: number, size: number, retry: () => void): void {
    const ms = Math.max(busy.retryAfterMs, 2 ** Math.min(refusals, 9), resendDelayMs(size));
    this.later(ms * (1 + Math.random()), retry);
  }

  /** Adds a request to the next batch, and ignores its reply. Gives its size. */
  post(fields: Message): number {
    const id = this.nextId();
    const data = pack({ ...fields, id });
    this.postPacked(id, data, () => {});
    return data.length;
  }

  /** Likewise, but tries again on this connection while it is busy and wanted. */
  postCommand(fields: Message, done?: (outcome: Outcome) => void, isWanted = () => true): number {
    const id = this.nextId();
    const data = pack({ ...fields, id });
    let refusals = 0;
    const handle: Handler = (outcome) => {
      if (outcome instanceof Busy) this.backOff(outcome, ++refusals, data.length, retry);
      else done?.(outcome);
    };
    const retry = (): void => {
      if (isWanted()) this.postPacked(id, data, handle);
      else done?.(new WendError("cancelled", "it is no longer wanted"));
    };
    this.postPacked(id, data, handle);
    this.commandBytes += data.length;
    return data.length;
  }

  /** For a request that may wait as long as this connection lasts. */
  postLongPoll(fields: Message, handle: Handler): void {
    const id = this.nextId();
    this.postPacked(id, pack({ ...fields, id }), handle);
    this.inFlight.delete(id);
    this.longPolls.set(id, handle);
  }

  postRequest(request: Request, data: Uint8Array, handle?: Handler): void {
    this.postPacked(request.id, data, handle ?? ((outcome) => this.answer(request, outcome)));
  }

  /** Ends a query. If it was busy, nothing leaves for a while, and less after that. */
  answer(query: Request, outcome: Outcome | Busy): void {
    if (!(outcome instanceof Busy)) return this.settle(query, outcome);
    this.enqueue([query]);
    const window = this.isPaused ? this.window - 1 : Math.floor(this.window / 2);
    this.window = Math.min(this.window, Math.max(window, LEAST_WINDOW));
    if (!this.isPaused) this.later(outcome.retryAfterMs * (1 + Math.random()), () => this.resume());
    this.isPaused = true;
  }

  /** If it is in flight, it gets another turn when its reply comes, whatever that says. */
  recall(request: Request): void {
    if (this.inFlight.has(request.id)) this.inFlight.set(request.id, () => this.enqueue([request]));
  }

  connected(): void {
    this.onConnected?.();
    this.flushSoon();
  }

  received(reply: Reply): void {
    const { id, status } = reply;
    const handle = this.inFlight.get(id) ?? this.longPolls.get(id);
    if (!handle) return;
    if (!this.inFlight.delete(id)) this.longPolls.delete(id);
    if (status === "ok" || status === "partial" || status === "no_path") {
      if (this.window < this.settings.maxInFlight && !this.isPaused) this.window++;
      handle(reply);
    } else if (status === "busy") {
      handle(new Busy(reply.retry_after_ms ?? 0));
    } else {
      handle(new WendError(status, reply.message ?? status, reply.code));
    }
    this.flushSoon();
  }

  disconnected(): void {
    this.connection++;
    for (const wake of this.waiters) wake();
    this.inFlight.clear();
    this.longPolls.clear();
    for (const timer of this.timers) clearTimeout(timer);
    this.timers.clear();
    [this.batch, this.again, this.isPaused] = [[], [], false];
    this.window = this.settings.maxInFlight;
    this.waiting = new Set(this.live.values());
    for (const request of this.waiting) request.settled = false;
    if (this.channel.state === "denied")
      this.endAll(
        new WendError("error", this.channel.cause, "denied"),
        (request) => !request.isEdit,
      );
  }

  private refusal(request: Request, signal?: AbortSignal): WendError | undefined {
    if (this.channel.state === "closed") return new WendError("cancelled", this.channel.cause);
    if (signal?.aborted) return new WendError("cancelled", "by its caller");
    if (this.live.size >= this.settings.maxPending && !request.isEdit)
      return new WendError("busy", `${this.live.size} requests are pending`);
  }

  private postPacked(id: number, data: Uint8Array, handle: Handler): void {
    this.inFlight.set(id, handle);
    if (data.length <= this.channel.largestRequest) {
      this.batch.push(data);
      this.flushSoon();
    } else {
      const message = `a request of ${data.length} bytes is over the service's max_frame_bytes`;
      queueMicrotask(() => this.received({ id, status: "error", code: "too_large", message }));
    }
  }

  private resume(): void {
    this.isPaused = false;
    this.flushSoon();
  }

  private flushSoon(): void {
    if (this.flushIsDue || !(this.waiting.size || this.again.length || this.batch.length)) return;
    this.flushIsDue = true;
    setImmediate(() => this.flush());
  }

  /** Those that have had a turn are older than all that have not. */
  private takeOldest(fresh: Iterator<Request, undefined>): Request | undefined {
    if (!this.isAgainSorted) this.again.sort((a, b) => b.id - a.id);
    this.isAgainSorted = true;
    const request = this.again.pop() ?? fresh.next().value;
    if (request) this.waiting.delete(request);
    return request;
  }

  private flush(): void {
    this.commandBytes = 0;
    if (this.channel.state === "connected") {
      // Within its limit on commands, the service refuses none for their number.
      const commands = this.channel.limits.max_waiting_commands - SPARE_COMMANDS;
      const window = this.isPaused ? 0 : Math.max(1, Math.min(this.window, commands));
      const fresh = this.waiting.values();
      while (this.inFlight.size < window && this.commandBytes < COMMAND_BYTES_PER_FLUSH) {
        const request = this.takeOldest(fresh);
        if (!request) break;
        if (this.live.has(request.id)) request.resource.send(request);
      }
      this.channel.send(this.batch.splice(0));
    }
    this.flushIsDue = false;
    if (this.commandBytes >= COMMAND_BYTES_PER_FLUSH) this.flushSoon();
  }
}
