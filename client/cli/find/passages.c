#include "client/cli/find/passages.h"

#include "client/cli/backend.h"
#include "client/lib/base/convert_change.h"

// Moves on from `*edit`, which is all zero at first, to the next object that the team sees.
static bool next_object(const struct wend_world *world, const struct wend_query *query,
                        struct edit *edit) {
    struct wend_change object = {.struct_size = sizeof object};
    const char *terrain;
    while (wend_world_object(world, edit->id + 1, &object) &&
           edit_from(&object, 0, edit, &terrain, &(struct problem){0}))
        if (!query->has_team || !(edit->hidden_from & TEAM_BIT(query->team)))
            return true;
    return false;
}

bool world_shows_fences(const struct wend_world *world, const struct wend_query *query) {
    for (struct edit edit = {0}; next_object(world, query, &edit);)
        if (edit.kind == EDIT_PUT_FENCE)
            return true;
    return false;
}

void draw_passages(struct picture *picture, const struct wend_world *world,
                   const struct wend_query *query) {
    for (struct edit edit = {0}; next_object(world, query, &edit);)
        picture_add_passage(picture, &edit);
}
