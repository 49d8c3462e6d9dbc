#include "client/cli/simulate/animation.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum {
    MAX_PICTURE_SIDE = 1024, // cells
    FIRST_STRIDE = 3,
    MAX_POSES = 400000,
    MAX_ORDERS = 100000,
    POSE_NUMBERS = 4, // x, y, heading and state
    PARTS_OF_TILE = 32,
};

#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" PAGE_FOLDER "/" file "\"\n"            \
            ".byte 0\n.popsection");                                                               \
    extern const char symbol[] /* NOLINT(bugprone-macro-parentheses) */

EMBED(ANIMATION_PAGE, "page.html");
EMBED(ANIMATION_PLAYER, "player.js");

static bool append(json_t *object, const char *list, json_t *value) {
    return json_array_append_new(json_object_get(object, list), value) == 0;
}

static struct wend_point local(const struct simulation *simulation, struct wend_point at) {
    struct wend_rect bounds = wend_world_bounds(simulation->world);
    return (struct wend_point){at.x - bounds.x, at.y - bounds.y};
}

static json_t *local_point(const struct simulation *simulation, struct wend_point at) {
    at = local(simulation, at);
    return json_pack("[ii]", at.x, at.y);
}

static json_t *local_rect(const struct simulation *simulation, struct wend_rect rect) {
    struct rect part =
        clip_local(rect_from_wend(rect), rect_from_wend(wend_world_bounds(simulation->world)));
    return json_pack("[iiii]", part.x, part.y, part.width, part.height);
}

// NULL for none.
static json_t *number_of(const struct simulation *simulation, const struct actor *actor) {
    return actor ? json_integer(actor - simulation->actors.items) : NULL;
}

// NULL where an edit leaves it as it was.
static const char *obstacle_name(enum wend_obstacle obstacle) {
    return obstacle ? OBSTACLE_NAMES[obstacle - WEND_OBSTACLE_NONE] : NULL;
}

static bool add_to_key(struct animation *animation, const struct wend_world *world,
                       struct point tile, int colour) {
    enum wend_obstacle obstacle = wend_obstacle_at(world, point_to_wend(tile));
    const char *name = obstacle == WEND_OBSTACLE_NONE ? wend_terrain_at(world, point_to_wend(tile))
                                                      : obstacle_name(obstacle);
    json_t *key = json_object_get(animation->script, "key");
    return json_object_get(key, name) || json_object_set_new(key, name, json_integer(colour)) == 0;
}

// How these tiles look now, as runs of cells of one colour.
static bool paint(struct animation *animation, const struct simulation *simulation,
                  struct rect tiles) {
    struct wend_rect bounds = wend_world_bounds(simulation->world);
    int32_t scale = animation->scale;
    tiles = clip_local(tiles, rect_from_wend(bounds));
    if (rect_is_empty(tiles))
        return true;
    struct point first = {tiles.x / scale, tiles.y / scale};
    struct point last = {(tiles.x + tiles.width - 1) / scale, (tiles.y + tiles.height - 1) / scale};
    json_t *runs = json_array(), *run = NULL;
    bool has_memory = true;
    for (struct point cell = first; has_memory && cell.y <= last.y; cell.y++) {
        for (cell.x = first.x; has_memory && cell.x <= last.x; cell.x++) {
            struct point tile = {bounds.x + cell.x * scale, bounds.y + cell.y * scale};
            int colour = (int)style_of_world_tile(simulation->world, tile).colour;
            json_t *length = json_array_get(run, 1);
            if (run && json_integer_value(json_array_get(run, 0)) == colour)
                json_integer_set(length, json_integer_value(length) + 1);
            else
                has_memory = json_array_append_new(runs, run = json_pack("[ii]", colour, 1)) == 0 &&
                             add_to_key(animation, simulation->world, tile, colour);
        }
    }
    json_t *patch =
        json_pack("{si si si si si so}", "tick", (int)simulation->tick, "x", first.x, "y", first.y,
                  "width", last.x - first.x + 1, "height", last.y - first.y + 1, "runs", runs);
    return append(animation->script, "patches", patch) && has_memory;
}

