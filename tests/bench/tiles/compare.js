// Times the tile-flag search beside @2004scape/rsmod-pathfinder on the same trips, and compares
// every waypoint. Exits 1 if any differs.
"use strict";

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const USAGE = `Usage: node compare.js BUILD PEER SQUARE
  BUILD   Wend's build folder
  PEER    the folder in which npm installed @2004scape/rsmod-pathfinder
  SQUARE  lumbridge.json from that library's repository`;
const CORNER = 3200; // of the map square, on both axes
const TRIPS = 500;
const TURNS = 5; // that the two take
const ROUNDS = 5; // of the peer in a turn; the fastest of all counts

const WORKLOADS = [
  { name: "short", least: 1, most: 10, arrives: true },
  { name: "long", least: 40, most: 63, arrives: true },
  { name: "unreachable", least: 1, most: 63, arrives: false },
  { name: "long, size 2", least: 30, most: 63, arrives: true, size: 2 },
  { name: "long, 3x3 squares", least: 40, most: 63, arrives: true, around: 1 },
  { name: "unreachable, 3x3 squares", least: 1, most: 63, arrives: false, around: 1 },
];

let seed = 1;
function randomBelow(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

// The zones of the square, and of `around` rings of copies of it.
function zonesOf(square, around) {
  const zones = [];
  for (let x = -64 * around; x < 64 + 64 * around; x += 8)
    for (let z = -64 * around; z < 64 + 64 * around; z += 8) {
      const wordAt = (_, i) => square[((x & 63) + (i % 8)) * 64 + (z & 63) + (i >> 3)][i] | 0;
      zones.push({ x: CORNER + x, z: CORNER + z, words: Array.from({ length: 64 }, wordAt) });
    }
  return zones;
}

function find(peer, [x, z, toX, toZ, size]) {
  return peer.findPath(0, x, z, toX, toZ, size, 1, 1, 0, -1, true, 0, 25, 0);
}

const waypointText = (packed) => `${(packed >> 14) & 0x3fff},${packed & 0x3fff}`;

// Trips from open tiles, sorted into workloads by the peer's answers.
function chooseTrips(peer, { least, most, arrives, size = 1 }) {
  const trips = [];
  while (trips.length < TRIPS) {
    const [x, z, toX, toZ] = Array.from({ length: 4 }, () => CORNER + randomBelow(64));
    const distance = Math.max(Math.abs(x - toX), Math.abs(z - toZ));
    if (distance < least || distance > most) continue;
    if (peer.isFlagged(x, z, 0, peer.CollisionFlag.WALK_BLOCKED)) continue;
    const trip = [x, z, toX, toZ, size];
    const route = Array.from(find(peer, trip), waypointText);
    if (route.length < 25 && (route.at(-1) === `${toX},${toZ}`) === arrives) trips.push(trip);
  }
  return trips;
}

function runPeer(peer, trips) {
  let fastest = Infinity;
  for (let round = 0; round < ROUNDS; round++) {
    const start = process.cpuUsage();
    for (const trip of trips) find(peer, trip);
    const { user, system } = process.cpuUsage(start);
    fastest = Math.min(fastest, user + system);
  }
  const routes = trips.map((trip) => Array.from(find(peer, trip), waypointText).join(" "));
  return { micros: fastest / trips.length, routes };
}

function runWend(build, zones, trips) {
  const numbers = [zones.length, zones.map(({ x, z, words }) => [x, z, words]), TRIPS, trips];
  const input = numbers.flat(Infinity).join(" ");
  const output = execFileSync(path.join(build, "bin", "bench_tile_search"), { input });
  const [nanos, ...routes] = output.toString().split("\n");
  return { micros: Number(nanos) / 1000, routes };
}

function printRow(name, ...figures) {
  console.log(name.padEnd(26) + figures.map((figure) => String(figure).padStart(10)).join(""));
}

function main(build, peerFolder, squareFile) {
  const peer = require(path.resolve(peerFolder, "node_modules/@2004scape/rsmod-pathfinder"));
  const square = JSON.parse(fs.readFileSync(squareFile, "utf8"));
  printRow("routes", "peer us", "Wend us", "ratio", "differ");
  for (const workload of WORKLOADS) {
    const zones = zonesOf(square, workload.around ?? 0);
    for (const { x, z, words } of zones)
      words.forEach((word, i) => peer.__set(x + (i % 8), z + (i >> 3), 0, word));
    const trips = chooseTrips(peer, workload);
    const turns = Array.from({ length: TURNS }, () => [
      runPeer(peer, trips),
      runWend(build, zones, trips),
    ]);
    const [theirs, ours] = turns.reduce((best, turn) =>
      turn.map((run, side) => (run.micros < best[side].micros ? run : best[side])),
    );
    const differ = theirs.routes.filter((route, i) => route !== ours.routes[i]).length;
    const figures = [theirs.micros, ours.micros, theirs.micros / ours.micros];
    printRow(workload.name, ...figures.map((figure) => figure.toFixed(2)), differ);
    if (differ) process.exitCode = 1;
    for (const { x, z } of zones) peer.deallocateIfPresent(x, z, 0);
  }
}

if (process.argv.length === 5) main(...process.argv.slice(2));
else {
  console.error(USAGE);
  process.exitCode = 2;
}
