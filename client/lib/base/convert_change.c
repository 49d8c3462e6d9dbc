#include "client/lib/base/convert_change.h"

#include <string.h>

#include "client/lib/base/convert.h"
#include "common/grid/map_passages.h"

_Static_assert((int)WEND_RESET == EDIT_RESET && (int)WEND_PUT_AREA == EDIT_PUT_AREA &&
                   (int)WEND_REMOVE == EDIT_REMOVE && (int)WEND_PUT_LINK == EDIT_PUT_LINK &&
                   (int)WEND_PUT_FENCE == EDIT_PUT_FENCE,
               "the kinds run in step");
_Static_assert(WEND_OBSTACLE_KEEP - WEND_OBSTACLE_NONE == EDIT_KEEP &&
                   WEND_OBSTACLE_SOLID - WEND_OBSTACLE_NONE == OBSTACLE_SOLID,
               "the obstacles run in step");
_Static_assert((int)WEND_STOPS_ENTERING == STOPS_ENTERING &&
                   (int)WEND_STOPS_LEAVING == STOPS_LEAVING,
               "what fences stop runs in step");

// The first member that is set, and that the kind has no use for; or NULL.
static const char *spare_member(const struct wend_change *change) {
    bool is_area = change->kind == WEND_PUT_AREA, removes = change->kind == WEND_REMOVE;
    bool is_link = change->kind == WEND_PUT_LINK, is_fence = change->kind == WEND_PUT_FENCE;
    bool paints = is_area || change->kind == WEND_PAINT, puts = is_area || is_link || is_fence;
    const struct {
        const char *name;
        bool is_set, is_used;
    } members[] = {
        {"id", change->id, puts || removes},
        {"rect", memcmp(&change->rect, &(struct wend_rect){0}, sizeof change->rect),
         !removes && !is_link},
        {"terrain", change->terrain, paints},
        {"obstacle", change->obstacle, paints},
        {"extra_cost", change->extra_cost, is_area},
        {"teams", change->teams || change->has_teams, puts},
        {"one_way", change->one_way, is_link},
        {"max_size", change->max_size, is_link},
        {"from", change->from.x || change->from.y, is_link},
        {"to", change->to.x || change->to.y, is_link},
        {"cost", change->cost, is_link},
        {"side", change->side, is_fence},
        {"stops", change->stops, is_fence},
    };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (members[i].is_set && !members[i].is_used)
            return members[i].name;
    return NULL;
}

static bool check_members(const struct wend_change *change, struct problem *problem) {
    if (!check_choice(change->kind, WEND_PUT_FENCE + 1, "kind", problem))
        return false;
    if (spare_member(change))
        return FAIL(problem, PROBLEM_INVALID, "%s: it doesn't go with this kind",
                    spare_member(change));
    if (change->extra_cost > MAX_EXTRA_COST)
        return FAIL(problem, PROBLEM_INVALID, "extra_cost: %u is more than %d", change->extra_cost,
                    MAX_EXTRA_COST);
    return check_choice(change->obstacle, WEND_OBSTACLE_SOLID + 1, "obstacle", problem) &&
           check_choice(change->side, WEND_SIDE_WEST + 1, "side", problem) &&
           check_choice(change->stops, WEND_STOPS_LEAVING + 1, "stops", problem);
}

// The first one's `struct_size` is the distance from each to the next.
bool edit_from(const struct wend_change *changes, size_t index, struct edit *edit,
               const char **terrain, struct problem *problem) {
    static const uint32_t SIDES[] = {NORTH, EAST, SOUTH, WEST};
    size_t stride = changes->struct_size;
    struct wend_change change;
    if (!COPY_SIZED_UP_TO(reserved, wend_change, &change, (const char *)changes + index * stride,
                          problem))
        return false;
    if (change.struct_size != stride)
        return FAIL(problem, PROBLEM_INVALID, "struct_size: it differs from the first one's");
    if (!check_members(&change, problem))
        return false;
    *terrain = change.terrain;
    *edit =
        (struct edit){.terrain = EDIT_KEEP,
                      .obstacle = (int16_t)(change.obstacle - WEND_OBSTACLE_NONE),
                      .kind = (uint8_t)change.kind,
                      .extra_cost = (uint16_t)change.extra_cost,
                      .id = change.id,
                      .hidden_from = change.teams || change.has_teams ? ~change.teams : NO_TEAM};
    if (change.kind == WEND_PUT_LINK)
        edit->link = (struct link){point_from(change.from), point_from(change.to), change.cost,
                                   change.max_size, change.one_way};
    else if (change.kind == WEND_PUT_FENCE)
        edit->fence = (struct fence){rect_from(change.rect), SIDES[change.side], change.stops};
    else
        edit->rect = rect_from(change.rect);
    return true;
}

static bool passage_from(const struct wend_map *map, size_t index, struct passage *passage,
                         struct problem *problem) {
    struct edit edit;
    const char *terrain;
    return edit_from(map->passages, index, &edit, &terrain, problem) &&
           passage_from_edit(&edit, passage, problem) &&
           (!edit.id || FAIL(problem, PROBLEM_INVALID, "id: its place in the list gives it one"));
}

bool passages_from(const struct wend_map *map, struct passage_list *list, struct problem *problem) {
    if (!check_list(map->passages, map->passage_count, "passages", problem) ||
        !check_passage_count(map->passage_count, problem))
        return false;
    if (!ARRAY_RESERVE(list, map->passage_count))
        return FAIL_NO_MEMORY(problem);
    for (; list->count < map->passage_count; list->count++) {
        if (!passage_from(map, list->count, &list->items[list->count], problem)) {
            problem_locate(problem, "passages[%zu]", list->count);
            return false;
        }
    }
    return true;
}

struct wend_change public_change(const struct edit *object) {
    static const enum wend_side SIDES[] = {WEND_SIDE_EAST, WEND_SIDE_SOUTH, WEND_SIDE_WEST,
                                           WEND_SIDE_NORTH};
    struct wend_change change = {sizeof change,
                                 (enum wend_change_kind)object->kind,
                                 (enum wend_obstacle)(WEND_OBSTACLE_NONE + object->obstacle),
                                 object->id,
                                 public_rect(object->rect),
                                 .teams = object->hidden_from ? ~object->hidden_from : 0,
                                 .extra_cost = object->extra_cost,
                                 .has_teams = object->hidden_from != NO_TEAM};
    if (object->kind == EDIT_PUT_LINK) {
        change.from = public_point(object->link.from);
        change.to = public_point(object->link.to);
        change.cost = object->link.cost;
        change.max_size = object->link.max_size;
        change.one_way = object->link.one_way;
    } else if (object->kind == EDIT_PUT_FENCE) {
        change.rect = public_rect(object->fence.rect);
        change.side = SIDES[object->fence.side / 2];
        change.stops = (enum wend_stops)object->fence.stops;
    }
    return change;
}
