// A priority queue for keys that never fall below the last one taken (Dial's buckets).
//
// Keys close ahead of that have a bucket each, in a ring, and cost O(1). The last item into a
// bucket is the first out, which takes a search deep among equals. Keys farther ahead go to a
// binary heap, so costs of any size stay exact.
#pragma once

#include "common/base/open_list.h"

enum { BUCKET_COUNT = 64 * 64 };

struct bucket_node {
    uint32_t item, next; // `next` is 1 + an index in `nodes`, or 0
};

// All zero is an empty queue.
struct bucket_queue {
    uint64_t floor;        // the last key taken
    uint64_t filled_words; // a bit for each word of `filled` that is not 0
    uint32_t spare_nodes;
    bool failed; // memory was short, and an item is missing
    struct {
        ARRAY_OF(struct bucket_node);
    } nodes;
    struct open_list far;
    uint64_t filled[BUCKET_COUNT / 64];
    uint32_t heads[BUCKET_COUNT]; // meaningful where `filled` has the bit
};

void bucket_queue_clear(struct bucket_queue *queue);
void bucket_queue_free(struct bucket_queue *queue);
size_t bucket_queue_memory(const struct bucket_queue *queue);

// A key below the floor counts as the floor.
ALWAYS_INLINE void bucket_queue_push(struct bucket_queue *queue, uint64_t key, uint32_t item) {
    key = MAX(key, queue->floor);
    if (key - queue->floor >= BUCKET_COUNT) {
        queue->failed |= !open_list_push(&queue->far, key, item);
        return;
    }
    uint32_t node = queue->spare_nodes;
    if (node) {
        queue->spare_nodes = queue->nodes.items[node - 1].next;
    } else if (ARRAY_RESERVE(&queue->nodes, queue->nodes.count + 1)) {
        node = (uint32_t)++queue->nodes.count;
    } else {
        queue->failed = true;
        return;
    }
    uint32_t bucket = key % BUCKET_COUNT, word = bucket / 64;
    uint32_t next =
        queue->heads[bucket] & -(uint32_t)has_bit(queue->filled[word], (int)bucket % 64);
    queue->nodes.items[node - 1] = (struct bucket_node){item, next};
    queue->heads[bucket] = node;
    queue->filled[word] |= UINT64_C(1) << bucket % 64;
    queue->filled_words |= UINT64_C(1) << word;
}

// How far ahead of the floor the first filled bucket is. There is one.
ALWAYS_INLINE uint32_t bucket_queue_gap(const struct bucket_queue *queue) {
    uint32_t bucket = queue->floor % BUCKET_COUNT, word = bucket / 64;
    uint64_t here = queue->filled[word] >> bucket % 64;
    if (here)
        return (uint32_t)lowest_bit(here);
    uint64_t later = queue->filled_words & ~UINT64_C(1) << word;
    word = (uint32_t)lowest_bit(later ? later : queue->filled_words);
    return (word * 64 + (uint32_t)lowest_bit(queue->filled[word]) - bucket) % BUCKET_COUNT;
}

// UINT64_MAX if it is empty.
ALWAYS_INLINE uint64_t bucket_queue_least(const struct bucket_queue *queue) {
    uint64_t key = queue->filled_words ? queue->floor + bucket_queue_gap(queue) : UINT64_MAX;
    return MIN(key, open_list_least(&queue->far));
}

// Takes an item with the least key, which becomes the floor. False if there is none.
ALWAYS_INLINE bool bucket_queue_pop(struct bucket_queue *queue, uint32_t *item) {
    uint64_t key = queue->filled_words ? queue->floor + bucket_queue_gap(queue) : UINT64_MAX;
    if (open_list_least(&queue->far) < key) {
        queue->floor = open_list_least(&queue->far);
        *item = open_list_pop(&queue->far).item;
        return true;
    }
    if (!queue->filled_words)
        return false;
    uint32_t bucket = key % BUCKET_COUNT, word = bucket / 64, node = queue->heads[bucket];
    struct bucket_node taken = queue->nodes.items[node - 1];
    queue->nodes.items[node - 1].next = queue->spare_nodes;
    queue->spare_nodes = node;
    queue->heads[bucket] = taken.next;
    queue->filled[word] ^= (uint64_t)!taken.next << bucket % 64;
    queue->filled_words ^= (uint64_t)!queue->filled[word] << word;
    queue->floor = key;
    *item = taken.item;
    return true;
}
