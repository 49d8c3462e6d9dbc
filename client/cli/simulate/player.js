// Plays what animation.c recorded. Places are in tiles from the map's top left, and times in ticks.
// A link that ends in #12.5 opens paused at that second.

const find = (selector) => document.querySelector(selector);
const script = JSON.parse(find("#script").textContent);
const film = JSON.parse(find("#film").textContent);
const [originX, originY, mapWidth, mapHeight] = script.bounds;

const COLOURS = ["#d62728", "#1a237e", "#8e24aa", "#e66a00", "#00796b", "#c2185b", "#5d4037"];
const POSE_NUMBERS = 4;
const MOST_NAMED = 20; // more names and trails would hide the map
const MOST_LISTED = 2000;
const FLASH_TICKS = 2 * script.rate;

const canvas = find("canvas");
const pen = canvas.getContext("2d");
const colourOf = (actor) => COLOURS[actor % COLOURS.length];
const seconds = (tick) => (tick / script.rate).toFixed(1);

// Everybody, or in a crowd those to whom something happens.
const named =
  [[...script.actors.keys()], [...new Set(script.events.map((event) => event.actor))]].find(
    (actors) => actors.length <= MOST_NAMED,
  ) ?? [];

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
  pen.fillStyle = "#e0303050";
  for (const area of script.battles) pen.fillRect(...area);
}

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
  const share = span > 0 ? (tick - frame * film.stride) / span : 0;
  const [from, to] = [poseIn(frame, actor), poseIn(frame + 1, actor)];
  const turn = ((to.heading - from.heading + 540) % 360) - 180;
  return {
    ...from,
    x: from.x + (to.x - from.x) * share,
    y: from.y + (to.y - from.y) * share,
    heading: from.heading + turn * share,
  };
}

function drawLabel(text, x, y, pixel) {
  pen.save();
  pen.translate(x, y);
  pen.scale(pixel, pixel);
  pen.font = "600 12px system-ui, sans-serif";
  const half = pen.measureText(text).width / 2 + 2;
  const left = Math.max(half - x / pixel, Math.min(0, (mapWidth - x) / pixel - half));
  const top = Math.max(-4, 12 - y / pixel);
  Object.assign(pen, { textAlign: "center", lineWidth: 3, lineJoin: "round" });
  Object.assign(pen, { strokeStyle: "#fff", fillStyle: "#111" });
  pen.strokeText(text, left, top);
  pen.fillText(text, left, top);
  pen.restore();
}

function drawTrail(tick, actor, pixel) {
  pen.beginPath();
  for (let frame = 0; frame * film.stride <= tick; frame++) {
    const { x, y } = poseIn(frame, actor);
    pen.lineTo(x, y);
  }
  Object.assign(pen, { strokeStyle: `${colourOf(actor)}70`, lineWidth: 1.5 * pixel });
  pen.stroke();
}

function drawActor(pose, actor, pixel) {
  const { size, body, walker } = script.actors[actor];
  const [width, length] = body;
  const half = Math.max(size / 2, 3 * pixel);
  const footprint = new Path2D();
  footprint.roundRect(-half, -half, 2 * half, 2 * half, size === 1 ? half : half / 4);
  const solidBody = width > 0 && !pose.collapse;

  pen.save();
  pen.translate(pose.x, pose.y);
  Object.assign(pen, { fillStyle: colourOf(actor), lineWidth: 1.5 * pixel });
  pen.strokeStyle = pose.running ? "#ffd600" : "#fff";
  pen.globalAlpha = solidBody ? 0.25 : pose.collapse === 2 ? 0.5 : 1;
  pen.fill(footprint);
  pen.stroke(footprint);

  pen.globalAlpha = 1;
  pen.rotate((pose.heading * Math.PI) / 180);
  if (solidBody) pen.fillRect(-length / 2, -width / 2, length, width);
  else pen.setLineDash([4 * pixel, 4 * pixel]);
  pen.strokeRect(-length / 2, -width / 2, length, width);
  if (!walker) {
    pen.scale(Math.min(half, 1.5), Math.min(half, 1.5));
    pen.fillStyle = "#fff";
    pen.fill(new Path2D("M0.7 0 L-0.3 0.45 L-0.3 -0.45"));
  }
  pen.restore();
}

