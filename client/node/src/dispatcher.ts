// Requests on their way: batched, bounded, timed, cancelled, and sent again when lost or busy.

import { setMaxListeners } from "node:events";

import { Link, pack, Reply } from "./link";
import { Keys, Message, RequestOptions, WendError } from "./messages";

export type Outcome = Reply | WendError;
export type Fields = Message & RequestOptions & { op: string };
type Handler = (outcome: Outcome) => void;

const MOST_PREPARATIONS = 4; // commands that a subject usually sends for one request

export interface Settings {
  endpoint: string;
  keys?: Keys;
  timeoutMs: number;
  silenceMs: number;
  maxInFlight: number;
  maxPending: number;
}

export class Request {
  version = 0; // of its world, when it was made
  key = "";
  settled = false; // it needs nothing more of this connection
  told = false;
  onTold?: () => void;
  readonly promise: Promise<Reply>;
  private resolve!: (reply: Reply) => void;
  private reject!: (error: WendError) => void;

  constructor(
    readonly id: number,
    readonly data: Uint8Array,
    readonly subject: Subject,
    readonly isEdit: boolean,
  ) {
    this.promise = new Promise((resolve, reject) => {
      [this.resolve, this.reject] = [resolve, reject];
    });
  }

  tell(outcome: Outcome): void {
    if (this.told) return;
    this.told = true;
    this.onTold?.();
    if (outcome instanceof WendError) this.reject(outcome);
    else this.resolve(outcome);
  }
}

/** What a request is about. This kind needs no preparing: the service, or one of its maps. */
export class Subject {
  failure?: WendError; // how every request ends from now on

  constructor(
    readonly dispatcher: Dispatcher,
    readonly fields: Message, // that name it in a request
  ) {}

  request(fields: Fields): Request {
    return this.dispatcher.submit(this, { ...fields, ...this.fields }, false);
  }

  /** Posts the request, after whatever the service needs in order to answer it. */
  send(request: Request): void {
    this.dispatcher.postRequest(request, request.data);
  }

  /** Called once the request needs nothing more of this connection. */
  settle(request: Request, outcome: Outcome): void {
    this.dispatcher.end(request, outcome);
  }

  close(error: WendError): void {
    this.failure = error;
    this.dispatcher.endAll(error, (request) => request.subject === this);
  }
}

export class Dispatcher {
  connection = 0; // changes whenever the service loses what it held for us
  readonly live = new Map<number, Request>(); // all that a new connection must be sent
  readonly link: Link;
  private lastId = 0;
  private waiting = new Set<Request>();
  private bounced: Request[] = []; // found the service busy; nothing leaves until they do
  private readonly inFlight = new Map<number, Handler>();
  private batch: Uint8Array[] = [];
  private readonly byKey = new Map<string, Request>();
  private flushIsDue = false;
  private pause?: NodeJS.Timeout;

  constructor(private readonly settings: Settings) {
    this.link = new Link(this, settings.endpoint, settings.keys, settings.silenceMs);
  }

  nextId(): number {
    return ++this.lastId;
  }

  // Keys are matched here, since a query that is sent again would cancel its successor.
  submit(subject: Subject, { key, signal, ...fields }: Fields, isEdit: boolean): Request {
    const id = this.nextId();
    const request = new Request(id, pack({ ...fields, id }), subject, isEdit);
    const refusal = subject.failure ?? this.refusal(request, signal);
    if (refusal) {
      this.end(request, refusal);
      return request;
    }
    if (key != null) {
      request.key = JSON.stringify([subject.fields, fields.op, key]);
      const older = this.byKey.get(request.key);
      if (older) this.settle(older, new WendError("cancelled", "a newer query has the same key"));
      this.byKey.set(request.key, request);
    }
    this.watch(request, fields.deadline_ms || this.settings.timeoutMs, signal);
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
    this.byKey.delete(request.key);
    this.waiting.delete(request);
    if (this.inFlight.has(request.id) && !request.isEdit)
      this.post({ op: "cancel", request: request.id });
  }

  endAll(error: WendError, chosen: (request: Request) => boolean): void {
    for (const request of this.live.values()) if (chosen(request)) this.settle(request, error);
  }

  close(): void {
    this.link.close();
    this.disconnected();
    const error = new WendError("cancelled", this.link.cause);
    for (const request of this.live.values()) this.end(request, error);
  }

