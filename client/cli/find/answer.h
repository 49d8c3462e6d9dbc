// An answer to `wend find`, as a picture and in words.
#pragma once

#include "client/cli/find/question.h"

struct answer_view {
    const struct question *question;
    const struct wend_result *result;
    struct points route; // the result's path, the line that was asked about, or a field's way
};

// `footprint` is the unit's side, in tiles.
bool answer_draw(const struct answer_view *answer, const struct wend_world *world,
                 int32_t footprint, struct problem *problem);
void answer_describe(const struct answer_view *answer);
