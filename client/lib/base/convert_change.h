// Between a game's changes and edits.
#pragma once

#include <wend/wend.h>

#include "common/grid/edit.h"

// Copies one of an array of changes, which may come from any release, and checks that its members
// go with its kind. The edit keeps the terrain, whose name or NULL is left in `*terrain`.
bool edit_from(const struct wend_change *changes, size_t index, struct edit *edit,
               const char **terrain, struct problem *problem);

// Fills an empty list with those of a map from map_from(). The caller frees it, also on failure.
bool passages_from(const struct wend_map *map, struct passage_list *list, struct problem *problem);

// The change that puts an object, but for its terrain.
struct wend_change public_change(const struct edit *object);