function drawPickups(tick, pixel) {
  const past = script.events.filter((event) => event.event === "grab" && event.tick <= tick);
  const taken = new Set(past.map(({ x, y }) => `${x},${y}`));
  for (const { x, y, vehicle } of script.pickups) {
    if (taken.has(`${x},${y}`)) continue;
    pen.save();
    pen.translate(x, y);
    Object.assign(pen, { fillStyle: vehicle ? "#bbb" : "#ffd600", strokeStyle: "#222" });
    pen.lineWidth = 1.5 * pixel;
    const shape = new Path2D(vehicle ? "M0 0 H2 V2 H0 Z" : "M0.3 1 V-0.4 L1.3 0 L0.3 0.4");
    pen.fill(shape);
    pen.stroke(shape);
    pen.restore();
    if (vehicle) drawLabel(`empty ${vehicle}`, x + 1, y, pixel);
  }
}

function drawFlashes(tick, pixel) {
  for (const event of script.events) {
    const age = (tick - event.tick) / FLASH_TICKS;
    if (age < 0 || age > 1) continue;
    const onTile = event.event === "attack" || event.event === "grab";
    const half = onTile ? 0.5 : script.actors[event.actor].size / 2;
    pen.beginPath();
    pen.arc(event.x + half, event.y + half, half + 0.3 + age, 0, 2 * Math.PI);
    Object.assign(pen, { strokeStyle: colourOf(event.actor), lineWidth: 3 * pixel * (1 - age) });
    pen.stroke();
  }
}

function drawScene(tick) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const zoom = Math.min(canvas.width / mapWidth, canvas.height / mapHeight);
  const pixel = devicePixelRatio / zoom; // in tiles
  pen.translate((canvas.width - zoom * mapWidth) / 2, (canvas.height - zoom * mapHeight) / 2);
  pen.scale(zoom, zoom);
  drawGround(tick);
  drawPickups(tick, pixel);
  const poses = script.actors.map((_, actor) => poseAt(tick, actor));
  for (const actor of named) drawTrail(tick, actor, pixel);
  poses.forEach((pose, actor) => drawActor(pose, actor, pixel));
  drawFlashes(tick, pixel);
  for (const actor of named) {
    const { id, size } = script.actors[actor];
    drawLabel(String(id), poses[actor].x, poses[actor].y - size / 2, pixel);
  }
}

const player = { tick: 0, playing: false, lastMs: 0 };

const rows = script.events.slice(0, MOST_LISTED).map(({ tick, actor, event, x, y }) => {
  const row = document.createElement("button");
  const { id, type } = script.actors[actor];
  row.textContent = `${seconds(tick)} s · ${id} · ${event} ${x + originX},${y + originY}`;
  row.title = type;
  row.style.borderColor = colourOf(actor);
  row.onclick = () => show(tick, false);
  return row;
});

function show(tick, playing) {
  player.tick = Math.max(0, Math.min(tick, film.ticks));
  player.playing = playing && player.tick < film.ticks;
  find("#play").textContent = player.playing ? "Pause" : "Play";
  find("#time").value = player.tick;
  find("#clock").textContent = `${seconds(player.tick)} / ${seconds(film.ticks)} s`;
  rows.forEach((row, i) => row.classList.toggle("ahead", script.events[i].tick > player.tick));
  drawScene(player.tick);
}

function advance(nowMs) {
  const passed = Math.min(nowMs - player.lastMs, 100) / 1000;
  player.lastMs = nowMs;
  if (player.playing) show(player.tick + passed * script.rate * find("#pace").value, true);
  requestAnimationFrame(advance);
}

document.title = find("h1").textContent = script.title;
find("#events").append(...rows);
if (script.events.length > rows.length) {
  find("#events").append(`and ${script.events.length - rows.length} more`);
}
find("#time").max = film.ticks;
find("#time").oninput = (event) => show(Number(event.target.value), false);
find("#play").onclick = () => show(player.tick < film.ticks ? player.tick : 0, !player.playing);
addEventListener("resize", () => drawScene(player.tick));

const start = parseFloat(location.hash.slice(1));
show(start * script.rate || 0, Number.isNaN(start));
requestAnimationFrame(advance);
