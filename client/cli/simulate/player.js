// Plays what animation.c recorded. Places are in tiles from the map's top left, and times in ticks.
// A link that ends in #12.5 opens paused at that second.

const find = (selector) => document.querySelector(selector);
const script = JSON.parse(find("#script").textContent);
const film = JSON.parse(find("#film").textContent);
const [originX, originY, mapWidth, mapHeight] = script.bounds;

// None is like a terrain's colour, or like that of a mark below.
const COLOURS = [
  ...["#d62728", "#1a237e", "#8e24aa", "#e66a00", "#00796b", "#f062b0"],
  ...["#558b00", "#000000", "#00b0c8", "#7a0030", "#7c6cff", "#9a7b00"],
];
const [GREY, INK, YELLOW, BATTLE, DANGER] = ["#607d8b", "#111", "#ffd600", "#e0303050", "#ff8f00"];
const POSE_NUMBERS = 4;
const MOST_NAMED = 20; // more names and trails would hide the map
const MOST_LISTED = 2000;
const FLASH_TICKS = 3 * script.rate;
const FAILURES = ["no_path", "blocked", "failed"];
const REASONS = {
  blocked_start: "it can't stand where it is",
  blocked_goal: "it can't stand at its goal",
  unreachable: "nothing leads to its goal",
  too_far: "its goal is too far for one walk",
};

// ---- The story

const seconds = (tick) => (tick / script.rate).toFixed(1);
const placeText = ([x, y]) => `${x + originX},${y + originY}`;
const nameOf = (actor) => String(script.actors[actor].id);
const isFlashing = (item, tick) => item.tick <= tick && tick <= item.tick + FLASH_TICKS;

function listsBy(items, keyOf) {
  const lists = new Map();
  for (const item of items) {
    if (!lists.has(keyOf(item))) lists.set(keyOf(item), []);
    lists.get(keyOf(item)).push(item);
  }
  return lists;
}

const ordersOf = listsBy(script.orders, (order) => order.actor);
const eventsOf = listsBy(script.events, (event) => event.actor);
const ordersByNumber = listsBy(script.orders, (order) => order.number);

// A squad or a group has one colour, that of its leader or first unit. Bystanders are grey.
function chiefOf(actor) {
  const leader = script.actors[actor].leader ?? actor;
  const order = ordersOf.get(leader)?.find(({ group }) => group);
  return order ? ordersByNumber.get(order.number)[0].actor : leader;
}
const chiefs = script.actors.map((_, actor) => chiefOf(actor));
const busyChiefs = [...new Set(chiefs.filter((_, actor) => ordersOf.has(actor)))];
const colours = new Map(busyChiefs.map((chief, i) => [chief, COLOURS[i % COLOURS.length]]));
const colourOf = (actor) => colours.get(chiefs[actor]) ?? GREY;

// Everybody; or in a crowd those with orders, or else one for each squad and group.
const named =
  [[...script.actors.keys()], [...ordersOf.keys()], busyChiefs].find(
    (actors) => actors.length <= MOST_NAMED,
  ) ?? [];

// The order that it is carrying out or has given up, if any.
function orderAt(tick, actor) {
  const order = ordersOf.get(actor)?.findLast((given) => given.tick <= tick);
  if (!order || order.kind === "stop") return undefined;
  const since = eventsOf.get(actor)?.filter((e) => e.tick > order.tick && e.tick <= tick) ?? [];
  if (since.some(({ event }) => event === "arrived" || event === "battle")) return undefined;
  return { ...order, isGivenUp: since.some(({ event }) => FAILURES.includes(event)) };
}

function objectsAt(tick) {
  const objects = new Map();
  for (const edit of script.edits) {
    if (edit.tick > tick) break;
    if (edit.kind === "remove") objects.delete(edit.id);
    else if (edit.id) objects.set(edit.id, edit);
  }
  return objects;
}

// For a removal, what it took away.
const subjects = new Map();
const latestById = new Map();
for (const edit of script.edits) {
  subjects.set(edit, edit.kind === "remove" ? latestById.get(edit.id) : edit);
  if (edit.id && edit.kind !== "remove") latestById.set(edit.id, edit);
}

// What the scenario begins with is a part of the map, and needs no telling.
const toldEdits = script.edits.filter(
  (edit) => edit.cause === "scenario" && edit.tick > 1 && subjects.get(edit),
);

