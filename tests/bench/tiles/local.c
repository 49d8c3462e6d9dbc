// Times libwend's local answers, over up to 10 tiles of a map square with scattered walls.
#include <stdio.h>
#include <wend/tile.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/random.h"

enum { SIDE = 64, WALLS = 400, QUERIES = 1000, ROUNDS = 200 };

static struct wend_tile_place pick_place(uint64_t *seed, int32_t least, int32_t most) {
    int32_t x = random_between(seed, least, most);
    return (struct wend_tile_place){.x = x, .z = random_between(seed, least, most)};
}

// Nanoseconds for each in the fastest round, or -1 if one is refused.
static double time_queries(struct wend_world *world, enum wend_tile_kind kind) {
    static struct wend_tile_query queries[QUERIES];
    uint64_t seed = 1;
    for (int i = 0; i < QUERIES; i++) {
        struct wend_tile_place from = pick_place(&seed, 10, SIDE - 11),
                               by = pick_place(&seed, -10, 10);
        queries[i] = (struct wend_tile_query){sizeof *queries,
                                              kind,
                                              .world = world,
                                              .src = from,
                                              .dest = {.x = from.x + by.x, .z = from.z + by.z},
                                              .target = WEND_TILE_CREATURE,
                                              .dx = by.x < 0 ? -1 : 1,
                                              .dz = by.z % 2};
    }
    int64_t fastest = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        for (int i = 0; i < QUERIES; i++)
            if (!wend_tile_ask(&queries[i], NULL))
                return -1;
        int64_t spent = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
        fastest = MIN(fastest, spent);
    }
    return (double)fastest / QUERIES;
}

int main(void) {
    static struct wend_tile_edit walls[WALLS];
    uint64_t seed = 2;
    for (int i = 0; i < WALLS; i++)
        walls[i] = (struct wend_tile_edit){WEND_TILE_EDIT_WALL, pick_place(&seed, 0, SIDE - 1),
                                           .angle = i % 4, .block_range = true};
    struct wend_world *world = wend_tile_world_open_offline(NULL, NULL);
    if (!world || !wend_tile_world_edit_offline(world, walls, WALLS, NULL))
        return 1;
    printf("step %.0f ns, sight %.0f ns, reach %.0f ns, distance %.0f ns\n",
           time_queries(world, WEND_TILE_STEP), time_queries(world, WEND_TILE_SIGHT),
           time_queries(world, WEND_TILE_REACHED), time_queries(world, WEND_TILE_DISTANCE));
    wend_world_close(world);
    return 0;
}
