// Uploads and worlds, which each connection is given when a request first needs them.

import { pack, unpack } from "./channel";
import { Busy, Dispatcher, Fields, Outcome, Request, resendDelayMs, Resource } from "./dispatcher";
import { areValid } from "./edit_checks";
import { MapInfo, Message, WendError } from "./messages";
import { WorldState, zonesOf } from "./states";

const IDLE_MS = 1000; // for which the service keeps what may soon be needed again
const LEAST_ROUND_GAP_MS = 5;
const PIECE_BYTES = 1 << 20; // of edits, in one of the requests that restore a world
const ENVELOPE_BYTES = 512; // at most, of the rest of such a request
const BYTES_PER_ZONE = 4; // that a tile edit counts as, so that a piece keeps to max_edit_zones

function isMismatch(outcome: Outcome | Busy): boolean {
  return outcome instanceof WendError && outcome.code === "version_mismatch";
}

/** There is at least one, though it may be empty. */
function* inPieces(state: WorldState, mostBytes: number): Generator<Message[], undefined> {
  let piece: Message[] = [];
  let used = 0;
  for (const edit of state.edits()) {
    const zones = state.kind === "flags" ? zonesOf(edit).length + 2 : 0;
    const size = pack(edit).length + BYTES_PER_ZONE * zones;
    if (piece.length && used + size > mostBytes) {
      yield piece;
      [piece, used] = [[], 0];
    }
    piece.push(edit);
    used += size;
  }
  yield piece;
}

export class UploadResource extends Resource {
  private readonly content: Message;
  private connection?: number; // the one that it has been sent on
  private isPresent = false;
  private held: Request[] = [];
  private creations = 0; // of worlds over it, which are unanswered

  constructor(dispatcher: Dispatcher, content: Message) {
    super(dispatcher, { map: `upload:${dispatcher.nextId()}` });
    this.content = unpack(pack(content)); // a copy that the caller can't change
  }

  override prepare(request: Request): boolean {
    if (this.connection !== this.dispatcher.connection) {
      this.connection = this.dispatcher.connection;
      [this.isPresent, this.held, this.creations] = [false, [], 0];
      this.dispatcher.postCommand(
        { op: "map.put", ...this.fields, ...this.content },
        (outcome) => this.takeReply(outcome),
        () => this.held.some(({ id }) => this.dispatcher.live.has(id)),
      );
    }
    if (!this.isPresent) this.held.push(request);
    return this.isPresent;
  }

  countCreation(change: number): void {
    this.creations += change;
    if (this.failure && !this.creations) this.dispatcher.later(IDLE_MS, () => this.dropIfUnused());
  }

  override close(error: WendError): void {
    super.close(error);
    this.dropIfUnused();
  }

  private takeReply(outcome: Outcome): void {
    const held = this.held.splice(0);
    if (outcome instanceof WendError) {
      this.connection = undefined;
      for (const request of held)
        if (this.dispatcher.live.has(request.id)) request.resource.refuse(request, outcome);
    } else {
      this.isPresent = true;
      this.dispatcher.enqueue(held);
      this.countCreation(0);
    }
  }

  private dropIfUnused(): void {
    if (!this.isPresent || this.connection !== this.dispatcher.connection || this.creations) return;
    this.dispatcher.postCommand({ op: "map.drop", ...this.fields });
    // A world may need it again before a busy drop has gone through.
    [this.connection, this.fields] = [undefined, { map: `upload:${this.dispatcher.nextId()}` }];
  }
}

/** A world as the service holds it. */
interface Replica {
  readonly name: string;
  version: number; // that it has once the service has read all that was sent
  size: number; // of the requests that made it
  isPresent?: boolean;
  isDropped?: boolean;
}

/**
 * A compact state, and a log of the requests from the oldest unsettled one on.
 * A new connection gets the state and then the log, so each request meets its own version again.
 */
export class WorldResource extends Resource {
  info?: MapInfo; // of its map, which the hash pins. A flag file has only a hash
  readonly log = new Set<Request>();
  private stateVersion: number;
  private confirmation?: Request; // of the move that makes it
  private firstSuspended = Infinity; // the id from which requests wait for that move