function editText(edit) {
  const { kind, terrain, obstacle, extraCost } = edit;
  if (kind === "remove") return `${subjects.get(edit).kind} removed`;
  if (kind === "link" || kind === "fence") return `new ${kind}`;
  if (kind === "reset") return "tiles reset";
  const cover = obstacle === "none" ? "cleared" : obstacle && `${obstacle} obstacle`;
  const parts = [terrain, cover, extraCost && `extra cost ${extraCost}`].filter(Boolean);
  return parts.join(", ") || "no change";
}

function orderText({ kind, goal, target, range, byField }) {
  if (kind === "stop") return "told to stop";
  if (kind === "goto") return `sent to ${placeText(goal)}${byField ? " by a flow field" : ""}`;
  return `told to ${kind} ${nameOf(target)}${range > 1 ? ` within ${range}` : ""}`;
}

const reasonText = ({ reason }) => (reason ? `: ${REASONS[reason] ?? reason}` : "");

// Edits, orders and events as they come, with a line for each. A group's order has one line.
const lines = [
  ...toldEdits.map((edit) => {
    const { from, rect } = subjects.get(edit);
    const text = `edit · ${editText(edit)} at ${placeText(from ?? rect)}`;
    return { tick: edit.tick, text, planned: true };
  }),
  ...[...ordersByNumber.values()].map(([order, ...others]) => {
    const who = `${nameOf(order.actor)}${others.length ? ` and ${others.length} more` : ""}`;
    return { ...order, text: `${who} · ${orderText(order)}`, planned: true };
  }),
  ...script.events.map((event) => {
    const where = `${placeText(event.at)}${event.to ? ` to ${placeText(event.to)}` : ""}`;
    const text = `${nameOf(event.actor)} · ${event.event} ${where}${reasonText(event)}`;
    return { ...event, text };
  }),
].sort((a, b) => a.tick - b.tick);

// ---- Poses

// The frames after which a unit is at the far end of a link, as "ACTOR FRAME".
const leaps = new Set(
  script.events
    .filter(({ event }) => event === "link")
    .map(({ actor, tick }) => `${actor} ${Math.ceil(tick / film.stride) - 1}`),
);

function poseIn(frame, actor) {
  const start = (frame * script.actors.length + actor) * POSE_NUMBERS;
  const [x, y, heading, state] = film.poses.slice(start, start + POSE_NUMBERS);
  const parts = script.partsOfTile;
  return { x: x / parts, y: y / parts, heading, running: state % 2, collapse: state >> 1 };
}

// Between two frames. The last frame is that of the last tick, however soon that came.
function poseAt(tick, actor) {
  const frame = Math.floor(tick / film.stride);
  const span = Math.min(film.stride, film.ticks - frame * film.stride);
  const passed = span > 0 ? (tick - frame * film.stride) / span : 0;
  const share = leaps.has(`${actor} ${frame}`) ? Math.floor(passed) : passed;
  const [from, to] = [poseIn(frame, actor), poseIn(frame + 1, actor)];
  const turn = ((to.heading - from.heading + 540) % 360) - 180;
  return {
    ...from,
    x: from.x + (to.x - from.x) * share,
    y: from.y + (to.y - from.y) * share,
    heading: from.heading + turn * share,
  };
}

// ---- Shapes, for the map and for the key

let pen; // scaled to tiles
let pixel; // in tiles

function takePen(canvas, width, height) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const zoom = Math.min(canvas.width / width, canvas.height / height);
  pen = canvas.getContext("2d");
  pixel = devicePixelRatio / zoom;
  pen.translate((canvas.width - zoom * width) / 2, (canvas.height - zoom * height) / 2);
  pen.scale(zoom, zoom);
}

// `width` and `dashes` are in pixels.
function stroke(path, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width * pixel });
  pen.setLineDash(dashes.map((length) => length * pixel));
  pen.stroke(new Path2D(path));
  pen.setLineDash([]);
}

function fill(path, colour) {
  pen.fillStyle = colour;
  pen.fill(new Path2D(path));
}

const linePath = (from, to) => `M${from.x} ${from.y} L${to.x} ${to.y}`;
const rectPath = ([x, y, width, height]) => `M${x} ${y} h${width} v${height} h${-width} Z`;
const circlePath = ({ x, y }, r) =>
  `M${x - r} ${y} a${r} ${r} 0 0 0 ${2 * r} 0 a${r} ${r} 0 0 0 ${-2 * r} 0`;
