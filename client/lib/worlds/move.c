#include "client/lib/worlds/move.h"

#include "client/lib/worlds/world_setup.h"

// With the map at hand, a move waits for a moment at which its world has no open request.
enum { PATIENCE_MS = 1000, POLL_MS = 1 };

struct world_move {
    struct client_request request;
    struct world_map map;
    struct replica replica; // with no edits
    struct rpc rpc;
    int64_t patient_until; // 0 until the map is there
    move_handler *on_move;
};

static struct dispatcher *dispatcher_of(const struct world_move *move) {
    return move->request.table->dispatcher;
}

static void end_move(struct client_request *request) {
    struct world_move *move = (struct world_move *)request;
    struct client_world *world = request->owner;
    if (world->moving == request)
        world->moving = NULL;
    request->result.version = world->current.version;
    dispatcher_withdraw(dispatcher_of(move), &move->rpc);
    replica_drop(&move->replica);
    world_map_clear(&move->map);
}

static void finish(struct world_move *move) {
    struct client_world *world = move->request.owner;
    int64_t now = dispatcher_of(move)->clock->now;
    if (!move->patient_until)
        move->patient_until = now + PATIENCE_MS * NS_PER_MS;
    if (!list_is_empty(&world->open) && now < move->patient_until) {
        dispatcher_delay(dispatcher_of(move), &move->rpc, now + POLL_MS * NS_PER_MS);
        return;
    }
    struct problem problem;
    void *content =
        move->map.base.type->transfer(world->current.content, move->map.fetch.map, &problem);
    if (!content) {
        request_fail_for(&move->request, &problem);
        return;
    }
    replica_drop(&move->replica);
    client_world_replace_map(world, &move->map, content);
    move->on_move(world->handle);
    request_complete(&move->request);
}

static bool is_there_already(const struct world_move *move) {
    const struct client_world *world = move->request.owner;
    const struct world_base *own = &world->map.base;
    return !has_failed(&world->failure) && own->map && hash_equal(own->hash, move->map.base.hash) &&
           strcmp(own->map, move->map.base.map) == 0;
}

static void send_rpc(struct rpc *rpc) {
    struct world_move *move = CONTAINER_OF(rpc, struct world_move, rpc);
    struct failure failure = {0};
    if (move->replica.state != REPLICA_PRESENT)
        world_map_create_replica(&move->map, &move->replica, (struct world_snapshot){0}, rpc,
                                 &failure);
    else if (is_there_already(move))
        request_complete(&move->request);
    else if (world_map_fetch(&move->map, &move->replica, rpc, &failure) == PROGRESS_DONE)
        finish(move);
    if (has_failed(&failure))
        request_fail(&move->request, &failure);
}

static void receive_rpc(struct rpc *rpc, struct rpc_reply *reply) {
    struct world_move *move = CONTAINER_OF(rpc, struct world_move, rpc);
    struct failure failure;
    bool is_busy = reply->status == WEND_BUSY;
    if (!world_map_take_reply(&move->map, &move->replica, rpc, reply, &failure) ||
        (is_busy && !request_bears_busy(&move->request, &failure)))
        request_fail(&move->request, &failure);
    else if (!is_busy)
        dispatcher_enqueue(dispatcher_of(move), rpc);
}

static bool can_move(const struct client_world *world, const char *map, struct problem *problem) {
    if (!client_world_content(world, world->map.base.type, problem))
        return false;
    if (world->moving)
        return FAIL(problem, PROBLEM_EXISTS, "world: it is moving already");
    return map || FAIL(problem, PROBLEM_INVALID, "map: the world has none, so name one");
}

wend_ticket client_world_move(struct client_world *world, const char *map, move_handler *on_move,
                              uint64_t tag) {
    static const struct request_ops OPS = {REQUEST_WAITER, .ended = end_move};
    static const struct rpc_ops RPC_OPS = {true, send_rpc, receive_rpc};
    struct world_set *set = world->set;
    struct world_move *move = (struct world_move *)request_new(set->requests, sizeof *move, &OPS,
                                                               WEND_WORLD_MOVE, NULL, tag);
    if (!move)
        return 0;
    client_world_adopt(world, &move->request);
    move->map.base.type = world->map.base.type;
    move->map.fetch = (struct map_fetch){.cache = set->maps, .may_map_image = !set->download_maps};
    move->replica = (struct replica){.set = &set->replicas, .base = &move->map.base};
    move->rpc.ops = &RPC_OPS;
    move->on_move = on_move;
    map = map ? map : world->map.name;
    struct problem problem;
    struct failure failure;
    if (!can_move(world, map, &problem)) {
        request_fail_for(&move->request, &problem);
    } else if (!world_map_name(&move->map, set->uploads, map, &failure)) {
        request_fail(&move->request, &failure);
    } else {
        world->moving = &move->request;
        dispatcher_enqueue(dispatcher_of(move), &move->rpc);
    }
    return move->request.result.ticket;
}

void world_set_restart_moves(struct world_set *set) {
    for (struct client_world *world = world_set_first(set); world; world = world_set_next(world)) {
        struct world_move *move = (struct world_move *)world->moving;
        if (!move)
            continue;
        replica_reset(&move->replica);
        move->patient_until = 0;
        dispatcher_enqueue(dispatcher_of(move), &move->rpc);
    }
}
