#include "common/layer/regions.h"

#include <string.h>

enum { LINK_WORK = 3 };

// The pairs of labels that meet across one edge between two chunks, without immediate repeats.
struct links {
    uint32_t neighbour, count;
    struct {
        uint16_t near, far;
    } pairs[CHUNK_SIDE / 2];
};

// Those of a chunk's east or south edge. At the edge of the map there are none.
static void find_links(const struct chunk_source *source, uint32_t index, bool south,
                       struct links *links) {
    enum { LAST = CHUNK_SIDE - 1 };
    const struct chunk *near = source->get(source->context, index);
    const struct plane *plane = south ? &near->rows : &near->columns;
    uint64_t crossings = run_starts(plane->open[1 + LAST] & plane->open[1 + CHUNK_SIDE]);
    links->neighbour = index + (south ? (uint32_t)chunks_over(source->base->bounds.width) : 1);
    links->count = 0;
    const struct chunk *far = crossings ? source->get(source->context, links->neighbour) : NULL;
    for (; crossings; crossings &= crossings - 1) {
        int at = lowest_bit(crossings);
        uint32_t n = links->count;
        links->pairs[n].near = south ? chunk_label(near, at, LAST) : chunk_label(near, LAST, at);
        links->pairs[n].far = south ? chunk_label(far, at, 0) : chunk_label(far, 0, at);
        links->count += !n || links->pairs[n].near != links->pairs[n - 1].near ||
                        links->pairs[n].far != links->pairs[n - 1].far;
    }
}

size_t regions_length(const struct chunk_source *source) {
    size_t length = chunk_count(source->base);
    for (uint32_t i = 0; i < chunk_count(source->base); i++)
        length += source->get(source->context, i)->linked_count;
    return length;
}

static uint32_t find_root(uint32_t *table, uint32_t part) {
    while (table[part] != part)
        part = table[part] = table[table[part]];
    return part;
}

static void join_across(uint32_t *table, const struct chunk_source *source, uint32_t index,
                        bool south) {
    struct links links;
    find_links(source, index, south, &links);
    for (uint32_t i = 0; i < links.count; i++) {
        uint32_t a = find_root(table, table[index] + links.pairs[i].near);
        uint32_t b = find_root(table, table[links.neighbour] + links.pairs[i].far);
        table[MAX(a, b)] = MIN(a, b);
    }
}

// Union-find in place. A part's parent is never after it, so one pass in order flattens the trees.
enum progress regions_build(uint32_t *table, const struct chunk_source *source,
                            uint32_t *next_chunk, int64_t *budget) {
    uint32_t count = chunk_count(source->base), across = chunks_over(source->base->bounds.width);
    while (*next_chunk < count) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        uint32_t index = (*next_chunk)++;
        uint32_t linked = source->get(source->context, index)->linked_count;
        if (index == 0)
            table[0] = count;
        if (index + 1 < count)
            table[index + 1] = table[index] + linked;
        for (uint32_t part = table[index]; part < table[index] + linked; part++)
            table[part] = part;
        if (index % across)
            join_across(table, source, index - 1, false);
        if (index >= across)
            join_across(table, source, index - across, true);
        *budget -= LINK_WORK + linked;
    }
    uint32_t end = table[count - 1] + source->get(source->context, count - 1)->linked_count;
    for (uint32_t part = count; part < end; part++)
        table[part] = table[table[part]];
    return PROGRESS_DONE;
}

static bool edge_alike(const struct chunk_source *a, const struct chunk_source *b, uint32_t index,
                       bool south) {
    struct links in_a, in_b;
    find_links(a, index, south, &in_a);
    find_links(b, index, south, &in_b);
    return in_a.count == in_b.count &&
           memcmp(in_a.pairs, in_b.pairs, in_a.count * sizeof *in_a.pairs) == 0;
}

bool regions_link_alike(const struct chunk_source *a, const struct chunk_source *b,
                        uint32_t index) {
    uint32_t across = chunks_over(a->base->bounds.width);
    return edge_alike(a, b, index, false) && edge_alike(a, b, index, true) &&
           (index % across == 0 || edge_alike(a, b, index - 1, false)) &&
           (index < across || edge_alike(a, b, index - across, true));
}