const centreOf = ([x, y], size = 1) => ({ x: x + size / 2, y: y + size / 2 });

function drawArrowhead(tip, angle, colour) {
  const wing = (turn) =>
    `${tip.x - 8 * pixel * Math.cos(angle + turn)} ${tip.y - 8 * pixel * Math.sin(angle + turn)}`;
  fill(`M${tip.x} ${tip.y} L${wing(0.5)} L${wing(-0.5)} Z`, colour);
}

function drawActor(pose, { size, body = [0, 0], walker, leader }, colour) {
  const [width, length] = body;
  const isMinion = leader !== undefined;
  const half = Math.max(size / 2, 3 * pixel);
  const footprint = new Path2D();
  footprint.roundRect(-half, -half, 2 * half, 2 * half, size === 1 ? half : half / 4);
  const isLong = width !== length;
  const rim = pose.running ? YELLOW : "#fff";

  pen.save();
  pen.translate(pose.x, pose.y);
  pen.globalAlpha = isLong && !pose.collapse ? 0.25 : pose.collapse === 2 ? 0.4 : 1;
  fill(footprint, isMinion ? "#fff" : colour);
  stroke(footprint, isMinion && !pose.running ? colour : rim, 1.5);

  pen.globalAlpha = 1;
  pen.rotate((pose.heading * Math.PI) / 180);
  if (isLong) {
    const hull = rectPath([-length / 2, -width / 2, length, width]);
    if (!pose.collapse) fill(hull, colour);
    stroke(hull, rim, 1.5, pose.collapse ? [4, 4] : []);
  }
  if (!walker) {
    pen.scale(Math.min(half, 1.5), Math.min(half, 1.5));
    fill("M0.7 0 L-0.3 0.45 L-0.3 -0.45", isMinion ? colour : "#fff");
  }
  pen.restore();
}

function drawGoal(at, colour) {
  const arm = Math.max(0.3, 3 * pixel);
  const cross = `M${at.x - arm} ${at.y - arm} l${2 * arm} ${2 * arm} m${-2 * arm} 0 l${2 * arm} ${-2 * arm}`;
  stroke(cross, "#fff", 4.5);
  stroke(cross, colour, 2.5);
}

function drawIntent(from, to, colour) {
  stroke(linePath(from, to), "#ffffff80", 2.5, [2, 4]);
  stroke(linePath(from, to), colour, 1, [2, 4]);
}

function drawPursuit(from, to, colour) {
  stroke(linePath(from, to), colour, 1.2, [7, 4]);
  const middle = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
  drawArrowhead(middle, Math.atan2(to.y - from.y, to.x - from.x), colour);
}

function drawPickup({ x, y, vehicle }) {
  const shape = vehicle ? rectPath([x, y, 2, 2]) : `M${x + 0.3} ${y + 1} v-1.4 l1 0.4 l-1 0.4`;
  fill(shape, vehicle ? "#ddd" : YELLOW);
  stroke(shape, INK, 1.5);
}

function drawDanger(rect) {
  fill(rectPath(rect), `${DANGER}50`);
  stroke(rectPath(rect), DANGER, 1);
}

function drawLink({ from, to, oneWay }) {
  const [a, b] = [centreOf(from), centreOf(to)];
  stroke(linePath(a, b), "#fff", 4);
  stroke(linePath(a, b), INK, 1.5, [3, 3]);
  for (const end of [a, b]) fill(circlePath(end, Math.max(0.45, 4 * pixel)), "#fff");
  for (const end of [a, b]) stroke(circlePath(end, Math.max(0.45, 4 * pixel)), INK, 1.5);
  drawArrowhead(b, Math.atan2(b.y - a.y, b.x - a.x), INK);
  if (!oneWay) drawArrowhead(a, Math.atan2(a.y - b.y, a.x - b.x), INK);
}

