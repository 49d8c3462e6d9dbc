#include "common/grid/painter.h"

#include <assert.h>
#include <string.h>

enum { TILES_PER_WORK = 32 };

void painter_begin(struct painter *painter, const struct grid *grid) {
    struct rect window = painter->window;
    assert(rect_encloses(tiles_local_bounds(grid->base), window));
    assert(window.width <= CHUNK_SIDE && window.height <= CHUNK_SIDE);
    object_walk_begin(&painter->walk, grid->objects);
    painter->least_top = painter->least_obstacle = 0;
    size_t width = (size_t)window.width;
    for (int32_t y = 0; y < window.height; y++) {
        if (painter->aspect == ASPECT_COSTS) {
            memset(painter->extra_costs[y], 0, width * sizeof **painter->extra_costs);
        } else {
            memset(painter->tops[y], 0, width * sizeof **painter->tops);
            memset(painter->obstacles[y], 0, width);
        }
    }
}

// Only at the corners, for add_up_costs() to spread. What falls outside the window is never read.
static void paint_cost(struct painter *painter, struct rect part, uint32_t cost) {
    uint32_t *top = painter->extra_costs[part.y];
    uint32_t *bottom = painter->extra_costs[part.y + part.height];
    top[part.x] += cost;
    top[part.x + part.width] -= cost;
    bottom[part.x] -= cost;
    bottom[part.x + part.width] += cost;
}

static void add_up_costs(struct painter *painter) {
    for (int32_t y = 0; y < painter->window.height; y++) {
        uint32_t *row = painter->extra_costs[y], along_row = 0;
        for (int32_t x = 0; x < painter->window.width; x++) {
            along_row += row[x];
            row[x] = along_row + (y ? painter->extra_costs[y - 1][x] : 0);
        }
    }
}

static void paint_tiles(struct painter *painter, struct rect part,
                        const struct area_summary *areas) {
    uint64_t top = areas->top > painter->least_top ? areas->top : 0;
    uint8_t obstacle = areas->obstacle > painter->least_obstacle ? areas->obstacle : 0;
    if (part.width == painter->window.width && part.height == painter->window.height) {
        painter->least_top = MAX(painter->least_top, top);
        painter->least_obstacle = MAX(painter->least_obstacle, obstacle);
    }
    for (int32_t y = part.y; y < part.y + part.height; y++) {
        for (int32_t x = part.x; top && x < part.x + part.width; x++)
            painter->tops[y][x] = MAX(painter->tops[y][x], top);
        for (int32_t x = part.x; obstacle && x < part.x + part.width; x++)
            painter->obstacles[y][x] = MAX(painter->obstacles[y][x], obstacle);
    }
}

static void lay_over_tiles(struct painter *painter, const struct grid *grid) {
    grid_read(grid, painter->window, *painter->tiles, CHUNK_SIDE);
    for (int32_t y = 0; y < painter->window.height; y++) {
        for (int32_t x = 0; x < painter->window.width; x++) {
            uint8_t *tile = &painter->tiles[y][x];
            uint64_t top = painter->tops[y][x];
            *tile = tile_make(top ? (int)(top % MAX_TERRAINS) : tile_terrain(*tile),
                              MAX(tile_obstacle(*tile), painter->obstacles[y][x]));
        }
    }
}

static bool stands_on(const struct rules *rules, const struct area_summary *area) {
    return area->obstacle <= rules->explosives &&
           (!area->top || rules->costs[area->top % MAX_TERRAINS].straight);
}

static bool is_painted_over(const struct painter *painter, const struct area_summary *areas) {
    return painter->aspect == ASPECT_TILES && areas->top <= painter->least_top &&
           areas->obstacle <= painter->least_obstacle;
}

// Returns the tiles that it painted.
static int32_t paint_group(struct painter *painter, const struct area_summary *areas) {
    struct rect window = painter->window, part = rect_overlap(areas->bounds, window);
    if (rect_is_empty(part) || !area_summary_shows(areas, painter->team, painter->aspect) ||
        is_painted_over(painter, areas))
        return 0;
    bool may_be_spared = painter->spared_rules && rects_meet(areas->bounds, painter->spared_tiles);
    bool is_even = !rect_is_empty(areas->core) && rect_encloses(areas->core, part) &&
                   !(areas->hidden_from_any & painter->team);
    if ((!is_even || may_be_spared) && object_walk_split(&painter->walk))
        return 0;
    if (may_be_spared && !stands_on(painter->spared_rules, areas))
        return 0;
    part.x -= window.x;
    part.y -= window.y;
    if (painter->aspect == ASPECT_COSTS) {
        paint_cost(painter, part, areas->extra_cost);
        return 0;
    }
    paint_tiles(painter, part, areas);
    return part.width * part.height;
}

bool painter_run(struct painter *painter, const struct grid *grid, int64_t *budget) {
    for (const struct area_summary *areas; (areas = object_walk_next(&painter->walk));)
        if ((*budget -= 1 + paint_group(painter, areas) / TILES_PER_WORK) <= 0)
            return false;
    if (painter->aspect == ASPECT_COSTS)
        add_up_costs(painter);
    else
        lay_over_tiles(painter, grid);
    *budget -= 1 + painter->window.width * painter->window.height / TILES_PER_WORK;
    return true;
}
