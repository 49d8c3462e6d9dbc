// One copy of each map's tiles for all the worlds of a context. Any thread may call these.
//
// One world at a time fetches what is missing, while the others wait. If it falls silent, because
// its connection broke or its client isn't polled, another carries on from the same row.
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "client/lib/tile/shared_flags.h"
#include "common/grid/tiles.h"

struct shared_map {
    struct shared_maps *maps;
    TAILQ_ENTRY(shared_map) link;
    size_t owners;
    struct hash hash;

    pthread_mutex_t lock; // guards the rest
    struct tiles tiles;   // no cells until it has an outline
    int32_t rows_done;
    void *image; // the mapping that the cells lie in, if they do
    size_t image_size;
    struct shared_flags flags; // in place of all that, for a flag file
    const void *fetcher;
    int64_t turn_ends_at;
};

struct shared_maps {
    pthread_mutex_t lock;                        // guards the list, and each map's count of owners
    TAILQ_HEAD(shared_map_list, shared_map) all; // the one released last comes first
};

void shared_maps_init(struct shared_maps *maps);
void shared_maps_free(struct shared_maps *maps);

// Makes `*map`, which may be NULL, the map with this content. That has no tiles yet if it is new.
// False when memory is short.
bool shared_map_follow(struct shared_maps *maps, struct hash hash, struct shared_map **map);

// The last few maps that nobody uses are kept, for the next match. Accepts NULL.
void shared_map_release(struct shared_map *map);

// Under the map's lock: whether it is this fetcher's turn.
bool shared_map_take_turn(struct shared_map *map, const void *fetcher, int64_t now);

// Maps a service's image for reading. NULL for all but a regular file that can be read.
void *map_image_file(const char *path, size_t *size);

// What the caller should do next.
struct map_need {
    enum { NEED_NOTHING, NEED_PATIENCE, NEED_OUTLINE, NEED_ROWS } kind;
    const struct tiles *tiles;    // with NEED_NOTHING. They never change again
    int32_t first_row, row_count; // with NEED_ROWS
};

// `fetcher` only tells one caller from another.
struct map_need shared_map_need(struct shared_map *map, const void *fetcher, int64_t now);

// Takes the tiles from the image at `image_path`, if that is not NULL and the file has the right
// ones. Otherwise it makes room for rows. Here and below, what the map has already is ignored.
bool shared_map_set_outline(struct shared_map *map, struct rect bounds,
                            const struct terrain_table *terrains, const char *image_path,
                            struct problem *problem);

// Refuses a broken piece, and at the last row a map that doesn't have its hash.
bool shared_map_add_rows(struct shared_map *map, int32_t first_row, const void *cells, size_t size,
                         struct problem *problem);
