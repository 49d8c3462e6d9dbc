// Local searches, held to the service's answers on seeded random queries.
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <wend/embed.h>
#include <wend/tile.h>

#include "common/base/random.h"
#include "tests/client/results.h"
#include "tests/support/scratch.h"

enum { WIDTH = 140, HEIGHT = 75, MOST_PLACES = 4, ROUNDS = 25, QUERIES_PER_ROUND = 30 };

// The work of making a profile's regions is at least this much.
enum { REGIONS_WORK = 500 };

#define P(x, y) ((struct wend_point){x, y})

static uint64_t seed;
static char letters[HEIGHT][WIDTH + 1];
static const char *rows[HEIGHT];
static struct wend_service *service;

static int32_t pick(int32_t low, int32_t high) {
    return random_between(&seed, low, high);
}

static bool one_in(int32_t odds) {
    return pick(1, odds) == 1;
}

// Patches of ground and walls, and a room in the bottom right corner that has no door.
static void draw_map(void) {
    for (int y = 0; y < HEIGHT; y++)
        rows[y] = memset(letters[y], '.', WIDTH);
    for (int i = 0; i < 160; i++) {
        char letter = "@@@@r=~W"[pick(0, 7)];
        int32_t left = pick(3, WIDTH - 12), top = pick(3, HEIGHT - 8), width = pick(1, 12);
        for (int32_t y = top + pick(0, 5); y >= top; y--)
            memset(&letters[y][left], letter, (size_t)width);
    }
    for (int y = HEIGHT - 10; y < HEIGHT; y++)
        memset(&letters[y][WIDTH - 20], '@', y == HEIGHT - 10 ? 20 : 1);
}

static int start(void **state) {
    (void)state;
    static int count;
    seed = (uint64_t)++count;
    draw_map();
    char text[HEIGHT][WIDTH + 1];
    for (int y = 0; y < HEIGHT; y++)
        *(char *)mempcpy(text[y], letters[y], WIDTH) = '\n';
    const char *map = scratch_write("field.map", text, sizeof text);
    const char *config =
        scratch_print("wendd.ini", "[profile crab]\nmoves = 4\nopen = 7\nroad = 2\n"
                                   "[profile walker]\nopen = 10\nroad = 10\n");
    const char *flags[] = {"--index", "walker,robot", "--cache", scratch_path("cache")};
    service = wend_service_start(SIZED(wend_service_options, &map, 1, config, .workers = 1,
                                       .flags = flags, .flag_count = COUNT_OF(flags)),
                                 NULL);
    return service == NULL;
}

