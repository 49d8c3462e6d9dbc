// A way to draw: a route's path, a line, or where a field leads.
#pragma once

#include <wend/wend.h>

#include "common/grid/geometry.h"

// All zero is none.
struct way {
    struct points points;
    struct {
        ARRAY_OF(size_t);
    } links; // the points that a link leads from, in order
};

// These fill an empty way, and are false when memory is short.
bool way_from_path(struct way *way, const struct wend_point *path, size_t count,
                   const struct wend_link *links, size_t link_count);

// It stays empty if the result's field doesn't lead from there to a target. `world` has its links.
bool way_from_field(struct way *way, const struct wend_result *result,
                    const struct wend_world *world, struct wend_point at);

void way_free(struct way *way);
