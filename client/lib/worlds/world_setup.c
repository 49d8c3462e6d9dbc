#include "client/lib/worlds/world_setup.h"

#include <assert.h>

#include "common/grid/transfer.h"

// ---- Failing

static void end_loading(struct client_world *world) {
    if (world->loading)
        saved_world_clear(&world->loading->saved);
    free(world->loading);
    world->loading = NULL;
}

// Ends its requests, and takes it off the service.
static void retire(struct client_world *world, const struct failure *failure) {
    if (world->opening)
        request_fail(world->opening, failure);
    world->opening = NULL;
    client_world_fail_requests(world, failure);
    dispatcher_withdraw(world_dispatcher(world), &world->setup);
    replay_close(&world->replay);
    replica_drop(&world->replica);
    upload_release(world->map.upload);
    world->map.upload = NULL;
    end_loading(world);
}

// Ends its requests, now and from now on, and tells the game.
static void fail_world(struct client_world *world, const struct failure *failure) {
    assert(world->set && !has_failed(&world->failure));
    world->failure = *failure;
    if (!world->opening) {
        world->failure = failure_new(failure->status, failure->error.code,
                                     "the world could not be restored: %s", failure->error.message);
        client_world_adopt(world, request_new_event(world->set->requests, WEND_WORLD_LOST,
                                                    world->tag, &world->failure));
    }
    retire(world, &world->failure);
}

// ---- Setting up: create the replica, fetch the map, and bind the early requests to their content.
// A saved world's replica is created again once it has the map. After a reconnect only the first
// step is left to do.

static void continue_setup(struct client_world *world) {
    if (!client_world_is_ready(world)) {
        dispatcher_enqueue(world_dispatcher(world), &world->setup);
        return;
    }
    if (world->opening)
        request_complete(world->opening);
    world->opening = NULL;
    dispatcher_release(world_dispatcher(world), &world->held);
}

static void create_replica(struct client_world *world) {
    struct failure failure;
    if (!world_map_create_replica(&world->map, &world->replica, world->confirmed, &world->setup,
                                  &failure))
        fail_world(world, &failure);
}

static bool fits_saved_world(const struct client_world *world, struct failure *failure) {
    const struct world_loading *loading = world->loading;
    struct problem problem;
    if (!loading || loading->takes_changed_map ||
        saved_world_check_map(&loading->saved, world->map.base.hash, &problem))
        return true;
    *failure =
        failure_new(WEND_ERROR, WEND_CODE_MAP_CHANGED, "%s: %s", world->map.name, problem.message);
    return false;
}

static struct grid *finish_loading(struct client_world *world, const struct tiles *tiles,
                                   struct problem *problem) {
    const struct saved_world *saved = &world->loading->saved;
    struct grid *grid = grid_transfer(&saved->edits, &saved->layout.terrains, tiles, problem);
    end_loading(world);
    return grid;
}

static void *first_content(struct client_world *world, struct problem *problem) {
    struct shared_map *map = world->map.fetch.map;
    if (!world->loading)
        return world->map.base.type->start(map, problem);
    replica_drop(&world->replica);
    return finish_loading(world, &map->tiles, problem);
}

static void fetch_map(struct client_world *world) {
    struct failure failure;
    struct problem problem;
    enum progress progress =
        fits_saved_world(world, &failure)
            ? world_map_fetch(&world->map, &world->replica, &world->setup, &failure)
            : PROGRESS_FAILED;
    if (progress == PROGRESS_PAUSED)
        return;
    if (progress == PROGRESS_FAILED) {
        fail_world(world, &failure);
    } else if ((world->confirmed.content = first_content(world, &problem))) {
        world_snapshot_set(world->map.base.type, &world->binding, world->confirmed);
        continue_setup(world);
    } else {
        failure = failure_of(&problem);
        fail_world(world, &failure);
    }
}

static void send_setup(struct rpc *rpc) {
    struct client_world *world = CONTAINER_OF(rpc, struct client_world, setup);
    assert(!client_world_is_ready(world) && !has_failed(&world->failure));
    if (world->replica.state != REPLICA_PRESENT) {
        create_replica(world);
    } else if (!world->confirmed.content) {
        fetch_map(world);
    } else {
        client_world_bind_next(world);
        continue_setup(world);
    }
}

