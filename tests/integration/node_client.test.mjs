// The Node client against the real wendd. test_node_client.py runs this on the installed package.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { decode, encode } from "@msgpack/msgpack";
import { Client } from "wend-client";
import { Dealer, Router } from "zeromq";

const BIN = `${process.env.WEND_BUILD}/bin`;
const YARD = ".....\n.@@@.\n.....\n";
const WEST = [0, 0];
const EAST = [4, 0];
const block = (x, y) => [{ rect: [x, y, 1, 1], obstacle: "solid" }];

/** A folder with the map "yard", a wendd to start and kill, and clients that end with the test. */
function site(t) {
  const folder = mkdtempSync(`${tmpdir()}/wend-`);
  writeFileSync(`${folder}/yard.map`, YARD);
  const clients = [];
  const self = {
    folder,
    endpoint: `ipc://${folder}/wend.sock`,
    start(...flags) {
      const listen = self.endpoint ? ["--listen", self.endpoint] : [];
      flags.push(...listen, "--cache=none", "--log-level=error", `${folder}/yard.map`);
      self.process = spawn(`${BIN}/wendd`, flags, { stdio: "inherit" });
      return self;
    },
    async kill() {
      if (self.process?.kill("SIGKILL")) await once(self.process, "exit");
    },
    connect(options) {
      clients.push(new Client({ endpoint: self.endpoint, ...options }));
      return clients.at(-1);
    },
  };
  t.after(async () => {
    for (const client of clients) client.close();
    await self.kill();
    rmSync(folder, { recursive: true });
  });
  return self;
}

async function until(condition) {
  for (const end = Date.now() + 30_000; !(await condition()); await sleep(10))
    assert.ok(Date.now() < end, `timed out on ${condition}`);
}

/** Gives a function for numbers from 0 up to, but not including, its argument. */
const seeded = (seed) => (n) => (seed = (seed * 48271) % 0x7fffffff) % n;

/** Seeded edits and queries that don't wait for each other. Gives what the queries said. */
async function play(client, disturb = async () => {}) {
  const below = seeded(7);
  const pick = (...choices) => choices[below(choices.length)];
  const upload = await client.upload(Array(24).fill(".".repeat(24)), { origin: [-4, -4] });
  const worlds = [await upload.createWorld(), await upload.createWorld()];
  upload.close();
  const asked = [];
  for (let round = 0; round < 8; round++) {
    const finish = await disturb(round);
    for (let i = 0; i < 60; i++) {
      const world = pick(...worlds);
      const at = [below(20) - 4, below(20) - 4];
      if (below(3) === 0) {
        const rect = [...at, 1 + below(5), 1 + below(5)];
        const terrain = pick(undefined, "open", "road", "water");
        const paint = { rect, terrain, obstacle: pick("none", "breakable", terrain && "none") };
        const area = { ...paint, put: 1 + below(6), extra_cost: 40, teams: [round % 2] };
        world.edit([
          pick(paint, paint, area, area, { remove: 1 + below(6) }, { rect, reset: true }),
        ]);
      } else {
        const { version } = world;
        const reach = world.reach(at, 900, {
          profile: "robot",
          explosives: pick(true, false),
          team: 0,
        });
        asked.push(reach.then((reply) => (assert.equal(reply.version, version), reply.tiles)));
      }
    }
    await finish?.();
    await asked.at(-30);
  }
  return Promise.all(asked);
}

test("answers every kind of query", async (t) => {
  const yard = site(t).start().connect().map("yard");
  const route = await yard.find(WEST, EAST);
  assert.deepEqual([route.status, route.path, route.cost], ["ok", [WEST, EAST], 4000]);
  assert.equal((await yard.find(WEST, [2, 1])).reason, "blocked_goal");
  assert.equal((await yard.find(WEST, null, { targets: [EAST, [0, 2]] })).target, 1);
  assert.equal((await yard.findAny(WEST, [EAST, [0, 2]])).target, 1);
  assert.equal((await yard.findAny(WEST, [])).status, "no_path");
  assert.equal((await yard.reachable(WEST, EAST)).reachable, true);
  assert.equal((await yard.reachable(WEST, [2, 1])).reachable, false);
  assert.equal((await yard.flee(WEST, [WEST], 2)).cost, 3000);
  assert.equal((await yard.line(WEST, [4, 2])).clear, false);
  assert.equal((await yard.reach(WEST, 1000)).tiles.length, 3);
  assert.deepEqual((await yard.costs([WEST], [EAST, [2, 1]])).costs, [[4000, null]]);
  assert.deepEqual([...(await yard.field([EAST])).directions.slice(0, 5)], [0, 0, 0, 0, 8]);
});

