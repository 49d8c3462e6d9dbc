#include "client/cli/find/way.h"

#include "client/cli/backend.h"

bool way_from_path(struct way *way, const struct wend_point *path, size_t count,
                   const struct wend_link *links, size_t link_count) {
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < count; i++)
        has_memory = ARRAY_PUSH(&way->points, point_from_wend(path[i]));
    for (size_t i = 0; has_memory && i < link_count; i++)
        has_memory = ARRAY_PUSH(&way->links, links[i].index);
    return has_memory;
}

static int compare_index(const void *wanted, const void *link) {
    size_t a = *(const size_t *)wanted, b = ((const struct wend_link *)link)->index;
    return (a > b) - (a < b);
}

// Moves to the other end of the field's link there. False if the world doesn't have it.
static bool take_link(const struct wend_result *result, const struct wend_world *world,
                      struct wend_point *at) {
    struct wend_rect rect = result->field.rect;
    size_t index = (size_t)(at->y - rect.y) * (size_t)rect.width + (size_t)(at->x - rect.x);
    const struct wend_link *link =
        result->links
            ? bsearch(&index, result->links, result->link_count, sizeof *link, compare_index)
            : NULL;
    struct wend_change object = {.struct_size = sizeof object};
    if (!link || !wend_world_object(world, link->id, &object) || object.id != link->id)
        return false;
    *at = object.from.x == at->x && object.from.y == at->y ? object.to : object.from;
    return true;
}

bool way_from_field(struct way *way, const struct wend_result *result,
                    const struct wend_world *world, struct wend_point at) {
    size_t most = (size_t)result->field.rect.width * (size_t)result->field.rect.height;
    enum wend_step step = WEND_STEP_MOVE;
    while (step == WEND_STEP_MOVE && way->points.count <= most) {
        if (!ARRAY_PUSH(&way->points, point_from_wend(at)))
            return false;
        step = wend_field_step(&result->field, at, &at);
        if (step == WEND_STEP_LINK && take_link(result, world, &at)) {
            step = WEND_STEP_MOVE;
            if (!ARRAY_PUSH(&way->links, way->points.count - 1))
                return false;
        }
    }
    if (step != WEND_STEP_ARRIVED)
        way_free(way);
    return true;
}

void way_free(struct way *way) {
    ARRAY_FREE(&way->points);
    ARRAY_FREE(&way->links);
}
