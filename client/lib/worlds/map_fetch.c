#include "client/lib/worlds/map_fetch.h"

#include <assert.h>
#include <limits.h>
#include <stdio.h>

enum {
    POLL_MS = 2,       // while another world fetches the map, or a thread checks it
    FETCH_WORK = 4000, // for reading the reply too, which may mean hashing a small map
};

static bool write_fetch(struct map_fetch *fetch, const struct replica *replica, struct rpc *rpc,
                        struct problem *problem) {
    struct dispatcher *dispatcher = replica->set->dispatcher;
    struct packer body = {0};
    struct record record = pack_record(&body);
    fetch->op = replica->base->type->pack_fetch(fetch->wanted, record);
    pack_text(record_key(record, "op"), fetch->op);
    pack_text(record_key(record, "world"), replica->name);
    bool is_written = dispatcher_write(dispatcher, rpc, &body, &record, problem);
    ARRAY_FREE(&body);
    dispatcher->budget -= FETCH_WORK;
    return is_written;
}

enum progress map_fetch_step(struct map_fetch *fetch, const struct replica *replica,
                             struct rpc *rpc, struct problem *problem) {
    assert(replica->state == REPLICA_PRESENT);
    struct dispatcher *dispatcher = replica->set->dispatcher;
    const struct world_base *base = replica->base;
    int64_t now = dispatcher->clock->now;
    if (!map_cache_follow(fetch->cache, base->hash, base->type->check, &fetch->map))
        return PROGRESS_IF(FAIL_NO_MEMORY(problem));
    fetch->wanted = shared_map_need(fetch->map, fetch, now, problem);
    switch (fetch->wanted.kind) {
    case NEED_NOTHING:
        return PROGRESS_DONE;
    case NEED_TO_FAIL:
        return PROGRESS_FAILED;
    case NEED_TO_WAIT:
        dispatcher_delay(dispatcher, rpc, now + POLL_MS * NS_PER_MS);
        return PROGRESS_PAUSED;
    default:
        return write_fetch(fetch, replica, rpc, problem) ? PROGRESS_PAUSED : PROGRESS_FAILED;
    }
}

static bool read_passages(struct map_fetch *fetch, struct fields *reply) {
    msgpack_object_array array;
    if (!field_array(reply, "passages", REQUIRED, &array))
        return false;
    struct passage_list list = {0};
    bool is_read = ARRAY_RESERVE(&list, array.size) || FAIL_NO_MEMORY(reply->problem);
    for (; is_read && list.count < array.size; list.count++)
        is_read = read_passage(&array.ptr[list.count], &list.items[list.count], reply->problem);
    if (is_read)
        shared_map_add_passages(fetch->map, fetch->wanted.first_passage, &list);
    ARRAY_FREE(&list);
    return is_read || fields_fail(reply, "passages");
}

static bool read_answer(struct map_fetch *fetch, const struct client_world_type *type,
                        struct fields *reply) {
    msgpack_object_str bytes;
    if (fetch->wanted.kind == NEED_PASSAGES)
        return read_passages(fetch, reply);
    if (fetch->wanted.kind == NEED_ROWS) {
        if (field_string(reply, type->rows_field, REQUIRED, &bytes))
            shared_map_add_rows(fetch->map, fetch->wanted.first_row, bytes.ptr, bytes.size);
        return !reply->failed;
    }
    struct map_layout layout = {0};
    char path[PATH_MAX];
    if (!type->read_layout(reply, &layout))
        return false;
    if (field_string(reply, "image", OPTIONAL, &bytes) && fetch->may_map_image) {
        snprintf(path, sizeof path, "%.*s", (int)MIN(bytes.size, PATH_MAX - 1), bytes.ptr);
        layout.image_path = path;
    }
    if (!reply->failed)
        shared_map_set_layout(fetch->map, &layout);
    return !reply->failed;
}

bool map_fetch_take_reply(struct map_fetch *fetch, const struct replica *replica, struct rpc *rpc,
                          struct rpc_reply *reply, struct failure *failure) {
    if (reply->status == WEND_BUSY) {
        dispatcher_retry_command(replica->set->dispatcher, rpc, reply, 0);
        return true;
    }
    if (reply_is_answer(reply) && read_answer(fetch, replica->base->type, &reply->fields))
        return true;
    *failure = reply_is_answer(reply) ? reply_malformed(reply, fetch->op) : reply_failure(reply);
    return false;
}