test("names mistakes", async (t) => {
  const client = site(t).start("--max-frame=2K").connect();
  await assert.rejects(client.map("yard").find(WEST, EAST, { shap: 1 }), /shap/);
  await assert.rejects(client.map("lost").createWorld(), { code: "unknown_map" });
  await assert.rejects(client.upload(["..", "."]), { code: "invalid" });
  await assert.rejects(client.upload([".".repeat(4000)]), { code: "too_large" });
  assert.throws(() => new Client({ endpoint: "nonsense" }), /nonsense/);
});

test("batches, bounds what is in flight, and cancels", async (t) => {
  const place = site(t);
  const router = new Router({ linger: 0, receiveTimeout: 30_000 });
  t.after(() => router.close());
  await router.bind(place.endpoint);
  const yard = place.connect({ maxInFlight: 3, maxPending: 4, silenceMs: 60_000 }).map("yard");
  const abort = new AbortController();
  const first = yard.find(WEST, EAST, { signal: abort.signal });
  for (let i = 0; i < 3; i++) yard.find(WEST, EAST).catch(() => {});
  await assert.rejects(yard.find(WEST, EAST), { status: "busy" });

  const [peer] = await router.receive();
  const limits = { max_frame_bytes: 1000, max_waiting_commands: 1000 };
  await router.send([peer, encode({ id: 0, status: "ok", limits })]);
  const batch = decode((await router.receive())[1]);
  assert.equal(batch.length, 3);
  abort.abort();
  await assert.rejects(first, { status: "cancelled" });
  const [cancel, ...more] = decode((await router.receive())[1]);
  assert.deepEqual([cancel.op, cancel.request, more], ["cancel", batch[0].id, []]);
});

test("ends a query by key, deadline or close", async (t) => {
  const client = site(t).connect();
  const find = (options) => client.map("yard").find(WEST, EAST, options);
  const [older, newer] = [find({ key: 1 }), find({ key: 1 })];
  await assert.rejects(older, { status: "cancelled", message: /key/ });
  await assert.rejects(find({ deadline_ms: 20 }), { status: "expired", message: /wend.sock/ });
  client.close();
  await assert.rejects(newer, { status: "cancelled", message: /closed/ });
  await assert.rejects(find(), { status: "cancelled" });
});

test("a refused edit takes back all that counted on it", async (t) => {
  const world = await site(t).start().connect().map("yard").createWorld();
  world.edit(block(2, 0));
  const doomed = [world.edit(block(9, 9)), world.edit(block(2, 2)), world.find(WEST, EAST)];
  const codes = (await Promise.allSettled(doomed)).map(({ reason }) => reason.code);
  assert.deepEqual(codes, ["invalid", "version_mismatch", "version_mismatch"]);
  const route = await world.find(WEST, EAST);
  assert.deepEqual([world.version, route.version, route.cost], [1, 1, 8000]);
});

test("crashes and a full queue change no answer", async (t) => {
  const calm = await play(site(t).start().connect());

  const crashing = site(t).start();
  const crash = async (round) => {
    if (round % 2) crashing.process.kill("SIGSTOP");
    return async () => {
      await sleep(round);
      await crashing.kill();
      crashing.start();
    };
  };
  assert.deepEqual(await play(crashing.connect(), crash), calm);

  const crowded = site(t).start("--queue=16", "--workers=1").connect();
  assert.deepEqual(await play(crowded), calm);
  assert.ok((await crowded.request("stats")).statuses.busy > 0);
});

