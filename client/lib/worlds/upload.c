#include "client/lib/worlds/upload.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "client/lib/base/convert.h"
#include "client/lib/base/convert_change.h"
#include "common/wire/codecs.h"

static struct dispatcher *dispatcher_of(const struct client_upload *upload) {
    return upload->set->requests->dispatcher;
}

// The one after `upload`, or with NULL the first. NULL after the last.
static struct client_upload *next_upload(const struct upload_set *set,
                                         const struct client_upload *upload) {
    struct list_node *node =
        upload ? list_after(&set->all, &upload->in_set) : list_first(&set->all);
    return node ? CONTAINER_OF(node, struct client_upload, in_set) : NULL;
}

// ---- Names

static struct client_upload *find_by_name(const struct upload_set *set, const char *name) {
    struct client_upload *upload = next_upload(set, NULL);
    while (upload && (upload->is_dropped || strcmp(upload->name, name) != 0))
        upload = next_upload(set, upload);
    return upload;
}

static bool has_wire_name(const struct client_upload *upload, const char *name) {
    return !has_failed(&upload->failure) && strcmp(upload->wire_name, name) == 0;
}

static bool is_wire_name_used(const struct upload_set *set, const char *name) {
    const struct client_upload *upload = next_upload(set, NULL);
    while (upload && !(upload->owners && has_wire_name(upload, name)))
        upload = next_upload(set, upload);
    return upload != NULL;
}

// An older one of its name, which is being dropped; or NULL.
static struct client_upload *find_predecessor(const struct client_upload *upload) {
    struct client_upload *older = next_upload(upload->set, NULL);
    while (older != upload && !has_wire_name(older, upload->wire_name))
        older = next_upload(upload->set, older);
    return older != upload ? older : NULL;
}

static bool check_name(const char *name, struct problem *problem) {
    return (name && name[0] && strlen(name) <= MAX_NAME_BYTES) ||
           FAIL(problem, PROBLEM_INVALID, "map: a name has 1 to %d bytes", MAX_NAME_BYTES);
}

// ---- Owners

bool upload_resolve(struct upload_set *set, const char *name, struct client_upload **upload,
                    struct failure *failure) {
    struct client_upload *found = find_by_name(set, name);
    *upload = NULL;
    if (found && has_failed(&found->failure)) {
        *failure = found->failure;
        return false;
    }
    if (!found && is_wire_name_used(set, name)) {
        *failure = failure_new(WEND_ERROR, WEND_CODE_UNKNOWN_MAP, "map: '%s' was dropped", name);
        return false;
    }
    if (found)
        found->owners++;
    *upload = found;
    return true;
}

static void free_upload(struct client_upload *upload) {
    assert(!upload->owners && list_is_empty(&upload->requests));
    dispatcher_withdraw(dispatcher_of(upload), &upload->rpc);
    dispatcher_release(dispatcher_of(upload), &upload->held);
    list_remove(&upload->in_set);
    large_request_free(&upload->put);
    free(upload);
}

void upload_release(struct client_upload *upload) {
    if (!upload)
        return;
    assert(upload->owners > 0);
    if (--upload->owners)
        return;
    if (upload->is_present || rpc_id(&upload->rpc))
        dispatcher_enqueue(dispatcher_of(upload), &upload->rpc);
    else
        free_upload(upload);
}

static void release_name(struct client_upload *upload) {
    assert(!upload->is_dropped);
    upload->is_dropped = true;
    upload_release(upload);
}

// ---- Its requests

bool upload_await(struct client_upload *upload, struct rpc *rpc) {
    assert(upload->owners && !has_failed(&upload->failure));
    if (!upload->is_present)
        dispatcher_hold(dispatcher_of(upload), rpc, &upload->held);
    return upload->is_present;
}

// That may free it.
static void fail(struct client_upload *upload, const struct failure *failure) {
    assert(!upload->is_present && !rpc_id(&upload->rpc));
    upload->failure = *failure;
    large_request_free(&upload->put);
    dispatcher_withdraw(dispatcher_of(upload), &upload->rpc);
    // The name of a map that never was is free again. One that was lost keeps telling why.
    if (upload->putting && !upload->is_dropped)
        upload->is_dropped = true; // the game's reference is released below
    else
        upload->owners++;
    for (struct list_node *node; (node = list_first(&upload->requests));)
        request_fail(CONTAINER_OF(node, struct client_request, in_owner), failure);
    dispatcher_release(dispatcher_of(upload), &upload->held);
    upload_release(upload);
}

