#include "client/lib/worlds/replica.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    PIECE_BYTES = 1 << 20,
    PIECE_SLACK_BYTES = 128, // in a frame, for what is added after a piece's last item
};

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
    large_request_free(&replica->piece);
    replica->is_piece_written = replica->is_partial = false;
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
    replica->creation_bytes = 0;
    world_snapshot_set(replica->base->type, &replica->described, snapshot);
}

static void pack_creation(const struct replica *replica, struct record create) {
    const struct world_base *base = replica->base;
    struct world_snapshot snapshot = replica->described;
    if (base->type->kind)
        pack_text(record_key(create, "kind"), base->type->kind);
    if (base->map)
        pack_text(record_key(create, "map"), base->map);
    if (base->map && snapshot.content)
        pack_hash(record_key(create, "hash"), base->hash);
    if (snapshot.version)
        pack_unsigned(record_key(create, "start_version"), snapshot.version);
}

static bool begin_piece(struct replica *replica) {
    struct dispatcher *dispatcher = replica->set->dispatcher;
    const struct greeting *greeting = &dispatcher->channel->greeting;
    struct record piece;
    if (!large_request_init(&replica->piece, dispatcher,
                            replica->is_partial ? "world.restore" : "world.create", &piece))
        return false;
    pack_text(record_key(piece, "world"), replica->name);
    if (!replica->is_partial)
        pack_creation(replica, piece);
    size_t most_bytes = MIN(PIECE_BYTES, greeting->max_frame_bytes - PIECE_SLACK_BYTES);
    description_begin_piece(&replica->description, piece,
                            greeting->takes_pieces ? most_bytes : SIZE_MAX);
    return true;
}

static enum progress write_piece(struct replica *replica) {
    void *content = replica->described.content;
    if (!replica->piece.frame && !begin_piece(replica))
        return PROGRESS_FAILED;
    if (replica->is_piece_written || !content)
        return PROGRESS_DONE;
    enum progress progress = replica->base->type->describe(content, &replica->description,
                                                           &replica->set->dispatcher->budget);
    replica->is_piece_written = progress == PROGRESS_DONE;
    return progress;
}

static void give_up_creation(struct replica *replica) {
    if (replica->is_partial)
        replica_drop(replica);
    else
        replica_reset(replica);
}

bool replica_create(struct replica *replica, struct rpc *rpc, struct failure *failure) {
    assert(replica->state == REPLICA_DESCRIBING);
    struct dispatcher *dispatcher = replica->set->dispatcher;
    enum progress progress = write_piece(replica);
    if (progress == PROGRESS_PAUSED) {
        dispatcher_resume(dispatcher, rpc);
        return true;
    }
    struct problem problem;
    if ((progress == PROGRESS_DONE || FAIL_NO_MEMORY(&problem)) &&
        dispatcher_write_large(dispatcher, rpc, &replica->piece, &problem)) {
        replica->state = REPLICA_REQUESTED;
        return true;
    }
    *failure = failure_of(&problem);
    give_up_creation(replica);
    return false;
}

bool replica_take_reply(struct replica *replica, struct rpc *rpc, struct rpc_reply *reply,
                        struct failure *failure) {
    assert(replica->state == REPLICA_REQUESTED);
    struct dispatcher *dispatcher = replica->set->dispatcher;
    size_t bytes = large_request_size(&replica->piece);
    replica->state = REPLICA_DESCRIBING;
    if (reply->status == WEND_BUSY) {
        dispatcher_retry_command(dispatcher, rpc, reply, bytes);
        return true;
    }
    if (!reply_is_answer(reply)) {
        *failure = reply_failure(reply);
        give_up_creation(replica);
        return false;
    }
    replica->creation_bytes += bytes;
    if (replica->description.is_full) {
        large_request_free(&replica->piece);
        replica->is_piece_written = false;
        replica->is_partial = true;
        dispatcher_enqueue(dispatcher, rpc);
    } else {
        free_description(replica);
        replica->state = REPLICA_PRESENT;
    }
    return true;
}

void replica_drop(struct replica *replica) {
    struct replica_set *set = replica->set;
    bool may_exist = replica->is_partial || replica->state == REPLICA_REQUESTED ||
                     replica->state == REPLICA_PRESENT;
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
