// What the indexes share of ALT: A*, landmarks and the triangle inequality (Goldberg and Harrelson,
// 2005). Ours keep distances only at their engine's nodes, and need not keep them exact. Any
// numbers give a lower bound as long as no edge could lower one. So dearer ground leaves them
// valid, and after cheaper ground only the decreases are flooded (Delling and Wagner, 2007).
#pragma once

#include "common/base/open_list.h"
#include "common/index/engine.h"

// Chooses landmarks farthest-first among a sample of nodes, one a round in each region that has
// over a twentieth of them. Small regions get none: when an edit joined one to a large one, its
// small distances would flood out and spoil the bounds.
enum { MAX_LANDMARK_CANDIDATES = 4096, LARGE_REGION_SHARE = 20 };

struct landmark_candidate {
    uint32_t node, region;
    int32_t distance; // from the nearest landmark so far
};

// All zero is empty. Free it with ARRAY_FREE.
struct landmark_picker {
    ARRAY_OF(struct landmark_candidate);
    uint32_t landmarks[LARGE_REGION_SHARE]; // of this round
    size_t landmark_count;
};

// False when memory is short.
bool landmark_picker_add(struct landmark_picker *picker, uint32_t node, uint32_t region);

// After the candidates have been added, this picks the first round.
void landmark_picker_begin(struct landmark_picker *picker, int64_t *budget);

// Picks the next round, given each node's distance from the last one.
void landmark_picker_next(struct landmark_picker *picker,
                          int32_t (*distance)(const void *context, uint32_t node),
                          const void *context, int64_t *budget);

// The nodes whose lowered distances are still to be passed on. Each is in it once at most.
struct flood_queue {
    struct open_list open;
    uint32_t *keys; // by node; UINT32_MAX if it isn't queued. NULL unless a flood is under way
    size_t node_count;
};

// These two are false when memory is short.
bool flood_queue_init(struct flood_queue *queue, struct table_cache *cache, size_t node_count);

static inline bool flood_queue_push(struct flood_queue *queue, uint32_t node, uint32_t key) {
    if (key >= queue->keys[node])
        return true;
    queue->keys[node] = key;
    return open_list_push(&queue->open, key, node);
}

// False if it is empty.
bool flood_queue_pop(struct flood_queue *queue, uint32_t *node);

void flood_queue_free(struct flood_queue *queue, struct table_cache *cache);
