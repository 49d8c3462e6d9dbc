// wend find, for tile flags: asks for a route, and draws it among the walls.
#include <stdio.h>
#include <wend/tile.h>

#include "client/cli/backend.h"
#include "client/cli/command.h"
#include "client/cli/flags/flag_style.h"
#include "client/cli/output.h"
#include "common/flags/rules.h"

enum { MARGIN = 3 }; // tiles that are drawn around the route

struct tile_find_args {
    struct source source;
    struct point from, to;
    int64_t level, size, width, length, shape, angle, block_access, max_waypoints;
    int collision;
    bool must_arrive, json, is_flags;
    struct picture_options picture;
};

static bool read_args(struct tile_find_args *args, const struct arguments *arguments,
                      struct problem *problem) {
    *args = (struct tile_find_args){.size = 1,
                                    .width = 1,
                                    .length = 1,
                                    .shape = SHAPE_BARE_TILE,
                                    .max_waypoints = DEFAULT_WAYPOINTS,
                                    .picture = FLAG_PICTURE};
    const struct option_row options[] = {
        OPTION_TEXT("MAP", NULL, &args->source.map, "a flag file, or with --connect its name"),
        OPTION_POINT("FROM", &args->from, "the mover's south-west tile, as X,Z"),
        OPTION_POINT("TO", &args->to, "the target's"),
        FLAGS_OPTION(&args->is_flags),
        FLAG_LEVEL_OPTION(&args->level),
        OPTION_HEADING("The mover"),
        OPTION_INTEGER("--size", "N", &args->size, 1, MAX_FLAG_SIZE, "its side; default 1"),
        OPTION_CHOICE("--collision", "NAME", &args->collision, COLLISION_NAMES,
                      "normal (the default), blocked, indoors, outdoors or line_of_sight"),
        OPTION_SWITCH("--must-arrive", &args->must_arrive,
                      "no route at all, rather than one to the closest approach"),
        OPTION_INTEGER("--max-waypoints", "N", &args->max_waypoints, 1, MAX_WAYPOINTS,
                       "cut the route after this many; default 25"),
        OPTION_HEADING("The target"),
        OPTION_INTEGER("--shape", "N", &args->shape, SHAPE_CREATURE, SHAPE_GROUND_DECOR,
                       "-1 a tile (the default), -2 a creature, 0 to 22 a wall or scenery"),
        OPTION_INTEGER("--width", "N", &args->width, 1, MAX_FLAG_SIZE, "along x; default 1"),
        OPTION_INTEGER("--length", "N", &args->length, 1, MAX_FLAG_SIZE, "along z; default 1"),
        OPTION_INTEGER("--angle", "N", &args->angle, 0, 3, "0 west, 1 north, 2 east, 3 south"),
        OPTION_INTEGER("--block-access", "BITS", &args->block_access, 0, 15,
                       "its forbidden sides at angle 0: 1 north, 2 east, 4 south, 8 west"),
        OPTION_HEADING("The answer"),
        PICTURE_OPTIONS(&args->picture),
        OPTION_SWITCH("--json", &args->json, "print the service's reply as JSON"),
        OPTION_HEADING("For a running service"),
        CONNECT_OPTIONS(&args->source),
        {0},
    };
    return options_read(arguments, options, problem);
}

static struct wend_tile_query query_of(const struct tile_find_args *args, const char *map) {
    int32_t level = (int32_t)args->level;
    return (struct wend_tile_query){
        .struct_size = sizeof(struct wend_tile_query),
        .map = map,
        .src = {args->from.x, args->from.y, level, (int32_t)args->size, 0},
        .dest = {args->to.x, args->to.y, level, (int32_t)args->width, (int32_t)args->length},
        .target = WEND_TILE_LOC,
        .shape = (int32_t)args->shape,
        .angle = (int32_t)args->angle,
        .block_access = (uint32_t)args->block_access,
        .collision = args->collision,
        .max_waypoints = (uint32_t)args->max_waypoints,
        .must_arrive = args->must_arrive};
}

// `context` is a query for flags, which lacks only the tile.
static struct cell style_at(const void *context, struct point at) {
    struct wend_tile_query query = *(const struct wend_tile_query *)context;
    query.src.x = at.x;
    query.src.z = at.y;
    const struct wend_tile_answer *answer = wend_tile_ask(&query, NULL);
    return flag_style(answer ? answer->number : 0, answer && answer->allocated);
}

