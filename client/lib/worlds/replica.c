#include "client/lib/worlds/replica.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

// A `world.drop`, which outlives its replica. No name is used twice, so it may be sent at any time.
struct world_drop {
    struct rpc rpc;
    struct replica_set *set;
    struct list_node in_set;
    char name[REPLICA_NAME_SIZE];
};

static void free_drop(struct world_drop *drop) {
    dispatcher_withdraw(drop->set->dispatcher, &drop->rpc);
    list_remove(&drop->in_set);
    free(drop);
}

static void send_drop(struct rpc *rpc) {
    struct world_drop *drop = CONTAINER_OF(rpc, struct world_drop, rpc);
    dispatcher_write_op(drop->set->dispatcher, rpc, "world.drop", "world", drop->name);
}

static void receive_drop(struct rpc *rpc, struct rpc_reply *reply) {
    struct world_drop *drop = CONTAINER_OF(rpc, struct world_drop, rpc);
    if (reply->status == WEND_BUSY)
        dispatcher_retry_command(drop->set->dispatcher, rpc, reply, 0);
    else
        free_drop(drop);
}

static const struct rpc_ops DROP_OPS = {true, send_drop, receive_drop};

void replica_set_init(struct replica_set *set, struct dispatcher *dispatcher) {
    *set = (struct replica_set){.dispatcher = dispatcher};
    list_init(&set->drops);
}

void replica_set_reset(struct replica_set *set) {
    for (struct list_node *node; (node = list_take(&set->drops));)
        free_drop(CONTAINER_OF(node, struct world_drop, in_set));
}

static void free_description(struct replica *replica) {
    world_snapshot_release(replica->base->type, &replica->described);
    large_request_free(&replica->create);
    free(replica->description.differences);
    replica->description = (struct description){0};
}

void replica_begin(struct replica *replica, struct world_snapshot snapshot) {
    assert(replica->state == REPLICA_ABSENT);
    if (!replica->number) {
        replica->number = ++replica->set->last_number;
        snprintf(replica->name, sizeof replica->name, "w%" PRIu64, replica->number);
    }
    replica->state = REPLICA_DESCRIBING;
    replica->version = snapshot.version;
    world_snapshot_set(replica->base->type, &replica->described, snapshot);
}

static bool begin_description(struct replica *replica) {
    const struct world_base *base = replica->base;
    struct world_snapshot snapshot = replica->described;
    struct record create;
    if (!large_request_init(&replica->create, replica->set->dispatcher, "world.create", &create))
        return false;
    replica->description.create = create;
    pack_text(record_key(create, "world"), replica->name);
    if (base->map)
        pack_text(record_key(create, "map"), base->map);
    if (base->map && snapshot.content)
        pack_hash(record_key(create, "hash"), base->hash);
    if (snapshot.version)
        pack_unsigned(record_key(create, "start_version"), snapshot.version);
    return true;
}

bool replica_create(struct replica *replica, struct rpc *rpc, struct failure *failure) {
    assert(replica->state == REPLICA_DESCRIBING);
    struct dispatcher *dispatcher = replica->set->dispatcher;
    enum progress progress = PROGRESS_FAILED;
    if (replica->create.frame || begin_description(replica))
        progress = replica->base->type->describe(replica->described.content, &replica->description,
                                                 &dispatcher->budget);
    if (progress == PROGRESS_PAUSED) {
        dispatcher_resume(dispatcher, rpc);
        return true;
    }
    struct problem problem;
    if ((progress == PROGRESS_DONE || FAIL_NO_MEMORY(&problem)) &&
        dispatcher_write_large(dispatcher, rpc, &replica->create, &problem)) {
        replica->state = REPLICA_REQUESTED;
        return true;
    }
    *failure = failure_of(&problem);
    replica_reset(replica);
    return false;
}

bool replica_take_reply(struct replica *replica, struct rpc *rpc, struct rpc_reply *reply,
                        struct failure *failure) {
    assert(replica->state == REPLICA_REQUESTED);
    if (reply->status == WEND_BUSY) {
        replica->state = REPLICA_DESCRIBING;
        dispatcher_retry_command(replica->set->dispatcher, rpc, reply,
                                 large_request_size(&replica->create));
        return true;
    }
    replica_reset(replica);
    if (reply_is_answer(reply))
        replica->state = REPLICA_PRESENT;
    else
        *failure = reply_failure(reply);
    return reply_is_answer(reply);
}

void replica_drop(struct replica *replica) {
    struct replica_set *set = replica->set;
    bool may_exist = replica->state == REPLICA_REQUESTED || replica->state == REPLICA_PRESENT;
    struct world_drop *drop = may_exist ? malloc(sizeof *drop) : NULL;
    if (drop) { // else it goes with the connection
        *drop = (struct world_drop){.rpc.ops = &DROP_OPS, .set = set};
        memcpy(drop->name, replica->name, sizeof drop->name);
        list_append(&set->drops, &drop->in_set);
        dispatcher_enqueue(set->dispatcher, &drop->rpc);
    }
    replica_reset(replica);
    replica->number = 0;
}

void replica_reset(struct replica *replica) {
    free_description(replica);
    replica->state = REPLICA_ABSENT;
}
