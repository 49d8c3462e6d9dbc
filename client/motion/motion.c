// The public calls of a motion, which puts the module's parts together.
#include "client/motion/motion.h"

#include "client/motion/body.h"
#include "client/motion/crowd.h"
#include "client/motion/formation.h"
#include "client/motion/order.h"
#include "client/motion/path_following.h"
#include "client/motion/requests.h"
#include "common/base/random.h"
#include "common/grid/edit.h"

enum {
    MAX_TICK_RATE = 1000,
    DEFAULT_GRAB_RANGE = 220 * WEND_TILE / 16, // Z's 220 pixels
    MAX_GRAB_RANGE = 256 * WEND_TILE,
    MAX_PUSH_LIMIT = 1000 * FACTOR_ONE,
    MAX_CHASE_RANGE = 16384,
};

struct wend_motion {
    struct wend_motion_options options; // with its defaults filled in
    struct motion_ground ground;
    struct unit_types types;
    struct unit_table units;
    struct pickups pickups;
    struct crowd crowd;
    struct route_index index; // used only with the option `reroute`
    struct requests requests;
    size_t events_taken;

    // What calls have handed out.
    struct wend_motion_event event;
    struct wend_unit_state state;
};

// For `return refuse(error, &problem)`, where failure is false or 0.
static bool refuse(struct wend_error *error, const struct problem *problem) {
    report(error, problem);
    return false;
}

// ---- Its life

static bool read_options(struct wend_motion_options *options,
                         const struct wend_motion_options *given, struct problem *problem) {
    if (!COPY_SIZED_UP_TO(reserved_2, wend_motion_options, options, given, problem))
        return false;
    if (!options->ticks_per_second)
        options->ticks_per_second = FRAMES_PER_SECOND;
    if (!options->grab_range)
        options->grab_range = DEFAULT_GRAB_RANGE;
    return check_at_most("ticks_per_second", options->ticks_per_second, MAX_TICK_RATE, problem) &&
           check_at_most("grab_range", options->grab_range, MAX_GRAB_RANGE, problem) &&
           check_at_most("push_limit", options->push_limit, MAX_PUSH_LIMIT, problem);
}

static bool read_ground(struct motion_ground *ground, const struct wend_ground *given,
                        struct problem *problem) {
    struct wend_ground source;
    if (!copy_sized(&source, sizeof source, given, "wend_ground", problem))
        return false;
    if (!source.terrain_at)
        return FAIL(problem, PROBLEM_INVALID, "terrain_at: is missing");
    ground_init(ground, &source);
    return tiles_check_bounds(rect_from(source.bounds), problem);
}

struct wend_motion *motion_new(const struct wend_ground *ground, struct ground_world world,
                               const struct wend_motion_options *options,
                               struct wend_error *error) {
    struct problem problem;
    struct wend_motion *motion = calloc(1, sizeof *motion);
    if ((motion || FAIL_NO_MEMORY(&problem)) && read_options(&motion->options, options, &problem) &&
        read_ground(&motion->ground, ground, &problem)) {
        motion->ground.world = world;
        motion->types.ground = &motion->ground;
        motion->units =
            (struct unit_table){&motion->ground, &motion->options, .first_free = NO_SLOT};
        motion->requests =
            (struct requests){&motion->units, &motion->pickups, .index = &motion->index};
        if (!motion->options.reroute || route_index_init(&motion->index, &motion->units) ||
            FAIL_NO_MEMORY(&problem))
            return motion;
    }
    free(motion);
    return report(error, &problem);
}

struct wend_motion *wend_motion_new(const struct wend_ground *ground,
                                    const struct wend_motion_options *options,
                                    struct wend_error *error) {
    return motion_new(ground, (struct ground_world){0}, options, error);
}

void wend_motion_free(struct wend_motion *motion) {
    if (!motion)
        return;
    if (motion->ground.world.ops)
        motion->ground.world.ops->free(motion->ground.world.self);
    requests_free(&motion->requests);
    route_index_free(&motion->index);
    crowd_free(&motion->crowd);
    pickups_free(&motion->pickups);
    unit_table_free(&motion->units);
    unit_types_free(&motion->types);
    free(motion);
}

