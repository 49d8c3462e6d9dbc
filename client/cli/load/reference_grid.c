#include "client/cli/load/reference_grid.h"

#include <string.h>

#include "client/cli/backend.h"
#include "common/grid/fences.h"

// These two are false when memory is short.
static bool add_fence(struct reference_grid *grid, const struct fence *fence) {
    if (!grid->stops && !(grid->stops = calloc(tiles_count(&grid->tiles), 1)))
        return false;
    unsigned leaving = (unsigned)(fence->stops != STOPS_ENTERING) << fence->side;
    unsigned entering = (unsigned)(fence->stops != STOPS_LEAVING)
                        << (fence->side + DIRECTION_COUNT / 2) % DIRECTION_COUNT;
    struct rect edges = fence_edges(fence, grid->tiles.bounds);
    for (int32_t y = edges.y; y < edges.y + edges.height; y++)
        for (int32_t x = edges.x; x < edges.x + edges.width; x++)
            grid->stops[y * grid->tiles.bounds.width + x] |= (uint8_t)(leaving | entering);
    return true;
}

static bool add_link(struct reference_grid *grid, const struct link *link) {
    if (link->max_size && link->max_size < grid->rules.size)
        return true;
    uint32_t from = reference_grid_index(grid, link->from);
    uint32_t to = reference_grid_index(grid, link->to);
    return ARRAY_PUSH(&grid->links, (struct reference_link){from, to, link->cost}) &&
           (link->one_way ||
            ARRAY_PUSH(&grid->links, (struct reference_link){to, from, link->cost}));
}

static int compare_links(const void *left, const void *right) {
    const struct reference_link *a = left, *b = right;
    return (a->from > b->from) - (a->from < b->from);
}

static bool add_passages(struct reference_grid *grid, const struct wend_world *world) {
    for (struct edit edit = {0}; world_next_object(world, &edit);)
        if ((edit.kind == EDIT_PUT_FENCE && !add_fence(grid, &edit.fence)) ||
            (edit.kind == EDIT_PUT_LINK && !add_link(grid, &edit.link)))
            return false;
    if (grid->links.count)
        qsort(grid->links.items, grid->links.count, sizeof *grid->links.items, compare_links);
    return true;
}

bool reference_grid_from_world(struct reference_grid *grid, const struct wend_world *world,
                               const struct wend_view *view, bool explosives,
                               struct problem *problem) {
    if (!world_copy_tiles(world, &grid->tiles, problem))
        return false;
    const struct wend_profile *profile = wend_view_profile(view);
    grid->rules = (struct rules){.size = profile->size,
                                 .moves = profile->moves,
                                 .explosives = explosives,
                                 .terrain_count = grid->tiles.terrains.count};
    for (size_t i = 0; i < profile->cost_count; i++) {
        const struct wend_cost *cost = &profile->costs[i];
        int terrain = terrain_find(&grid->tiles.terrains, cost->terrain, strlen(cost->terrain));
        if (terrain >= 0)
            grid->rules.costs[terrain] = (struct step_cost){cost->straight, cost->diagonal};
    }
    return add_passages(grid, world) || FAIL_NO_MEMORY(problem);
}

void reference_grid_free(struct reference_grid *grid) {
    tiles_free(&grid->tiles);
    free(grid->stops);
    ARRAY_FREE(&grid->links);
}

struct step_cost reference_grid_cost(const struct reference_grid *grid, struct point at) {
    struct step_cost sum = {0};
    for (int32_t down = 0; down < (int32_t)grid->rules.size; down++) {
        for (int32_t right = 0; right < (int32_t)grid->rules.size; right++) {
            struct point under = {at.x + right, at.y + down};
            if (!rect_contains(grid->tiles.bounds, under))
                return (struct step_cost){0};
            uint8_t tile = grid->tiles.cells[reference_grid_index(grid, under)];
            if (!rules_allow(&grid->rules, tile))
                return (struct step_cost){0};
            sum.straight += grid->rules.costs[tile_terrain(tile)].straight;
            sum.diagonal += grid->rules.costs[tile_terrain(tile)].diagonal;
        }
    }
    return sum;
}

// Of a straight step from a position that the unit stands on.
static bool can_step(const struct reference_grid *grid, struct point from, struct point to) {
    if (!reference_grid_cost(grid, to).straight)
        return false;
    int direction = direction_toward(from, to);
    struct point edge = edge_of_step(from, direction);
    int32_t size = (int32_t)grid->rules.size;
    for (int32_t i = 0; grid->stops && i < size * size; i++) {
        struct point crossed = {edge.x + i % size, edge.y + i / size};
        if (grid->stops[reference_grid_index(grid, crossed)] & 1 << direction)
            return false;
    }
    return true;
}

uint32_t reference_grid_step(const struct reference_grid *grid, struct point from, int direction) {
    struct point to = point_along(from, direction, 1);
    if (direction % 2 == 0)
        return can_step(grid, from, to) ? reference_grid_cost(grid, to).straight : 0;
    struct point sideways = {to.x, from.y}, upright = {from.x, to.y};
    bool has_room = grid->rules.moves == 8 && can_step(grid, from, sideways) &&
                    can_step(grid, sideways, to) && can_step(grid, from, upright) &&
                    can_step(grid, upright, to);
    return has_room ? reference_grid_cost(grid, to).diagonal : 0;
}

static size_t first_link_from(const struct reference_grid *grid, uint32_t from) {
    size_t low = 0, high = grid->links.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (grid->links.items[middle].from < from)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct reference_link *reference_grid_link(const struct reference_grid *grid, uint32_t from,
                                                 const struct reference_link *link) {
    const struct reference_link *links = grid->links.items;
    for (size_t i = link ? (size_t)(link - links) + 1 : first_link_from(grid, from);
         i < grid->links.count && links[i].from == from; i++)
        if (reference_grid_cost(grid, reference_grid_point(grid, links[i].to)).straight)
            return &links[i];
    return NULL;
}
