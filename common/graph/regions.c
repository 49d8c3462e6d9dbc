#include "common/graph/regions.h"

#include <string.h>

enum { JOIN_WORK = 3 };

// The pairs of labels that meet across one edge between two chunks, without immediate repeats.
struct crossings {
    uint32_t neighbour, count;
    struct {
        uint16_t near, far;
    } pairs[CHUNK_SIDE];
};

static uint64_t cuts_at_edge(const struct chunk *chunk, bool south) {
    uint64_t cuts = south ? chunk_cuts(chunk, COLUMNS, CHUNK_SIDE - 1) : 0;
    for (int y = 0; !south && y < CHUNK_SIDE; y++)
        cuts |= chunk_cuts(chunk, ROWS, y) >> (CHUNK_SIDE - 1) << y;
    return cuts;
}

// Those of a chunk's east or south edge. At the edge of the map there are none.
static void find_crossings(const struct chunk_table *map, uint32_t index, bool south,
                           struct crossings *crossings) {
    enum { LAST = CHUNK_SIDE - 1 };
    const struct chunk *near = map->chunks[index];
    const uint64_t *open = near->open[south ? ROWS : COLUMNS];
    uint64_t joined = open[1 + LAST] & open[1 + CHUNK_SIDE];
    crossings->neighbour = index + (south ? (uint32_t)chunks_over(map->base->bounds.width) : 1);
    crossings->count = 0;
    const struct chunk *far = joined ? map->chunks[crossings->neighbour] : NULL;
    bool is_fenced = joined && (near->fenced_pages || far->fenced_pages);
    uint64_t runs = is_fenced ? joined & ~cuts_at_edge(near, south) : run_starts(joined);
    for (; runs; runs &= runs - 1) {
        int at = lowest_bit(runs);
        uint32_t n = crossings->count;
        crossings->pairs[n].near =
            south ? chunk_label(near, at, LAST) : chunk_label(near, LAST, at);
        crossings->pairs[n].far = south ? chunk_label(far, at, 0) : chunk_label(far, 0, at);
        crossings->count += !n || crossings->pairs[n].near != crossings->pairs[n - 1].near ||
                            crossings->pairs[n].far != crossings->pairs[n - 1].far;
    }
}

size_t regions_length(const struct chunk_table *map) {
    size_t length = chunk_count(map->base);
    for (uint32_t i = 0; i < chunk_count(map->base); i++)
        length += map->chunks[i]->border_label_count;
    return length;
}

static uint32_t find_root(uint32_t *table, uint32_t part) {
    while (table[part] != part)
        part = table[part] = table[table[part]];
    return part;
}

static void join_across(uint32_t *table, const struct chunk_table *map, uint32_t index,
                        bool south) {
    struct crossings crossings;
    find_crossings(map, index, south, &crossings);
    for (uint32_t i = 0; i < crossings.count; i++) {
        uint32_t a = find_root(table, table[index] + crossings.pairs[i].near);
        uint32_t b = find_root(table, table[crossings.neighbour] + crossings.pairs[i].far);
        table[MAX(a, b)] = MIN(a, b);
    }
}

// Union-find in place. A part's parent is never after it, so one pass in order flattens the trees.
enum progress regions_build(uint32_t *table, const struct chunk_table *map, uint32_t *next_chunk,
                            int64_t *budget) {
    uint32_t count = chunk_count(map->base), across = chunks_over(map->base->bounds.width);
    while (*next_chunk < count) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        uint32_t index = (*next_chunk)++;
        uint32_t labels = map->chunks[index]->border_label_count;
        if (index == 0)
            table[0] = count;
        if (index + 1 < count)
            table[index + 1] = table[index] + labels;
        for (uint32_t part = table[index]; part < table[index] + labels; part++)
            table[part] = part;
        if (index % across)
            join_across(table, map, index - 1, false);
        if (index >= across)
            join_across(table, map, index - across, true);
        *budget -= JOIN_WORK + labels;
    }
    uint32_t end = table[count - 1] + map->chunks[count - 1]->border_label_count;
    for (uint32_t part = count; part < end; part++)
        table[part] = table[table[part]];
    return PROGRESS_DONE;
}

static bool edge_alike(const struct chunk_table *a, const struct chunk_table *b, uint32_t index,
                       bool south) {
    struct crossings in_a, in_b;
    find_crossings(a, index, south, &in_a);
    find_crossings(b, index, south, &in_b);
    return in_a.count == in_b.count &&
           memcmp(in_a.pairs, in_b.pairs, in_a.count * sizeof *in_a.pairs) == 0;
}

bool regions_join_alike(const struct chunk_table *a, const struct chunk_table *b, uint32_t index) {
    uint32_t across = chunks_over(a->base->bounds.width);
    return a->chunks[index]->border_label_count == b->chunks[index]->border_label_count &&
           edge_alike(a, b, index, false) && edge_alike(a, b, index, true) &&
           (index % across == 0 || edge_alike(a, b, index - 1, false)) &&
           (index < across || edge_alike(a, b, index - across, true));
}