bool wend_motion_define(struct wend_motion *motion, const struct wend_unit_type *type,
                        struct wend_error *error) {
    struct problem problem;
    return unit_types_define(&motion->types, type, &problem) || refuse(error, &problem);
}

void wend_motion_changed(struct wend_motion *motion, struct wend_rect tiles) {
    struct wend_rect map = motion->ground.source.bounds;
    int64_t x = (int64_t)tiles.x - map.x, y = (int64_t)tiles.y - map.y;
    int32_t left = (int32_t)CLAMP(x, 0, map.width), top = (int32_t)CLAMP(y, 0, map.height);
    route_index_mark(&motion->index,
                     (struct rect){left, top, (int32_t)CLAMP(x + tiles.width, 0, map.width) - left,
                                   (int32_t)CLAMP(y + tiles.height, 0, map.height) - top});
}

// ---- Units

static struct unit *add_unit(struct wend_motion *motion, const struct wend_unit_options *given,
                             struct problem *problem) {
    struct wend_unit_options options;
    struct point at;
    if (!COPY_SIZED_UP_TO(reserved, wend_unit_options, &options, given, problem) ||
        !check_at_most("break_cost", options.break_cost, MAX_EXTRA_COST, problem) ||
        (options.has_team && !check_at_most("team", options.team, TEAM_COUNT - 1, problem)) ||
        !ground_to_local(&motion->ground, options.at, "at", &at, problem))
        return NULL;
    const struct unit_type *type =
        unit_types_get(&motion->types, options.type ? options.type : "", problem);
    if (!type ||
        !(crowd_reserve(&motion->crowd, motion->units.slots.count + 1) || FAIL_NO_MEMORY(problem)))
        return NULL;
    struct unit *unit = unit_add(&motion->units, type, at, &options, problem);
    if (unit)
        crowd_set_body(&motion->crowd, &motion->units, unit, type->given.body);
    return unit;
}

wend_unit wend_unit_add(struct wend_motion *motion, const struct wend_unit_options *options,
                        struct wend_error *error) {
    struct problem problem;
    struct unit *unit = add_unit(motion, options, &problem);
    return unit ? unit_id(&motion->units, unit) : refuse(error, &problem);
}

void wend_unit_remove(struct wend_motion *motion, wend_unit id) {
    struct unit *unit = unit_find(&motion->units, id, NULL);
    if (!unit)
        return;
    crowd_set_body(&motion->crowd, &motion->units, unit, (struct wend_body){0});
    route_index_remove(&motion->index, unit);
    unit_remove(&motion->units, unit);
}

bool wend_unit_set_leader(struct wend_motion *motion, wend_unit id, wend_unit leader,
                          struct wend_error *error) {
    struct problem problem;
    struct unit *unit = unit_find(&motion->units, id, &problem);
    return (unit && unit_set_leader(&motion->units, unit, leader, &problem)) ||
           refuse(error, &problem);
}

bool wend_unit_set_shape(struct wend_motion *motion, wend_unit id, uint32_t size,
                         struct wend_body body, struct wend_error *error) {
    struct problem problem;
    struct unit *unit = unit_find(&motion->units, id, &problem);
    if (!unit || !check_at_most("size", size, MAX_FOOTPRINT, &problem) ||
        !check_body(body, &problem))
        return refuse(error, &problem);
    crowd_set_body(&motion->crowd, &motion->units, unit,
                   body.width ? body : unit->type->given.body);
    int32_t old_size = unit->size;
    unit->size = (int32_t)(size ? size : unit->type->rules.size);
    if (unit->size != old_size && unit->order != ORDER_NONE)
        order_set_detour(unit, unit->detour); // for a route that fits
    return true;
}

void wend_unit_set_health(struct wend_motion *motion, wend_unit id, uint32_t health,
                          uint32_t full) {
    struct unit *unit = unit_find(&motion->units, id, NULL);
    uint64_t tenths = full ? UINT64_C(10) * health / full : 10;
    if (unit)
        unit->health = tenths >= 7 ? HEALTH_GOOD : tenths >= 4 ? HEALTH_PARTIAL : HEALTH_DAMAGED;
}

void wend_unit_set_grenades(struct wend_motion *motion, wend_unit id, uint32_t count) {
    struct unit *unit = unit_find(&motion->units, id, NULL);
    if (unit)
        unit->grenades = count;
}

