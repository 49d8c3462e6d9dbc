// What jump_from() finds from each jump point of a uniform map, worked out once.
//
// It only saves time. Each entry knows the rectangle that its jumps looked at, and where the goal
// or an edit lies in there, the search jumps for itself. So the routes are the same without it.
#pragma once

#include "common/jumps/successors.h"

// A hash table with linear probing, by position and arrival.
struct jump_slot {
    uint32_t key;                 // 0 if the slot is empty
    uint32_t landings;            // where its own begin; the next slot's begin where they end
    uint16_t x, y, width, height; // what the jumps looked at
};

// A successor, relative to its position.
struct landing {
    int32_t dx : 14, dy : 14;
    uint32_t arrival : 4;
};

struct jump_table {
    const struct chunk *const *chunks; // of the layer that it describes
    const struct jump_slot *slots;     // the last is empty, so that probing needn't wrap
    const struct landing *landings;
    uint32_t slot_count, landing_count;
};

// Leaves the table all zero if the board doesn't suit one, or has too many jump points.
// `proceed` is asked every few milliseconds. False if it said no, or memory was short.
bool jump_table_build(struct jump_table *table, const struct board *board,
                      bool (*proceed)(void *context), void *context);
void jump_table_free(struct jump_table *table);

// Whether a table from an image is safe to follow.
bool jump_table_is_sound(const struct jump_table *table, const struct board *board);

ALWAYS_INLINE uint32_t jump_key(struct point at, int arrival) {
    return 1 + ((uint32_t)(at.y * MAX_MAP_SIDE + at.x) * (NO_ARRIVAL + 1) + (uint32_t)arrival);
}

// The slot that has the key, or else the empty one where it belongs.
ALWAYS_INLINE const struct jump_slot *jump_table_find(const struct jump_table *table,
                                                      uint32_t key) {
    uint64_t home = (uint64_t)(key * 0x9E3779B1U) * table->slot_count >> 32;
    const struct jump_slot *slot = &table->slots[home];
    while (slot->key != key && slot->key)
        slot++;
    return slot;
}

ALWAYS_INLINE bool is_as_on_map(const struct jump_table *table, const struct board *board,
                                struct rect area) {
    for (int32_t y = area.y & -CHUNK_SIDE; y < area.y + area.height; y += CHUNK_SIDE) {
        for (int32_t x = area.x & -CHUNK_SIDE; x < area.x + area.width; x += CHUNK_SIDE) {
            uint32_t index = board_chunk_index(board, (struct point){x, y});
            if (board->chunks[index] != table->chunks[index])
                return false;
        }
    }
    return true;
}

// Lists the successors as jump_from() would on this uniform board, and returns the end of the list;
// or NULL if the table, which may be NULL, can't say.
ALWAYS_INLINE struct successor *jump_table_recall(const struct jump_table *table,
                                                  const struct board *board,
                                                  const struct stops *stops, struct point from,
                                                  int arrival, struct successor *end) {
    if (!table)
        return NULL;
    const struct jump_slot *slot = jump_table_find(table, jump_key(from, arrival));
    struct rect seen = {slot->x, slot->y, slot->width, slot->height};
    if (!slot->key || stops_meet(stops, seen) ||
        (board->patches && !is_as_on_map(table, board, seen)))
        return NULL;
    struct step_cost ground = board->cheapest;
    for (uint32_t i = slot->landings, last = slot[1].landings; i < last; i++) {
        struct landing landing = table->landings[i];
        *end++ = (struct successor){
            {from.x + landing.dx, from.y + landing.dy},
            cost_across(ground, (struct point){abs(landing.dx), abs(landing.dy)}),
            landing.arrival,
            potential_of(ground)};
    }
    return end;
}
