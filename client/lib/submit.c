// From a struct wend_query to a request. Every field that is set goes out, whatever the kind, so
// that the service names one that doesn't belong.
#include "client/lib/answer.h"
#include "client/lib/base/convert.h"
#include "client/lib/base/convert_query.h"
#include "client/lib/query.h"
#include "common/wire/field_set.h"

// NULL for a kind that is not submitted.
static const char *op_of(enum wend_kind kind) {
    enum query_kind grid_kind;
    if (query_kind_from(kind, &grid_kind))
        return QUERY_KIND_NAMES[grid_kind];
    return kind == WEND_HELLO ? "hello" : kind == WEND_STATS ? "stats" : NULL;
}

static bool add_profile(struct record record, const struct wend_query *query,
                        struct problem *problem) {
    if (!check_one_profile(query->profile, query->inline_profile, problem))
        return false;
    if (query->profile)
        pack_text(record_key(record, "profile"), query->profile);
    if (!query->inline_profile)
        return true;
    struct profile profile;
    if (!profile_from(query->inline_profile, &profile, problem))
        return false;
    pack_profile(record_key(record, "profile"), &profile);
    return true;
}

static bool add_fields(struct record record, const struct wend_query *query,
                       struct problem *problem) {
    field_mask rows = query_rows_set(query);
    enum query_kind kind;
    if (query_kind_from(query->kind, &kind))
        rows |= query_rows_implied(query, kind);
    struct query converted;
    struct rects places = {0};
    bool sound = query_from(query, rows, &converted, &places, problem);
    if (sound)
        pack_members(record, QUERY_SPECS, rows, &converted);
    ARRAY_FREE(&places);
    return sound;
}

// Every release of the struct has `kind` and `tag`, so even a refusal can carry them.
static wend_ticket refuse(struct wend_client *client, const struct wend_query *query,
                          const struct problem *problem) {
    struct client_request *request =
        query_new(client, query ? query->kind : WEND_FIND, NULL, query ? query->tag : 0, NULL);
    return request ? query_refuse(request, problem) : 0;
}

wend_ticket wend_submit(struct wend_client *client, const struct wend_query *query) {
    struct problem problem;
    struct wend_query copy;
    if (!COPY_SIZED_UP_TO(reserved, wend_query, &copy, query, &problem))
        return refuse(client, query, &problem);
    const char *op = op_of(copy.kind);
    if (!op) {
        problem_set(&problem, PROBLEM_INVALID, "kind: %d is not a kind of query", (int)copy.kind);
        return refuse(client, query, &problem);
    }
    struct client_request *request = query_new(client, copy.kind, op, copy.tag, read_query_reply);
    if (!request)
        return 0;
    request->source_count = copy.source_count;
    request->target_count = copy.target_count;
    struct record record = request_record(request);
    if (!add_profile(record, &copy, &problem) || !add_fields(record, &copy, &problem))
        return query_refuse(request, &problem);
    return query_submit(request, copy.map, copy.world,
                        (struct query_schedule){copy.priority, copy.deadline_ms, copy.key});
}
