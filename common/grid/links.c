#include "common/grid/links.h"

#include <string.h>

#include "common/base/quota.h"
#include "common/grid/profile.h"

enum { PLACES_PER_CELL = 1 << 8 };

_Static_assert(MAX_MAP_SIDE / LINK_CELL_SIDE < 1 << 11, "a place has 11 bits for a cell's column");

struct link_end link_end_of(const struct edit *object, bool is_second, const struct tiles *base) {
    const struct link *link = &object->link;
    struct point at = tiles_to_local(base, is_second ? link->to : link->from);
    uint32_t way = is_second ? LINK_ARRIVES : LINK_LEAVES;
    return (struct link_end){.place = link_place(at),
                             .cost = link->cost,
                             .id = object->id,
                             .at = at,
                             .other = tiles_to_local(base, is_second ? link->from : link->to),
                             .max_size = link->max_size ? link->max_size : MAX_FOOTPRINT,
                             .ways = link->one_way ? way : LINK_LEAVES | LINK_ARRIVES};
}

struct links *links_retain(struct links *links) {
    if (links)
        refcount_retain(&links->owners);
    return links;
}

void links_release(struct links *links) {
    if (links && refcount_release(&links->owners))
        quota_free(links);
}

bool links_equal(const struct links *a, const struct links *b) {
    if (!a || !b)
        return (a ? a->count : 0) == (b ? b->count : 0);
    return a->count == b->count && memcmp(a->ends, b->ends, a->count * sizeof *a->ends) == 0;
}

// The first end from `low` on whose place is not before this one.
static const struct link_end *find_place(const struct link_end *low, const struct link_end *high,
                                         uint32_t place) {
    while (low < high && low->place < place) {
        const struct link_end *middle = low + (high - low) / 2;
        if (middle->place < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Those whose places are from `first` to `last`.
static struct link_ends links_between(const struct links *links, uint32_t first, uint32_t last) {
    if (!links)
        return (struct link_ends){0};
    const struct link_end *past = links->ends + links->count;
    const struct link_end *low = find_place(links->ends, past, first);
    return (struct link_ends){low, find_place(low, past, last + 1)};
}

struct link_ends links_at(const struct links *links, struct point at) {
    return links_between(links, link_place(at), link_place(at));
}

static struct link_ends links_in_cells(const struct links *links, struct point first,
                                       struct point last) {
    return links_between(links, link_place(first) & -(uint32_t)PLACES_PER_CELL,
                         link_place(last) | (PLACES_PER_CELL - 1));
}

struct link_ends links_in_cell(const struct links *links, struct point at) {
    return links_in_cells(links, at, at);
}

bool links_end_near(const struct links *links, struct rect area) {
    for (int32_t y = area.y - area.y % LINK_CELL_SIDE; links && y < area.y + area.height;
         y += LINK_CELL_SIDE) {
        struct link_ends ends = links_in_cells(links, (struct point){area.x, y},
                                               (struct point){area.x + area.width - 1, y});
        if (ends.first != ends.past)
            return true;
    }
    return false;
}

uint32_t links_cost(const struct links *links, uint32_t size, struct point from, struct point to) {
    uint32_t least = 0;
    struct link_ends ends = links_at(links, from);
    for (const struct link_end *end = ends.first; end != ends.past; end++)
        if (point_equal(end->other, to) && link_end_serves(end, LINK_LEAVES, size) &&
            (!least || end->cost < least))
            least = end->cost;
    return least;
}
