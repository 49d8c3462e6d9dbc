#include "client/motion/route_index.h"

#include "common/grid/sweep.h"

enum { CELL_SIDE = 16 };

static struct route_entry *entry_at(struct route_index *index, uint32_t number) {
    assert(number > 0 && number <= index->entries.count);
    return &index->entries.items[number - 1];
}

// The cells under some tiles. Empty if those are off the map.
static struct rect cells_under(const struct route_index *index, struct rect tiles) {
    tiles = rect_overlap(tiles, ground_rect(index->units->ground));
    if (rect_is_empty(tiles))
        return (struct rect){0};
    int32_t x = tiles.x / CELL_SIDE, y = tiles.y / CELL_SIDE;
    return (struct rect){x, y, (tiles.x + tiles.width - 1) / CELL_SIDE - x + 1,
                         (tiles.y + tiles.height - 1) / CELL_SIDE - y + 1};
}

bool route_index_init(struct route_index *index, struct unit_table *units) {
    *index = (struct route_index){.units = units};
    struct rect cells = cells_under(index, ground_rect(units->ground));
    assert(!rect_is_empty(cells));
    index->across = cells.width;
    index->cells = calloc((size_t)cells.width * (size_t)cells.height, sizeof *index->cells);
    return index->cells != NULL;
}

void route_index_free(struct route_index *index) {
    free(index->cells);
    ARRAY_FREE(&index->entries);
}

void route_index_remove(struct route_index *index, struct unit *unit) {
    while (unit->first_entry) {
        uint32_t number = unit->first_entry;
        struct route_entry *entry = entry_at(index, number);
        *(entry->previous ? &entry_at(index, entry->previous)->next : &index->cells[entry->cell]) =
            entry->next;
        if (entry->next)
            entry_at(index, entry->next)->previous = entry->previous;
        unit->first_entry = entry->sibling;
        entry->sibling = index->first_free;
        index->first_free = number;
    }
}

static bool add_entry(struct route_index *index, struct unit *unit, uint32_t cell) {
    uint32_t slot = unit_slot(index->units, unit), first = index->cells[cell];
    if (first && entry_at(index, first)->slot == slot)
        return true;
    uint32_t number = index->first_free;
    if (number)
        index->first_free = entry_at(index, number)->sibling;
    else if (index->entries.count < UINT32_MAX &&
             ARRAY_PUSH(&index->entries, (struct route_entry){0}))
        number = (uint32_t)index->entries.count;
    else
        return false;
    *entry_at(index, number) = (struct route_entry){slot, cell, 0, first, unit->first_entry};
    if (first)
        entry_at(index, first)->previous = number;
    index->cells[cell] = unit->first_entry = number;
    return true;
}

// Some rows at a time, as the rectangle around what the footprint sweeps in them.
static bool add_line(struct route_index *index, struct unit *unit, struct point from,
                     struct point to) {
    for (int32_t y = MIN(from.y, to.y), end = MAX(from.y, to.y); y <= end; y += CELL_SIDE) {
        int32_t last = MIN(y + CELL_SIDE - 1, end);
        struct span top = sweep_row(from, to, y), bottom = sweep_row(from, to, last);
        int32_t left = MIN(top.first, bottom.first), right = MAX(top.last, bottom.last);
        struct rect cells = cells_under(
            index, (struct rect){left, y, right - left + unit->size, last - y + unit->size});
        for (int32_t row = cells.y; row < cells.y + cells.height; row++)
            for (int32_t column = cells.x; column < cells.x + cells.width; column++)
                if (!add_entry(index, unit, (uint32_t)(row * index->across + column)))
                    return false;
    }
    return true;
}

bool route_index_add(struct route_index *index, struct unit *unit) {
    route_index_remove(index, unit);
    const struct waypoint *route = unit->route.items;
    for (size_t i = 0; index->cells && i < unit->route.count; i++)
        if (!add_line(index, unit, route[i == 0 || route[i].link ? i : i - 1].at, route[i].at))
            return false;
    return true;
}

void route_index_mark(struct route_index *index, struct rect tiles) {
    if (!index->cells || rect_is_empty(tiles))
        return;
    index->changes++;
    tiles = rect_grown(tiles, 1); // a fence stops the steps from the tiles on both of its sides
    struct rect cells = cells_under(index, tiles);
    for (int32_t row = cells.y; row < cells.y + cells.height; row++) {
        for (int32_t column = cells.x; column < cells.x + cells.width; column++) {
            for (uint32_t number = index->cells[row * index->across + column]; number;
                 number = entry_at(index, number)->next) {
                struct unit *unit = unit_in(index->units, entry_at(index, number)->slot);
                struct rect before = unit->may_be_cut ? unit->changed : (struct rect){0};
                unit->changed = rect_around(before, rect_grown(tiles, unit->size - 1));
                unit->may_be_cut = true;
            }
        }
    }
}
