// Answers that can't wait for a tick, on a world with no service. A wall that would shut the miner
// in is refused, and the miner then takes the nearest ore until none that it can reach is left.
#include <inttypes.h>
#include <stdio.h>
#include <wend/wend.h>

static const char *const MINE[] = {
    "......#....r", //
    "............", //
    "......#..###", //
    "...r.....#.r", //
};
static const struct wend_point DEPOT = {8, 3};

// It is built only if the miner could still get to the depot.
static void try_wall(struct wend_world *world, struct wend_point miner, struct wend_rect wall) {
    struct wend_query query = {sizeof query, WEND_REACHABLE, .world = world,  .from = miner,
                               .to = DEPOT,  .avoid = &wall, .avoid_count = 1};
    bool is_allowed = wend_ask(&query, 0)->reachable;
    if (is_allowed)
        wend_world_edit(world, &(struct wend_edit){wall, NULL, WEND_OBSTACLE_SOLID}, 1, 0);
    printf("a wall at %d,%d is %s\n", wall.x, wall.y, is_allowed ? "built" : "refused");
}

static void mine_all(struct wend_world *world, struct wend_point miner) {
    const struct wend_view *view = wend_world_view(world, NULL, NULL, false, NULL);
    struct wend_rect ore[] = {{11, 0, 1, 1}, {3, 3, 1, 1}, {11, 3, 1, 1}};
    size_t count = sizeof ore / sizeof *ore;
    while (wend_reachable(view, miner, DEPOT)) {
        // The list may be empty, which is one more way to have no route.
        struct wend_query query = {sizeof query,   WEND_FIND_ANY,  .world = world,
                                   .from = miner,  .targets = ore, .target_count = count,
                                   .next_to = true};
        const struct wend_result *route = wend_ask(&query, 0);
        if (route->status != WEND_OK)
            break;
        struct wend_rect mined = ore[route->target];
        printf("the miner mines %d,%d after a walk that costs %" PRIu64 "\n", mined.x, mined.y,
               route->cost);
        miner = route->path[route->path_count - 1];
        wend_world_edit(world, &(struct wend_edit){mined, NULL, WEND_OBSTACLE_NONE}, 1, 0);
        ore[route->target] = ore[--count];
    }
    printf("no ore is in reach, and %zu is left\n", count);
}

int main(void) {
    struct wend_error error;
    struct wend_map map = {sizeof map, .rows = MINE, .row_count = sizeof MINE / sizeof *MINE};
    struct wend_world *world = wend_world_open_offline(&map, &error);
    if (!world) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    struct wend_point miner = {0, 0};
    try_wall(world, miner, (struct wend_rect){6, 1, 1, 1});
    try_wall(world, miner, (struct wend_rect){6, 3, 1, 1});
    mine_all(world, miner);
    wend_world_close(world);
}