// Sides count clockwise from north. A fence that stops one way has arrows for the other.
function drawFence({ rect: [x, y, width, height], side, stops }) {
  const start = { x: side === 1 ? x + width : x, y: side === 2 ? y + height : y };
  const [across, down, length] = side % 2 ? [0, 1, height] : [1, 0, width];
  const along = (tiles) => ({ x: start.x + across * tiles, y: start.y + down * tiles });
  stroke(linePath(start, along(length)), INK, stops ? 2 : 3.5);
  const angle = ((side + (stops === 1 ? -1 : 1)) * Math.PI) / 2;
  for (let tile = 0.5; stops && tile < length; tile += Math.ceil(12 * pixel)) {
    const { x: left, y: top } = along(tile);
    const tip = { x: left + 7 * pixel * Math.cos(angle), y: top + 7 * pixel * Math.sin(angle) };
    drawArrowhead(tip, angle, INK);
  }
}

function drawEditMark(rect) {
  stroke(rectPath(rect), "#fff", 4);
  stroke(rectPath(rect), INK, 2, [4, 3]);
}

// ---- The map

const ground = { canvas: document.createElement("canvas"), patches: 0 };
ground.canvas.width = script.patches[0].width;
ground.canvas.height = script.patches[0].height;

function applyPatch({ x, y, width, height, runs }) {
  const image = new ImageData(width, height);
  const pixels = new DataView(image.data.buffer);
  let cell = 0;
  for (const [colour, length] of runs) {
    for (let i = 0; i < length; i++) pixels.setUint32(4 * cell++, colour * 256 + 255);
  }
  ground.canvas.getContext("2d").putImageData(image, x, y);
}

function drawGround(tick) {
  if (script.patches[ground.patches - 1]?.tick > tick) ground.patches = 0;
  while (script.patches[ground.patches]?.tick <= tick) applyPatch(script.patches[ground.patches++]);
  pen.imageSmoothingEnabled = false;
  const { width, height } = ground.canvas;
  pen.drawImage(ground.canvas, 0, 0, width * script.scale, height * script.scale);
  for (const area of script.battles) fill(rectPath(area), BATTLE);
  for (const object of objectsAt(Math.max(tick, 1)).values()) {
    if (object.kind === "link") drawLink(object);
    else if (object.kind === "fence") drawFence(object);
    else if (object.extraCost) drawDanger(object.rect);
  }
}

// Here and below, `labels` gets what is to be written: a text, its subject's centre and radius.
function drawPickups(tick, labels) {
  const past = script.events.filter((event) => event.event === "grab" && event.tick <= tick);
  const taken = new Set(past.map(({ at }) => String(at)));
  for (const pickup of script.pickups) {
    const { x, y, vehicle } = pickup;
    if (taken.has(`${x},${y}`)) continue;
    drawPickup(pickup);
    if (vehicle) labels.push({ text: `empty ${vehicle}`, ...centreOf([x, y], 2), radius: 1 });
  }
}

function drawEdits(tick, labels) {
  for (const edit of toldEdits.filter((told) => isFlashing(told, tick))) {
    const { from, rect } = subjects.get(edit);
    const [x, y, width, height] = from ? [...from, 1, 1] : rect;
    drawEditMark([x, y, width, height]);
    labels.push({ text: editText(edit), x: x + width / 2, y: y + height / 2, radius: height / 2 });
  }
}

function drawTrail(tick, actor) {
  const trail = new Path2D();
  for (let frame = 0; frame * film.stride <= tick; frame++) {
    const { x, y } = poseIn(frame, actor);
    if (leaps.has(`${actor} ${frame - 1}`)) trail.moveTo(x, y);
    else trail.lineTo(x, y);
  }
  stroke(trail, "#ffffff50", 3.5);
  stroke(trail, `${colourOf(actor)}90`, 1.5);
}

function drawOrder(tick, actor, poses) {
  const order = orderAt(tick, actor);
  if (order?.place) {
    const goal = centreOf(order.place, script.actors[actor].size);
    if (named.includes(actor)) drawIntent(poses[actor], goal, colourOf(actor));
    pen.globalAlpha = order.isGivenUp ? 0.5 : 1;
    drawGoal(goal, colourOf(actor));
    pen.globalAlpha = 1;
  } else if (order && !order.isGivenUp && named.includes(actor)) {
    drawPursuit(poses[actor], poses[order.target], colourOf(actor));
  }
}

function drawFlash(event, tick) {
  const age = (tick - event.tick) / FLASH_TICKS;
  const size = ["attack", "grab"].includes(event.event) ? 1 : script.actors[event.actor].size;
  const ring = circlePath(centreOf(event.at, size), size / 2 + 0.3 + age);
  stroke(ring, colourOf(event.actor), 3 * (1 - age));
}

