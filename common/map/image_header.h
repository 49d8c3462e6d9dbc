// The front of a map image: all that a client needs in order to read the tiles from it.
//
// An image is flat, holds offsets and no pointers, and is in the byte order of the host that
// compiled it. It is a cache: one of another version is rebuilt, never converted.
#pragma once

#include <sys/stat.h>

#include "common/grid/tiles.h"

#define IMAGE_MAGIC "WENDMAP"
enum { IMAGE_VERSION = 7 };

struct image_header {
    char magic[8];
    struct hash checksum; // of every byte after this field
    uint64_t version;
    uint64_t size;         // of the whole image, in bytes
    struct hash key;       // what it was compiled from: see compile_key()
    struct hash content;   // tiles_hash()
    uint64_t cells_offset; // from the start of the image
    uint64_t passages_offset, passage_count;
    uint64_t index_offset; // of the search tables, which image.h describes
    struct rect bounds;
    struct terrain_table terrains;
};

// Points `tiles` into the image, after checking the header, the tiles and their hash, which it
// stores in `content`. It reads no search table. `image` is aligned to 8 bytes or more.
// After success, tiles_free_passages() frees what it has made of the map's links and fences.
bool image_read_tiles(const void *image, size_t size, struct tiles *tiles, struct hash *content,
                      struct problem *problem);

// Whether only root, this user or the owner of its folder could have written a file. A checksum
// doesn't stop a forger, and cutting a mapped file crashes its readers.
bool image_file_is_trusted(const struct stat *file, uid_t folder_owner);
