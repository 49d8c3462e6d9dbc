// Opens ZeroMQ sockets within the limits of the process, and closes them when their thread ends.

import { closeSync, fstatSync, openSync } from "node:fs";
import { devNull } from "node:os";
import { isMainThread } from "node:worker_threads";

import { context, Dealer, EventType, Observer } from "zeromq";

const NEVER_MS = 1 << 29;
const SPARE_DESCRIPTORS = 12; // 4 for a connection, and the rest for the threads of a new context
const ZMQ_FD = 14;
const CLOSING_PATIENCE_MS = 2000;
const MONITOR_STOP_MS = 20; // libzmq stops it in the step after closing the socket's descriptor

// A client takes three, and the default is 1,023. It counts from the first socket of the process.
context.maxSockets = context.maxSocketsLimit;

// Each stays until it stops, which is soon after its socket is closed.
const monitors = new Map<Observer, { socket: Dealer; descriptor: number }>();

// zeromq.js aborts the process if a worker thread ends while a socket or a monitor is being read.
if (!isMainThread) process.on("exit", closeAll);

/** libzmq would wait for ever to tell a closed monitor of its socket's end, so that comes first. */
function closeAll(): void {
  if (!monitors.size) return;
  const giveUpAt = performance.now() + CLOSING_PATIENCE_MS; // as a descriptor may be reused
  for (const { socket } of monitors.values()) socket.close();
  for (const { descriptor } of monitors.values())
    while (isOpen(descriptor) && performance.now() < giveUpAt) sleep(1);
  sleep(MONITOR_STOP_MS);
  for (const monitor of monitors.keys()) monitor.close();
}

function sleep(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

function isOpen(descriptor: number): boolean {
  try {
    return Boolean(fstatSync(descriptor));
  } catch {
    return false;
  }
}

/** libzmq aborts or hangs if they run out at the wrong moment. */
function checkSpareDescriptors(): void {
  const opened: number[] = [];
  try {
    while (opened.length < SPARE_DESCRIPTORS) opened.push(openSync(devNull, "r"));
  } catch (cause) {
    throw new Error("the process is out of descriptors: raise RLIMIT_NOFILE", { cause });
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}

async function watch(socket: Dealer, onEvent: (event: EventType) => void): Promise<void> {
  const monitor = socket.events;
  monitors.set(monitor, { socket, descriptor: socket["getInt32Option"](ZMQ_FD) });
  while (!monitor.closed) {
    const event = await monitor.receive().catch(() => undefined);
    if (event && !socket.closed) onEvent(event.type);
  }
  monitors.delete(monitor);
}

/** It tells of events until it is closed. */
export function openSocket(onEvent: (event: EventType) => void): Dealer {
  checkSpareDescriptors();
  const socket = new Dealer({
    // ZeroMQ's own reconnection would carry old requests to a service without their worlds.
    reconnectInterval: NEVER_MS,
    linger: 0,
    sendTimeout: 0,
    sendHighWaterMark: 0,
    receiveHighWaterMark: 0,
  });
  watch(socket, onEvent);
  return socket;
}
