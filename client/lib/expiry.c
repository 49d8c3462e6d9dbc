#include "client/lib/expiry.h"

#include "client/lib/client.h"

// The ledger is searched at most once in this time, which grows with the work that it takes.
enum { SEARCH_GAP_NS = 1000000, SEARCH_GAP_NS_PER_REQUEST = 200 };

static void give_up(struct client_request *request, const struct failure *failure) {
    if (request->role == ROLE_WAITER && request->world)
        world_fail(request->world, failure);
    else if (request->role == ROLE_WAITER)
        upload_finish(request->upload, failure);
    else if (request->role == ROLE_EDIT)
        edit_confirm(request, failure); // it becomes part of what is restored
    else
        request_fail(request, failure);
}

static void expire(struct client_request *request) {
    const struct wend_client *client = request->client;
    const char *why = client->session.why, *joint = why[0] ? ": " : "";
    struct failure failure =
        request->has_deadline
            ? failure_new(WEND_EXPIRED, WEND_CODE_NONE, "its deadline passed%s%s", joint, why)
            : failure_new(WEND_EXPIRED, WEND_CODE_NONE, "no answer came in %d ms%s%s",
                          client->options.timeout_ms, joint, why);
    give_up(request, &failure);
}

void expiry_run(struct wend_client *client) {
    struct ledger *ledger = &client->ledger;
    if (client->now < ledger->next_expiry)
        return;
    int64_t next = NEVER, gap = SEARCH_GAP_NS;
    for (struct client_request *request = TAILQ_FIRST(&ledger->untaken); request;
         request = TAILQ_NEXT(request, in_ledger)) {
        gap += SEARCH_GAP_NS_PER_REQUEST;
        if (request_has_ended(request) ||
            (request->role != ROLE_QUERY && client_is_connected(client)))
            continue;
        if (request->expires_at <= client->now)
            expire(request);
        else
            next = MIN(next, request->expires_at);
    }
    ledger->next_expiry = MAX(next, client->now + gap);
}

void expiry_postpone(struct wend_client *client, int64_t pause) {
    for (struct client_request *request = TAILQ_FIRST(&client->ledger.untaken); request;
         request = TAILQ_NEXT(request, in_ledger))
        if (!request->has_deadline)
            request->expires_at += pause;
}

void expiry_give_up_all(struct wend_client *client, const struct failure *failure, bool edits_too) {
    for (struct client_request *request = TAILQ_FIRST(&client->ledger.untaken); request;
         request = TAILQ_NEXT(request, in_ledger))
        if (!request_has_ended(request) && (edits_too || request->role != ROLE_EDIT))
            give_up(request, failure);
}