static bool record_pose(struct animation *animation, struct simulation *simulation,
                        const struct actor *actor) {
    struct wend_unit_state state = {0};
    if (actor->walker)
        state.centre = wend_walker_centre(actor->walker, simulation_ms(simulation));
    else
        state = *wend_unit_get(simulation->motion, actor->unit);
    struct wend_rect bounds = wend_world_bounds(simulation->world);
    const int64_t pose[POSE_NUMBERS] = {
        (state.centre.x - (int64_t)bounds.x * WEND_TILE) * PARTS_OF_TILE / WEND_TILE,
        (state.centre.y - (int64_t)bounds.y * WEND_TILE) * PARTS_OF_TILE / WEND_TILE,
        lround(atan2((double)state.heading.y, (double)state.heading.x) * 180 / M_PI),
        state.collapse * 2 + state.running};
    for (size_t i = 0; i < POSE_NUMBERS; i++)
        if (!ARRAY_PUSH(&animation->frames, (int32_t)pose[i]))
            return false;
    return true;
}

static bool record_frame(struct animation *animation, struct simulation *simulation) {
    for (size_t i = 0; i < simulation->actors.count; i++)
        if (!record_pose(animation, simulation, &simulation->actors.items[i]))
            return false;
    return true;
}

static void drop_every_other_frame(struct animation *animation, size_t actors) {
    size_t size = actors * POSE_NUMBERS, kept = (animation->frames.count / size + 1) / 2;
    int32_t *numbers = animation->frames.items;
    for (size_t i = 1; i < kept; i++)
        memcpy(numbers + i * size, numbers + 2 * i * size, size * sizeof *numbers);
    animation->frames.count = kept * size;
    animation->stride *= 2;
}

static json_t *describe_actor(struct simulation *simulation, const struct actor *actor) {
    struct wend_unit_state state = actor->walker ? (struct wend_unit_state){.size = 1}
                                                 : *wend_unit_get(simulation->motion, actor->unit);
    return json_pack("{sO ss si s[ii] sb so*}", "id", actor->id, "type", actor->type, "size",
                     (int)state.size, "body", (int)state.body.width, (int)state.body.length,
                     "walker", actor->walker != NULL, "leader",
                     number_of(simulation, actor->leader));
}

static bool describe_cast(json_t *script, struct simulation *simulation) {
    bool done = true;
    for (size_t i = 0; done && i < simulation->actors.count; i++)
        done = append(script, "actors", describe_actor(simulation, &simulation->actors.items[i]));
    for (size_t i = 0; done && i < simulation->pickups.count; i++) {
        const struct scenario_pickup *pickup = &simulation->pickups.items[i];
        struct wend_point at = local(simulation, pickup->at);
        done = append(script, "pickups",
                      json_pack("{si si ss?}", "x", at.x, "y", at.y, "vehicle", pickup->vehicle));
    }
    for (size_t i = 0; done && i < simulation->battles.count; i++)
        done = append(script, "battles", local_rect(simulation, simulation->battles.items[i]));
    return done;
}

static json_t *describe_edit(const struct simulation *simulation, const struct wend_change *edit,
                             const char *cause) {
    static const char *const KINDS[] = {
        [WEND_PAINT] = "paint",   [WEND_RESET] = "reset",   [WEND_PUT_AREA] = "area",
        [WEND_REMOVE] = "remove", [WEND_PUT_LINK] = "link", [WEND_PUT_FENCE] = "fence"};
    bool is_link = edit->kind == WEND_PUT_LINK;
    return json_pack("{si ss ss sI so ss* ss* si so* so* sb si si}", "tick", (int)simulation->tick,
                     "cause", cause, "kind", KINDS[edit->kind], "id", (json_int_t)edit->id, "rect",
                     local_rect(simulation, edit->rect), "terrain", edit->terrain, "obstacle",
                     obstacle_name(edit->obstacle), "extraCost", (int)edit->extra_cost, "from",
                     is_link ? local_point(simulation, edit->from) : NULL, "to",
                     is_link ? local_point(simulation, edit->to) : NULL, "oneWay", edit->one_way,
                     "side", (int)edit->side, "stops", (int)edit->stops);
}

static bool describe_objects(json_t *script, const struct simulation *simulation) {
    struct wend_change object = {.struct_size = sizeof object};
    while (wend_world_object(simulation->world, object.id + 1, &object))
        if (!append(script, "edits", describe_edit(simulation, &object, "map")))
            return false;
    return true;
}

static json_t *describe_order(const struct simulation *simulation,
                              const struct given_order *order) {
    static const char *const KINDS[] = {[ACTION_GOTO] = "goto",
                                        [ACTION_CHASE] = "chase",
                                        [ACTION_FOLLOW] = "follow",
                                        [ACTION_STOP] = "stop"};
    const struct timed_action *action = order->action;
    bool has_goal = action->kind == ACTION_GOTO;
    return json_pack("{si si so ss so* so* so* si sb sb}", "tick", (int)action->tick, "number",
                     (int)action->number, "actor", number_of(simulation, order->actor), "kind",
                     KINDS[action->kind], "goal",
                     has_goal ? local_point(simulation, action->goal) : NULL, "place",
                     has_goal ? local_point(simulation, order->goal) : NULL, "target",
                     number_of(simulation, action->target), "range", (int)action->range, "group",
                     !action->actor, "byField", action->by_field);
}