  /** Adds a command to the next batch. It is for the present connection alone. */
  post(fields: Message, refused?: (error: WendError) => void): void {
    const id = this.nextId();
    this.postPacked(id, pack({ ...fields, id }), (outcome) => {
      requireNotBusy(outcome);
      if (outcome instanceof WendError) refused?.(outcome);
    });
  }

  postRequest(request: Request, data: Uint8Array): void {
    this.postPacked(request.id, data, (outcome) => {
      if (request.isEdit) requireNotBusy(outcome);
      if (outcome.status === "busy") this.bounced.push(request);
      else this.settle(request, outcome);
    });
  }

  connected(): void {
    this.flushSoon();
  }

  received(reply: Reply): void {
    const { id, status } = reply;
    const handle = this.inFlight.get(id);
    if (!handle) return;
    this.inFlight.delete(id);
    if (status === "busy") {
      const waitMs = (reply.retry_after_ms ?? 0) * (1 + Math.random());
      this.pause ??= setTimeout(() => this.resume(), waitMs);
    }
    if (status === "ok" || status === "partial" || status === "no_path") handle(reply);
    else handle(new WendError(status, reply.message ?? status, reply.code));
    this.flushSoon();
  }

  disconnected(): void {
    this.connection++;
    this.inFlight.clear();
    clearTimeout(this.pause);
    [this.batch, this.bounced, this.pause] = [[], [], undefined];
    this.waiting = new Set(this.live.values());
    for (const request of this.waiting) request.settled = false;
    if (this.link.state === "denied")
      this.endAll(new WendError("error", this.link.cause, "denied"), (request) => !request.isEdit);
  }

  private refusal(request: Request, signal?: AbortSignal): WendError | undefined {
    if (this.link.state === "closed") return new WendError("cancelled", this.link.cause);
    if (signal?.aborted) return new WendError("cancelled", "by its caller");
    if (this.live.size >= this.settings.maxPending && !request.isEdit)
      return new WendError("busy", `${this.live.size} requests are pending`);
  }

  /** Ends the caller's wait in time, or when told to. An edit takes effect all the same. */
  private watch(request: Request, timeoutMs: number, signal?: AbortSignal): void {
    const abandon = (error: WendError): void =>
      request.isEdit ? request.tell(error) : this.settle(request, error);
    const abort = (): void => abandon(new WendError("cancelled", "by its caller"));
    const expire = (): void =>
      abandon(new WendError("expired", this.link.cause || "no answer in time"));
    const timer = setTimeout(expire, Math.min(timeoutMs, 2 ** 31 - 1));
    if (signal) setMaxListeners(0, signal); // one signal may serve a whole army's queries
    signal?.addEventListener("abort", abort);
    request.onTold = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    };
  }

  private settle(request: Request, outcome: Outcome): void {
    if (this.live.has(request.id)) request.subject.settle(request, outcome);
  }

  private postPacked(id: number, data: Uint8Array, handle: Handler): void {
    this.inFlight.set(id, handle);
    if (data.length <= this.link.largestRequest) {
      this.batch.push(data);
      this.flushSoon();
    } else {
      const message = `a request of ${data.length} bytes is over the service's max_frame_bytes`;
      queueMicrotask(() => this.received({ id, status: "error", code: "too_large", message }));
    }
  }

  private resume(): void {
    const again = this.bounced.filter(({ id }) => this.live.has(id)).sort((a, b) => a.id - b.id);
    this.waiting = new Set([...again, ...this.waiting]);
    [this.bounced, this.pause] = [[], undefined];
    this.flushSoon();
  }

  private flushSoon(): void {
    if (this.flushIsDue || !(this.waiting.size || this.batch.length)) return;
    this.flushIsDue = true;
    setImmediate(() => this.flush());
  }

  private flush(): void {
    if (this.link.state === "connected") {
      // Below this limit, the service takes every command.
      const commands = this.link.limits.max_waiting_commands - MOST_PREPARATIONS;
      const window = this.pause ? 0 : Math.max(1, Math.min(this.settings.maxInFlight, commands));
      for (const request of this.waiting) {
        if (this.inFlight.size >= window) break;
        this.waiting.delete(request);
        request.subject.send(request);
      }
      this.link.send(this.batch.splice(0));
    }
    this.flushIsDue = false;
  }
}

/** What follows a command counts on it, so only a fresh start can put it back in order. */
function requireNotBusy(outcome: Outcome): void {
  if (outcome.status === "busy") throw new Error("the service was too busy for a command");
}