// A world that the game has begun to play in is restored however long the service is busy.
static void receive_setup(struct rpc *rpc, struct rpc_reply *reply) {
    struct client_world *world = CONTAINER_OF(rpc, struct client_world, setup);
    struct failure failure;
    bool is_busy = reply->status == WEND_BUSY;
    if (!world_map_take_reply(&world->map, &world->replica, rpc, reply, &failure) ||
        (is_busy && world->opening && !request_bears_busy(world->opening, &failure)))
        fail_world(world, &failure);
    else if (!is_busy)
        continue_setup(world);
}

// ---- Opening and closing

bool client_world_load_saved(struct client_world *world, const struct tiles *tiles,
                             struct problem *problem) {
    assert(world->loading && !world->current.content && !world->set);
    return (world->loading->takes_changed_map ||
            saved_world_check_map(&world->loading->saved, tiles_hash(tiles), problem)) &&
           (world->current.content = finish_loading(world, tiles, problem));
}

static void give_up_opening(struct client_request *opening, const struct failure *failure) {
    fail_world(opening->owner, failure);
}

wend_ticket client_world_open(struct client_world *world, struct world_set *set, const char *map,
                              uint64_t tag) {
    static const struct request_ops OPENING_OPS = {REQUEST_WAITER, .give_up = give_up_opening};
    static const struct rpc_ops SETUP_OPS = {true, send_setup, receive_setup};
    struct client_request *opening =
        request_new(set->requests, sizeof *opening, &OPENING_OPS, WEND_WORLD_OPEN, NULL, tag);
    if (!opening)
        return 0;
    world->set = set;
    world->tag = tag;
    world->replica = (struct replica){.set = &set->replicas, .base = &world->map.base};
    world_snapshot_set(world->map.base.type, &world->confirmed, world->current);
    replay_init(&world->replay, &set->replicas, &world->map.base, world->current.version);
    world->map.fetch = (struct map_fetch){.cache = set->maps, .may_map_image = !set->download_maps};
    world->setup.ops = &SETUP_OPS;
    world->opening = opening;
    client_world_adopt(world, opening);
    list_append(&set->all, &world->in_set);
    set->count++;
    struct failure failure;
    if (!map || world_map_name(&world->map, set->uploads, map, &failure))
        continue_setup(world);
    else
        fail_world(world, &failure);
    return opening->result.ticket;
}

void client_world_replace_map(struct client_world *world, struct world_map *map, void *content) {
    assert(world->set && world->current.content && !world->opening);
    client_world_confirm_edits(world);
    struct failure overtaken =
        failure_new(WEND_BUSY, WEND_CODE_NONE, "its world has moved to another map");
    retire(world, &overtaken);

    struct world_map old = world->map;
    world->map = *map;
    *map = old;
    world_snapshot_release(world->map.base.type, &world->current);
    world->current = (struct world_snapshot){world->current.version + 1, content};
    world_snapshot_set(world->map.base.type, &world->confirmed, world->current);
    replay_init(&world->replay, &world->set->replicas, &world->map.base, world->current.version);
    world->failure = (struct failure){0};
    world->may_be_outdated = false;
    world->reported_hash = world->map.base.hash;
    continue_setup(world);
}

void client_world_close(struct client_world *world) {
    if (world->set) {
        struct failure closed = failure_new(WEND_CANCELLED, WEND_CODE_NONE, "its world was closed");
        if (world->moving)
            request_fail(world->moving, &closed);
        retire(world, &closed);
        for (struct list_node *node; (node = list_take(&world->others));) {
            struct client_request *request = CONTAINER_OF(node, struct client_request, in_owner);
            request->owner = request->result.world = NULL;
        }
        list_remove(&world->in_set);
        world->set->count--;
    }
    world_snapshot_release(world->map.base.type, &world->current);
    world_snapshot_release(world->map.base.type, &world->confirmed);
    world_snapshot_release(world->map.base.type, &world->binding);
    end_loading(world);
    world_map_clear(&world->map);
}

void world_set_reset(struct world_set *set) {
    replica_set_reset(&set->replicas);
    for (struct client_world *world = world_set_first(set); world; world = world_set_next(world)) {
        if (has_failed(&world->failure))
            continue;
        replica_reset(&world->replica);
        replay_reset(&world->replay);
        world->stalled = NULL;
        continue_setup(world);
    }
}
