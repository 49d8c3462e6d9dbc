// What every query goes through on its way in. A new kind of query needs a body and a reader:
//
//     struct client_request *query = query_new(client, KIND, "op", tag, read_answer);
//     pack_point(record_key(request_record(query), "from"), from);
//     return query_submit(query, NULL, world, schedule);
#pragma once

#include "client/lib/requests/request_table.h"

// As in struct wend_query.
struct query_schedule {
    enum wend_priority priority;
    uint32_t deadline_ms;
    uint64_t key;
};

// Follow it with one of the two below. NULL if memory is short or the client is closed.
struct client_request *query_new(struct wend_client *client, enum wend_kind kind, const char *op,
                                 uint64_t tag, reply_reader *read);

// Each returns the ticket. At most one of `map` and `world` may be given.
wend_ticket query_submit(struct client_request *query, const char *map, struct wend_world *world,
                         struct query_schedule schedule);

// Ends a query that the game got wrong.
wend_ticket query_refuse(struct client_request *query, const struct problem *problem);