void wend_unit_set_unfinished(struct wend_motion *motion, wend_unit id, bool unfinished) {
    struct unit *unit = unit_find(&motion->units, id, NULL);
    if (unit)
        unit->unfinished = unfinished;
}

bool wend_unit_run(struct wend_motion *motion, wend_unit id, bool run) {
    struct unit *unit = unit_find(&motion->units, id, NULL);
    return unit && unit_set_running(&motion->units, unit, run);
}

static enum wend_activity activity_of(const struct unit *unit) {
    if (unit->action == ACTION_STANDING)
        return unit_is_parked(unit) ? WEND_ACTIVITY_IDLE : WEND_ACTIVITY_WAITING;
    return unit->action == ACTION_WALKING ? WEND_ACTIVITY_MOVING : WEND_ACTIVITY_ATTACKING;
}

const struct wend_unit_state *wend_unit_get(struct wend_motion *motion, wend_unit id) {
    const struct unit *unit = unit_find(&motion->units, id, NULL);
    if (!unit)
        return NULL;
    struct wend_rect bounds = motion->ground.source.bounds;
    struct vector centre = unit_centre(unit);
    motion->state = (struct wend_unit_state){
        .centre = {centre.x + bounds.x * ONE, centre.y + bounds.y * ONE},
        .heading = {unit->heading.x, unit->heading.y},
        .at = ground_from_local(&motion->ground, unit_position(unit)),
        .size = (uint32_t)unit->size,
        .body = unit->body,
        .activity = activity_of(unit),
        .collapse = unit->collapse,
        .speed = unit->speed,
        .stamina_ms = (uint32_t)(unit->stamina / motion->options.ticks_per_second),
        .running = unit->running,
        .explosives = unit_has_explosives(&motion->units, unit),
        .goal = ground_from_local(&motion->ground, unit->goal)};
    return &motion->state;
}

// ---- Pickups

static wend_pickup add_pickup(struct wend_motion *motion, const struct wend_pickup_options *given,
                              struct problem *problem) {
    struct wend_pickup_options options;
    struct pickup pickup = {0};
    if (!copy_sized(&options, sizeof options, given, "wend_pickup_options", problem) ||
        !ground_to_local(&motion->ground, options.at, "at", &pickup.at, problem))
        return 0;
    pickup.team = options.team;
    if (options.vehicle &&
        !(pickup.vehicle = unit_types_get(&motion->types, options.vehicle, problem)))
        return 0;
    return pickup_add(&motion->pickups, pickup, problem);
}

wend_pickup wend_pickup_add(struct wend_motion *motion, const struct wend_pickup_options *options,
                            struct wend_error *error) {
    struct problem problem;
    wend_pickup id = add_pickup(motion, options, &problem);
    return id ? id : refuse(error, &problem);
}

void wend_pickup_remove(struct wend_motion *motion, wend_pickup id) {
    pickup_remove(&motion->pickups, id);
}

// ---- Orders, and the answers by which they get their routes

bool wend_unit_move(struct wend_motion *motion, wend_unit id, struct wend_point goal,
                    struct wend_error *error) {
    struct problem problem;
    struct point local;
    struct unit *unit = unit_find(&motion->units, id, &problem);
    if (!unit || !ground_to_local(&motion->ground, goal, "goal", &local, &problem))
        return refuse(error, &problem);
    if (unit->type->given.speed == 0) {
        problem_set(&problem, PROBLEM_UNSUPPORTED, "a %s never moves", unit->type->name);
        return refuse(error, &problem);
    }
    order_move(&motion->units, unit, local);
    FOR_EACH_MINION(minion, &motion->units, unit)
        order_move(&motion->units, minion, local);
    return true;
}

void wend_unit_stop(struct wend_motion *motion, wend_unit id) {
    struct unit *unit = unit_find(&motion->units, id, NULL);
    if (!unit)
        return;
    order_end(unit);
    FOR_EACH_MINION(minion, &motion->units, unit)
        order_end(minion);
}