test("busy for any request changes no answer", async (t) => {
  const calm = await play(site(t).start().connect());
  const client = site(t).connect({ endpoint: process.env.BUSY_ENDPOINT });
  assert.deepEqual(await play(client), calm);
  for (let i = 0; i < 60; i++) {
    const upload = await client.upload(["..."]);
    (await upload.createWorld()).close();
    upload.close();
  }
  await until(async () => {
    const { worlds, uploads } = await client.request("stats");
    return worlds === 2 && uploads === 0;
  });
});

test("a full queue does not cost a world for each version", async (t) => {
  const client = site(t).start("--queue=32", "--workers=1").connect();
  const world = await client.map("yard").createWorld();
  const asked = Array.from({ length: 400 }, async (_, i) => {
    world.edit([{ rect: [2, 0, 1, 1], obstacle: i % 2 ? "none" : "solid" }]);
    assert.equal((await world.find(WEST, EAST)).cost, i % 2 ? 4000 : 8000);
  });
  await Promise.all(asked);
  assert.ok((await client.request("stats")).ops["world.create"] < 40);
});

test("restores a long history in a small frame", async (t) => {
  const place = site(t).start("--max-frame=1K");
  const client = place.connect();
  const [grid, flags] = [await client.map("yard").createWorld(), await client.createFlagWorld()];
  const tile = { x: 9, z: 9, level: 0 };
  for (let i = 1; i <= 501; i++) {
    grid.edit([{ rect: [i % 3, 0, 2, 1], obstacle: i % 2 ? "solid" : "none" }]);
    flags.edit([{ kind: "flags", ...tile, mask: 1 << (i % 3), add: i % 2 === 1 }]);
  }
  const look = async () => {
    const replies = [await grid.reach([4, 2], 9000), await flags.request("tile.flags_at", tile)];
    return replies.map(({ version, tiles, result }) => [version, tiles ?? result]);
  };
  const before = await look();
  assert.deepEqual(before[1], [501, 3]);
  await place.kill();
  place.start("--max-frame=1K");
  assert.deepEqual(await look(), before);
});

test("frees worlds, and tells of a map that has changed", async (t) => {
  const place = site(t).start();
  const client = place.connect();
  const world = await client.map("yard").createWorld();
  (await client.map("yard").createWorld()).close();
  await until(async () => (await client.request("stats")).worlds === 1);
  await place.kill();
  writeFileSync(`${place.folder}/yard.map`, YARD.replace("@", "."));
  place.start();
  await assert.rejects(world.find(WEST, EAST), { code: "version_mismatch" });
  await assert.rejects(world.edit(block(0, 0)), { code: "version_mismatch" });
});

test("notices a hung service", async (t) => {
  const place = site(t).start();
  const client = place.connect({ silenceMs: 1000 });
  const world = await client.map("yard").createWorld();
  place.process.kill("SIGSTOP");
  const route = world.find(WEST, EAST);
  await until(() => client.state === "reconnecting" && client.cause.includes("silent"));
  place.process.kill("SIGCONT");
  assert.equal((await route).cost, 4000);
});

test("finds the default socket", async (t) => {
  const place = site(t);
  delete process.env.WEND_ENDPOINT;
  process.env.XDG_RUNTIME_DIR = place.folder;
  place.endpoint = undefined;
  assert.deepEqual((await place.start().connect().request("hello")).maps, ["yard"]);
});

test("uses keys, and says when they don't fit", async (t) => {
  const place = site(t);
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  place.endpoint = `tcp://127.0.0.1:${listener.address().port}`;
  listener.close();
  const [service, game, stranger] = ["service", "game", "stranger"].map((name) => {
    const path = `${place.folder}/${name}`;
    execFileSync(`${BIN}/wend`, ["keygen", path]);
    const read = (extension) => readFileSync(path + extension, "utf8");
    return { path, public: read(".pub"), secret: read(".key") };
  });
  place.start(`--secret-key=${service.path}.key`, `--client-keys=${game.path}.pub`);
  const hello = (keys) => place.connect({ keys }).request("hello");
  assert.equal((await hello({ ...game, server: service.public })).protocol, 1);
  await assert.rejects(hello({ ...stranger, server: service.public }), { code: "denied" });
  await assert.rejects(hello({ ...game, server: stranger.public }), { code: "denied" });
  await assert.rejects(hello(undefined), { code: "denied" });
});

