#include "client/lib/query.h"

#include "client/lib/base/convert.h"
#include "client/lib/client.h"

struct client_request *query_new(struct wend_client *client, enum wend_kind kind, const char *op,
                                 uint64_t tag, reply_reader *read) {
    struct client_request *query = request_new(client, ROLE_QUERY, kind, op, tag);
    if (query)
        query->read = read;
    return query;
}

static void cancel(struct client_request *query, const char *why) {
    struct failure cancelled = failure_new(WEND_CANCELLED, WEND_CODE_NONE, "%s", why);
    request_fail(query, &cancelled);
}

bool wend_cancel(struct wend_client *client, wend_ticket ticket) {
    struct client_request *query = ledger_find_ticket(&client->ledger, ticket);
    if (!query || query->role != ROLE_QUERY)
        return false;
    cancel(query, "it was cancelled");
    client_settle(client);
    return true;
}

// Keys are honoured here and never sent. The service couldn't recall an answer that is on its way,
// and would take a query that is sent again for the newer one.
static bool take_key(struct client_request *query, const char *map, uint64_t key,
                     struct problem *problem) {
    struct ledger *ledger = &query->client->ledger;
    struct hash hash = {key, (uintptr_t)query->world};
    hash = hash_extend(hash, query->op, strlen(query->op) + 1);
    if (map)
        hash = hash_extend(hash, map, strlen(map));
    struct client_request *older = ledger_find_key(ledger, hash.low);
    if (older) {
        hash_table_remove(&ledger->by_key, &older->by_key);
        cancel(older, "a newer query has its key");
    }
    return hash_table_add(&ledger->by_key, &query->by_key, hash.low) || FAIL_NO_MEMORY(problem);
}

// False if that ended the query.
static bool take_place(struct client_request *query, const char *map, struct wend_world *world) {
    if (world)
        return world_admit(world, query);
    if (!map)
        return true;
    struct failure failure;
    if (!upload_resolve(query->client, map, &query->upload, &failure)) {
        request_fail(query, &failure);
        return false;
    }
    pack_text(record_key(request_record(query), "map"),
              query->upload ? query->upload->wire_name : map);
    return true;
}

static void take_turn(struct client_request *query, struct query_schedule turn) {
    struct wend_client *client = query->client;
    if (turn.priority != WEND_PRIORITY_NORMAL)
        pack_text(
            record_key(request_record(query), "priority"),
            PRIORITY_NAMES[turn.priority == WEND_PRIORITY_HIGH ? PRIORITY_HIGH : PRIORITY_LOW]);
    if (turn.deadline_ms) {
        query->has_deadline = true;
        request_expire_at(query, client->now + turn.deadline_ms * NS_PER_MS);
    }
    // It may pass whatever is waiting here, except the edits that it must see.
    const struct wend_world *world = query->world;
    if (turn.priority == WEND_PRIORITY_HIGH &&
        (!world || (world_is_ready(world) && world->sent_version == query->asked_on.number)))
        request_move(query, &client->ledger.urgent);
    if (client->ledger.unfinished_count > client->options.max_pending) {
        struct failure busy = failure_new(WEND_BUSY, WEND_CODE_NONE,
                                          "the client has max_pending (%u) requests under way",
                                          client->options.max_pending);
        request_fail(query, &busy);
    }
}

static bool check(const struct client_request *query, const char *map,
                  const struct wend_world *world, struct query_schedule turn,
                  struct problem *problem) {
    if (map && world)
        return FAIL(problem, PROBLEM_INVALID, "give map or world, not both");
    if (world && world->client != query->client)
        return FAIL(problem, PROBLEM_UNKNOWN_WORLD, "world: it is not one of this client's");
    return check_choice(turn.priority, WEND_PRIORITY_HIGH + 1, "priority", problem);
}

wend_ticket query_submit(struct client_request *query, const char *map, struct wend_world *world,
                         struct query_schedule turn) {
    struct problem problem;
    if (!check(query, map, world, turn, &problem))
        return request_refuse(query, &problem);
    bool is_placed = take_place(query, map, world);
    // The query that it replaces makes room for it.
    if (turn.key && !take_key(query, map, turn.key, &problem))
        return request_refuse(query, &problem);
    if (is_placed)
        take_turn(query, turn);
    return request_issue(query);
}

wend_ticket query_refuse(struct client_request *query, const struct problem *problem) {
    return request_refuse(query, problem);
}
