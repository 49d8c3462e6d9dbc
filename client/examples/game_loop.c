// A game that never waits for a route. Three robots cross a yard, a gate shuts in front of them,
// and they find another way.
//
// With no argument the service runs inside this process. With an endpoint, it is a wendd.
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <wend/embed.h>

enum { UNIT_COUNT = 3, MAX_STEPS = 63, TICK_MS = 16 };

static const char *const YARD[] = {
    "..........#.........", //
    "====================", //
    "..........#.........", //
    "..........#.........", //
    "........~~~~~.......", //
};
static const struct wend_edit SHUT_THE_GATE = {{10, 1, 1, 1}, NULL, WEND_OBSTACLE_SOLID};

struct unit {
    struct wend_point at, goal;
    struct wend_point route[MAX_STEPS + 1];
    size_t step, route_count; // it stands on route[step]
    bool is_waiting;
};

struct game {
    struct wend_client *client;
    struct wend_world *world;
    struct unit units[UNIT_COUNT];
};

static void ask_for_route(struct game *game, size_t number) {
    struct unit *unit = &game->units[number];
    struct wend_query query = {
        sizeof query,     .tag = number,    .world = game->world,      .profile = "robot",
        .from = unit->at, .to = unit->goal, .shape = WEND_SHAPE_TILES, .max_steps = MAX_STEPS};
    unit->is_waiting = wend_submit(game->client, &query) != 0;
}

// False if anything failed.
static bool take_results(struct game *game) {
    const struct wend_result *result;
    while ((result = wend_poll(game->client))) {
        if (result->status != WEND_OK) {
            fprintf(stderr, "%s %s\n", wend_status_name(result->status), result->message);
            return false;
        }
        if (result->kind == WEND_FIND) {
            struct unit *unit = &game->units[result->tag];
            memcpy(unit->route, result->path, result->path_count * sizeof *result->path);
            unit->route_count = result->path_count;
            unit->step = 0;
            unit->is_waiting = false;
            printf("robot %d has a route of %zu steps\n", (int)result->tag, result->path_count - 1);
        }
    }
    return true;
}

// True once the unit has arrived.
static bool move_unit(struct game *game, size_t number) {
    struct unit *unit = &game->units[number];
    size_t left = unit->route_count - unit->step;
    if (unit->is_waiting || left == 1)
        return !unit->is_waiting;
    // The local copy knows of the gate at once, with no round trip.
    const struct wend_view *view = wend_world_view(game->world, "robot", NULL, false, NULL);
    if (left == 0 || wend_route_walkable(view, &unit->route[unit->step], left) < left) {
        ask_for_route(game, number);
        return false;
    }
    unit->at = unit->route[++unit->step];
    if (left == 2)
        printf("robot %zu arrives at %d,%d\n", number, unit->at.x, unit->at.y);
    return false;
}

static bool play(struct game *game) {
    struct wend_map map = {sizeof map, .name = "yard", .rows = YARD,
                           .row_count = sizeof YARD / sizeof *YARD};
    wend_map_put(game->client, &map, 0);
    game->world = wend_world_open(game->client, "yard", 0, NULL);
    for (int i = 0; i < UNIT_COUNT; i++)
        game->units[i] = (struct unit){.at = {0, i}, .goal = {19, i}};

    for (int arrived = 0; arrived < UNIT_COUNT;) {
        if (!game->world || !take_results(game))
            return false;
        if (game->units[0].at.x == 4 && wend_world_version(game->world) == 0) {
            puts("the gate shuts");
            wend_world_edit(game->world, &SHUT_THE_GATE, 1, 0);
        }
        arrived = 0;
        for (size_t i = 0; i < UNIT_COUNT; i++)
            arrived += move_unit(game, i);
        wend_flush(game->client); // the tick's requests leave as one frame
        poll(NULL, 0, TICK_MS);
    }
    return true;
}

int main(int argc, char **argv) {
    struct wend_error error;
    struct wend_service *service = NULL;
    struct game game = {0};
    struct wend_options options = {sizeof options, .endpoint = argv[1]};
    if (argc > 1)
        game.client = wend_client_new(&options, &error);
    else if ((service = wend_service_start(NULL, &error)))
        game.client = wend_service_connect(service, NULL, &error);
    if (!game.client)
        fprintf(stderr, "%s\n", error.message);

    bool won = game.client && play(&game);
    wend_client_free(game.client);
    wend_service_stop(service);
    return won ? 0 : 1;
}