test("doesn't take an empty balancer for a wrong key", async (t) => {
  const balancer = createServer((peer) => peer.destroy()).listen(0, "127.0.0.1");
  t.after(() => balancer.close());
  await once(balancer, "listening");
  const client = site(t).connect({ endpoint: `tcp://127.0.0.1:${balancer.address().port}` });
  for (let cuts = 0; cuts < 7; cuts++) await once(balancer, "connection");
  assert.equal(client.state, "connecting");
});

test("restores large worlds in pieces", async (t) => {
  const place = site(t).start("--max-frame=2K");
  const client = place.connect();
  const grid = await (await client.upload([".".repeat(600)])).createWorld();
  const flags = await client.createFlagWorld();
  const edits = [];
  for (let x = 1; x < 600; x++) {
    edits.push(grid.edit([{ put: x, rect: [x, 0, 1, 1], extra_cost: 1 }]));
    edits.push(flags.edit([{ kind: "set", x, z: 0, level: 0, mask: x }]));
  }
  await Promise.all(edits);
  await place.kill();
  place.start("--max-frame=2K");
  const route = await grid.find(WEST, [599, 0]);
  assert.deepEqual([route.cost, route.version], [599 * 1001, 599]);
  for (const x of [1, 599])
    assert.equal((await flags.request("tile.flags_at", { x, z: 0 })).result, x);
  assert.ok((await client.request("stats")).ops["world.restore"] > 20);
});

test("undone tile edits are not restored", async (t) => {
  const place = site(t).start("--max-frame=2K");
  const client = place.connect();
  const [flags, tile] = [await client.createFlagWorld(), { x: 9, z: 9, level: 0 }];
  for (let mask = 0; mask < 200; mask++) flags.edit([{ kind: "set", ...tile, mask }]);
  flags.edit([false, true].map((add) => ({ kind: "zone", ...tile, add })));
  for (let i = 0; i < 512; i++) {
    const step = { x: 16 + (i % 32), z: 8 + (i >> 5) };
    flags.edit([
      { kind: "npc", ...step },
      { add: false, ...step, kind: "npc" },
    ]);
  }
  await flags.edit([{ kind: "flags", ...tile, mask: 2 }]);
  await place.kill();
  place.start("--max-frame=2K");
  assert.equal((await flags.request("tile.flags_at", tile)).result, 2);
  assert.equal((await client.request("stats")).ops["world.restore"], undefined);
});

test("random tile edits are restored exactly", async (t) => {
  const place = site(t).start();
  const flags = await place.connect().createFlagWorld();
  const below = seeded(3);
  const usual = [
    { kind: "npc", size: 2 },
    { kind: "npc" },
    { kind: "loc", width: 3 },
    { kind: "loc" },
  ];
  const rare = [{ kind: "wall", angle: 1 }, { kind: "flags", mask: 2 ** 32 - 1 }, { kind: "zone" }];
  for (let i = 0; i < 1500; i++) {
    const kind = below(10) ? usual[below(4)] : rare[below(3)];
    flags.edit([{ ...kind, x: below(80), z: below(80), add: !below(5) }]);
  }
  const at = async (_, i) => {
    const { result, allocated } = await flags.request("tile.flags_at", {
      x: i % 88,
      z: Math.floor(i / 88),
    });
    return [result, allocated];
  };
  const look = () => Promise.all(Array.from({ length: 88 * 88 }, at));
  const before = await look();
  await place.kill();
  place.start();
  assert.deepEqual(await look(), before);
});

test("reads and writes world files", async (t) => {
  const yard = site(t).start().connect().map("yard");
  const file = readFileSync("version-1.wendworld");
  const world = await yard.loadWorld(file);
  const [free, shut] = await Promise.all([0, 1].map((team) => world.find(WEST, EAST, { team })));
  assert.deepEqual([free.cost, shut.cost, shut.version], [4050, 8000, 7]);
  world.edit(block(0, 2));
  world.edit([{ rect: [0, 2, 1, 1], obstacle: "none", terrain: "open" }]);
  const saved = await world.save();
  assert.deepEqual(decode(saved.subarray(20)), { ...decode(file.subarray(20)), version: 9 });
  assert.equal((await yard.loadWorld(saved)).version, 9);

  for (let size = 1; size < file.length; size++)
    await assert.rejects(yard.loadWorld(file.subarray(0, size)), /cut off/);
  await assert.rejects(yard.loadWorld(Buffer.from("GIF89a")), /not a world file/);
  await assert.rejects(yard.loadWorld(Buffer.from(file).fill(2, 8, 9)), /version 2/);
  await assert.rejects(yard.loadWorld(Buffer.from(file).fill(0, 30, 31)), /checksum/);
  await assert.rejects(yard.loadWorld(readFileSync("vast.wendworld")), /rect is outside/);
  await assert.rejects(yard.loadWorld(readFileSync("deep.wendworld")), /nests too deep/);
});

