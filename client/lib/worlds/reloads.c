#include "client/lib/worlds/reloads.h"

#include <stdio.h>

enum { OPENING_POLL_MS = 20 }; // while a world that is to be checked has no map yet

static struct dispatcher *dispatcher_of(const struct reload_watch *self) {
    return self->worlds->requests->dispatcher;
}

// Adds the op to a body that has its other fields. If memory is short, it tries again later.
static void write_request(struct reload_watch *self, struct rpc *rpc, struct record record,
                          const char *op) {
    struct dispatcher *dispatcher = dispatcher_of(self);
    struct packer *body = record.packer;
    struct problem ignored;
    pack_text(record_key(record, "op"), op);
    if (!dispatcher_write(dispatcher, rpc, body, &record, &ignored))
        dispatcher_delay(dispatcher, rpc, dispatcher->clock->now + NS_PER_S);
    ARRAY_FREE(body);
}

static void send_watch(struct rpc *rpc) {
    struct packer body = {0};
    write_request(CONTAINER_OF(rpc, struct reload_watch, watch), rpc, pack_record(&body),
                  "map.watch");
}

// A service that is too old for the op refuses it, and is not asked again.
static void receive_watch(struct rpc *rpc, struct rpc_reply *reply) {
    struct reload_watch *self = CONTAINER_OF(rpc, struct reload_watch, watch);
    if (reply->status == WEND_BUSY)
        dispatcher_retry_command(dispatcher_of(self), rpc, reply, 0);
    if (!reply_is_answer(reply))
        return;
    for (struct client_world *each = world_set_first(self->worlds); each;
         each = world_set_next(each))
        each->may_be_outdated = each->map.name && !each->map.upload;
    dispatcher_enqueue(dispatcher_of(self), &self->watch);
    dispatcher_enqueue(dispatcher_of(self), &self->check);
}

static bool awaits_check(const struct client_world *world) {
    return world->may_be_outdated && !has_failed(&world->failure);
}

static void send_check(struct rpc *rpc) {
    struct reload_watch *self = CONTAINER_OF(rpc, struct reload_watch, check);
    struct dispatcher *dispatcher = dispatcher_of(self);
    bool must_return = false;
    struct client_world *world = world_set_first(self->worlds);
    for (; world && !(awaits_check(world) && !world->opening); world = world_set_next(world))
        must_return |= awaits_check(world);
    if (!world) {
        if (must_return)
            dispatcher_delay(dispatcher, rpc, dispatcher->clock->now + OPENING_POLL_MS * NS_PER_MS);
        return;
    }
    self->type = world->map.base.type;
    snprintf(self->map, sizeof self->map, "%s", world->map.name);
    struct packer body = {0};
    struct record record = pack_record(&body);
    pack_text(record_key(record, "map"), self->map);
    write_request(self, rpc, record,
                  self->type->pack_fetch((struct map_need){.kind = NEED_LAYOUT}, record));
}

// Each content is reported once.
static void compare(struct client_world *world, struct hash hash, const struct failure *news) {
    world->may_be_outdated = false;
    if (!hash_equal(hash, world->map.base.hash) && !hash_equal(hash, world->reported_hash))
        client_world_adopt(
            world, request_new_event(world->set->requests, WEND_MAP_RELOADED, world->tag, news));
    world->reported_hash = hash;
}

static void receive_check(struct rpc *rpc, struct rpc_reply *reply) {
    struct reload_watch *self = CONTAINER_OF(rpc, struct reload_watch, check);
    if (reply->status == WEND_BUSY) {
        dispatcher_retry_command(dispatcher_of(self), rpc, reply, 0);
        return;
    }
    struct hash hash = {UINT64_MAX, UINT64_MAX}; // stands for a map that is gone
    struct failure news =
        failure_new(WEND_OK, WEND_CODE_NONE, "the map '%s' has new content", self->map);
    if (reply_is_answer(reply))
        field_hash(&reply->fields, "hash", REQUIRED, &hash);
    else
        news = reply_failure(reply);
    for (struct client_world *each = world_set_first(self->worlds); each;
         each = world_set_next(each))
        if (awaits_check(each) && !each->opening && each->map.base.type == self->type &&
            strcmp(each->map.name, self->map) == 0)
            compare(each, hash, &news);
    dispatcher_enqueue(dispatcher_of(self), rpc);
}

void reload_watch_start(struct reload_watch *self, struct world_set *worlds) {
    static const struct rpc_ops WATCH_OPS = {true, send_watch, receive_watch};
    static const struct rpc_ops CHECK_OPS = {true, send_check, receive_check};
    *self = (struct reload_watch){worlds, .watch = {&WATCH_OPS, .is_long_poll = true},
                                  .check.ops = &CHECK_OPS};
    dispatcher_enqueue(dispatcher_of(self), &self->watch);
}

void reload_watch_reset(struct reload_watch *self) {
    if (!self->worlds)
        return;
    dispatcher_withdraw(dispatcher_of(self), &self->check);
    dispatcher_enqueue(dispatcher_of(self), &self->watch);
}
