// Times requests. Those with the same time-out expire in their order, so they share one timer.

/** Node runs a timer that is longer after 1 ms. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Timed {
  expiresAt: number;
  /** It leaves this set when it no longer needs timing. */
  timedAmong?: Set<Timed>;
  expire(): void;
}

interface Queue {
  readonly members: Set<Timed>;
  timer?: NodeJS.Timeout;
}

export class Deadlines {
  private readonly queues = new Map<number, Queue>(); // by time-out

  add(timed: Timed, timeoutMs: number): void {
    let queue = this.queues.get(timeoutMs);
    if (!queue) {
      this.queues.set(timeoutMs, (queue = { members: new Set() }));
      this.checkLater(queue, timeoutMs, timeoutMs);
    }
    timed.expiresAt = performance.now() + timeoutMs;
    timed.timedAmong = queue.members.add(timed);
  }

  clear(): void {
    for (const { timer } of this.queues.values()) clearTimeout(timer);
    this.queues.clear();
  }

  private checkLater(queue: Queue, timeoutMs: number, ms: number): void {
    queue.timer = setTimeout(() => this.check(queue, timeoutMs), Math.min(ms, LONGEST_TIMER_MS));
  }

  private check(queue: Queue, timeoutMs: number): void {
    const now = performance.now();
    for (const timed of queue.members) {
      if (timed.expiresAt > now) return this.checkLater(queue, timeoutMs, timed.expiresAt - now);
      timed.expire();
    }
    this.queues.delete(timeoutMs);
  }
}