test("tells of each removed map that a world has moved to", async (t) => {
  const [place, events] = [site(t), []];
  mkdirSync(`${place.folder}/maps`);
  for (const name of "ab") writeFileSync(`${place.folder}/maps/${name}.map`, YARD);
  const client = place.start(`${place.folder}/maps`).connect({ onEvent: (e) => events.push(e) });
  const world = await client.map("a").createWorld();
  for (const [name, refuge] of Object.entries({ a: "b", b: "yard" })) {
    rmSync(`${place.folder}/maps/${name}.map`);
    place.process.kill("SIGHUP");
    await until(() => events.length);
    assert.deepEqual(events.pop(), {
      kind: "map_removed",
      message: `the map '${name}' is gone`,
      world,
    });
    await world.move(client.map(refuge));
  }
});

test("bears any silence if it is told to", async (t) => {
  const place = site(t).start();
  const client = place.connect({ silenceMs: Infinity, timeoutMs: 10_000 });
  await client.request("ping");
  place.process.kill("SIGSTOP");
  await sleep(100);
  assert.equal(client.state, "connected", client.cause);
});

test("tells of a reload and of other profiles, and moves the world", async (t) => {
  const place = site(t).start();
  const events = [];
  const client = place.connect({ maxInFlight: 1, onEvent: (event) => events.push(event) });
  const world = await client.map("yard").createWorld();
  world.edit([...block(1, 0), { rect: [0, 2, 5, 1], terrain: "water" }]);
  await world.edit([
    { rect: [1, 0, 1, 1], obstacle: "none" },
    { put: 1, rect: [3, 0, 1, 9], extra_cost: 7 },
  ]);
  const saved = await world.save();
  writeFileSync(`${place.folder}/yard.map`, ".r...\n.....\n");
  place.process.kill("SIGHUP");
  await until(() => events.length);
  assert.ok(events[0].kind === "map_reloaded" && events.pop().world === world);
  const [before, , after] = await Promise.all([
    world.find(WEST, EAST),
    world.move(),
    world.find(WEST, EAST),
  ]);
  assert.deepEqual([before.cost, before.version, after.cost, after.version], [4007, 2, 5421, 3]);
  await assert.rejects(world.move(client.map("lost")), { code: "unknown_map" });
  assert.equal((await world.find(WEST, EAST)).version, 3);
  await until(async () => (await client.request("stats")).worlds === 1);

  await assert.rejects(client.map("yard").loadWorld(saved), { code: "map_changed" });
  const loaded = await client.map("yard").loadWorld(saved, { allowChangedMap: true });
  assert.equal((await loaded.find(WEST, EAST)).cost, 5421);
  loaded.close();

  await place.kill();
  writeFileSync(`${place.folder}/yard.map`, ".....\n");
  writeFileSync(`${place.folder}/wendd.ini`, "[profile crab]\nopen = 1\n");
  place.start("--config", `${place.folder}/wendd.ini`);
  await assert.rejects(world.find(WEST, EAST), { code: "version_mismatch" });
  await until(() => events.length === 2);
  assert.deepEqual(
    events.map((event) => event.kind),
    ["rules_changed", "map_reloaded"],
  );
  await world.move();
  assert.equal((await world.find(WEST, EAST)).cost, 4007);
});

