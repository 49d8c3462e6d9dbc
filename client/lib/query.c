#include "client/lib/query.h"

#include "client/lib/base/convert.h"
#include "client/lib/client.h"

static struct wend_client *client_of(const struct client_request *query) {
    return CONTAINER_OF(query->table, struct wend_client, requests);
}

// It has room for what a world adds.
struct client_request *query_new(struct wend_client *client, enum wend_kind kind, const char *op,
                                 uint64_t tag, reply_reader *read) {
    struct client_request *query = request_new(&client->requests, sizeof(struct world_request),
                                               &PLAIN_QUERY_OPS, kind, op, tag);
    if (query)
        query->read = read;
    return query;
}

wend_ticket query_refuse(struct client_request *query, const struct problem *problem) {
    request_fail_for(query, problem);
    client_settle(client_of(query));
    return query->result.ticket;
}

bool wend_cancel(struct wend_client *client, wend_ticket ticket) {
    struct client_request *query = request_table_find(&client->requests, ticket);
    if (!query || query->ops->role != REQUEST_QUERY)
        return false;
    request_cancel(query, "it was cancelled");
    client_settle(client);
    return true;
}

// Keys are honoured here and never sent. The service couldn't recall an answer that is on its way,
// and would take a query that is sent again for the newer one.
static bool set_key(struct client_request *query, const char *map, const struct wend_world *world,
                    uint64_t key) {
    struct hash hash = {key, (uintptr_t)world};
    hash = hash_extend(hash, query->op, strlen(query->op) + 1);
    if (map)
        hash = hash_extend(hash, map, strlen(map));
    return request_set_key(query, hash.low);
}

// False when memory is short.
static bool enqueue(struct client_request *query, const struct wend_world *world,
                    struct query_schedule schedule) {
    struct wend_client *client = client_of(query);
    if (client->requests.open_count > client->max_pending) {
        struct failure busy =
            failure_new(WEND_BUSY, WEND_CODE_NONE,
                        "the client has max_pending (%zu) requests under way", client->max_pending);
        request_fail(query, &busy);
        return true;
    }
    bool is_high = schedule.priority == WEND_PRIORITY_HIGH;
    if (schedule.priority != WEND_PRIORITY_NORMAL)
        pack_text(record_key(request_record(query), "priority"),
                  PRIORITY_NAMES[is_high ? PRIORITY_HIGH : PRIORITY_LOW]);
    // It may pass whatever is waiting here, except the edits that it must see.
    if (is_high && (!world || client_world_can_send(&world->core, (struct world_request *)query)))
        dispatcher_expedite(&client->dispatcher, &query->rpc);
    else
        dispatcher_enqueue(&client->dispatcher, &query->rpc);
    return !schedule.deadline_ms || request_set_deadline(query, schedule.deadline_ms);
}

static bool submit(struct client_request *query, const char *map, struct wend_world *world,
                   struct query_schedule schedule, struct problem *problem) {
    struct wend_client *client = client_of(query);
    if (map && world)
        return FAIL(problem, PROBLEM_INVALID, "give map or world, not both");
    if (world && world->client != client)
        return FAIL(problem, PROBLEM_UNKNOWN_WORLD, "world: it is not one of this client's");
    if (!check_choice(schedule.priority, WEND_PRIORITY_HIGH + 1, "priority", problem))
        return false;
    bool is_open = world ? client_world_admit(&world->core, (struct world_request *)query)
                         : !map || upload_admit(&client->uploads, query, map);
    // The key comes first, since the query that it replaces makes room.
    return ((!schedule.key || set_key(query, map, world, schedule.key)) &&
            (!is_open || enqueue(query, world, schedule))) ||
           FAIL_NO_MEMORY(problem);
}

wend_ticket query_submit(struct client_request *query, const char *map, struct wend_world *world,
                         struct query_schedule schedule) {
    struct problem problem;
    if (!submit(query, map, world, schedule, &problem))
        return query_refuse(query, &problem);
    client_settle(client_of(query));
    return query->result.ticket;
}