// The request takes over a reference.
static void add_request(struct client_upload *upload, struct client_request *request,
                        const struct request_ops *ops) {
    request->ops = ops;
    request->owner = upload;
    list_append(&upload->requests, &request->in_owner);
}

static void remove_request(struct client_request *request) {
    struct client_upload *upload = request->owner;
    if (request == upload->putting)
        upload->putting = NULL;
    list_remove(&request->in_owner);
    request->owner = NULL;
    upload_release(upload);
}

static void send_query(struct client_request *query) {
    if (upload_await(query->owner, &query->rpc))
        request_send_query(query);
}

static void give_up_putting(struct client_request *putting, const struct failure *failure) {
    fail(putting->owner, failure);
}

static const struct request_ops QUERY_OPS = {
    .role = REQUEST_QUERY, .send = send_query, .ended = remove_request};
static const struct request_ops PUTTING_OPS = {
    .role = REQUEST_WAITER, .give_up = give_up_putting, .ended = remove_request};

bool upload_admit(struct upload_set *set, struct client_request *query, const char *map) {
    struct client_upload *upload;
    struct failure failure;
    if (!upload_resolve(set, map, &upload, &failure)) {
        request_fail(query, &failure);
        return false;
    }
    if (upload)
        add_request(upload, query, &QUERY_OPS);
    pack_text(record_key(request_record(query), "map"), upload ? upload->wire_name : map);
    return true;
}

// ---- On the wire

static void send_rpc(struct rpc *rpc) {
    struct client_upload *upload = CONTAINER_OF(rpc, struct client_upload, rpc);
    struct dispatcher *dispatcher = dispatcher_of(upload);
    if (!upload->owners) {
        dispatcher_write_op(dispatcher, rpc, "map.drop", "map", upload->wire_name);
        return;
    }
    struct client_upload *predecessor = find_predecessor(upload);
    struct problem problem;
    if (predecessor) { // whose drop may yet be busy
        dispatcher_hold(dispatcher, rpc, &predecessor->held);
    } else if (!dispatcher_write_large(dispatcher, rpc, &upload->put, &problem)) {
        struct failure failure = failure_of(&problem);
        fail(upload, &failure);
    }
}

static void take_put_reply(struct client_upload *upload, struct rpc_reply *reply) {
    struct failure failure;
    if (reply_is_answer(reply)) {
        upload->is_present = true;
        dispatcher_release(dispatcher_of(upload), &upload->held);
        if (upload->putting)
            request_complete(upload->putting);
    } else if (reply->status != WEND_BUSY) {
        failure = reply_failure(reply);
        fail(upload, &failure);
    } else if (upload->putting && !request_bears_busy(upload->putting, &failure)) {
        fail(upload, &failure);
    } else {
        dispatcher_retry_command(dispatcher_of(upload), &upload->rpc, reply,
                                 large_request_size(&upload->put));
    }
}

static void receive_rpc(struct rpc *rpc, struct rpc_reply *reply) {
    struct client_upload *upload = CONTAINER_OF(rpc, struct client_upload, rpc);
    if (upload->owners)
        take_put_reply(upload, reply);
    else if (reply->status == WEND_BUSY)
        dispatcher_retry_command(dispatcher_of(upload), rpc, reply, 0);
    else
        free_upload(upload);
}

static void pack_texts(struct packer *packer, const char *const *texts, size_t count) {
    pack_array(packer, count);
    for (size_t i = 0; i < count; i++)
        pack_text(packer, texts[i]);
}

static void pack_legend(struct packer *packer, const struct wend_letter *letters, size_t count) {
    pack_map(packer, count);
    for (size_t i = 0; i < count; i++) {
        pack_string(packer, &letters[i].letter, 1);
        struct record tile = pack_record(packer);
        pack_text(record_key(tile, "terrain"), terrain_of(&letters[i]));
        pack_text(record_key(tile, "obstacle"), OBSTACLE_NAMES[obstacle_of(&letters[i])]);
    }
}