  // What this connection has been sent.
  private connection: number;
  private replica?: Replica;
  private confirmedVersion: number;
  private stalled?: Request; // an edit that was busy, which later requests await
  private held: Request[] = [];
  private replay: Replay;

  constructor(
    dispatcher: Dispatcher,
    readonly state: WorldState,
    readonly map?: Resource,
    public version = 0, // with every edit so far
  ) {
    super(dispatcher, { world: `world:${dispatcher.nextId()}` });
    [this.connection, this.replay] = [dispatcher.connection, new Replay(this)];
    this.stateVersion = this.confirmedVersion = version;
  }

  /**
   * Holds all requests, behind a question with that op whose answer will confirm the move.
   * So none takes effect unless the move does, and no edit expires before the move has failed.
   */
  beginMove(old: WorldResource, op: string): void {
    [this.keyScope, this.firstSuspended] = [old.keyScope, 0];
    this.confirmation = this.request({ op });
    this.confirmation.promise.catch(() => {}); // the move may fail before it is awaited
  }

  /** Has the service make the state at this version. Then the held requests follow. */
  async finishMove(version: number): Promise<void> {
    const shift = version - this.stateVersion;
    for (const request of shift ? this.log : []) {
      request.version += shift;
      request.data = pack({ ...unpack(request.data), version: request.version });
    }
    this.version += shift;
    this.stateVersion = this.confirmedVersion = version;
    this.suspendFrom(this.confirmation!.id + 1);
    await this.confirmation!.promise;
    this.suspendFrom(Infinity);
  }

  failMove({ message }: Error): void {
    this.close(new WendError("error", `its world could not move: ${message}`, "version_mismatch"));
  }

  override request(fields: Fields, isEdit = false): Request {
    const version = (fields.version = this.version);
    const request = this.dispatcher.submit(this, fields, isEdit);
    if (request.settled) return request;
    request.version = version;
    this.log.add(request);
    if (isEdit) this.version++;
    if (isEdit && this.connection === this.dispatcher.connection) this.replay.addEdit(request);
    return request;
  }

  override send(request: Request): void {
    if (this.connection !== this.dispatcher.connection) this.reset();
    if (request.id >= this.firstSuspended) return void this.held.push(request);
    this.replica ??= this.create(this.fields.world as string, request, (outcome) =>
      outcome instanceof WendError ? this.close(outcome) : this.release(),
    );
    const { replica } = this;
    if (!replica) return;
    const isDue = replica.isPresent && request.version <= (this.stalled ?? replica).version;
    if (isDue && request.version === replica.version) {
      if (request.isEdit) replica.version++;
      this.dispatcher.postRequest(request, request.data, (outcome) =>
        this.receive(replica, request, outcome),
      );
    } else if (isDue && request.version < replica.version && !request.isEdit) {
      this.replay.send(request);
    } else {
      this.held.push(request);
    }
  }

  override refuse(request: Request, error: WendError): void {
    if (this.replica) super.refuse(request, error);
    else this.close(error);
  }

  override settle(request: Request, outcome: Outcome): void {
    if (!request.isEdit) {
      super.settle(request, outcome);
      if (request === this.confirmation && outcome instanceof WendError) this.failMove(outcome);
    } else if (!(outcome instanceof WendError)) {
      request.settled = request.isAccepted = true;
      request.tell(outcome);
    } else if (request.told) {
      request.isRefused = true;
      this.close(outcome); // it is too late to tell the caller that the edit does not stand
    } else {
      this.rollBack(request, outcome);
    }
    this.compact();
  }

  override close(error: WendError): void {
    if (this.failure) return;
    this.failure = error;
    for (const request of this.log) {
      // So that a lost world can be saved or moved with it.
      if (request.isEdit && this.stands(request)) this.takeIn(request);
      this.dispatcher.end(request, error);
    }
    this.log.clear();
    this.version = this.stateVersion;
    if (this.connection !== this.dispatcher.connection) return;
    this.drop(this.replica);
    this.replay.endRound();
  }

  /** Whether it is not lost, and lies over that map with the content that `info` describes. */
  isLiveOn(map: Resource, info: MapInfo): boolean {
    return (
      !this.failure && this.map?.fields.map === map.fields.map && this.info?.hash === info.hash
    );
  }