// Of the one image in the cache. The caller frees it.
static char *image_path(void) {
    glob_t found;
    assert_int_equal(glob(scratch_path("cache/*.wendmap"), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    char *path = strdup(found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static int stop(void **state) {
    (void)state;
    wend_service_stop(service);
    char *path = image_path();
    int status = remove(path);
    free(path);
    return status;
}

static struct wend_client *connect_client(bool download_maps) {
    struct wend_client *connected = wend_service_connect(
        service, SIZED(wend_options, .download_maps = download_maps, .no_rings = !run_has_rings()),
        NULL);
    expect_rings(connected, run_has_rings());
    return connected;
}

static struct wend_world *open_offline(struct wend_point origin) {
    return wend_world_open_offline(
        SIZED(wend_map, .rows = rows, .row_count = HEIGHT, .origin = origin), NULL);
}

// ---- Random queries

// A query, with room for what it points to.
struct random_query {
    struct wend_query query;
    struct wend_rect bounds, targets[MOST_PLACES], avoid[MOST_PLACES], stop_at[MOST_PLACES];
    struct wend_point points[MOST_PLACES];
    struct wend_profile profile;
    struct wend_cost costs[3];
};

// Usually near the start, and seldom off the map.
static struct wend_point pick_point(const struct random_query *self) {
    struct wend_rect map = self->bounds;
    struct wend_point from = self->query.from;
    if (one_in(200))
        return P(map.x - 1, INT32_MIN);
    if (one_in(3))
        return P(map.x + pick(0, WIDTH - 4), map.y + pick(0, HEIGHT - 4));
    int32_t x = from.x - map.x + pick(-12, 12), y = from.y - map.y + pick(-12, 12);
    return P(map.x + CLAMP(x, 0, WIDTH - 4), map.y + CLAMP(y, 0, HEIGHT - 4));
}

static size_t pick_rects(const struct random_query *self, struct wend_rect *rects, int32_t side) {
    for (size_t i = 0; i < MOST_PLACES; i++) {
        struct wend_point at = pick_point(self);
        rects[i] = (struct wend_rect){at.x, at.y, pick(1, side), pick(1, side)};
    }
    return (size_t)pick(0, MOST_PLACES);
}

static void pick_unit(struct random_query *self, bool is_configured) {
    static const char *const NAMES[] = {"robot", "vehicle", "westward", "crab", NULL};
    struct wend_query *query = &self->query;
    query->explosives = one_in(4);
    query->break_cost = one_in(3) ? (uint32_t)pick(1, 400) : 0;
    query->has_team = !one_in(4);
    query->team = query->has_team ? (uint32_t)pick(0, 2) : 0;
    if (!one_in(5)) {
        query->profile = NAMES[pick(0, is_configured ? 4 : 2)];
        return;
    }
    self->costs[0] = (struct wend_cost){"open", (uint32_t)pick(5, 6), one_in(2) ? 0 : 11};
    self->costs[1] = (struct wend_cost){"road", 3, 0};
    self->costs[2] = (struct wend_cost){one_in(20) ? "lava" : "deep", 9, 0};
    self->profile = (struct wend_profile){sizeof self->profile, (uint32_t)pick(1, 3),
                                          one_in(3) ? 4 : 8, self->costs, (size_t)pick(1, 3)};
    query->inline_profile = &self->profile;
}

static void pick_route_options(struct random_query *self) {
    struct wend_query *query = &self->query;
    query->shape = (enum wend_shape)pick(0, 2);
    query->direct = (enum wend_direct)pick(0, 2);
    query->unstick = one_in(3);
    query->drop_last = one_in(8);
    query->max_steps = one_in(5) ? (uint32_t)pick(1, 30) : 0;
    query->has_max_steps = one_in(30);
    query->seek = one_in(query->max_steps ? 2 : 100);
    query->stop_at = self->stop_at;
    query->stop_at_count = one_in(5) ? pick_rects(self, self->stop_at, 4) : 0;
}

static void pick_goal_options(struct wend_query *query) {
    query->range = one_in(4) ? (uint32_t)pick(1, 6) : 0;
    query->has_range = one_in(15);
    query->sight = one_in(query->range || query->has_range ? 2 : 100);
    query->next_to = one_in(query->range ? 30 : 6);
    query->nearest = one_in(3);
}

// Now and then it is also true of a kind that doesn't take the field.
static bool takes(bool is_taken) {
    return is_taken || one_in(150);
}

static void pick_query(struct random_query *self, struct wend_world *world, bool is_configured) {
    static const enum wend_kind KINDS[] = {WEND_FIND,     WEND_FIND,  WEND_FIND,     WEND_FIND_ANY,
                                           WEND_FIND_ANY, WEND_FLEE,  WEND_LINE,     WEND_REACH,
                                           WEND_COSTS,    WEND_FIELD, WEND_REACHABLE};
    enum wend_kind kind = KINDS[pick(0, COUNT_OF(KINDS) - 1)];
    *self = (struct random_query){{sizeof self->query, kind, random_next(&seed), .world = world},
                                  .bounds = wend_world_bounds(world)};
    struct wend_query *query = &self->query;
    struct wend_rect map = self->bounds;
    query->from = P(map.x + pick(0, WIDTH - 1), map.y + pick(0, HEIGHT - 1));
    for (size_t i = 0; i < MOST_PLACES; i++)
        self->points[i] = pick_point(self);
    pick_unit(self, is_configured);
    query->avoid = self->avoid;
    query->avoid_count = one_in(5) ? pick_rects(self, self->avoid, 4) : 0;

    bool is_find = kind == WEND_FIND || kind == WEND_FIND_ANY;
    bool has_lists = kind == WEND_COSTS || kind == WEND_FIELD;
    bool has_targets = kind == WEND_FIND ? one_in(5) : is_find || has_lists;
    if (takes(kind == WEND_FIND ? !has_targets : kind == WEND_LINE || kind == WEND_REACHABLE))
        query->to = pick_point(self);
    if (takes(has_targets)) {
        query->target_count = pick_rects(self, self->targets, kind == WEND_COSTS ? 1 : 3);
        query->targets = self->targets;
    }
    if (takes(is_find))
        pick_goal_options(query);
    if (takes(is_find || kind == WEND_FLEE))
        pick_route_options(self);
    query->threats = query->sources = self->points;
    query->threat_count = takes(kind == WEND_FLEE) ? (size_t)pick(0, MOST_PLACES) : 0;
    query->source_count = takes(kind == WEND_COSTS) ? (size_t)pick(0, MOST_PLACES) : 0;
    query->max_cost = takes(kind == WEND_REACH) ? (uint64_t)pick(0, 600) : 0;
    if (kind == WEND_FLEE || kind == WEND_FIELD)
        query->range = (uint32_t)pick(0, 8);
    if (takes(kind == WEND_FIELD) && !one_in(8))
        query->rect = (struct wend_rect){map.x + pick(0, 60), map.y + pick(0, 30), 70, 40};
    query->with_costs = takes(kind == WEND_FIELD) && one_in(2);
    if (has_lists)
        query->from = P(0, 0);
}

static struct wend_change pick_passage(struct wend_rect map) {
    struct wend_change change = {sizeof change, .id = (uint64_t)pick(1, 12)};
    struct wend_point place = {map.x + pick(0, WIDTH - 1), map.y + pick(0, HEIGHT / 2 - 1)};
    if (one_in(2)) {
        change.kind = WEND_PUT_LINK;
        change.from = place;
        change.to = P(map.x + pick(0, WIDTH - 1), map.y + pick(HEIGHT / 2, HEIGHT - 1));
        change.cost = (uint32_t)pick(1, 300);
        change.one_way = one_in(2);
    } else {
        change.kind = WEND_PUT_FENCE;
        change.rect = (struct wend_rect){place.x, place.y, pick(1, 40), pick(1, 40)};
        change.side = (enum wend_side)pick(WEND_SIDE_NORTH, WEND_SIDE_WEST);
        change.stops = one_in(2) ? WEND_STOPS_BOTH : WEND_STOPS_ENTERING;
    }
    return change;
}

static struct wend_change pick_change(struct wend_rect map) {
    if (one_in(6))
        return pick_passage(map);
    static const char *const TERRAINS[] = {NULL, NULL, "open", "road", "water"};
    int32_t width = one_in(4) ? pick(1, 70) : pick(1, 4), height = width < 3 ? pick(1, HEIGHT) : 2;
    struct wend_change change = {
        sizeof change,
        .rect = {map.x + pick(0, WIDTH - width), map.y + pick(0, HEIGHT - height), width, height}};
    if (one_in(8))
        return (struct wend_change){sizeof change, WEND_REMOVE, .id = (uint64_t)pick(1, 12)};
    if (one_in(8)) {
        change.kind = WEND_RESET;
        return change;
    }
    change.terrain = TERRAINS[pick(0, 4)];
    change.obstacle = (enum wend_obstacle)pick(WEND_OBSTACLE_NONE, WEND_OBSTACLE_SOLID);
    if (one_in(3))
        return change;
    change.kind = WEND_PUT_AREA;
    change.id = (uint64_t)pick(1, 12);
    change.rect.y -= 1;
    change.rect.height += pick(0, 20);
    change.extra_cost = one_in(2) ? (uint32_t)pick(1, 300) : 0;
    change.teams = (uint64_t)pick(0, 7);
    return change;
}

// ---- Comparing

#define ASSERT_SAME(member) assert_int_equal(here->member, there->member)
#define ASSERT_SAME_LIST(items, count)                                                             \
    assert_true(here->count == there->count &&                                                     \
                (!here->count ||                                                                   \
                 memcmp(here->items, there->items, here->count * sizeof *here->items) == 0))

static void assert_same(const struct wend_result *here, const struct wend_result *there) {
    assert_string_equal(here->message, there->message);
    ASSERT_SAME(status);
    ASSERT_SAME(code);
    ASSERT_SAME(kind);
    ASSERT_SAME(tag);
    ASSERT_SAME(version);
    ASSERT_SAME(reason);
    ASSERT_SAME(stage);
    ASSERT_SAME(cost);
    ASSERT_SAME(target);
    ASSERT_SAME(moved);
    ASSERT_SAME(clear);
    ASSERT_SAME(reachable);
    ASSERT_SAME(work);
    ASSERT_SAME_LIST(path, path_count);
    ASSERT_SAME_LIST(obstacles, obstacle_count);
    ASSERT_SAME_LIST(links, link_count);
    ASSERT_SAME_LIST(reached, reached_count);
    ASSERT_SAME_LIST(costs, cost_count);
    struct wend_rect rect = here->field.rect;
    assert_memory_equal(&rect, &there->field.rect, sizeof rect);
    assert_int_equal(!here->field_costs, !there->field_costs);
    if (here->field_costs)
        assert_memory_equal(here->field_costs, there->field_costs,
                            (size_t)rect.width * (size_t)rect.height * sizeof(uint32_t));
    if (rect.width)
        assert_memory_equal(here->field.directions, there->field.directions,
                            (size_t)rect.width * (size_t)rect.height);
}

// What a view says must fit the query's result, and leave that as it is.
static void assert_view_agrees(const struct wend_query *query, const struct wend_result *result) {
    const struct wend_view *view = wend_query_view(query, NULL);
    if (result->path_count) {
        uint64_t cost = wend_route_cost(view, result->path, result->path_count);
        bool is_cut_line = query->direct == WEND_DIRECT_ALWAYS && result->path_count == 2 &&
                           (query->drop_last || result->status == WEND_PARTIAL);
        assert_int_not_equal(cost, WEND_NO_ROUTE);
        assert_int_equal(wend_route_walkable(view, result->path, result->path_count),
                         result->path_count);
        assert_true(cost == result->cost || query->shape == WEND_SHAPE_SMOOTH || is_cut_line);
        assert_true(wend_reachable(view, result->path[0], result->path[result->path_count - 1]));
    }
    if (query->avoid_count || result->status != WEND_OK)
        return;
    if (query->kind == WEND_LINE) {
        assert_int_equal(wend_line_is_clear(view, query->from, query->to), result->clear);
        assert_int_equal(wend_can_stand(view, query->to),
                         wend_reachable(view, query->to, query->to));
    }
    if (query->kind == WEND_REACHABLE)
        assert_int_equal(wend_reachable(view, query->from, query->to), result->reachable);
    for (size_t i = 0; i < result->cost_count; i++) {
        struct wend_rect target = query->targets[i % query->target_count];
        assert_int_equal(
            wend_reachable(view, query->sources[i / query->target_count], P(target.x, target.y)),
            result->costs[i] != WEND_NO_ROUTE);
    }
}

// Edits both worlds alike, and asks `local` at once what the service is asked about `served`.
static void compare_worlds(struct wend_client *client, struct wend_world *served,
                           struct wend_world *local) {
    size_t statuses[WEND_ERROR + 1] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < QUERIES_PER_ROUND; i++) {
            struct random_query random;
            pick_query(&random, served, local == served);
            const struct wend_result *there =
                wend_wait(client, wend_submit(client, &random.query), PATIENCE_MS);
            random.query.world = local;
            const struct wend_result *here = wend_ask(&random.query, (uint32_t)pick(0, 300));
            if (here->status == WEND_BUSY) {
                statuses[WEND_BUSY]++;
                here = wend_ask(&random.query, 0);
            }
            statuses[here->status]++;
            assert_ptr_equal(here->world, local);
            assert_view_agrees(&random.query, here);
            assert_same(here, there);
        }
        for (int32_t left = pick(1, 3); left; left--) {
            struct wend_change change = pick_change(wend_world_bounds(served));
            expect_result(client, wend_world_change(served, &change, 1, 0), WEND_OK);
            assert_true(local == served || wend_world_change_offline(local, &change, 1, NULL));
        }
    }
    for (enum wend_status status = WEND_OK; status <= WEND_ERROR; status++)
        assert_true(statuses[status] >= 5 || status == WEND_EXPIRED || status == WEND_CANCELLED);
}

static uint64_t work_of_regions(struct wend_world *world) {
    return wend_ask(SIZED(wend_query, WEND_REACHABLE, .world = world, .profile = "robot",
                          .with_work = true),
                    0)
        ->work;
}

static void expect_image_unused(void) {
    struct wend_client *client = connect_client(false);
    struct wend_query query = {sizeof query, .world = open_world(client, "field"),
                               .profile = "robot", .to = {1, HEIGHT - 1}};
    assert_true(work_of_regions(query.world) >= REGIONS_WORK);
    assert_same(wend_ask(&query, 0), expect_result(client, wend_submit(client, &query), WEND_OK));
    wend_client_free(client);
}

TEST(a_mapped_image_lends_its_tables) {
    struct wend_client *client = connect_client(false);
    struct wend_world *world = open_world(client, "field");
    assert_int_equal(work_of_regions(world), 0);
    compare_worlds(client, world, world);
    wend_client_free(client);
}

TEST(a_downloaded_map_makes_its_own) {
    struct wend_client *client = connect_client(true);
    struct wend_world *world = open_world(client, "field");
    assert_true(work_of_regions(world) >= REGIONS_WORK);
    assert_int_equal(work_of_regions(open_world(client, "field")), 0); // they share the map's
    compare_worlds(client, world, world);
    wend_client_free(client);
}

TEST(tables_that_anyone_could_have_written_are_not_used) {
    char *path = image_path();
    assert_int_equal(chmod(path, 0666), 0);
    free(path);
    expect_image_unused();
}

// The service keeps the file that it has mapped.
TEST(damaged_tables_are_not_used) {
    static char bytes[4 << 20];
    char *path = image_path();
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    assert_in_range(size, 1, sizeof bytes - 1);
    bytes[size - 1] ^= 1;
    const char *copy = scratch_write("damaged", bytes, size);
    assert_true(chmod(copy, 0644) == 0 && rename(copy, path) == 0);
    free(path);
    expect_image_unused();
}

TEST(uploads_and_offline_worlds_answer_alike) {
    struct wend_client *client = connect_client(false);
    struct wend_point origin = {-50, 1000};
    wend_map_put(client, SIZED(wend_map, "u", rows, HEIGHT, .origin = origin), 0);
    struct wend_world *world = open_world(client, "u");
    compare_worlds(client, world, world);
    struct wend_world *offline = open_offline(origin);
    compare_worlds(client, open_world(client, "u"), offline);
    wend_world_close(offline);
    wend_client_free(client);
}

// ---- Single cases

TEST(an_empty_list_of_targets_is_no_path) {
    struct wend_client *client = connect_client(false);
    struct wend_query query = {sizeof query, WEND_FIND_ANY, .world = open_world(client, "field"),
                               .from = {1, 1}};
    for (int nearest = 0; nearest <= 1; nearest++) {
        query.nearest = nearest;
        const struct wend_result *there =
            expect_result(client, wend_submit(client, &query), WEND_NO_PATH);
        assert_int_equal(there->reason, WEND_REASON_BLOCKED_GOAL);
        assert_same(wend_ask(&query, 0), there);
    }
    wend_client_free(client);
}

static void expect_refusal(const struct wend_query *query, enum wend_code code, const char *words) {
    const struct wend_result *result = wend_ask(query, 0);
    assert_int_equal(result->status, WEND_ERROR);
    assert_int_equal(result->code, code);
    assert_contains(result->message, words);
}

TEST(mistakes_are_named) {
    const enum wend_code invalid = WEND_CODE_INVALID;
    struct wend_client *client = connect_client(false);
    struct wend_world *world = wend_world_open(client, "field", 0, NULL);
    expect_refusal(SIZED(wend_query, .world = world), WEND_CODE_UNKNOWN_WORLD, "no local copy");
    RUN_UNTIL(client, wend_world_bounds(world).width);
    expect_refusal(NULL, invalid, "world");
    expect_refusal(SIZED(wend_query, .map = "field"), invalid, "world");
    expect_refusal(&(struct wend_query){.world = world}, invalid, "struct_size");
    expect_refusal(SIZED(wend_query, .world = world, .map = "field"), invalid, "not both");
    expect_refusal(SIZED(wend_query, WEND_STATS, .world = world), invalid, "kind");
    expect_refusal(SIZED(wend_query, .world = world, .profile = "boat"), invalid, "boat");
    expect_refusal(SIZED(wend_query, .world = world, .shape = 3), invalid, "shape");
    expect_refusal(SIZED(wend_query, .world = world, .priority = 3), invalid, "priority");
    expect_refusal(SIZED(wend_query, .world = world, .avoid_count = 1), invalid, "avoid");
    expect_refusal(SIZED(wend_query, .world = world, .profile = "robot",
                         .inline_profile = SIZED(wend_profile, .size = 1)),
                   invalid, "not both");
    struct wend_world *flags = wend_tile_world_open_offline(NULL, NULL);
    expect_refusal(SIZED(wend_query, .world = flags), invalid, "grid");
    wend_world_close(flags);
    wend_client_free(client);
}

TEST(max_work_bounds_a_call_and_keeps_its_regions) {
    struct wend_world *world = open_offline(P(0, 0));
    struct wend_query query = {sizeof query, WEND_REACHABLE, .world = world, .to = {WIDTH - 1, 0},
                               .with_work = true};
    int calls = 1;
    for (; wend_ask(&query, 1)->status == WEND_BUSY; calls++)
        assert_true(calls < 100);
    assert_true(calls > 3 && wend_ask(&query, 1)->reachable);

    query = (struct wend_query){sizeof query, WEND_REACH, .world = world, .max_cost = 1000000,
                                .with_work = true};
    const struct wend_result *result = wend_ask(&query, 500);
    assert_true(result->status == WEND_BUSY && !result->reached_count);
    assert_in_range(result->work, 500, 600);
    assert_true(wend_ask(&query, 0)->reached_count > WIDTH * HEIGHT / 2);
    wend_world_close(world);
}

TEST(earning_tables_leaves_a_search_its_work) {
    struct wend_world *world = open_offline(P(0, 0));
    struct wend_query query = {sizeof query, .world = world, .profile = "robot",
                               .to = {WIDTH - 22, HEIGHT - 1}, .with_work = true};
    work_of_regions(world);
    uint64_t first = wend_ask(&query, 0)->work, last = first;
    for (int i = 0; last >= first / 2; i++) {
        assert_true(i < 2000);
        const struct wend_result *result = wend_ask(&query, 2 * (uint32_t)first);
        assert_int_equal(result->status, WEND_OK);
        last = result->work;
    }
    wend_world_close(world);
}

TEST(a_refused_edit_is_undone_here_too) {
    struct wend_client *client = connect_client(false);
    struct wend_world *world = open_world(client, "field");
    const struct wend_view *view = wend_world_view(world, NULL, NULL, false, NULL);
    static struct wend_edit too_many[1 << 17];
    for (size_t i = 0; i < COUNT_OF(too_many); i++)
        too_many[i] = (struct wend_edit){{1, 0, 1, 1}, NULL, WEND_OBSTACLE_SOLID};
    wend_ticket ticket = wend_world_edit(world, too_many, COUNT_OF(too_many), 0);
    assert_false(wend_reachable(view, P(0, 0), P(1, 0)));
    expect_result(client, ticket, WEND_ERROR);
    assert_true(wend_reachable(view, P(0, 0), P(1, 0)));
    wend_close(client);
    assert_int_equal(wend_ask(SIZED(wend_query, .world = world, .to = {2, 0}), 0)->cost, 20);
    wend_client_free(client);
}

struct player {
    pthread_t thread;
    struct wend_client *client;
    struct wend_world *world;
    uint64_t total_cost;
};

static void *play(void *argument) {
    struct player *player = argument;
    struct wend_query query = {sizeof query, .world = player->world, .profile = "robot"};
    for (int32_t i = 0; i < 300; i++) {
        if (i % 100 == 99)
            set_obstacle(player->world, 9, i / 100, WEND_OBSTACLE_SOLID);
        query.to = P(i % WIDTH, HEIGHT - 1);
        player->total_cost += wend_ask(&query, 0)->cost;
    }
    return NULL;
}

TEST(threads_share_what_a_map_earns) {
    struct player players[3];
    for (size_t i = 0; i < COUNT_OF(players); i++) {
        players[i] = (struct player){.client = connect_client(true)};
        players[i].world = open_world(players[i].client, "field");
    }
    for (size_t i = 0; i < COUNT_OF(players); i++)
        assert_int_equal(pthread_create(&players[i].thread, NULL, play, &players[i]), 0);
    struct player alone = {.world = open_offline(P(0, 0))};
    play(&alone);
    for (size_t i = 0; i < COUNT_OF(players); i++) {
        pthread_join(players[i].thread, NULL);
        assert_int_equal(players[i].total_cost, alone.total_cost);
        wend_client_free(players[i].client);
    }
    wend_world_close(alone.world);
}

#define WITH_SERVICE(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_SERVICE(a_mapped_image_lends_its_tables),
        WITH_SERVICE(a_downloaded_map_makes_its_own),
        WITH_SERVICE(tables_that_anyone_could_have_written_are_not_used),
        WITH_SERVICE(damaged_tables_are_not_used),
        WITH_SERVICE(uploads_and_offline_worlds_answer_alike),
        WITH_SERVICE(an_empty_list_of_targets_is_no_path),
        WITH_SERVICE(mistakes_are_named),
        WITH_SERVICE(max_work_bounds_a_call_and_keeps_its_regions),
        WITH_SERVICE(earning_tables_leaves_a_search_its_work),
        WITH_SERVICE(a_refused_edit_is_undone_here_too),
        WITH_SERVICE(threads_share_what_a_map_earns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
