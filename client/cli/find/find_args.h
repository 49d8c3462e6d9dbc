// What `wend find` was asked, from its arguments.
#pragma once

#include "client/cli/backend.h"
#include "client/cli/find/changes.h"
#include "client/cli/find/query_options.h"
#include "client/cli/unit.h"
#include "common/wire/query_file.h"

struct find_args {
    struct source source;
    struct unit_kind unit;
    struct picture_options picture;
    bool json;
    struct changes changes;

    struct query_values values;
    struct wend_query query; // with no map or world. It borrows the lists of `values`
    const char *kind;        // as the user named it, like "--line"
    struct point from, to;
    bool has_from, has_to;
    char note[QUERY_NOTE_SIZE]; // of a saved query, or empty
};

// What the flags said of a field of the query.
#define VALUE_OF(args, name) ((args)->values.rows[QUERY_ROW_##name])

// They start as all zero. Free them even if this fails.
bool find_args_read(struct find_args *args, const struct arguments *arguments,
                    struct problem *problem);
void find_args_free(struct find_args *args);
