// One click in an online game like Westward, from the player's machine through the server to an
// onlooker. Only the path crosses the network, and all three end on the same tile.
//
// The three share a process and a world here. In a game each has a copy of its own.
#include <stdio.h>
#include <string.h>
#include <wend/embed.h>
#include <wend/motion.h>

enum { MAX_STEPS = 36, SERVER_VISIT_MS = 50, RELAY_MS = 125 };
enum action { ACTION_NONE, ACTION_ENTER, ACTION_LOOT_ANIMAL, ACTION_PICK_UP, ACTION_LOOT_CIV };

static const char *const VILLAGE[] = {
    "....T...........~~~~....", //
    "....T..TTT......~~~~....", //
    "....T..T................", //
    ".......T....T...~~~~....", //
    ".......T........~~~~....", //
};
static const struct wend_rect BATTLE = {21, 0, 3, 5};

// What the player's machine sends, and the server passes on.
struct message {
    int64_t time_ms;
    struct wend_point path[MAX_STEPS + 1];
    size_t count;
    uint32_t action;
};

struct game {
    struct wend_client *client;
    struct wend_world *world;
    const struct wend_view *view;
    struct wend_walker *player, *server, *onlooker; // one character, as each machine has it
    int64_t time_ms;
};

static bool follow(struct wend_walker *walker, const struct message *message) {
    return wend_walker_walk(walker, message->time_ms, message->path, message->count,
                            message->action, NULL);
}

// On the player's machine. False if the click leads nowhere.
static bool click(struct game *game, struct wend_point tile, enum action action,
                  struct message *message) {
    if (action != ACTION_PICK_UP && !wend_can_stand(game->view, tile)) {
        puts("  the cursor is red");
        return false;
    }
    struct wend_query query = {sizeof query,
                               .world = game->world,
                               .profile = "westward",
                               .from = wend_walker_next_tile(game->player, game->time_ms),
                               .to = tile,
                               .next_to = action == ACTION_PICK_UP,
                               .shape = WEND_SHAPE_TILES,
                               .max_steps = MAX_STEPS,
                               .stop_at = &BATTLE,
                               .stop_at_count = 1};
    // A real game would go on drawing, and poll.
    const struct wend_result *result =
        wend_wait(game->client, wend_submit(game->client, &query), WEND_FOREVER);
    if (!result || (result->status != WEND_OK && result->status != WEND_PARTIAL)) {
        puts("  there is no path");
        return false;
    }
    // A path that a battle has trimmed loses its action. Looting ends one tile short.
    *message = (struct message){.time_ms = game->time_ms,
                                .count = result->path_count,
                                .action = result->status == WEND_OK ? action : ACTION_NONE};
    memcpy(message->path, result->path, result->path_count * sizeof *result->path);
    if (message->action == ACTION_LOOT_ANIMAL || message->action == ACTION_LOOT_CIV)
        message->count -= message->count > 1;
    return follow(game->player, message); // without waiting for the server
}

// On the server, which trusts nothing that it is sent.
static bool accept_path(struct game *game, const struct message *message) {
    struct wend_error error;
    if (wend_route_verify(game->view, message->path, message->count, WEND_SHAPE_TILES, MAX_STEPS,
                          &error) &&
        wend_walker_walk(game->server, message->time_ms, message->path, message->count,
                         message->action, &error))
        return true;
    printf("  the server refuses it: %s\n", error.message);
    return false;
}

// The onlooker hears late, but the message has the time, so it catches up.
static bool walk_and_relay(struct game *game, const struct message *message) {
    const struct wend_walk_event *end;
    while (!(end = wend_walker_update(game->server, game->time_ms, &BATTLE, 1)))
        game->time_ms += SERVER_VISIT_MS;
    printf("  %zu steps to %d,%d in %d ms: ", message->count - 1, end->at.x, end->at.y,
           (int)(end->time_ms - message->time_ms));
    if (end->end == WEND_WALK_BATTLE)
        puts("it joins the battle");
    else
        printf("action %u fires\n", end->action);

    game->time_ms += RELAY_MS;
    follow(game->onlooker, message);
    struct wend_point seen = wend_walker_tile(game->onlooker, game->time_ms);
    struct wend_point own = wend_walker_tile(game->player, game->time_ms);
    printf("  the onlooker sees it on %d,%d\n", seen.x, seen.y);
    return seen.x == end->at.x && seen.y == end->at.y && own.x == seen.x && own.y == seen.y;
}

static bool click_and_walk(struct game *game, const char *what, struct wend_point tile,
                           enum action action) {
    struct message message;
    printf("a click on %s\n", what);
    return click(game, tile, action, &message) && accept_path(game, &message) &&
           walk_and_relay(game, &message);
}

static bool cheat(struct game *game) {
    puts("a forged path through a tree");
    struct message message = {game->time_ms, {{11, 3}, {12, 3}, {13, 3}}, 3, ACTION_NONE};
    return accept_path(game, &message);
}

// True if everything went as it should.
static bool play(struct game *game) {
    struct wend_map map = {sizeof map, .name = "village", .rows = VILLAGE,
                           .row_count = sizeof VILLAGE / sizeof *VILLAGE};
    wend_map_put(game->client, &map, 0);
    game->world = wend_world_open(game->client, "village", 0, NULL);
    for (wend_ticket last = wend_flush(game->client); wend_wait_in_order(game->client, last);)
        continue;
    game->view = game->world ? wend_world_view(game->world, "westward", NULL, false, NULL) : NULL;
    return game->view && game->player && game->server && game->onlooker &&
           !click_and_walk(game, "the lake", (struct wend_point){17, 0}, ACTION_NONE) &&
           click_and_walk(game, "a dead wolf", (struct wend_point){6, 0}, ACTION_LOOT_ANIMAL) &&
           click_and_walk(game, "a fruit tree", (struct wend_point){12, 3}, ACTION_PICK_UP) &&
           !cheat(game) &&
           click_and_walk(game, "a door past a battle", (struct wend_point){23, 2}, ACTION_ENTER);
}

int main(void) {
    struct wend_error error;
    struct wend_point start = {0, 0};
    struct wend_service *service = wend_service_start(NULL, &error);
    struct game game = {.client = service ? wend_service_connect(service, NULL, &error) : NULL,
                        .player = wend_walker_new(start, 0, NULL),
                        .server = wend_walker_new(start, 0, NULL),
                        .onlooker = wend_walker_new(start, 0, NULL)};
    if (!game.client)
        fprintf(stderr, "%s\n", error.message);

    bool agreed = game.client && play(&game);
    wend_walker_free(game.player);
    wend_walker_free(game.server);
    wend_walker_free(game.onlooker);
    wend_client_free(game.client);
    wend_service_stop(service);
    return agreed ? 0 : 1;
}