// Its name, with what it has just done. Giving up stays on show until its next order.
function captionOf(tick, actor) {
  const event = eventsOf.get(actor)?.findLast((past) => past.tick <= tick);
  const shows = event && (isFlashing(event, tick) || orderAt(tick, actor)?.isGivenUp);
  const news = shows ? ` · ${event.event.replace("_", " ")}${reasonText(event)}` : "";
  return nameOf(actor) + news;
}

// Each takes the nearest free spot above or below its subject, with a line to it if that is far.
function drawLabels(labels, poses, tick) {
  const [width, height, line] = [mapWidth / pixel, mapHeight / pixel, 16];
  const boxRound = (centre, size) => {
    const [x, y, half] = [centre.x / pixel, centre.y / pixel, size / 2 / pixel];
    return { left: x - half, right: x + half, top: y - half, bottom: y + half };
  };
  const boxes = named.flatMap((actor) => {
    const [{ size }, place] = [script.actors[actor], orderAt(tick, actor)?.place];
    return [boxRound(poses[actor], size), ...(place ? [boxRound(centreOf(place, size), 1)] : [])];
  });
  const units = poses.map((pose, actor) => boxRound(pose, script.actors[actor].size));
  const overlap = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const isFree = (box) =>
    box.top >= 0 && box.bottom <= height && !boxes.some((other) => overlap(box, other));
  pen.save();
  pen.scale(pixel, pixel);
  Object.assign(pen, { font: "600 12px system-ui, sans-serif", textBaseline: "middle" });
  const placed = labels.flatMap(({ text, x, y, radius, colour = INK }) => {
    const length = pen.measureText(text).width + 6;
    const left = Math.max(0, Math.min(x / pixel - length / 2, width - length));
    const spots = [0, 1, 2, 3, 4, 5].flatMap((row) =>
      [(y - radius) / pixel - 2 - (row + 1) * line, (y + radius) / pixel + 2 + row * line].map(
        (top) => ({ left, right: left + length, top, bottom: top + line - 1 }),
      ),
    );
    const free = spots.filter(isFree);
    const box = free.find((spot) => !units.some((unit) => overlap(spot, unit))) ?? free[0];
    if (!box) return [];
    boxes.push(box);
    if (spots.indexOf(box) > 1) {
      Object.assign(pen, { strokeStyle: colour, lineWidth: 1 });
      pen.stroke(new Path2D(`M${x / pixel} ${y / pixel} V${box.top + line / 2}`));
    }
    return [{ text, colour, ...box }];
  });
  for (const { text, colour, left, right, top } of placed) {
    fill(rectPath([left, top, right - left, line - 1]), "#ffffffe0");
    pen.fillStyle = colour;
    pen.fillText(text, left + 3, top + line / 2);
  }
  pen.restore();
}

function drawScene(tick) {
  takePen(find("#map"), mapWidth, mapHeight);
  const poses = script.actors.map((_, actor) => poseAt(tick, actor));
  const labels = named.map((actor) => ({
    ...poses[actor],
    text: captionOf(tick, actor),
    radius: script.actors[actor].size / 2,
    colour: colourOf(actor),
  }));
  drawGround(tick);
  drawPickups(tick, labels);
  drawEdits(tick, labels);
  for (const actor of named) drawTrail(tick, actor);
  for (const actor of ordersOf.keys()) drawOrder(tick, actor, poses);
  poses.forEach((pose, actor) => drawActor(pose, script.actors[actor], colourOf(actor)));
  for (const event of script.events) if (isFlashing(event, tick)) drawFlash(event, tick);
  drawLabels(labels, poses, tick);
}

// ---- The key, of what this play has

