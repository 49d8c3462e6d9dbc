#include "client/lib/worlds/replay.h"

#include <assert.h>

enum {
    MAX_LOG_BYTES = 1 << 22, // past that, a version is reached by a new round
    IDLE_MS = 1000,          // for which a replica is kept, in case more queries come

    // A client's replicas for replays count toward its limit of worlds.
    MAX_REPLAYS = 64,
    MAX_IDLE_REPLAYS = 32,
    CROWDED_RETRY_MS = 5,
};

bool world_request_write(struct world_request *self, const struct replica *replica,
                         struct problem *problem) {
    assert(replica->state == REPLICA_PRESENT && replica->version == self->asked_on.version);
    struct record record;
    if (!request_write(&self->request, &record, problem))
        return false;
    pack_text(record_key(record, "world"), replica->name);
    pack_unsigned(record_key(record, "version"), replica->version);
    self->replica_number = replica->number;
    return true;
}

// ---- The log

static void drop_first_edits(struct edit_log *log, size_t count) {
    assert(count <= log->count);
    if (!count)
        return;
    for (size_t i = 0; i < count; i++) {
        log->bytes -= log->items[i].count;
        free(log->items[i].items);
    }
    log->count -= count;
    log->first_version += count;
    memmove(log->items, log->items + count, log->count * sizeof *log->items);
}

// It waits until half can go, so that an edit is moved once on average.
static void trim_log(struct replay *replay) {
    struct edit_log *log = &replay->log;
    uint64_t needed = MIN(replay->oldest_version, edit_log_end(log));
    if (replay->replica.state != REPLICA_ABSENT)
        needed = MIN(needed, replay->replica.version);
    if (needed > log->first_version && 2 * (needed - log->first_version) >= log->count)
        drop_first_edits(log, needed - log->first_version);
}

void replay_set_oldest(struct replay *replay, uint64_t version) {
    replay->oldest_version = version;
    trim_log(replay);
}

// ---- Waiting queries

static struct dispatcher *dispatcher_of(const struct replay *replay) {
    return replay->replica.set->dispatcher;
}

static struct world_request *first_ahead(const struct replay *replay) {
    return replay->ahead.count
               ? CONTAINER_OF(replay->ahead.items[0].node, struct world_request, in_replay)
               : NULL;
}

static void put_ahead(struct replay *replay, struct world_request *query) {
    if (ARRAY_RESERVE(&replay->ahead, replay->ahead.count + 1)) {
        heap_set(&replay->ahead, &query->in_replay, (int64_t)query->request.result.ticket);
    } else {
        struct failure failure = failure_no_memory();
        request_fail(&query->request, &failure);
    }
}

static void bring_behind_ahead(struct replay *replay) {
    for (struct list_node *node; (node = list_take(&replay->behind));)
        put_ahead(replay, CONTAINER_OF(node, struct world_request, request.rpc.in_queue));
}

// While its replica is being created, the rpc is taken up with that.
static void wake(struct replay *replay) {
    if (replay->replica.state == REPLICA_ABSENT || replay->replica.state == REPLICA_PRESENT)
        dispatcher_enqueue(dispatcher_of(replay), &replay->rpc);
}

void replay_add(struct replay *replay, struct world_request *query) {
    assert(query->request.ops->role == REQUEST_QUERY && query->asked_on.content);
    dispatcher_withdraw(dispatcher_of(replay), &query->request.rpc);
    put_ahead(replay, query);
    wake(replay);
}

void replay_remove(struct replay *replay, struct world_request *query) {
    heap_remove(&replay->ahead, &query->in_replay);
}

void replay_log_edit(struct replay *replay, struct packer *body) {
    struct edit_log *log = &replay->log;
    if (log->bytes + body->count <= MAX_LOG_BYTES && ARRAY_PUSH(log, *body)) {
        log->bytes += body->count;
        *body = (struct packer){0};
    } else {
        drop_first_edits(log, log->count);
        log->first_version++;
    }
    if (replay->ahead.count)
        wake(replay);
}

// ---- Rounds

// The replica was not absent, and now is.
static void count_ended_round(struct replay *replay) {
    assert(replay->replica.state == REPLICA_ABSENT && replay->replica.set->replay_count > 0);
    replay->replica.set->replay_count--;
    trim_log(replay);
}

static void end_round(struct replay *replay) {
    if (replay->replica.state == REPLICA_ABSENT)
        return;
    replica_drop(&replay->replica);
    count_ended_round(replay);
}

// The service won't have the replica, whatever the version.
static void fail_round(struct replay *replay, const struct failure *cause) {
    count_ended_round(replay);
    struct failure failure = failure_new(
        WEND_BUSY, WEND_CODE_NONE,
        "the service could not rebuild the version that it was asked on: %s", cause->error.message);
    bring_behind_ahead(replay);
    for (struct world_request *query; (query = first_ahead(replay));)
        request_fail(&query->request, &failure);
}

// The first query for this round, once every edit before it is confirmed.
static struct world_request *next_query(const struct replay *replay) {
    struct world_request *query = first_ahead(replay);
    return query && query->asked_on.version <= edit_log_end(&replay->log) ? query : NULL;
}