static void pack_put(struct record put, const char *name, const struct wend_map *map,
                     const struct passage_list *passages) {
    pack_text(record_key(put, "map"), name);
    pack_point(record_key(put, "origin"), point_from(map->origin));
    if (map->legend_count)
        pack_legend(record_key(put, "legend"), map->legend, map->legend_count);
    if (map->index)
        pack_texts(record_key(put, "index"), map->index, map->index_count);
    pack_texts(record_key(put, "rows"), map->rows, map->row_count);
    if (passages->count)
        pack_passages(record_key(put, "passages"), passages->items, passages->count);
}

// ---- The game's calls

static bool start_upload(struct upload_set *set, struct client_request *putting,
                         const struct wend_map *map, const struct passage_list *passages,
                         struct problem *problem) {
    static const struct rpc_ops OPS = {true, send_rpc, receive_rpc};
    if (find_by_name(set, map->name))
        return FAIL(problem, PROBLEM_EXISTS, "map: '%s' is an upload already", map->name);
    struct client_upload *upload = malloc(sizeof *upload);
    if (!upload)
        return FAIL_NO_MEMORY(problem);
    *upload = (struct client_upload){.set = set, .owners = 2, .rpc.ops = &OPS, .putting = putting};
    struct record put;
    if (!large_request_init(&upload->put, dispatcher_of(upload), "map.put", &put)) {
        free(upload);
        return FAIL_NO_MEMORY(problem);
    }
    list_init(&upload->held);
    list_init(&upload->requests);
    snprintf(upload->name, sizeof upload->name, "%s", map->name);
    snprintf(upload->wire_name, sizeof upload->wire_name, "%s", map->name);
    while (is_wire_name_used(set, upload->wire_name))
        snprintf(upload->wire_name, sizeof upload->wire_name, "upload~%" PRIu64,
                 ++set->last_number);
    pack_put(put, upload->wire_name, map, passages);
    list_append(&set->all, &upload->in_set);
    add_request(upload, putting, &PUTTING_OPS);
    dispatcher_enqueue(dispatcher_of(upload), &upload->rpc);
    return true;
}

struct client_request *upload_put(struct upload_set *set, const struct wend_map *map,
                                  uint64_t tag) {
    struct client_request *putting =
        request_new(set->requests, sizeof *putting, &PLAIN_WAITER_OPS, WEND_MAP_PUT, NULL, tag);
    struct problem problem;
    struct wend_map copy;
    struct passage_list passages = {0};
    if (putting && !(map_from(map, &copy, &problem) && check_name(copy.name, &problem) &&
                     passages_from(&copy, &passages, &problem) &&
                     start_upload(set, putting, &copy, &passages, &problem)))
        request_fail_for(putting, &problem);
    ARRAY_FREE(&passages);
    return putting;
}

static bool drop_by_name(struct upload_set *set, const char *name, struct problem *problem) {
    struct client_upload *upload = find_by_name(set, name);
    if (!upload)
        return FAIL(problem, PROBLEM_UNKNOWN_MAP, "map: '%s' is not one of this client's uploads",
                    name);
    release_name(upload);
    return true;
}

struct client_request *upload_drop(struct upload_set *set, const char *name, uint64_t tag) {
    struct client_request *dropping =
        request_new(set->requests, sizeof *dropping, &PLAIN_WAITER_OPS, WEND_MAP_DROP, NULL, tag);
    if (!dropping)
        return NULL;
    struct problem problem;
    if (check_name(name, &problem) && drop_by_name(set, name, &problem))
        request_complete(dropping);
    else
        request_fail_for(dropping, &problem);
    return dropping;
}

// ---- The set

void upload_set_init(struct upload_set *set, struct request_table *requests) {
    *set = (struct upload_set){.requests = requests};
    list_init(&set->all);
}

void upload_set_reset(struct upload_set *set) {
    for (struct client_upload *upload = next_upload(set, NULL), *next; upload; upload = next) {
        next = next_upload(set, upload);
        upload->is_present = false;
        if (!upload->owners)
            free_upload(upload);
        else if (!has_failed(&upload->failure))
            dispatcher_enqueue(dispatcher_of(upload), &upload->rpc);
    }
}

void upload_set_free(struct upload_set *set) {
    for (struct list_node *node; (node = list_take(&set->all));) {
        struct client_upload *upload = CONTAINER_OF(node, struct client_upload, in_set);
        assert(upload->owners == 1 && !upload->is_present);
        release_name(upload);
    }
}
