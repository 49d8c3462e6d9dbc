// World files (.wendworld): a grid world's version, its map's hash, and the edits that make it out
// of that map. docs/world-files.md has the layout. It is stored data: every later release must read
// version 1.
#pragma once

#include "common/grid/grid.h"
#include "common/wire/pack.h"
#include "common/wire/protocol.h"

enum { WORLD_FILE_HEADER_BYTES = 20, MAX_WORLD_FILE_BYTES = 1 << 28 };

// What a file says of its world, besides the tiles and objects.
struct world_label {
    char map[MAX_NAME_BYTES + 1]; // its name, or "" if it had none
    struct hash hash;             // of the map
    uint64_t version;
};

// A file that has been read. All zero is empty.
struct saved_world {
    struct world_label label;
    struct tiles layout; // of its map, without cells
    struct edits edits;  // paints and objects, for grid_transfer()
};

// Makes the empty packer hold the whole file. The same world gives the same bytes.
bool world_file_encode(const struct grid *grid, const struct world_label *label,
                       struct packer *file, struct problem *problem);

// Each checks all of a file, and fills an empty `saved`, which stays empty if it fails. The second
// one's problem starts with the path.
bool world_file_decode(const void *bytes, size_t size, struct saved_world *saved,
                       struct problem *problem);
bool world_file_read(const char *path, struct saved_world *saved, struct problem *problem);

// A file's bytes, from malloc(), if its header is sound; or NULL.
void *world_file_load(const char *path, size_t *size, struct problem *problem);

void saved_world_clear(struct saved_world *saved);

// Refuses a map with other content than the one that it was saved on, as a version mismatch.
bool saved_world_check_map(const struct saved_world *saved, struct hash hash,
                           struct problem *problem);

// Writes the header over the first bytes of a file, to suit the rest.
void world_file_seal(void *bytes, size_t size);

// Whether the path ends in .wendworld, in any letter case, or its file begins as a world file does.
bool world_file_is_at(const char *path);
