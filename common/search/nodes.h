// The positions that a search has reached. Starting afresh takes no time, however large the map or
// the search before.
#pragma once

#include "common/layer/board.h"

struct node {
    uint64_t cost; // of the best route so far
    uint16_t x, y;
    uint32_t parent : 28; // a start is its own parent
    uint32_t arrival : 3; // the direction of the last step
    uint32_t settled : 1;
};

// Nodes lie side by side in the order of discovery. A position's slot holds its node's index plus
// `first`, which moves past the last node when a search ends, and so outdates every slot at once.
// Both arrays are address space for the whole map, of which only what is touched costs memory.
//
// All zero is empty.
struct nodes {
    struct node *items;
    uint32_t *slots; // by cell_index()
    uint32_t count, first;
    uint32_t band;     // see cell_index()
    size_t capacity;   // of both arrays
    size_t most_nodes; // in one search
};

// Empties it, for a search of this map. False when address space is short.
bool nodes_reset(struct nodes *nodes, const struct tiles *base);
void nodes_free(struct nodes *nodes);

// The most that it may have touched, in bytes.
size_t nodes_memory(const struct nodes *nodes);

// The index of the position's node: `count` or more if it has none.
ALWAYS_INLINE uint32_t nodes_find(const struct nodes *nodes, struct point at) {
    return nodes->slots[cell_index(nodes->band, at)] - nodes->first;
}

// For a position that has no node. The caller fills it in.
ALWAYS_INLINE uint32_t nodes_add(struct nodes *nodes, struct point at) {
    nodes->slots[cell_index(nodes->band, at)] = nodes->first + nodes->count;
    return nodes->count++;
}

ALWAYS_INLINE struct point node_point(const struct node *node) {
    return (struct point){node->x, node->y};
}