function drawKey() {
  const states = new Set(film.poses.filter((_, i) => i % POSE_NUMBERS === POSE_NUMBERS - 1));
  const hasState = (test) => [...states].some(test);
  const hasLong = script.actors.some(({ body }) => body[0] !== body[1]);
  const hasFence = (test) => script.edits.some((e) => e.kind === "fence" && test(e.stops));
  const [colour] = COLOURS;
  const [left, middle, right] = [0.2, 1.5, 2.8].map((x) => ({ x, y: 1 }));
  const unit = (pose, look, paint = colour) =>
    drawActor({ ...middle, heading: 0, ...pose }, { size: 1, ...look }, paint);
  const fence = (stops) => drawFence({ rect: [0, 0, 1, 2], side: 1, stops });
  const swatch = (paint) => fill(rectPath([0, 0, 3, 2]), paint);
  const entries = [
    ["unit", true, () => unit()],
    ["minion", script.actors.some((actor) => "leader" in actor), () => unit({}, { leader: 0 })],
    ["never ordered", chiefs.some((chief) => !colours.has(chief)), () => unit({}, {}, GREY)],
    ["running", hasState((state) => state % 2), () => unit({ running: 1 })],
    ["body", hasLong, () => unit({}, { body: [1.2, 2.6] })],
    [
      "body shrunk to get free",
      hasLong && hasState((state) => state > 1),
      () => unit({ collapse: 1 }, { body: [1.5, 2.6] }),
    ],
    ["passing through others", hasState((state) => state > 3), () => unit({ collapse: 2 })],
    ["goal", script.orders.some(({ place }) => place), () => drawGoal(middle, colour)],
    [
      "chases or follows",
      script.orders.some((o) => "target" in o),
      () => drawPursuit(left, right, colour),
    ],
    ["trail", named.length, () => stroke(linePath(left, right), `${colour}70`, 1.5)],
    ["event", script.events.length, () => stroke(circlePath(middle, 0.7), colour, 2)],
    ["edit", toldEdits.length, () => drawEditMark([0.5, 0.4, 2, 1.2])],
    ["flag", script.pickups.some(({ vehicle }) => !vehicle), () => drawPickup({ x: 0.8, y: 0.7 })],
    ["battle", script.battles.length, () => swatch(BATTLE)],
    ["extra cost", script.edits.some((edit) => edit.extraCost), () => drawDanger([0, 0, 3, 2])],
    [
      "link",
      script.edits.some(({ from }) => from),
      () => drawLink({ from: [0, 0.5], to: [2, 0.5] }),
    ],
    ["fence", hasFence((stops) => !stops), () => fence(0)],
    ["one-way fence", hasFence((stops) => stops), () => fence(1)],
    ...Object.entries(script.key).map(([name, rgb]) => [
      name,
      true,
      () => swatch(`#${rgb.toString(16).padStart(6, "0")}`),
    ]),
  ];
  for (const [text, , draw] of entries.filter(([, isThere]) => isThere)) {
    const item = find("#key").appendChild(document.createElement("li"));
    item.append(document.createElement("canvas"), text);
    takePen(item.firstChild, 3, 2);
    swatch("#d9e8c5");
    draw();
  }
}

// ---- The controls

const player = { tick: 0, playing: false, lastMs: 0 };

const rows = lines.slice(0, MOST_LISTED).map(({ tick, actor, text, planned }) => {
  const row = document.createElement("button");
  row.textContent = `${seconds(tick)} s · ${text}`;
  row.title = script.actors[actor]?.type ?? "";
  row.className = planned ? "planned" : "";
  row.style.borderColor = actor === undefined ? "transparent" : colourOf(actor);
  row.onclick = () => show(tick, false);
  return row;
});

function show(tick, playing) {
  player.tick = Math.max(0, Math.min(tick, film.ticks));
  player.playing = playing && player.tick < film.ticks;
  find("#play").textContent = player.playing ? "Pause" : "Play";
  find("#time").value = player.tick;
  find("#clock").textContent = `${seconds(player.tick)} / ${seconds(film.ticks)} s`;
  rows.forEach((row, i) => row.classList.toggle("ahead", lines[i].tick > player.tick));
  drawScene(player.tick);
}

function advance(nowMs) {
  const passed = Math.min(nowMs - player.lastMs, 100) / 1000;
  player.lastMs = nowMs;
  if (player.playing) show(player.tick + passed * script.rate * find("#pace").value, true);
  requestAnimationFrame(advance);
}

document.title = find("h1").textContent = script.title;
drawKey();
find("#events").append(...rows);
if (lines.length > rows.length) find("#events").append(`and ${lines.length - rows.length} more`);
find("#time").max = film.ticks;
find("#time").oninput = (event) => show(Number(event.target.value), false);
find("#play").onclick = () => show(player.tick < film.ticks ? player.tick : 0, !player.playing);
addEventListener("resize", () => drawScene(player.tick));

const start = parseFloat(location.hash.slice(1));
show(start * script.rate || 0, Number.isNaN(start));
requestAnimationFrame(advance);