  /** Whether it is part of the world: by a service's answer, or else by the client's check. */
  stands(edit: Request): boolean {
    if (edit.isAccepted || edit.isRefused) return edit.isAccepted;
    return areValid(unpack(edit.data).edits, this.state.kind, this.info);
  }

  /** Has the service make the compact state. Undefined if its map holds the request first. */
  create(name: string, request: Request, done: (outcome: Outcome) => void): Replica | undefined {
    if (this.map?.prepare?.(request) === false) return undefined;
    const replica: Replica = { name, version: this.stateVersion, size: 0 };
    const upload = this.map instanceof UploadResource ? this.map : undefined;
    const { greeting, largestRequest } = this.dispatcher.channel;
    const mostBytes = Math.min(PIECE_BYTES, largestRequest - ENVELOPE_BYTES);
    const takesPieces = greeting?.features?.includes("world.restore");
    const pieces = inPieces(this.state, takesPieces ? mostBytes : Infinity);

    const post = (fields: Message, handle: (outcome: Outcome) => void): void => {
      const isWanted = (): boolean => !replica.isDropped;
      replica.size += this.dispatcher.postCommand({ ...fields, world: name }, handle, isWanted);
    };
    const goOn = (outcome: Outcome): void => {
      const hasFailed = replica.isDropped || outcome instanceof WendError;
      const edits = hasFailed ? undefined : pieces.next().value;
      if (edits) return post({ op: "world.restore", edits }, goOn);
      if (hasFailed) this.dispatcher.postCommand({ op: "world.drop", world: name });
      else replica.isPresent = true;
      if (!replica.isDropped) done(outcome);
    };
    upload?.countCreation(1);
    const fields = { op: "world.create", kind: this.state.kind, start_version: replica.version };
    post(
      { ...fields, ...this.map?.fields, hash: this.info?.hash, edits: pieces.next().value },
      (outcome) => {
        upload?.countCreation(-1);
        if (!(outcome instanceof WendError)) goOn(outcome);
        else if (!replica.isDropped) done(outcome);
      },
    );
    return replica;
  }

  /** Has the service forget it: now, or once it has been made. */
  drop(replica?: Replica): void {
    if (replica) replica.isDropped = true;
    if (replica?.isPresent) this.dispatcher.postCommand({ op: "world.drop", world: replica.name });
  }

  /** Forgets what an earlier connection was sent. */
  private reset(): void {
    [this.connection, this.replay] = [this.dispatcher.connection, new Replay(this)];
    [this.replica, this.stalled, this.held] = [undefined, undefined, []];
    this.confirmedVersion = this.stateVersion;
  }

  private suspendFrom(id: number): void {
    this.firstSuspended = id;
    this.release();
  }

  private release(): void {
    this.dispatcher.enqueue(this.held.splice(0));
  }

  private receive(replica: Replica, request: Request, outcome: Outcome | Busy): void {
    if (!this.dispatcher.live.has(request.id)) return;
    if (isMismatch(outcome) && request.version > this.confirmedVersion) {
      this.held.push(request); // an edit before it was busy or refused, as will be told
    } else if (!request.isEdit) {
      this.dispatcher.answer(request, outcome);
    } else if (outcome instanceof Busy) {
      this.stall(replica, request, outcome);
    } else {
      if (outcome instanceof WendError) replica.version = request.version;
      else this.confirmedVersion = Math.max(this.confirmedVersion, request.version + 1);
      this.settle(request, outcome);
      if (this.stalled?.settled) this.stalled = undefined;
      if (this.held.length && !this.stalled) this.release();
    }
  }

  /** The service refuses all that followed a busy edit. That waits, while it is retried. */
  private stall(replica: Replica, edit: Request, busy: Busy): void {
    for (const request of this.log) {
      if (request.version > replica.version) break;
      if (request.id > edit.id) this.dispatcher.recall(request);
    }
    [replica.version, this.stalled] = [edit.version, edit];
    const retry = (): void => this.dispatcher.enqueue([edit]);
    this.dispatcher.backOff(busy, ++edit.refusals, edit.data.length, retry);
  }