static bool read_order(struct wend_motion *motion, const struct wend_order *given,
                       struct wend_order *order, struct point *goal, struct problem *problem) {
    if (!COPY_SIZED_UP_TO(reserved, wend_order, order, given, problem))
        return false;
    if (!order->target && (order->range || order->follow))
        return FAIL(problem, PROBLEM_INVALID, "range and follow need a target");
    if (!order->target)
        return ground_to_local(&motion->ground, order->goal, "goal", goal, problem);
    if (order->by_field)
        return FAIL(problem, PROBLEM_INVALID, "by_field: is for a goal, and not for a target");
    if (!unit_find(&motion->units, order->target, NULL))
        return FAIL(problem, PROBLEM_INVALID, "target: there is no such unit");
    return check_at_most("range", order->range, MAX_CHASE_RANGE, problem);
}

bool wend_units_order(struct wend_motion *motion, const wend_unit *ids, size_t count,
                      const struct wend_order *given, struct wend_error *error) {
    struct problem problem;
    struct wend_order order;
    struct point goal = {0};
    if (!check_list(ids, count, "units", &problem) ||
        !read_order(motion, given, &order, &goal, &problem))
        return refuse(error, &problem);
    struct group group = {0};
    bool done = group_gather(&group, &motion->units, ids, count) &&
                (order.target || group_move(&group, &motion->units, goal));
    for (size_t i = 0; done && order.target && i < group.count; i++)
        order_chase(&motion->units, group.items[i].unit, &order);
    if (done && order.by_field)
        requests_share_fields(&motion->requests, &group, goal);
    ARRAY_FREE(&group);
    return done || report_no_memory(error);
}

bool wend_motion_take(struct wend_motion *motion, const struct wend_result *result) {
    return result && requests_answer(&motion->requests, result, WEND_MOTION_FAILED);
}

// Its callers may be older than WEND_MOTION_FAILED.
bool wend_motion_answer(struct wend_motion *motion, uint64_t tag, enum wend_status status,
                        const struct wend_point *path, size_t count) {
    const struct wend_result result = {.tag = tag,
                                       .status = status,
                                       .code = WEND_CODE_OTHER,
                                       .message = "its queries were answered with errors",
                                       .path = path,
                                       .path_count = count};
    return requests_answer(&motion->requests, &result, WEND_MOTION_NO_PATH);
}

// ---- The tick and its events

void wend_motion_tick(struct wend_motion *motion) {
    const struct ground_world *world = &motion->ground.world;
    units_drop_events(&motion->units);
    motion->events_taken = 0;
    if (world->ops && motion->options.reroute)
        world->ops->mark_changes(world->self, &motion->index);
    pickups_attract(&motion->pickups, &motion->units);
    units_update_running(&motion->units);
    avoidance_look_ahead(&motion->crowd.avoidance, &motion->units);
    units_follow_routes(&motion->units, &motion->pickups);
    crowd_push(&motion->crowd, &motion->units);
    requests_ask(&motion->requests);
    motion->units.tick++;
}

const struct wend_motion_event *wend_motion_poll(struct wend_motion *motion) {
    if (motion->events_taken == motion->units.events.count)
        return NULL;
    const struct motion_event *event = &motion->units.events.items[motion->events_taken++];
    motion->event = event->public;
    if (event->public.kind == WEND_MOTION_ROUTE)
        motion->event.query = requests_query(&motion->requests, event);
    return &motion->event;
}

// Of numbers and not of bytes, whose order differs between machines.
static uint64_t mix(uint64_t hash, int64_t value) {
    hash ^= (uint64_t)value;
    return random_next(&hash);
}

uint64_t wend_motion_hash(const struct wend_motion *motion) {
    uint64_t hash = mix(motion->units.tick, (int64_t)motion->pickups.count);
    FOR_EACH_UNIT(unit, &motion->units) {
        const int64_t values[] = {unit_slot(&motion->units, unit),
                                  unit->corner.x,
                                  unit->corner.y,
                                  unit->heading.x,
                                  unit->heading.y,
                                  unit->goal.x,
                                  unit->goal.y,
                                  unit->order,
                                  unit->action,
                                  (int64_t)(unit->request.tag >> 32),
                                  unit->collapse,
                                  unit->running,
                                  unit->stamina};
        for (size_t i = 0; i < COUNT_OF(values); i++)
            hash = mix(hash, values[i]);
    }
    return hash;
}