test("saves and moves what was played during an outage", async (t) => {
  const place = site(t).start();
  const yard = place.connect().map("yard");
  const world = await yard.createWorld();
  const rect = [0, 0, 1, 1];
  const invalid = [
    ...[...block(5, 0), ...block(0, 0.5), { rect: [0, 0, 1, 2 ** 31] }, { remove: 0 }, "wall", {}],
    ...["terrain", "obstacle", "reset", "size"].map((field) => ({ rect, [field]: "lava" })),
    ...[{ teams: [64] }, { extra_cost: -1 }, { reset: true }].map((bad) => ({
      put: 2,
      rect,
      ...bad,
    })),
    { put: 2, rect: [0, 0, 0, 1] },
    { rect, extra_cost: 1 },
    ...[{ put: null }, { cost: 0 }, { link: [WEST, [5, 0]] }, { max_size: 17 }, { one_way: 1 }].map(
      (bad) => ({ put: 2, link: [WEST, EAST], cost: 1, ...bad }),
    ),
    ...[{ side: null }, { stops: "all" }, { cost: 1 }].map((bad) => ({
      put: 2,
      fence: rect,
      side: "east",
      ...bad,
    })),
  ];
  for (const edit of invalid) await assert.rejects(world.edit([edit]), { status: "error" });
  await place.kill();
  const edits = [
    world.edit(block(2, 2)),
    ...invalid.map((edit) => world.edit([...block(1, 0), edit])),
    world.edit([{ put: 1, rect: [3, -1, 1, 2 ** 31 - 1], extra_cost: 7, teams: [0] }]),
  ].map((edit) => assert.rejects(edit, { code: "version_mismatch" }));
  const saved = await world.save();

  writeFileSync(`${place.folder}/yard.map`, `${YARD}@@@@@\n`);
  place.start();
  await Promise.all(edits);
  assert.deepEqual(await world.save(), saved);
  const loaded = await yard.loadWorld(saved, { allowChangedMap: true });
  await world.move();
  assert.deepEqual([loaded.version, world.version], [2, 3]);
  for (const each of [loaded, world]) {
    assert.equal((await each.find(WEST, EAST)).cost, 4007);
    assert.equal((await each.find(WEST, [2, 2])).status, "no_path");
  }
});

test("only a move to another map raises the version", async (t) => {
  const place = site(t);
  writeFileSync(`${place.folder}/twin.map`, YARD);
  const client = place.start(`${place.folder}/twin.map`).connect();
  const world = await client.map("yard").createWorld();
  const upload = await client.upload(YARD.trim().split("\n"));
  const versions = [];
  for (const map of [undefined, client.map("yard"), client.map("twin"), upload, undefined]) {
    const calls = [world.move(map), world.edit(block(2, 2)), world.find(WEST, EAST)];
    const [, edit, route] = await Promise.all(calls);
    assert.deepEqual([edit.version, route.version], [world.version, world.version]);
    versions.push(world.version);
  }
  assert.deepEqual(versions, [1, 2, 4, 6, 7]);
});

/** Stands before the service for one client, and passes on the requests that `passes` likes. */
async function relay(t, place, passes) {
  const [front, back] = [new Router({ linger: 0 }), new Dealer({ linger: 0 })];
  t.after(() => [front, back].forEach((socket) => socket.close()));
  await front.bind(`${place.endpoint}-relay`);
  back.connect(place.endpoint);
  let client;
  (async () => {
    for await (const [peer, frame] of front) {
      client = peer;
      const passed = [decode(frame)].flat().filter(passes);
      if (passed.length) await back.send(encode(passed));
    }
  })();
  (async () => {
    for await (const [frame] of back) if (frame.length) await front.send([client, frame]);
  })();
  return front.lastEndpoint;
}

test("an edit fails with a move that is never confirmed", async (t) => {
  const place = site(t).start();
  await place.connect().request("ping");
  let confirms = true;
  const endpoint = await relay(
    t,
    place,
    ({ op, world }) => confirms || op !== "map.info" || !world,
  );
  const world = await place.connect({ endpoint, timeoutMs: 1000 }).map("yard").createWorld();
  confirms = false;
  await Promise.all([
    assert.rejects(world.move(), { status: "expired" }),
    assert.rejects(world.edit(block(2, 0)), /could not move/),
  ]);
  const route = await world.find(WEST, EAST);
  assert.deepEqual([route.cost, route.version], [4000, 0]);
});

