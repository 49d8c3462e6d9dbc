// Uploads and worlds, which each connection is given when a request first needs them.

import { Dispatcher, Fields, Outcome, Request, Subject } from "./dispatcher";
import { pack, unpack } from "./link";
import { Message, WendError } from "./messages";
import { WorldState } from "./states";

export class UploadSubject extends Subject {
  private readonly content: Message;
  private connection?: number; // the one that has it

  constructor(dispatcher: Dispatcher, content: Message) {
    super(dispatcher, { map: `upload:${dispatcher.nextId()}` });
    this.content = unpack(pack(content)); // a copy that the caller can't change
  }

  override send(request: Request): void {
    this.put();
    super.send(request);
  }

  put(): void {
    if (this.connection === this.dispatcher.connection) return;
    this.connection = this.dispatcher.connection;
    this.dispatcher.post({ op: "map.put", ...this.fields, ...this.content }, (error) => {
      this.connection = undefined;
      this.dispatcher.endAll(error, (request) => request.subject === this);
    });
  }

  dropIfClosed(): void {
    if (!this.failure || this.connection !== this.dispatcher.connection) return;
    this.connection = undefined;
    this.dispatcher.post({ op: "map.drop", ...this.fields });
  }

  override close(error: WendError): void {
    super.close(error);
    this.dropIfClosed();
  }
}

/**
 * A compact state, and a log of the requests from the oldest unsettled one on.
 * A new connection gets the state and then the log, so each request meets its own version again.
 */
export class WorldSubject extends Subject {
  version = 0; // with every edit so far
  readonly origin: Message; // what world.create starts from
  private readonly upload?: UploadSubject;
  private stateVersion = 0;
  private readonly log = new Set<Request>();

  // What the service has been sent.
  private connection?: number;
  private sentVersion = 0;
  private past?: { world: string; version: number }; // for busy queries that edits overtook

  constructor(
    dispatcher: Dispatcher,
    private readonly state: WorldState,
    map?: Subject,
  ) {
    super(dispatcher, { world: `world:${dispatcher.nextId()}` });
    this.origin = { ...map?.fields };
    if (map instanceof UploadSubject) this.upload = map;
  }

  override request(fields: Fields, isEdit = false): Request {
    const { version } = this;
    const request = this.dispatcher.submit(this, { ...fields, ...this.fields, version }, isEdit);
    if (!request.settled) {
      request.version = version;
      if (isEdit) this.version++;
      this.log.add(request);
    }
    return request;
  }

  override send(request: Request): void {
    if (this.connection !== this.dispatcher.connection) {
      this.connection = this.dispatcher.connection;
      [this.sentVersion, this.past] = [this.stateVersion, undefined];
      this.create(this.fields, (error) => this.close(error));
    }
    if (request.version === this.sentVersion) {
      if (request.isEdit) this.sentVersion++;
      super.send(request);
    } else {
      const world = this.copyPast(request.version);
      this.dispatcher.postRequest(request, pack({ ...unpack(request.data), world }));
    }
  }

  override settle(request: Request, outcome: Outcome): void {
    if (!request.isEdit) {
      super.settle(request, outcome);
    } else if (!(outcome instanceof WendError)) {
      request.settled = true;
      request.tell(outcome);
    } else if (request.told) {
      this.close(outcome); // it is too late to tell the caller that the edit does not stand
    } else {
      this.rollBack(request, outcome);
    }
    this.compact();
  }

  override close(error: WendError): void {
    if (this.failure) return;
    this.failure = error;
    for (const request of this.log) this.dispatcher.end(request, error);
    this.log.clear();
    if (this.connection === this.dispatcher.connection)
      this.dispatcher.post({ op: "world.drop", ...this.fields });
    this.dropPast();
  }

  private create(name: Message, refused: (error: WendError) => void): void {
    this.upload?.put();
    const fields = { op: "world.create", ...name, start_version: this.stateVersion };
    this.dispatcher.post({ ...fields, ...this.origin, ...this.state.fields() }, refused);
    this.upload?.dropIfClosed();
  }

  private copyPast(version: number): string {
    if (this.past?.version === version) return this.past.world;
    this.dropPast();
    const world = `world:${this.dispatcher.nextId()}`;
    this.past = { world, version };
    const refused = (error: WendError): void => {
      if (this.past?.world !== world) return;
      this.dropPast();
      const isAffected = (r: Request): boolean =>
        r.subject === this && r.version === version && !r.isEdit;
      this.dispatcher.endAll(error, isAffected);
    };
    this.create({ world }, refused);
    for (const edit of this.log)
      if (edit.isEdit && edit.version < version)
        this.dispatcher.post({ ...unpack(edit.data), world }, refused);
    return world;
  }

  private dropPast(): void {
    if (this.past && this.connection === this.dispatcher.connection)
      this.dispatcher.post({ op: "world.drop", world: this.past.world });
    this.past = undefined;
  }

  private rollBack(edit: Request, error: WendError): void {
    this.version = this.sentVersion = edit.version;
    const message = `an earlier edit was refused: ${error.message}`;
    const mismatch = new WendError("error", message, "version_mismatch");
    for (const request of this.log) {
      if (request.id < edit.id) continue;
      this.log.delete(request);
      this.dispatcher.end(request, request === edit ? error : mismatch);
    }
    this.dropPast();
  }

  private compact(): void {
    for (const request of this.log) {
      if (!request.settled) break;
      this.log.delete(request);
      if (!request.isEdit) continue;
      this.dispatcher.live.delete(request.id);
      this.state.apply(unpack(request.data));
      this.stateVersion++;
      if (this.past?.version === request.version) this.dropPast();
    }
  }
}
