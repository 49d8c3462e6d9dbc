// Edits to a grid that are too much work for one turn. They go into an incremental edit, a slice at
// a time, which nothing sees until it is whole. Meanwhile their command waits, and so holds its
// world.
#pragma once

#include "service/ops/op.h"

bool edits_fit_one_turn(const struct edit *edits, size_t count);

// Makes the call wait, with a copy of the edits. an incremental edit will be the next version of
// the call's world, or if it `restores` that world, its first.
bool incremental_edit_begin(struct call *call, struct world *world, const struct edit *edits,
                            size_t count, bool restores);

// Runs in place of the op while its request has an incremental edit.
bool incremental_edit_continue(struct call *call);

void incremental_edit_free(struct incremental_edit *edit);
