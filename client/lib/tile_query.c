// Queries about tile-flag worlds, sent to the service or answered here.
#include "client/lib/base/convert.h"
#include "client/lib/client.h"
#include "client/lib/query.h"
#include "common/wire/flags.h"

_Static_assert((int)WEND_TILE_FIND == FLAG_QUERY_FIND &&
                   (int)WEND_TILE_FLAGGED == FLAG_QUERY_FLAGGED &&
                   (int)WEND_TILE_GROUND == TARGET_ITEM && (int)WEND_TILE_LOC == TARGET_LOC &&
                   (int)WEND_COLLISION_LINE_OF_SIGHT == COLLISION_LINE_OF_SIGHT &&
                   (int)WEND_TILE_NO_ROUTE == ROUTE_NONE,
               "the enums run in step");

static int32_t shape_of(const struct wend_tile_query *given) {
    if (given->target == WEND_TILE_LOC)
        return given->shape;
    return given->target == WEND_TILE_CREATURE ? SHAPE_CREATURE : SHAPE_BARE_TILE;
}

// Leaves it to flag_query_check() to hold the fields to their ranges.
static bool tile_query_from(const struct wend_tile_query *given, struct flag_query *query,
                            struct problem *problem) {
    if (!check_choice(given->kind, FLAG_QUERY_KIND_COUNT, "kind", problem) ||
        !check_choice(given->target, FLAG_TARGET_COUNT, "target", problem))
        return false;
    if (given->shape && given->target != WEND_TILE_LOC)
        return FAIL(problem, PROBLEM_INVALID, "shape: it needs the target WEND_TILE_LOC");
    *query = (struct flag_query){
        .kind = (enum flag_query_kind)given->kind,
        .level = given->src.level,
        .dest_level = given->dest.level,
        .src = rect_of_place(given->src),
        .dest = rect_of_place(given->dest),
        .offset = {given->dx, given->dz},
        .angle = given->angle,
        .shape = shape_of(given),
        .block_access = (int32_t)given->block_access,
        .collision = (int32_t)given->collision,
        .target = (int32_t)given->target,
        .max_waypoints = given->max_waypoints ? (int32_t)given->max_waypoints : DEFAULT_WAYPOINTS,
        .range = given->range,
        .extra = given->mask,
        .move_near = !given->must_arrive,
        .symmetric = given->symmetric,
        .stop_at_void = given->stop_at_void,
        .seed = given->seed};
    return true;
}

// `tiles` has room for the answer's.
static struct wend_tile_answer public_answer(enum flag_query_kind kind,
                                             const struct flag_answer *answer,
                                             struct wend_tile *tiles) {
    for (size_t i = 0; i < answer->tiles.count; i++)
        tiles[i] = (struct wend_tile){answer->tiles.items[i].x, answer->tiles.items[i].y};
    return (struct wend_tile_answer){.kind = (enum wend_tile_kind)kind,
                                     .yes = answer->yes,
                                     .number = answer->number,
                                     .tiles = tiles,
                                     .tile_count = answer->tiles.count,
                                     .outcome = (enum wend_tile_outcome)answer->outcome,
                                     .cut = answer->cut,
                                     .allocated = answer->allocated};
}

static bool read_answer(struct client_request *request, struct fields *reply) {
    enum flag_query_kind kind = flag_query_kind_named(request->op);
    struct flag_answer answer = {0};
    struct wend_tile_answer *copy = NULL;
    if (field_flag_answer(reply, kind, &answer))
        copy = request_alloc(request, 1, sizeof *copy + answer.tiles.count * sizeof *copy->tiles,
                             reply->problem);
    if (copy)
        *copy = public_answer(kind, &answer, (struct wend_tile *)(copy + 1));
    flag_answer_free(&answer);
    request->result.tile = copy;
    return copy;
}

wend_ticket wend_tile_submit(struct wend_client *client, const struct wend_tile_query *query) {
    struct problem problem;
    struct wend_tile_query given;
    struct flag_query checked = {0};
    bool sound = copy_sized(&given, sizeof given, query, "wend_tile_query", &problem) &&
                 tile_query_from(&given, &checked, &problem) &&
                 flag_query_check(&checked, &problem);
    struct client_request *request =
        query_new(client, WEND_TILE_QUERY, FLAG_QUERY_FIELDS[checked.kind].name,
                  query ? query->tag : 0, read_answer);
    if (!request)
        return 0;
    if (!sound)
        return query_refuse(request, &problem);
    pack_flag_query(request_record(request), &checked);
    return query_submit(request, given.map, given.world,
                        (struct query_schedule){given.priority, given.deadline_ms, given.key});
}

const struct wend_tile_answer *wend_tile_ask(const struct wend_tile_query *query,
                                             struct wend_error *error) {
    struct problem problem;
    struct wend_tile_query given;
    struct flag_query asked;
    if (!copy_sized(&given, sizeof given, query, "wend_tile_query", &problem) ||
        !tile_query_from(&given, &asked, &problem))
        return report(error, &problem);
    struct wend_world *world = given.world;
    const struct flag_map *flags = client_world_content(core_of(world), &TILE_WORLD, &problem);
    if (!flags || !flag_answer_fill(&world->tile_answer, flags, &asked, &problem))
        return report(error, &problem);
    if (!ARRAY_RESERVE(&world->public_tiles, world->tile_answer.tiles.count))
        return report_no_memory(error);
    world->public_tile_answer =
        public_answer(asked.kind, &world->tile_answer, world->public_tiles.items);
    return &world->public_tile_answer;
}

bool wend_tile_test(const struct wend_tile_query *query) {
    const struct wend_tile_answer *answer = wend_tile_ask(query, NULL);
    return answer && answer->yes;
}

int wend_tile_shape_layer(int32_t shape) {
    if (shape < SHAPE_WALL || shape > SHAPE_GROUND_DECOR)
        return -1;
    return (shape > SHAPE_SQUARE_POST) + (shape >= SHAPE_DIAGONAL_WALL) +
           (shape == SHAPE_GROUND_DECOR);
}
