// The viewer's routes: its page at /, and what the page asks for under /viewer/.
#pragma once

#include "service/http/relay.h"
#include "service/maps/catalog.h"

#define VIEWER_ROUTE_PATH "/viewer/route" // the only one that takes a POST

struct viewer {
    const struct settings *settings;
    struct catalog *catalog;
    struct relay *relay;
};

// While the maps load it serves only the page, which waits for them.
bool viewer_respond(const struct viewer *viewer, const struct exchange *exchange, bool is_loading);
