// What both ends of a connection agree on. docs/protocol.md describes the messages.
#pragma once

enum {
    PROTOCOL_VERSION = 1,
    MAX_NAME_BYTES = 255,          // of a map, a world or a client
    MAX_REQUEST_VALUES = 1 << 22,  // MessagePack values in one request, keys included
    MAX_UNPACKED_VALUES = 1 << 19, // of those, outside its edits, zones, rows or passages
    MAX_LISTED_CONNECTIONS = 256,  // in one reply to connection.list
    MAX_TILES_PIECE = 1 << 22,     // tiles in one reply to map.tiles
    MAX_PASSAGES_PIECE = 1 << 12,  // in one reply to map.passages
};

enum status {
    STATUS_OK,
    STATUS_PARTIAL,
    STATUS_NO_PATH,
    STATUS_BUSY,
    STATUS_EXPIRED,
    STATUS_CANCELLED,
    STATUS_ERROR,
    STATUS_COUNT
};

enum priority { PRIORITY_LOW, PRIORITY_NORMAL, PRIORITY_HIGH, PRIORITY_COUNT };

static const char *const STATUS_NAMES[STATUS_COUNT] = {"ok",      "partial",   "no_path", "busy",
                                                       "expired", "cancelled", "error"};
static const char *const PRIORITY_NAMES[PRIORITY_COUNT] = {"low", "normal", "high"};
