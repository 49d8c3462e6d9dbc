// The Node client in a process that has worker threads, many clients, or a slow resolver.
// test_node_client.py runs this with services at ENDPOINT, and on ::1 at PORT_6.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import dns from "node:dns/promises";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";

import { decode, encode } from "@msgpack/msgpack";
import { Client } from "wend-client";
import { curveKeyPair, Router } from "zeromq";

const { ENDPOINT, PORT_6 } = process.env;

function connect(t, endpoint = ENDPOINT, options = {}) {
  const client = new Client({ endpoint, ...options });
  t.after(() => client.close());
  return client;
}

const ENDINGS = {
  "an exception": ["setImmediate(() => { throw new Error('oops'); })", 1],
  "an unhandled rejection": ["Promise.reject(new Error('oops'))", 1],
  "an exception just after a close": ["client.close(); throw new Error('oops')", 1],
  "process.exit()": ["process.exit(3)", 3],
  "a close": ["client.close(); away.close()", 0],
};

for (const [name, [ending, code]] of Object.entries(ENDINGS))
  test(`a worker thread that ends by ${name} takes nothing else with it`, async (t) => {
    const script = `import("wend-client").then(async ({ Client }) => {
      const client = new Client({ endpoint: process.env.ENDPOINT });
      const away = new Client({ endpoint: process.env.ENDPOINT + "-away" });
      await client.request("ping");
      client.request("ping").catch(() => {});
      ${ending};
    })`;
    const client = connect(t);
    await client.request("ping");
    const descriptors = readdirSync("/proc/self/fd").length;
    const worker = new Worker(script, { eval: true });
    const errors = [];
    worker.on("error", (error) => errors.push(error.message));
    assert.equal(await new Promise((resolve) => worker.on("exit", resolve)), code);
    assert.deepEqual(errors, code === 1 ? ["oops"] : []);
    while (readdirSync("/proc/self/fd").length > descriptors) await sleep(10);
    await client.request("ping");
  });

const CROWD = `(async () => {
  const { Client } = require("wend-client");
  const clients = [];
  try {
    while (clients.length < 400) {
      clients.push(new Client({ endpoint: process.env.ENDPOINT }));
      await clients.at(-1).request("ping");
    }
  } catch (error) {
    if (!error.message.includes("RLIMIT_NOFILE")) throw error;
  }
  await Promise.all(clients.map((client) => client.request("ping")));
  for (const client of clients) client.close();
  console.log(String(clients.length));
})()`;

test("only descriptors limit the clients of a process", () => {
  const crowd = (limit) =>
    Number(execFileSync("prlimit", [`--nofile=${limit}`, process.execPath, "-e", CROWD]));
  assert.equal(crowd(2048), 400);
  for (const limit of [24, 61, 62, 63, 64]) assert.ok(crowd(limit) < limit / 4);
});

/** A lookup of slow.test never ends. */
function mockNames(t) {
  const [six, four] = [
    { address: "::1", family: 6 },
    { address: "127.0.0.1", family: 4 },
  ];
  const hosts = { "six.test": [six], "both.test": [six, four], "slow.test": new Promise(() => {}) };
  const lookUp = async (name) => hosts[name] ?? Promise.reject(new Error("no such name"));
  return t.mock.method(dns, "lookup", lookUp).mock;
}

test("tries each address of a name", async (t) => {
  mockNames(t);
  for (const name of ["six.test", "both.test"])
    await connect(t, `tcp://${name}:${PORT_6}`).request("ping");
});

test("a slow lookup holds up no other client", async (t) => {
  const mock = mockNames(t);
  const [slow] = [1, 2].map((port) => connect(t, `tcp://slow.test:${port}`));
  assert.equal(mock.calls.length, 1);
  const lost = connect(t, "tcp://unknown.test:1");
  await connect(t).request("ping");
  assert.match(lost.cause, /can't look up its host: no such name/);
  await assert.rejects(slow.request("ping", { deadline_ms: 1 }), { status: "expired" });
});

test("leaves room for CURVE where the service counts it", async (t) => {
  const [server, own] = [curveKeyPair(), curveKeyPair()];
  const options = { curveServer: true, curveSecretKey: server.secretKey, maxMessageSize: 1000 };
  const router = new Router({ linger: 0, ...options });
  t.after(() => router.close());
  await router.bind("tcp://127.0.0.1:0");
  const limits = { max_frame_bytes: 1000, max_waiting_commands: 1000 };
  (async () => {
    for await (const [peer, frame] of router) {
      const replies = [decode(frame)].flat().map(({ id }) => ({ id, status: "ok", limits }));
      await router.send([peer, encode(replies)]);
    }
  })();
  const keys = { server: server.publicKey, public: own.publicKey, secret: own.secretKey };
  const client = connect(t, router.lastEndpoint, { keys });
  let size = 900;
  const grow = async () => {
    for (; size < 1000; size++) await client.request("ping", { padding: "x".repeat(size) });
  };
  await assert.rejects(grow, { code: "too_large" });
  assert.ok(size > 930);
});

test("requests that share a timer expire each in its own time", async (t) => {
  const client = connect(t, `${ENDPOINT}-away`, { timeoutMs: 100 });
  const expiry = () => assert.rejects(client.request("ping"), { status: "expired" });
  const lasting = assert.rejects(client.request("ping", { deadline_ms: 1e7 }), /closed/);
  for (let round = 0; round < 2; round++) {
    const first = expiry();
    await sleep(50);
    const called = performance.now();
    await Promise.all([first, expiry()]);
    assert.ok(performance.now() - called >= 100);
  }
  client.close();
  await lasting;
});

test("leaves the caller's options as they are", async (t) => {
  const options = Object.freeze({ key: 1, signal: new AbortController().signal });
  const world = await (await connect(t).upload(["..."])).createWorld();
  assert.equal((await world.find([0, 0], [2, 0], options)).cost, 2000);
});
