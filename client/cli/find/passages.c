#include "client/cli/find/passages.h"

#include "client/cli/backend.h"
#include "client/lib/base/convert_change.h"
#include "common/grid/fences.h"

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

static void draw_fence(struct picture *picture, const struct fence *fence) {
    struct rect edges = fence_edges(fence, picture->view);
    int side = (int)fence->side, other = (side + DIRECTION_COUNT / 2) % DIRECTION_COUNT;
    for (int32_t y = edges.y; y < edges.y + edges.height; y++) {
        for (int32_t x = edges.x; x < edges.x + edges.width; x++) {
            struct point edge = {picture->view.x + x, picture->view.y + y};
            if (fence->stops != STOPS_ENTERING)
                picture_stop_step(picture, edge, side);
            if (fence->stops != STOPS_LEAVING)
                picture_stop_step(picture, edge, other);
        }
    }
}

void draw_passages(struct picture *picture, const struct wend_world *world,
                   const struct wend_query *query) {
    for (struct edit edit = {0}; next_object(world, query, &edit);) {
        if (edit.kind == EDIT_PUT_FENCE)
            draw_fence(picture, &edit.fence);
        else if (edit.kind == EDIT_PUT_LINK)
            picture_add_link(picture, edit.link.from, edit.link.to, edit.link.one_way);
    }
}
