// A world with objects: buildings that stack, a gate that opens for one team, a tower's range that
// the other team keeps out of, and a tower that is refused because it would seal the way. At the
// end the world is saved and loaded.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <wend/embed.h>

static const char *const FORT[] = {
    ".........", // the gate will stand at 4,0
    ".###.###.", //
    ".........", //
    ".###.###.", //
    ".........", //
    "r########", //
};
static const struct wend_point WEST = {0, 0}, EAST = {8, 0};

enum { BLUE, RED };                                   // teams
enum { HUT = 1, SCAFFOLD, GATE, RANGE, FIRST_TOWER }; // the game's own ids of its objects

static struct wend_client *client;

static const struct wend_result *must(wend_ticket ticket) {
    const struct wend_result *result = wend_wait(client, ticket, 10000);
    if (result && result->status == WEND_OK)
        return result;
    fprintf(stderr, "%s\n", result ? result->message : "no result");
    exit(1);
}

// A game needn't wait: the local copy has the change at once, and later queries see it.
static void change(struct wend_world *world, struct wend_change what) {
    what.struct_size = sizeof what;
    must(wend_world_change(world, &what, 1, 0));
}

static void show_rock(const struct wend_world *world, const char *when) {
    static const char *const NAMES[] = {"", "free", "breakable", "solid"};
    printf("%s, 0,5 is %s\n", when, NAMES[wend_obstacle_at(world, (struct wend_point){0, 5})]);
}

// Objects lie over the tiles, and leave them as they were.
static void stack_buildings(struct wend_world *world) {
    change(world, (struct wend_change){.kind = WEND_PUT_AREA,
                                       .id = HUT,
                                       .rect = {0, 5, 1, 1},
                                       .obstacle = WEND_OBSTACLE_SOLID});
    change(world, (struct wend_change){.kind = WEND_PUT_AREA,
                                       .id = SCAFFOLD,
                                       .rect = {-1, 5, 3, 2},
                                       .obstacle = WEND_OBSTACLE_SOLID});
    show_rock(world, "under a hut and a scaffold");
    change(world, (struct wend_change){.kind = WEND_REMOVE, .id = HUT});
    show_rock(world, "without the hut");
    change(world, (struct wend_change){.kind = WEND_REMOVE, .id = SCAFFOLD});
    show_rock(world, "without either");
}

static void cross(struct wend_world *world, uint32_t team, const char *when) {
    struct wend_query query = {sizeof query, .world = world,   .from = WEST,
                               .to = EAST,   .has_team = true, .team = team};
    printf("%s, %s's way costs %" PRIu64 "\n", when, team == BLUE ? "blue" : "red",
           must(wend_submit(client, &query))->cost);
}

// It is built only if red could still cross. The answer comes at once, from the local copy.
static void try_tower(struct wend_world *world, uint64_t id, struct wend_rect site) {
    struct wend_query query = {sizeof query,     WEND_REACHABLE,   .world = world,
                               .from = WEST,     .to = EAST,       .avoid = &site,
                               .avoid_count = 1, .has_team = true, .team = RED};
    bool is_allowed = wend_ask(&query, 0)->reachable;
    if (is_allowed)
        change(world,
               (struct wend_change){
                   .kind = WEND_PUT_AREA, .id = id, .rect = site, .obstacle = WEND_OBSTACLE_SOLID});
    printf("a tower at %d,%d is %s\n", site.x, site.y, is_allowed ? "built" : "refused");
}

static bool save_and_load(const struct wend_world *world, struct wend_error *error) {
    struct wend_load_options saved = {.struct_size = sizeof saved};
    void *bytes = wend_world_save_bytes(world, &saved.size, error);
    saved.bytes = bytes;
    struct wend_world *loaded = bytes ? wend_world_load(client, &saved, 0, NULL, error) : NULL;
    free(bytes);
    if (loaded)
        cross(loaded, RED, "saved and loaded");
    return loaded != NULL;
}

static bool play(struct wend_error *error) {
    struct wend_map map = {sizeof map, "fort", FORT, .row_count = sizeof FORT / sizeof *FORT};
    must(wend_map_put(client, &map, 0));
    wend_ticket opening;
    struct wend_world *world = wend_world_open(client, "fort", 0, &opening);
    must(opening);
    stack_buildings(world);

    // A gate is a wall that exists only for the teams that it shuts out.
    change(world, (struct wend_change){.kind = WEND_PUT_AREA,
                                       .id = GATE,
                                       .rect = {4, 0, 1, 1},
                                       .obstacle = WEND_OBSTACLE_SOLID,
                                       .teams = ~WEND_TEAM(BLUE)});
    cross(world, BLUE, "through its gate");
    cross(world, RED, "round the gate");

    // Danger is an extra cost. It may hang over the map's edge.
    change(world, (struct wend_change){.kind = WEND_PUT_AREA,
                                       .id = RANGE,
                                       .rect = {2, -2, 5, 5},
                                       .extra_cost = 5000,
                                       .teams = WEND_TEAM(RED)});
    cross(world, RED, "round the danger");

    try_tower(world, FIRST_TOWER, (struct wend_rect){4, 2, 1, 1});
    try_tower(world, FIRST_TOWER + 1, (struct wend_rect){4, 4, 1, 1});
    return save_and_load(world, error);
}

int main(void) {
    struct wend_error error;
    struct wend_service_options options = {sizeof options, .workers = 1};
    struct wend_service *service = wend_service_start(&options, &error);
    client = service ? wend_service_connect(service, NULL, &error) : NULL;
    bool has_played = client && play(&error);
    if (!has_played)
        fprintf(stderr, "%s\n", error.message);
    wend_client_free(client);
    wend_service_stop(service);
    return !has_played;
}