// False if it has to wait.
static bool begin_round(struct replay *replay) {
    struct dispatcher *dispatcher = dispatcher_of(replay);
    struct poll_clock *clock = dispatcher->clock;
    bring_behind_ahead(replay);
    const struct world_request *query = next_query(replay);
    if (!query)
        return false;
    if (clock->now < replay->next_round_at) {
        dispatcher_delay(dispatcher, &replay->rpc, replay->next_round_at);
        return false;
    }
    if (replay->replica.set->replay_count == MAX_REPLAYS) {
        dispatcher_delay(dispatcher, &replay->rpc,
                         poll_clock_after(clock, CROWDED_RETRY_MS * NS_PER_MS));
        return false;
    }
    replica_begin(&replay->replica, query->asked_on);
    replay->replica.set->replay_count++;
    return true;
}

// Its reply is not awaited. If the service refuses it, it refuses the queries behind it too.
static void send_next_edit(struct replay *replay) {
    struct replica *replica = &replay->replica;
    const struct packer *body = &replay->log.items[replica->version - replay->log.first_version];
    struct record record;
    struct problem ignored;
    if (!dispatcher_write(dispatcher_of(replay), NULL, body, &record, &ignored)) {
        end_round(replay);
        return;
    }
    pack_text(record_key(record, "world"), replica->name);
    pack_unsigned(record_key(record, "version"), replica->version++);
    replay->next_round_at += resend_delay(body->count);
}

// Takes one step toward the query.
static void advance(struct replay *replay, struct world_request *query) {
    const struct replica *replica = &replay->replica;
    struct problem problem;
    if (query->asked_on.version == replica->version) {
        replay_remove(replay, query);
        if (!world_request_write(query, replica, &problem))
            request_fail_for(&query->request, &problem);
    } else if (query->asked_on.version > replica->version &&
               replica->version >= replay->log.first_version) {
        send_next_edit(replay);
    } else {
        replay_remove(replay, query);
        dispatcher_hold(dispatcher_of(replay), &query->request.rpc, &replay->behind);
    }
}

// When the round should end, if it has nothing to send until then.
static int64_t round_ends_at(const struct replay *replay) {
    if (!list_is_empty(&replay->behind))
        return replay->next_round_at;
    if (replay->replica.set->replay_count > MAX_IDLE_REPLAYS)
        return 0;
    return replay->used_at + IDLE_MS * NS_PER_MS;
}

static void continue_round(struct replay *replay) {
    struct dispatcher *dispatcher = dispatcher_of(replay);
    int64_t now = dispatcher->clock->now;
    // Newer queries must not keep the older ones from their round.
    bool must_yield = !list_is_empty(&replay->behind) && now >= replay->next_round_at;
    struct world_request *query = must_yield ? NULL : next_query(replay);
    if (query) {
        replay->used_at = now;
        advance(replay, query);
    } else if (now >= round_ends_at(replay)) {
        end_round(replay);
    } else {
        dispatcher_delay(dispatcher, &replay->rpc, round_ends_at(replay));
        return;
    }
    dispatcher_enqueue(dispatcher, &replay->rpc);
}

static void send_rpc(struct rpc *rpc) {
    struct replay *replay = CONTAINER_OF(rpc, struct replay, rpc);
    struct replica *replica = &replay->replica;
    struct failure failure;
    if (replica->state == REPLICA_PRESENT)
        continue_round(replay);
    else if (replica->state == REPLICA_DESCRIBING && !replay->ahead.count)
        end_round(replay); // its queries have ended meanwhile
    else if ((replica->state == REPLICA_DESCRIBING || begin_round(replay)) &&
             !replica_create(replica, rpc, &failure))
        fail_round(replay, &failure);
}

static void receive_rpc(struct rpc *rpc, struct rpc_reply *reply) {
    struct replay *replay = CONTAINER_OF(rpc, struct replay, rpc);
    replay->used_at = dispatcher_of(replay)->clock->now;
    struct failure failure;
    bool goes_on = replica_take_reply(&replay->replica, rpc, reply, &failure);
    replay->next_round_at = replay->used_at + resend_delay(replay->replica.creation_bytes);
    if (goes_on)
        wake(replay);
    else
        fail_round(replay, &failure);
}

void replay_receive(struct replay *replay, struct world_request *query, struct rpc_reply *reply) {
    if (reply->status != WEND_ERROR) {
        request_receive_query(&query->request, reply);
        return;
    }
    struct failure failure = reply_failure(reply);
    if (failure.error.code != WEND_CODE_VERSION_MISMATCH) {
        request_fail(&query->request, &failure);
        return;
    }
    // An edit on the way was refused. The next round needs none for its first query.
    if (query->replica_number == replay->replica.number)
        end_round(replay);
    replay_add(replay, query);
}

// ---- Its life

void replay_init(struct replay *replay, struct replica_set *set, const struct world_base *base,
                 uint64_t version) {
    static const struct rpc_ops OPS = {true, send_rpc, receive_rpc};
    *replay = (struct replay){
        .replica = {.set = set, .base = base}, .rpc.ops = &OPS, .log.first_version = version};
    list_init(&replay->behind);
}

void replay_close(struct replay *replay) {
    assert(!replay->ahead.count && list_is_empty(&replay->behind));
    dispatcher_withdraw(dispatcher_of(replay), &replay->rpc);
    end_round(replay);
    drop_first_edits(&replay->log, replay->log.count);
    ARRAY_FREE(&replay->log);
    ARRAY_FREE(&replay->ahead);
}

void replay_reset(struct replay *replay) {
    dispatcher_withdraw(dispatcher_of(replay), &replay->rpc);
    while (replay->ahead.count)
        replay_remove(replay, first_ahead(replay));
    replay->next_round_at = 0;
    if (replay->replica.state != REPLICA_ABSENT) {
        replica_reset(&replay->replica);
        count_ended_round(replay);
    }
}
