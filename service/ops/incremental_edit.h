// Edits to a world of any type, read and applied a slice at a time. Nothing sees the result until
// it is whole. Meanwhile their command is paused, and so holds its world.
#pragma once

#include "service/ops/op.h"

struct incremental_edit {
    struct continuation continuation;
    struct snapshot next; // what will be published: its state has the edits so far
    bool creates;         // the world, whose name is taken meanwhile
    bool restores;        // it creates or adds to that, so only a request's own limits bound it

    // For the world's type to fill in and work through.
    struct list_field lists[MAX_LIST_FIELDS];
    size_t allowance;      // what the rest of the edits may cover, in the type's own units
    struct edit current;   // a grid's edit that is applied in part, or one with an empty rect
    struct point position; // in its rectangle, of the next piece
};

// Each applies the request's edits as far as the budget goes, and leaves the rest to the call's
// continuation. The first makes the next version of the call's world.
bool incremental_edit_advance(struct call *call);

// This adds to the call's world, and leaves its version as it is.
bool incremental_edit_restore(struct call *call);

// This makes the first version, for which the caller has added the call's world to the session. It
// takes over `bare.state`, retains `bare.map`, and drops the world on failure.
bool incremental_edit_create(struct call *call, struct snapshot bare);

// Holds one of its lists to --max-edits, unless it restores its world.
bool incremental_edit_check_count(struct call *call, const struct incremental_edit *edit,
                                  const struct list_field *list);
