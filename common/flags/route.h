// The route search of a flag map.
#pragma once

#include "common/flags/query.h"

// A search's memory, 1.6 MB of address space of which a search touches only what it needs. One
// thread uses it at a time.
struct flag_search;

// NULL when memory is short.
struct flag_search *flag_search_new(void);
void flag_search_free(struct flag_search *search);

// For comparing the two instruction sets, which give the same routes.
void flag_search_use_portable_code(struct flag_search *search);

// The query has passed flag_query_check(). The window bounds the work, so it needs no pausing.
void flag_search_run(struct flag_search *search, const struct flag_map *map,
                     const struct flag_query *query, struct flag_route *route);
