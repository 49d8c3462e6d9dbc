#include "client/lib/local_query.h"

#include "client/lib/base/convert.h"
#include "client/lib/base/convert_query.h"
#include "client/lib/view.h"

static bool check_rows(field_mask rows, enum query_kind kind, struct problem *problem) {
    field_mask spare = rows & ~query_field_set(kind).takes;
    return !spare || FAIL(problem, PROBLEM_UNSUPPORTED, "unknown field '%s'",
                          QUERY_SPECS[field_mask_next(&spare)].name);
}

static const struct profile *profile_of(struct local_query *local, const struct wend_query *given,
                                        struct problem *problem) {
    if (!check_one_profile(given->profile, given->inline_profile, problem))
        return NULL;
    if (!given->inline_profile)
        return view_named_profile(given->world, given->profile, problem);
    return profile_from(given->inline_profile, &local->inline_profile, problem)
               ? &local->inline_profile
               : NULL;
}

bool local_query_read(struct local_query *local, const struct wend_query *given,
                      struct problem *problem) {
    enum query_kind kind;
    if (!query_kind_from(given->kind, &kind))
        return FAIL(problem, PROBLEM_INVALID, "kind: %d is not a query about a world",
                    (int)given->kind);
    if (given->map)
        return FAIL(problem, PROBLEM_INVALID, "give map or world, not both");
    field_mask rows = query_rows_set(given) | query_rows_implied(given, kind);
    if (!query_from(given, rows, &local->query, &local->places, problem) ||
        !check_choice(given->priority, WEND_PRIORITY_HIGH + 1, "priority", problem))
        return false;
    local->query.kind = kind;
    return (local->query.profile = profile_of(local, given, problem)) &&
           check_rows(rows, kind, problem);
}
