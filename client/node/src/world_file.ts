// World files, as docs/world-files.md lays them out.

import { pack, unpack } from "./channel";
import { MapInfo, Message, WendError } from "./messages";
import { isPaint, LEAST_MAP_ID } from "./states";

const MAGIC = Buffer.from("WENDWRLD");
const VERSION = 1;
const [VERSION_AT, BODY_SIZE_AT, CHECKSUM_AT, HEADER_BYTES] = [8, 12, 16, 20];
const MAX_BYTES = 1 << 28;
const MAX_MAP_SIDE = 16384;
const MAX_NESTING = 8; // in an object

export interface SavedWorld extends MapInfo {
  map?: string;
  version: number;
  edits: Message[];
}

// Node's zlib has this only from release 20.
const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

function crc32(bytes: Uint8Array): number {
  let crc = ~0;
  for (let i = 0; i < bytes.length; i++) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ bytes[i]) & 0xff];
  return ~crc >>> 0;
}

function check(condition: unknown, message: string, code = "invalid"): asserts condition {
  if (!condition) throw new WendError("error", message, code);
}

function checkSize(size: number): void {
  check(
    size <= MAX_BYTES,
    `a world file may have ${MAX_BYTES} bytes, and this has more`,
    "too_large",
  );
}

/** `more` has further fields of the body. */
export function encodeWorld(saved: SavedWorld, more?: Message): Uint8Array {
  const { map, hash, width, height, origin, terrains, version, edits } = saved;
  const body = pack({ map, hash, width, height, origin, terrains, version, edits, ...more });
  checkSize(HEADER_BYTES + body.length);
  const header = Buffer.concat([MAGIC], HEADER_BYTES);
  header.writeUInt32LE(VERSION, VERSION_AT);
  header.writeUInt32LE(body.length, BODY_SIZE_AT);
  header.writeUInt32LE(crc32(body), CHECKSUM_AT);
  return Buffer.concat([header, body]);
}

/** It leaves the objects, and the names of terrains, to the service to check. */
export function decodeWorld(data: Uint8Array): SavedWorld {
  const file = Buffer.from(data.buffer, data.byteOffset, data.length);
  const hasMagic =
    file.length && file.subarray(0, MAGIC.length).equals(MAGIC.subarray(0, file.length));
  check(hasMagic, "not a world file: it doesn't begin with WENDWRLD");
  check(file.length >= HEADER_BYTES, "the world file is cut off in its header");
  const version = file.readUInt32LE(VERSION_AT);
  const mismatch = `a world file of version ${version}, but this release reads version ${VERSION}`;
  check(version === VERSION, mismatch, "unsupported");
  const stated = HEADER_BYTES + file.readUInt32LE(BODY_SIZE_AT);
  checkSize(stated);
  const fault = file.length < stated ? "is cut off" : "goes on past its end";
  check(
    file.length === stated,
    `the world file ${fault}: it has ${file.length} bytes, not ${stated}`,
  );
  const packed = file.subarray(HEADER_BYTES);
  const isWhole = crc32(packed) === file.readUInt32LE(CHECKSUM_AT);
  check(isWhole, "the world file is damaged: its checksum is wrong");
  let body: unknown;
  try {
    body = unpack(packed);
  } catch {
    checkPart(false, "its body is not MessagePack");
  }
  checkBody(body as SavedWorld);
  return body as SavedWorld;
}

function checkPart(condition: unknown, place: string, code?: string): void {
  check(condition, `the world file is malformed: ${place}`, code);
}

const isMap = (value: unknown): boolean => value?.constructor === Object;

function areIntegers(values: unknown, count: number): boolean {
  return Array.isArray(values) && values.length === count && values.every(Number.isSafeInteger);
}

function isShallow(value: unknown, depth: number): boolean {
  if (!Array.isArray(value) && !isMap(value)) return true;
  return depth > 0 && Object.values(value as object).every((item) => isShallow(item, depth - 1));
}

function checkBody(body: SavedWorld): void {
  checkPart(isMap(body), "its body is not a MessagePack map");
  const { hash, version, width, height, origin, edits } = body;
  checkPart(typeof hash === "string" && /^[0-9a-f]{32}$/.test(hash), "hash");
  checkPart(Number.isSafeInteger(version) && version >= 0, "version");
  const isSide = (side: number): boolean => side >= 1 && side <= MAX_MAP_SIDE;
  checkPart(areIntegers([width, height], 2) && isSide(width) && isSide(height), "its size");
  checkPart(areIntegers(origin, 2), "origin");
  checkPart(Array.isArray(edits), "edits");
  let tilesLeft = width * height;
  for (const [index, edit] of edits.entries()) {
    const place = `edits[${index}]`;
    checkPart(isMap(edit), place);
    checkPart(isShallow(edit, MAX_NESTING), `${place}: it nests too deep`);
    if ("remove" in edit) checkRemoval(edit, place);
    else if (isPaint(edit)) tilesLeft -= areaOfPaint(edit, body, place);
    else checkObject(edit, place);
    checkPart(tilesLeft >= 0, `${place}: the paints add up to more than the map`);
  }
}

function checkRemoval({ remove, ...rest }: Message, place: string): void {
  const isOfMap = Number.isSafeInteger(remove) && (remove as number) >= LEAST_MAP_ID;
  checkPart(isOfMap && !Object.keys(rest).length, place);
}

function checkObject({ put, link = [] }: Message, place: string): void {
  checkPart(Number.isSafeInteger(put) && (put as number) > 0, `${place}: put`);
  checkPart(Array.isArray(link) && link.every((end) => areIntegers(end, 2)), `${place}: link`);
}

function areaOfPaint(paint: Message, map: MapInfo, place: string): number {
  for (const [field, value] of Object.entries(paint)) {
    const isKnown = ["rect", "terrain", "obstacle"].includes(field);
    checkPart(isKnown, `${place}: unknown field '${field}'`, "unsupported");
    checkPart(field === "rect" || (typeof value === "string" && value), `${place}: ${field}`);
  }
  checkPart(areIntegers(paint.rect, 4), `${place}: rect`);
  const [[x, y, width, height], [left, top]] = [paint.rect as number[], map.origin];
  const fits = x + width <= left + map.width && y + height <= top + map.height;
  const isInside = fits && x >= left && y >= top && width > 0 && height > 0;
  checkPart(isInside, `${place}: rect is outside the map`);
  return width * height;
}
