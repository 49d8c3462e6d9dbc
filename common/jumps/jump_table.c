#include "common/jumps/jump_table.h"

enum {
    ENTRY_BYTES = 2 * sizeof(struct jump_slot), // the table is half full
    MOST_BYTES_A_TILE = 4, // where jump points are denser, scanning beats a cache miss
    MOST_BYTES = 256 << 20,
    PROCEED_EVERY = 4096, // entries
};

struct entry {
    struct point at;
    struct jump_slot slot;
    uint32_t arrival, landing_count;
};

struct builder {
    const struct board *board;
    uint8_t *listed; // by position: a bit for each arrival that has an entry
    struct {
        ARRAY_OF(struct entry);
    } entries;
    struct {
        ARRAY_OF(struct landing);
    } landings;
    size_t most_bytes;
};

static bool is_too_large(const struct builder *builder) {
    return builder->entries.count * ENTRY_BYTES + builder->landings.count * sizeof(struct landing) >
           builder->most_bytes;
}

static bool list(struct builder *builder, struct point at, int arrival) {
    uint8_t *listed = &builder->listed[at.y * builder->board->width + at.x];
    if (has_bit(*listed, arrival))
        return true;
    *listed |= 1 << arrival;
    return ARRAY_PUSH(&builder->entries, (struct entry){at, .arrival = arrival});
}

// Those where a straight step may be followed by a turn.
static bool list_jump_points(struct builder *builder, int32_t y) {
    for (struct point at = {0, y}; at.x < builder->board->width; at.x++) {
        unsigned open =
            board_is_open(builder->board, at) ? board_open_around(builder->board, at) : 0;
        for (int arrival = 0; open != ALL_DIRECTIONS && arrival < DIRECTION_COUNT; arrival += 2) {
            bool enters = has_bit(open, (arrival + DIRECTION_COUNT / 2) % DIRECTION_COUNT);
            if (enters && prune_plain(open, arrival) & ~TOWARD(arrival) &&
                !list(builder, at, arrival))
                return false;
        }
    }
    return true;
}

// Where a long jump was cut short, that position is listed too.
static bool work_out(struct builder *builder, size_t index) {
    static const struct stops NO_STOPS = {0};
    struct entry entry = builder->entries.items[index];
    struct rect seen = rect_of_point(entry.at);
    struct successor successors[MAX_SUCCESSORS];
    struct jumper jumper = {builder->board, &NO_STOPS, successors, &seen, true};
    jump_from(&jumper, entry.at, (int)entry.arrival);
    seen = rect_overlap(rect_grown(seen, 1), tiles_local_bounds(builder->board->base));
    entry.slot = (struct jump_slot){jump_key(entry.at, (int)entry.arrival),
                                    (uint32_t)builder->landings.count,
                                    (uint16_t)seen.x,
                                    (uint16_t)seen.y,
                                    (uint16_t)seen.width,
                                    (uint16_t)seen.height};
    entry.landing_count = (uint32_t)(jumper.end - successors);
    builder->entries.items[index] = entry;
    for (const struct successor *next = successors; next < jumper.end; next++) {
        struct landing landing = {next->at.x - entry.at.x, next->at.y - entry.at.y, next->arrival};
        if (!ARRAY_PUSH(&builder->landings, landing) ||
            !list(builder, next->at, (int)next->arrival))
            return false;
    }
    return true;
}

// An entry that would need the last slot is left out, which does no harm.
static bool fill_table(struct jump_table *table, const struct builder *builder) {
    uint32_t slot_count = 2 * (uint32_t)builder->entries.count + 1;
    struct jump_slot *slots = calloc(slot_count, sizeof *slots);
    struct landing *landings = calloc(builder->landings.count + 1, sizeof *landings);
    *table = (struct jump_table){builder->board->chunks, slots, landings, slot_count, 0};
    if (!slots || !landings)
        return false;
    for (uint32_t i = 0; i < builder->entries.count; i++) {
        uint32_t key = builder->entries.items[i].slot.key;
        size_t place = (size_t)(jump_table_find(table, key) - slots);
        if (place < slot_count - 1)
            slots[place] = (struct jump_slot){.key = key, .landings = i}; // for now, its entry
    }
    for (struct jump_slot *slot = slots; slot < slots + slot_count; slot++) {
        struct entry entry = slot->key ? builder->entries.items[slot->landings] : (struct entry){0};
        *slot = entry.slot;
        slot->landings = table->landing_count;
        for (uint32_t i = 0; i < entry.landing_count; i++)
            landings[table->landing_count++] = builder->landings.items[entry.slot.landings + i];
    }
    return true;
}

bool jump_table_build(struct jump_table *table, const struct board *board,
                      bool (*proceed)(void *context), void *context) {
    *table = (struct jump_table){0};
    if (!board->uniform || !rules_can_jump(board->rules))
        return true;
    size_t tiles = tiles_count(board->base);
    struct builder builder = {board, calloc(tiles, 1),
                              .most_bytes = MIN(tiles * MOST_BYTES_A_TILE, MOST_BYTES)};
    bool good = builder.listed;
    for (int32_t y = 0; good && y < board->height && !is_too_large(&builder); y++)
        good = list_jump_points(&builder, y) && (y % CHUNK_SIDE || proceed(context));
    for (size_t i = 0; good && i < builder.entries.count && !is_too_large(&builder); i++)
        good = work_out(&builder, i) && (i % PROCEED_EVERY || proceed(context));
    good = good && (is_too_large(&builder) || fill_table(table, &builder));
    free(builder.listed);
    ARRAY_FREE(&builder.entries);
    ARRAY_FREE(&builder.landings);
    return good;
}

void jump_table_free(struct jump_table *table) {
    free((void *)table->slots);
    free((void *)table->landings);
}

static bool slot_is_sound(const struct jump_table *table, const struct board *board,
                          const struct jump_slot *slot) {
    uint32_t place = (slot->key - 1) / (NO_ARRIVAL + 1), end = slot[1].landings;
    struct point at = {(int32_t)(place % MAX_MAP_SIDE), (int32_t)(place / MAX_MAP_SIDE)};
    bool sound = end <= table->landing_count && end - slot->landings <= MAX_SUCCESSORS &&
                 slot->x + slot->width <= board->width && slot->y + slot->height <= board->height;
    for (uint32_t i = slot->landings; sound && i < end; i++)
        sound = table->landings[i].arrival < DIRECTION_COUNT &&
                board_contains(board, (struct point){at.x + table->landings[i].dx,
                                                     at.y + table->landings[i].dy});
    return sound;
}

bool jump_table_is_sound(const struct jump_table *table, const struct board *board) {
    bool sound = !table->slots[table->slot_count - 1].key;
    for (uint32_t i = 0; sound && i < table->slot_count; i++)
        sound = !table->slots[i].key || slot_is_sound(table, board, &table->slots[i]);
    return sound;
}