  private rollBack(edit: Request, error: WendError): void {
    this.version = edit.version;
    const message = `an earlier edit was refused: ${error.message}`;
    const mismatch = new WendError("error", message, "version_mismatch");
    for (const request of this.log) {
      if (request.id < edit.id) continue;
      this.log.delete(request);
      request.isRefused = true;
      this.dispatcher.end(request, request === edit ? error : mismatch);
    }
    this.replay.endRound();
  }

  private compact(): void {
    for (const request of this.log) {
      if (!request.settled) break;
      this.log.delete(request);
      if (!request.isEdit) continue;
      this.dispatcher.live.delete(request.id);
      this.takeIn(request);
    }
  }

  private takeIn(edit: Request): void {
    this.state.apply(unpack(edit.data).edits as Message[]);
    this.stateVersion++;
  }
}

/**
 * Answers the queries that were busy, and that edits have overtaken, on one connection.
 *
 * A second replica is sent the world's edits again, with each query at its version. It can't go
 * back, so a query that it has passed waits for the next round. Only a new round sends the whole
 * world, and it waits for a time that grows with the bytes that the last one took.
 */
class Replay {
  private readonly dispatcher: Dispatcher;
  private replica?: Replica;
  private readonly edits = new Map<number, Request>(); // that it has not been sent, by version
  private readonly held: Request[] = []; // for the replica to be present, or for the next round
  private nextRoundAt = 0;
  private usedAt = 0;
  private isNextPlanned = false;

  constructor(private readonly world: WorldResource) {
    this.dispatcher = world.dispatcher;
  }

  addEdit(edit: Request): void {
    if (this.replica) this.edits.set(edit.version, edit);
  }

  send(query: Request): void {
    const now = (this.usedAt = performance.now());
    if (!this.replica && now >= this.nextRoundAt && !this.beginRound(query)) return;
    const { replica } = this;
    if (replica && !replica.isPresent) {
      this.held.push(query);
    } else if (!replica || query.version < replica.version) {
      this.held.push(query);
      this.planNextRound(this.nextRoundAt - now);
    } else if (query.version > replica.version) {
      const edit = { ...unpack(this.edits.get(replica.version)!.data), world: replica.name };
      this.edits.delete(replica.version++);
      this.nextRoundAt += resendDelayMs(this.dispatcher.post(edit));
      this.dispatcher.enqueue([query]);
    } else {
      const data = pack({ ...unpack(query.data), world: replica.name });
      this.dispatcher.postRequest(query, data, (outcome) => this.receive(replica, query, outcome));
    }
  }

  endRound(): void {
    this.world.drop(this.replica);
    this.replica = undefined;
    this.edits.clear();
    this.dispatcher.enqueue(this.held.splice(0));
  }

  private beginRound(query: Request): boolean {
    const name = `world:${this.dispatcher.nextId()}`;
    this.replica = this.world.create(name, query, (outcome) => this.takeCreation(outcome));
    for (const request of this.world.log) if (request.isEdit) this.addEdit(request);
    return this.replica !== undefined;
  }

  private takeCreation(outcome: Outcome): void {
    const replica = this.replica!;
    this.usedAt = performance.now();
    this.nextRoundAt = this.usedAt + LEAST_ROUND_GAP_MS + resendDelayMs(replica.size);
    if (outcome instanceof WendError) {
      for (const query of this.held) this.dispatcher.settle(query, outcome);
      this.endRound();
    } else {
      this.dispatcher.enqueue(this.held.splice(0));
      this.endWhenIdle(replica);
    }
  }

  private planNextRound(ms: number): void {
    if (this.isNextPlanned) return;
    this.isNextPlanned = true;
    this.dispatcher.later(ms, () => {
      this.isNextPlanned = false;
      if (!this.replica || (this.replica.isPresent && this.held.length)) this.endRound();
    });
  }

  private endWhenIdle(replica: Replica): void {
    if (replica !== this.replica) return;
    const left = this.usedAt + IDLE_MS - performance.now();
    if (left > 0) this.dispatcher.later(left, () => this.endWhenIdle(replica));
    else this.endRound();
  }

  private receive(replica: Replica, query: Request, outcome: Outcome | Busy): void {
    if (!isMismatch(outcome)) return this.dispatcher.answer(query, outcome);
    if (replica === this.replica) this.endRound(); // it has been refused an edit
    this.dispatcher.enqueue([query]);
  }
}
