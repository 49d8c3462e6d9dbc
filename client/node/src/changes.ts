// Notices that the service has reloaded a map, or has other rules than the last one.

import { isDeepStrictEqual } from "node:util";

import { Reply } from "./channel";
import { Busy, Dispatcher, Resource } from "./dispatcher";
import { WendError } from "./messages";

const RETRY_MS = 1000;

export interface WatchedMap {
  op: string; // that describes it
  name: string;
  /** Gets its hash, or null if it is gone. */
  tell(hash: string | null): void;
}

export class ChangeWatch {
  count = 0; // of the times that maps may have changed
  readonly maps = new Map<object, WatchedMap>(); // by world
  private greeting?: Reply;

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly onRules: (message: string) => void,
  ) {
    dispatcher.onConnected = () => this.meetService();
  }

  check(op: string, name: string): void {
    const tell = (hash: string | null): void => {
      for (const map of this.maps.values()) if (map.op === op && map.name === name) map.tell(hash);
    };
    new Resource(this.dispatcher, { map: name }).request({ op }).promise.then(
      (reply) => tell(reply.hash as string),
      ({ status }: WendError) => {
        if (status === "error") tell(null);
        else if (status !== "cancelled")
          this.dispatcher.later(RETRY_MS, () => this.check(op, name));
      },
    );
  }

  private checkAll(): void {
    this.count++;
    const distinct = new Map([...this.maps.values()].map((map) => [`${map.op} ${map.name}`, map]));
    for (const { op, name } of distinct.values()) this.check(op, name);
  }

  private meetService(): void {
    const [last, { greeting }] = [this.greeting, this.dispatcher.channel];
    this.greeting = greeting;
    this.watch();
    if (!last) return;
    const [now, then] = [greeting?.routes, last.routes];
    if (now !== then)
      this.onRules(`the service has the routes revision ${now}, and the last one had ${then}`);
    if (!isDeepStrictEqual(greeting?.profiles, last.profiles))
      this.onRules("the service has other profile definitions");
    this.checkAll();
  }

  /** A service that is too old for the op refuses it, and is not asked again. */
  private watch(): void {
    this.dispatcher.postLongPoll({ op: "map.watch" }, (outcome) => {
      if (outcome instanceof Busy) {
        this.dispatcher.later(outcome.retryAfterMs, () => this.watch());
      } else if (!(outcome instanceof WendError)) {
        this.watch();
        this.checkAll();
      }
    });
  }
}