test("tells of a reload that it hears of during a move that fails", async (t) => {
  const [place, told] = [site(t), []];
  writeFileSync(`${place.folder}/twin.map`, YARD);
  let moving;
  const onEvent = ({ world }) => {
    told.push(world);
    const other = worlds.find((each) => each !== world); // whose map is being asked about
    moving ??= assert.rejects(other.move(client.map("lost")), { code: "unknown_map" });
  };
  const client = place.start(`${place.folder}/twin.map`).connect({ maxInFlight: 1, onEvent });
  const worlds = [await client.map("yard").createWorld(), await client.map("twin").createWorld()];
  for (const name of ["yard", "twin"]) writeFileSync(`${place.folder}/${name}.map`, ".....\n");
  place.process.kill("SIGHUP");
  await until(() => told.length === 2);
  await moving;
  assert.notEqual(told[0], told[1]);
});

test("a key cancels across a move, but not across worlds", async (t) => {
  const yard = site(t).start().connect().map("yard");
  const [world, other] = [await yard.createWorld(), await yard.createWorld()];
  const find = (place) => place.find(WEST, EAST, { key: 1 });
  const older = assert.rejects(find(world), { status: "cancelled" });
  await Promise.all([older, find(other), world.move(), find(world)]);
});

test("a deadline that is invalid does not expire", async (t) => {
  const yard = site(t).start().connect().map("yard");
  const asked = [-1, 0.01, "1"].map((deadline_ms) => yard.find(WEST, EAST, { deadline_ms }));
  await Promise.all(asked.map((each) => assert.rejects(each, { code: "invalid" })));
});

test("a name outlasts a restart", async (t) => {
  const here = site(t);
  assert.throws(() => here.connect({ name: "a\nb" }), /control characters/);
  const client = here.connect({ name: "match é" });
  for (let run = 0; run < 2; run++) {
    here.start();
    assert.equal((await client.request("connection.list")).connections[0].name, "match é");
    await here.kill();
  }
});

test("a saved query replays", async (t) => {
  const here = site(t).start();
  const upload = await here.connect().upload([...Array(3).fill(".".repeat(300)), "=".repeat(300)]);
  const world = await upload.createWorld();
  world.edit([...block(5, 3), { put: 1, rect: [9, 2, 1, 2], extra_cost: 70, teams: [2] }]);
  const path = `${here.folder}/a.wendquery`;
  for (const [place, profile] of [
    [world, "robot"],
    [upload, { costs: { open: 9, road: 2 } }],
  ]) {
    const fields = { from: [0, 0], to: [20, 3], profile, team: 2, key: 1 };
    writeFileSync(path, await place.saveQuery("find", fields));
    const route = await place.request("find", fields);
    const replayed = JSON.parse(execFileSync(`${BIN}/wend`, ["find", path, "--json"]));
    assert.deepEqual([replayed.cost, replayed.path], [route.cost, route.path]);
  }
  await assert.rejects(world.saveQuery("find", { profile: "boat" }), /boat/);
});

test("a map's own passages stay removed", async (t) => {
  const [here, top] = [site(t).start(), Number.MAX_SAFE_INTEGER];
  const client = here.connect();
  const passages = [1, 2].map((cost) => ({ link: [WEST, EAST], cost }));
  const upload = await client.upload(["......", ".@@@..", "......"], { passages });
  const world = await upload.createWorld();
  await world.edit([
    { remove: top },
    { put: 1, link: [WEST, [5, 2]], cost: 9 },
    { put: 2, fence: [0, 0, 1, 1], side: "east" },
  ]);
  await here.kill();
  here.start();
  for (const each of [world, await upload.loadWorld(await world.save())])
    assert.deepEqual((await each.find(WEST, EAST)).links, [[0, top - 1]]);
  const path = `${here.folder}/a.wendquery`;
  writeFileSync(path, await world.saveQuery("find", { from: WEST, to: EAST }));
  const replayed = JSON.parse(execFileSync(`${BIN}/wend`, ["find", path, "--json"]));
  assert.deepEqual(replayed.links, [[0, top - 1]]);
  await world.move(client.map("yard"));
  assert.equal((await world.find(WEST, EAST)).cost, 8000);
});
