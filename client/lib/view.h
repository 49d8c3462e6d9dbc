// The questions that a grid world's local copy answers.
#pragma once

#include <wend/wend.h>

#include "common/base/hash_table.h"
#include "common/grid/profile.h"

// The profile as the world's views have it, which lasts as long as the world. The world has a local
// grid, and a NULL name is the default.
const struct profile *view_named_profile(struct wend_world *world, const char *name,
                                         struct problem *problem);

// The world's map or its service's profiles have changed, so each view takes up its rules afresh,
// and lets go of its graph. One whose profile no longer fits can stand nowhere.
void views_refresh(struct wend_world *world);

// Frees a world's views, and their table.
void views_free(struct hash_table *views);
