#include "client/cli/find/passages.h"

#include "client/cli/backend.h"
#include "common/grid/edit.h"

// As world_next_object(), among those that the team sees.
static bool next_object(const struct wend_world *world, const struct wend_query *query,
                        struct edit *edit) {
    while (world_next_object(world, edit))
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