static bool draw(const struct tile_find_args *args, struct wend_world *world,
                 const struct wend_tile_answer *answer, struct problem *problem) {
    int32_t size = (int32_t)args->size;
    struct rect start = {args->from.x, args->from.y, size, size}, end = start;
    struct rect goal = flag_turned_target(&(struct flag_query){
        .dest = {args->to.x, args->to.y, (int32_t)args->width, (int32_t)args->length},
        .angle = (int32_t)args->angle});
    struct rect focus = rect_around(start, goal);
    struct point path[1 + MAX_WAYPOINTS] = {args->from};
    size_t count = MIN(answer->tile_count, MAX_WAYPOINTS);
    for (size_t i = 0; i < count; i++) {
        end = (struct rect){answer->tiles[i].x, answer->tiles[i].z, size, size};
        path[1 + i] = anchor_of(end);
        focus = rect_around(focus, end);
    }
    struct rect bounds = {0, 0, FLAG_MAP_SIDE, FLAG_MAP_SIDE};
    if (rect_is_empty(args->picture.view))
        bounds = rect_overlap(bounds, rect_grown(focus, MARGIN));

    struct picture picture;
    bool drawn = picture_init(&picture, &args->picture, bounds, focus, problem);
    if (drawn) {
        struct wend_tile_query flags = {sizeof flags, WEND_TILE_FLAGS_AT, .world = world,
                                        .src.level = (int32_t)args->level};
        picture_fill(&picture, style_at, &flags);
        picture_path(&picture, path, 1 + count, size);
        picture_add_marker(&picture, MARKER_GOAL, goal);
        if (count && !point_equal(path[count], args->to))
            picture_add_marker(&picture, MARKER_END, end);
        picture_add_marker(&picture, MARKER_START, start);
        drawn = picture_show(&picture, problem);
    }
    if (drawn && !args->picture.png)
        flags_print_key();
    picture_free(&picture);
    return drawn;
}

static void describe(const struct wend_tile_answer *answer) {
    static const char *const OUTCOMES[] = {"arrived", "near, but can't arrive", "no route"};
    printf("%s%s", OUTCOMES[answer->outcome], answer->tile_count ? ":" : "");
    for (size_t i = 0; i < answer->tile_count; i++)
        printf(" %d,%d", answer->tiles[i].x, answer->tiles[i].z);
    puts(answer->cut ? " (cut short by --max-waypoints)" : "");
}

static enum exit_status ask(struct backend *backend, const struct tile_find_args *args,
                            struct problem *problem) {
    struct wend_world *world = NULL; // its local copy gives the tiles to draw
    if (args->picture.png || !args->json) {
        wend_ticket opening;
        world = wend_tile_world_open(backend->client, backend->map, 0, &opening);
        if (!backend_wait(backend, opening, problem))
            return EXIT_BAD_INPUT;
    }
    struct wend_tile_query query = query_of(args, backend->map);
    const struct wend_result *result =
        backend_wait(backend, wend_tile_submit(backend->client, &query), problem);
    if (!result || (world && !draw(args, world, result->tile, problem)) ||
        (args->json && !output_reply(result, problem)))
        return EXIT_BAD_INPUT;
    if (!args->json)
        describe(result->tile);
    return result->tile->outcome == WEND_TILE_NO_ROUTE ? EXIT_NEGATIVE : EXIT_DONE;
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    struct tile_find_args args;
    struct backend backend = {0};
    enum exit_status status = EXIT_BAD_INPUT;
    if (read_args(&args, arguments, problem) && backend_open(&backend, &args.source, NULL, problem))
        status = ask(&backend, &args, problem);
    backend_close(&backend);
    return status;
}

const struct command FIND_FLAGS_COMMAND = {
    .name = "find",
    .summary = "Find a route over tile flags, and draw it among the walls",
    .examples = "  wend find town.flags 3202,3202 3212,3210\n"
                "  wend find town.flags 3202,3202 3212,3210 --size 2 --shape 10 --png route.png\n"
                "  wend find town 3202,3202 3212,3210 --flags --connect default --json\n",
    .run = run,
};
