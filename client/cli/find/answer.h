// An answer to `wend find`, as a picture and in words.
#pragma once

#include "client/cli/find/find_args.h"
#include "client/cli/find/way.h"

struct answer_view {
    const struct find_args *args;
    const struct wend_result *result;
    struct way route; // the result's path, the line that was asked about, or a field's way
    struct {
        ARRAY_OF(struct way);
    } ways; // of costs: from each source to its cheapest target
};

bool answer_draw(const struct answer_view *answer, struct wend_world *world,
                 struct problem *problem);
void answer_describe(const struct answer_view *answer);
