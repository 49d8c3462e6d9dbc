// Turns tiles into a map image, with regions and search tables for the profiles to index.
// The same input gives the same bytes, on any number of threads.
#pragma once

#include "common/cache/image_part.h"
#include "common/grid/profile.h"
#include "common/grid/tiles.h"

enum { MAX_INDEXED_PROFILES = 16 };

struct compile_input {
    const struct tiles *tiles;
    const struct profile *const *profiles; // their order, names and repeats make no difference
    size_t profile_count;
};

// How the caller lends threads and follows the work. Either function may be NULL.
struct compile_host {
    void *context;
    // Calls task(argument, i) for each i below `count`, on any threads, and returns after them all.
    void (*run_tasks)(void *context, size_t count, void (*task)(void *argument, size_t index),
                      void *argument);
    // Called from inside the tasks, every few milliseconds of work, with the share that is done,
    // from 0 to 1. It may sleep. Returning false abandons the compilation.
    bool (*report)(void *context, double done);
};

// Names the image in a cache: it covers the tiles, the indexed rules and IMAGE_VERSION.
struct hash compile_key(const struct compile_input *input);

// About the most that the image may take in bytes, known before any work: for holding uploads to a
// limit.
size_t compile_estimate_size(const struct compile_input *input);

// `host` may be NULL. The image is private, anonymous memory: free it with munmap().
bool compile_map(const struct compile_input *input, const struct compile_host *host,
                 struct image *image, struct problem *problem);
