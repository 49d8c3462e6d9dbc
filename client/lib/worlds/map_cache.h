// One copy of each map for all the worlds of a context. Any thread may call these.
//
// A map is the service's image, or else is downloaded in rows and then passages. One world at a
// time has the lease to fetch what is missing, while the others wait. If it falls silent, because
// its connection broke or its client isn't polled, another carries on from the same row. Then the
// whole is checked: a large one on a thread of its own, so that no poll waits for the hash or for
// the disk.
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "client/lib/worlds/search_map.h"
#include "common/flags/flag_map.h"
#include "common/grid/passage.h"
#include "common/grid/tiles.h"

struct shared_map;

// Holds the map's `bytes` to its hash, and makes its `tiles` or its `flags` from them. If it takes
// over the mapping, it sets `bytes` to NULL.
typedef bool map_checker(struct shared_map *map, struct problem *problem);

struct shared_map {
    struct map_cache *cache;
    TAILQ_ENTRY(shared_map) in_cache;
    size_t owners;
    struct hash hash;
    map_checker *check;

    pthread_mutex_t lock; // guards the rest, which the checker has to itself while it runs
    enum { MAP_UNKNOWN, MAP_FILLING, MAP_CHECKING, MAP_BROKEN, MAP_READY } state;
    size_t row_size, row_count, rows_done, passage_count;
    struct passage_list passages; // that have been downloaded
    const void *fetcher;
    int64_t lease_ends_at;

    char *bytes; // a mapping, or NULL
    size_t size;
    bool is_image;
    bool is_trusted; // the image, so that its search tables may be used too
    bool has_thread;
    pthread_t thread;
    struct problem problem;   // of a broken one
    struct search_map search; // of a ready grid, once a world has searched on it

    // One of the two. Once it is ready they never change, and need no lock.
    struct tiles tiles;
    struct flag_map *flags;
};

struct map_cache {
    pthread_mutex_t lock;                        // guards the list, and each map's count of owners
    TAILQ_HEAD(shared_map_list, shared_map) all; // the one released last comes first
};

void map_cache_init(struct map_cache *cache);
void map_cache_free(struct map_cache *cache);

// Makes `*map`, which may be NULL, the map with this content. False when memory is short.
bool map_cache_follow(struct map_cache *cache, struct hash hash, map_checker *check,
                      struct shared_map **map);

// The last few maps that nobody uses are kept, for the next match. Accepts NULL.
void shared_map_release(struct shared_map *map);

// Of a grid that is ready. The first call opens it. NULL when memory is short.
struct map *shared_map_for_search(struct shared_map *map, struct problem *problem);

// What the caller should do next.
struct map_need {
    enum { NEED_NOTHING, NEED_TO_WAIT, NEED_LAYOUT, NEED_ROWS, NEED_PASSAGES, NEED_TO_FAIL } kind;
    size_t first_row, row_count; // with NEED_ROWS
    size_t first_passage;        // with NEED_PASSAGES
};

// `fetcher` only tells one caller from another. NEED_TO_FAIL sets the problem, and the next caller
// starts again.
struct map_need shared_map_need(struct shared_map *map, const void *fetcher, int64_t now,
                                struct problem *problem);

struct map_layout {
    size_t row_size, row_count; // a flag file's rows are its bytes
    size_t passage_count;
    struct tiles tiles;     // without cells; all zero for a flag file
    const char *image_path; // or NULL. If the file there is not the map, rows are needed
};

// Here and below, what the map has already is ignored.
void shared_map_set_layout(struct shared_map *map, const struct map_layout *layout);
void shared_map_add_rows(struct shared_map *map, size_t first_row, const void *bytes, size_t size);
void shared_map_add_passages(struct shared_map *map, size_t first, const struct passage_list *more);
