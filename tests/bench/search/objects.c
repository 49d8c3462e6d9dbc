// What objects cost: routes among them beside routes without, and edits among many beside few.
#include <stdio.h>

#include "common/base/random.h"
#include "tests/bench/search/workload.h"

enum { TEAMS = 8, CHANGES = 2000 };

// Each belongs to a team, and exists for the others.
static void add_areas(struct workload *workload, uint64_t *seed, int count, struct edit area) {
    const struct reference *reference = &workload->reference;
    while (count) {
        struct point at = reference_point(reference, random_next(seed) % reference_area(reference));
        if (!reference_stands(reference, at))
            continue;
        at = tiles_from_local(&workload->source.tiles, at);
        struct edit placed = area;
        placed.rect.x += at.x;
        placed.rect.y += at.y;
        placed.id = workload->edits.count + 1;
        placed.hidden_from = TEAM_BIT(--count % TEAMS);
        if (!ARRAY_PUSH(&workload->edits, placed))
            give_up("out of memory");
    }
}

static void as_a_team(const struct workload *workload, size_t trip, struct query *query) {
    (void)workload;
    query->has_team = true;
    query->team = (int64_t)(trip % TEAMS);
}

static void with_break_cost(const struct workload *workload, size_t trip, struct query *query) {
    (void)workload;
    query->break_cost = 1 + (int64_t)trip % 1000;
}

static double seconds_among(struct workload *workload, int towers, int gates, query_maker *make) {
    static const struct edit TOWER = {
        {-7, -7, 15, 15}, EDIT_KEEP, EDIT_KEEP, EDIT_PUT_AREA, .extra_cost = 200};
    static const struct edit GATE = {
        {0, 0, 3, 1}, EDIT_KEEP, OBSTACLE_SOLID, .kind = EDIT_PUT_AREA};
    size_t count = workload->edits.count;
    uint64_t seed = 3;
    add_areas(workload, &seed, towers, TOWER);
    add_areas(workload, &seed, gates, GATE);
    double seconds = best_seconds(workload, make);
    workload->edits.count = count;
    return seconds;
}

// Of putting an area or removing it again, among `others` that lie scattered or on one tile.
static double microseconds_to_change(const struct tiles *tiles, uint32_t others, bool is_stacked) {
    uint64_t seed = 4;
    struct problem problem;
    struct grid *grid = grid_new(tiles, NULL, &problem);
    double started = 0;
    for (uint32_t i = 0; grid && i < others + CHANGES; i++) {
        if (i == others)
            started = cpu_seconds();
        struct edit edit = {{tiles->bounds.x, tiles->bounds.y, 1, 1},
                            TERRAIN_ROAD,
                            EDIT_KEEP,
                            i > others && (i - others) % 2 ? EDIT_REMOVE : EDIT_PUT_AREA,
                            1,
                            .id = 1 + MIN(i, others)};
        edit.rect.x += is_stacked ? 0 : random_between(&seed, 0, tiles->bounds.width - 1);
        edit.rect.y += is_stacked ? 0 : random_between(&seed, 0, tiles->bounds.height - 1);
        struct grid *edited = grid_edit(grid, &edit, 1, &problem);
        grid_release(grid);
        grid = edited;
    }
    double seconds = cpu_seconds() - started;
    if (!grid)
        give_up(problem.message);
    grid_release(grid);
    return seconds * 1e6 / CHANGES;
}

void compare_objects(const struct paths *maps, const struct workload_options *options) {
    printf("%-26s %9s %9s %9s %9s %10s %9s %9s %9s\n", "map", "find, us", "8 gates", "1 tower",
           "all", "break cost", "put, us", "scattered", "stacked");
    for (size_t i = 0; i < maps->count; i++) {
        struct workload workload;
        workload_open(&workload, maps->items[i], options);
        double find = seconds_among(&workload, 0, 0, as_a_team);
        printf("%-26s %9.1f %8.2fx %8.2fx %8.2fx", workload.source.name,
               find * 1e6 / (double)workload.timed,
               seconds_among(&workload, 0, 8, as_a_team) / find,
               seconds_among(&workload, 1, 0, as_a_team) / find,
               seconds_among(&workload, 40, 8, as_a_team) / find);
        if (options->explosives)
            printf(" %9.2fx", seconds_among(&workload, 0, 0, with_break_cost) / find);
        else
            printf(" %10s", "-");
        const struct tiles *tiles = &workload.source.tiles;
        double put = microseconds_to_change(tiles, 64, false);
        printf(" %9.1f %8.2fx %8.2fx\n", put, microseconds_to_change(tiles, 65536, false) / put,
               microseconds_to_change(tiles, 65536, true) / put);
        workload_close(&workload);
    }
    puts("Routes are for 8 teams in turn, and \"all\" is 40 towers of 15x15 and 8 gates. Their CPU "
         "time\n"
         "is over that with no objects. A put among 65,536 objects is over one among 64.");
}
