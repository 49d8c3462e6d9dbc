// The viewer's connection to the service, which is like any client's.
#pragma once

#include "service/http/exchange.h"

struct relay;

// It connects when it is first used. Both arguments outlive it. NULL when memory is short.
struct relay *relay_new(void *zmq_context, const char *endpoint);
void relay_free(struct relay *relay);

// Makes calls, now and later, stop waiting for the service. Harmless with NULL.
void relay_give_up(struct relay *relay);

// Answers a request whose body is a `find` or `flee` in JSON, with a `map` and `edits` to it. The
// edited world lasts for that query alone. Any thread may call it; they take turns.
bool relay_route(struct relay *relay, const struct exchange *exchange);
