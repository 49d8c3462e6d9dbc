// A squad of three marches through a rock, tick by tick, as a lockstep game would run it.
#include <stdio.h>
#include <wend/embed.h>
#include <wend/motion.h>

static const char *const PASS[] = {
    "......@@@.......", //
    "=======r========", //
    "......@@@.......", //
};

static void take_event(struct wend_client *client, struct wend_world *world,
                       const struct wend_motion_event *event, int *arrived) {
    struct wend_edit blast = {{event->at.x, event->at.y, 1, 1}, NULL, WEND_OBSTACLE_NONE};
    switch (event->kind) {
    case WEND_MOTION_ROUTE:
        wend_submit(client, event->query);
        break;
    case WEND_MOTION_ATTACK:
        printf("robot %d blasts %d,%d\n", (int)event->tag, event->at.x, event->at.y);
        wend_world_edit(world, &blast, 1, 0);
        break;
    case WEND_MOTION_ARRIVED:
        printf("robot %d arrives\n", (int)event->tag);
        ++*arrived;
        break;
    default:
        break;
    }
}

static bool march(struct wend_client *client, struct wend_world *world,
                  struct wend_motion *motion) {
    wend_unit squad[3];
    for (int i = 0; i < 3; i++) {
        struct wend_unit_options options = {sizeof options, "grunt", .at = {0, (i + 1) % 3},
                                            .tag = (uint64_t)i};
        squad[i] = wend_unit_add(motion, &options, NULL);
        wend_unit_set_leader(motion, squad[i], i ? squad[0] : 0, NULL);
    }
    wend_unit_set_grenades(motion, squad[0], 5);
    wend_unit_move(motion, squad[0], (struct wend_point){15, 1}, NULL);
    wend_unit_run(motion, squad[0], true);

    int arrived = 0;
    for (int tick = 0; arrived < 3 && tick < 30 * 60; tick++) {
        wend_motion_tick(motion);
        for (const struct wend_motion_event *event; (event = wend_motion_poll(motion));)
            take_event(client, world, event, &arrived);
        // Every peer must get a route on the same tick, so wait for them. Other games just poll.
        wend_ticket last = wend_flush(client);
        for (const struct wend_result *result; (result = wend_wait_in_order(client, last));)
            wend_motion_take(motion, result);
    }
    return arrived == 3;
}

int main(void) {
    struct wend_error error = {.message = "the squad did not arrive"};
    struct wend_service *service = wend_service_start(NULL, &error);
    struct wend_client *client = service ? wend_service_connect(service, NULL, &error) : NULL;
    struct wend_world *world = NULL;
    if (client) {
        struct wend_map map = {sizeof map, .name = "pass", .rows = PASS, .row_count = 3};
        wend_ticket opened;
        wend_map_put(client, &map, 0);
        world = wend_world_open(client, "pass", 0, &opened);
        wend_wait(client, opened, WEND_FOREVER);
    }
    struct wend_motion *motion = world ? wend_motion_new_on_world(world, NULL, &error) : NULL;
    bool done = motion && march(client, world, motion);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    wend_motion_free(motion);
    wend_client_free(client);
    wend_service_stop(service);
    return done ? 0 : 1;
}