static json_t *describe_event(const struct simulation *simulation, const struct unit_event *event) {
    return json_pack("{si so ss so ss* so*}", "tick", (int)simulation->tick, "actor",
                     number_of(simulation, event->actor), "event", event->event, "at",
                     local_point(simulation, event->at), "reason", event->reason, "to",
                     event->link ? local_point(simulation, event->to) : NULL);
}

bool animation_start(struct animation *animation, struct simulation *simulation) {
    struct wend_rect bounds = wend_world_bounds(simulation->world);
    char title[200];
    snprintf(title, sizeof title, "%s", simulation->title);
    make_printable(title);
    animation->scale = (MAX(bounds.width, bounds.height) - 1) / MAX_PICTURE_SIDE + 1;
    animation->stride = FIRST_STRIDE;
    animation->script =
        json_pack("{ss s[iiii] si si si s[] s[] s[] s[] s[] s[] s[] s{}}", "title", title, "bounds",
                  bounds.x, bounds.y, bounds.width, bounds.height, "scale", animation->scale,
                  "rate", TICKS_PER_SECOND, "partsOfTile", PARTS_OF_TILE, "actors", "pickups",
                  "battles", "patches", "events", "orders", "edits", "key");
    return animation->script && describe_cast(animation->script, simulation) &&
           describe_objects(animation->script, simulation) &&
           paint(animation, simulation, rect_from_wend(bounds)) &&
           record_frame(animation, simulation);
}

bool animation_record_tick(struct animation *animation, struct simulation *simulation) {
    json_t *script = animation->script;
    for (size_t i = 0; i < simulation->edits.count; i++) {
        const struct made_edit *made = &simulation->edits.items[i];
        const char *cause = made->is_demolition ? "attack" : "scenario";
        if (!paint(animation, simulation, rect_from_wend(made->edit.rect)) ||
            !paint(animation, simulation, rect_from_wend(made->replaced)) ||
            !append(script, "edits", describe_edit(simulation, &made->edit, cause)))
            return false;
    }
    for (size_t i = 0; i < simulation->orders.count; i++)
        if (json_array_size(json_object_get(script, "orders")) < MAX_ORDERS &&
            !append(script, "orders", describe_order(simulation, &simulation->orders.items[i])))
            return false;
    for (size_t i = 0; i < simulation->events.count; i++)
        if (!append(script, "events", describe_event(simulation, &simulation->events.items[i])))
            return false;
    if (animation->frames.count > (size_t)MAX_POSES * POSE_NUMBERS)
        drop_every_other_frame(animation, simulation->actors.count);
    return simulation->tick % animation->stride != 0 || record_frame(animation, simulation);
}

// In JSON '<' comes only in texts. Escaped, it can't end the page's script.
static int write_escaped(const char *text, size_t length, void *file) {
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '<')
            fputs("\\u003c", file);
        else
            fputc(text[i], file);
    }
    return 0;
}

static void write_page(const struct animation *animation, uint32_t ticks, FILE *file) {
    fputs(ANIMATION_PAGE, file);
    fputs("<script id=\"script\" type=\"application/json\">", file);
    json_dump_callback(animation->script, write_escaped, file, JSON_COMPACT);
    fprintf(file,
            "</script>\n<script id=\"film\" type=\"application/json\">"
            "{\"ticks\":%u,\"stride\":%u,\"poses\":[",
            ticks, animation->stride);
    for (size_t i = 0; i < animation->frames.count; i++)
        fprintf(file, "%s%d", i ? "," : "", animation->frames.items[i]);
    fprintf(file, "]}</script>\n<script type=\"module\">\n%s</script>\n", ANIMATION_PLAYER);
}

bool animation_write(struct animation *animation, struct simulation *simulation, const char *path,
                     struct problem *problem) {
    // One frame more shows where everybody ended, whatever the stride.
    if (!record_frame(animation, simulation))
        return FAIL_NO_MEMORY(problem);
    FILE *file = fopen(path, "we");
    if (file) {
        write_page(animation, simulation->tick, file);
        bool written = !ferror(file);
        if (fclose(file) == 0 && written)
            return true;
    }
    return FAIL(problem, PROBLEM_INVALID, "%s: %s", path, strerror(errno));
}

void animation_free(struct animation *animation) {
    json_decref(animation->script);
    ARRAY_FREE(&animation->frames);
}
