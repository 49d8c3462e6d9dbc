// What `wend find` was asked, from its arguments.
#pragma once

#include "client/cli/session.h"
#include "client/cli/unit.h"

struct question {
    struct source source;
    struct unit unit;
    struct picture_options picture;
    bool json;
    struct {
        ARRAY_OF(struct wend_edit);
    } edits;

    struct wend_query query; // with no map or world. It borrows the lists below
    const char *kind;        // as the user named it, like "--line"
    struct point from, to;
    bool has_from, has_to;
    struct rects targets, avoid, stop_at;
    struct points sources, threats;
};

// The question starts as all zero. Free it even if this fails.
bool question_read(struct question *question, const struct arguments *arguments,
                   struct problem *problem);
void question_free(struct question *question);
