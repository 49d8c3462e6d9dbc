// The route search of a flag map.
#pragma once

#include "common/flags/query.h"

// A search's memory, 1.6 MB of address space of which a search touches only what it needs. One
// thread uses it at a time.
struct router;

// NULL when memory is short.
struct router *router_new(void);
void router_free(struct router *router);

// For comparing the two instruction sets, which give the same routes.
void router_forgo_avx2(struct router *router);

// The query has passed flag_query_check(). The window bounds the work, so it needs no pausing.
void router_find(struct router *router, const struct flag_map *map, const struct flag_query *query,
                 struct flag_route *route);
