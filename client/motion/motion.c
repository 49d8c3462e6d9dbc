// The public calls of a motion, which puts the module's parts together.
#include "client/motion/motion.h"

#include "client/motion/body.h"
#include "client/motion/crowd.h"
#include "client/motion/path_following.h"
#include "common/base/random.h"
#include "common/grid/edit.h"

#define OWN_TAG (UINT64_C(1) << 63)

enum {
    MAX_TICK_RATE = 1000,
    DEFAULT_GRAB_RANGE = 220 * WEND_TILE / 16, // Z's 220 pixels
    MAX_GRAB_RANGE = 256 * WEND_TILE,
    MAX_PUSH_LIMIT = 1000 * FACTOR_ONE,
};

struct wend_motion {
    struct wend_motion_options options; // with its defaults filled in
    struct motion_ground ground;
    struct wend_world *world; // NULL on the game's own ground
    struct unit_types types;
    struct unit_table units;
    struct pickups pickups;
    struct crowd crowd;
    uint64_t tick;
    uint32_t query_count;
    size_t events_taken;

    // What calls have handed out.
    struct wend_motion_event event;
    struct wend_query query;
    struct wend_profile profile;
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
    if (!copy_sized(options, sizeof *options, given, "wend_motion_options", problem))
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

struct wend_motion *motion_new(const struct wend_ground *ground, struct wend_world *world,
                               const struct wend_motion_options *options,
                               struct wend_error *error) {
    struct problem problem;
    struct wend_motion *motion = calloc(1, sizeof *motion);
    if ((motion || FAIL_NO_MEMORY(&problem)) && read_options(&motion->options, options, &problem) &&
        read_ground(&motion->ground, ground, &problem)) {
        motion->world = world;
        motion->types.ground = &motion->ground;
        motion->units =
            (struct unit_table){&motion->ground, &motion->options, .first_free = NO_SLOT};
        return motion;
    }
    free(motion);
    return report(error, &problem);
}

struct wend_motion *wend_motion_new(const struct wend_ground *ground,
                                    const struct wend_motion_options *options,
                                    struct wend_error *error) {
    return motion_new(ground, NULL, options, error);
}

void wend_motion_free(struct wend_motion *motion) {
    if (!motion)
        return;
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

// ---- Units

static struct unit *add_unit(struct wend_motion *motion, const struct wend_unit_options *given,
                             struct problem *problem) {
    struct wend_unit_options options;
    struct point at;
    if (!copy_sized(&options, sizeof options, given, "wend_unit_options", problem) ||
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
    if (unit->size != old_size && unit->state != ORDER_NONE)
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

const struct wend_unit_state *wend_unit_get(struct wend_motion *motion, wend_unit id) {
    static const enum wend_activity ACTIVITIES[] = {
        [ORDER_NONE] = WEND_ACTIVITY_IDLE,       [ORDER_ASKING] = WEND_ACTIVITY_WAITING,
        [ORDER_WAITING] = WEND_ACTIVITY_WAITING, [ORDER_REFUSED] = WEND_ACTIVITY_WAITING,
        [ORDER_MOVING] = WEND_ACTIVITY_MOVING,   [ORDER_ATTACKING] = WEND_ACTIVITY_ATTACKING};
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
        .activity = ACTIVITIES[unit->state],
        .collapse = unit->collapse,
        .speed = unit->speed,
        .stamina_ms = (uint32_t)(unit->stamina / motion->options.ticks_per_second),
        .running = unit->running,
        .explosives = unit_has_explosives(&motion->units, unit)};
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

// ---- Orders, and the queries and answers by which they get their routes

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
    order_move(unit, local);
    FOR_EACH_MINION(minion, &motion->units, unit)
        order_move(minion, local);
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

static void ask(struct wend_motion *motion, struct unit *unit) {
    const struct pickup *pickup = pickup_find(&motion->pickups, unit->detour);
    uint64_t serial = ++motion->query_count;
    unit->query_tag = OWN_TAG | serial << 32 | unit_slot(&motion->units, unit);
    unit->state = ORDER_WAITING;
    unit->displaced = false;

    struct motion_event *event =
        unit_report(&motion->units, unit, WEND_MOTION_ROUTE, unit_position(unit));
    event->type = unit->type;
    event->to = ground_from_local(
        &motion->ground, pickup ? pickup_approach(&motion->units, pickup, unit) : unit->goal);
    event->query_tag = unit->query_tag;
    event->size = (uint32_t)unit->size;
    event->explosives = unit_has_explosives(&motion->units, unit);
    event->break_cost = event->explosives ? unit->break_cost : 0;
    event->team = unit_object_team(unit);
    event->minion = unit_is_minion(unit);
}

static void ask_for_routes(struct wend_motion *motion) {
    FOR_EACH_UNIT(unit, &motion->units) {
        if (unit->detour && !pickup_find(&motion->pickups, unit->detour))
            order_set_detour(unit, 0);
        if (unit->state == ORDER_ASKING) {
            ask(motion, unit);
        } else if (unit->state == ORDER_REFUSED) {
            unit_report(&motion->units, unit, WEND_MOTION_NO_PATH, unit_position(unit));
            order_end(unit);
        }
    }
}

static bool copy_route(const struct motion_ground *ground, struct unit *unit,
                       const struct wend_point *path, size_t count) {
    struct problem ignored;
    if (count == 0 || !ARRAY_RESERVE(&unit->route, count))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!ground_to_local(ground, path[i], "path", &unit->route.items[i], &ignored))
            return false;
    unit->route.count = count;
    return true;
}

bool wend_motion_answer(struct wend_motion *motion, uint64_t tag, enum wend_status status,
                        const struct wend_point *path, size_t count) {
    uint32_t slot = (uint32_t)tag;
    struct unit *unit = slot < motion->units.slots.count ? unit_in(&motion->units, slot) : NULL;
    if (!unit || !unit->type || unit->state != ORDER_WAITING || unit->query_tag != tag)
        return false;
    if (status == WEND_BUSY || status == WEND_EXPIRED || status == WEND_CANCELLED)
        order_reroute(unit);
    else if ((status == WEND_OK || (status == WEND_PARTIAL && !unit->detour)) &&
             copy_route(&motion->ground, unit, path, count))
        follow_route(&motion->units, unit);
    else if (unit->detour && ARRAY_PUSH(&unit->unreachable, unit->detour))
        order_set_detour(unit, 0);
    else
        unit->state = ORDER_REFUSED;
    return true;
}

// ---- The tick and its events

void wend_motion_tick(struct wend_motion *motion) {
    motion->units.events.count = motion->events_taken = 0;
    pickups_attract(&motion->pickups, &motion->units, motion->tick);
    units_update_running(&motion->units);
    units_follow_routes(&motion->units, &motion->pickups);
    crowd_push(&motion->crowd, &motion->units);
    ask_for_routes(motion);
    motion->tick++;
}

static struct wend_query *query_for(struct wend_motion *motion, const struct motion_event *event) {
    motion->profile = (struct wend_profile){.struct_size = sizeof motion->profile,
                                            .size = event->size,
                                            .moves = event->type->rules.moves,
                                            .costs = event->type->costs,
                                            .cost_count = event->type->cost_count};
    motion->query = (struct wend_query){
        .struct_size = sizeof motion->query,
        .tag = event->query_tag,
        .world = motion->world,
        .inline_profile = &motion->profile,
        .explosives = event->explosives,
        .break_cost = event->break_cost,
        .has_team = event->team != ALL_OBJECTS,
        .team = (uint32_t)MAX(event->team, 0),
        .from = event->public.at,
        .to = event->to,
        .unstick = event->minion, // it may be halfway through an obstacle
        .direct = motion->options.hug_roads ? WEND_DIRECT_CHEAPEST : WEND_DIRECT_ALWAYS,
        .key = OWN_TAG | event->public.unit};
    return &motion->query;
}

const struct wend_motion_event *wend_motion_poll(struct wend_motion *motion) {
    if (motion->events_taken == motion->units.events.count)
        return NULL;
    const struct motion_event *event = &motion->units.events.items[motion->events_taken++];
    motion->event = event->public;
    if (event->public.kind == WEND_MOTION_ROUTE)
        motion->event.query = query_for(motion, event);
    return &motion->event;
}

// Of numbers and not of bytes, whose order differs between machines.
static uint64_t mix(uint64_t hash, int64_t value) {
    hash ^= (uint64_t)value;
    return random_next(&hash);
}

uint64_t wend_motion_hash(const struct wend_motion *motion) {
    uint64_t hash = mix(motion->tick, (int64_t)motion->pickups.count);
    FOR_EACH_UNIT(unit, &motion->units) {
        const int64_t values[] = {unit_slot(&motion->units, unit),
                                  unit->corner.x,
                                  unit->corner.y,
                                  unit->heading.x,
                                  unit->heading.y,
                                  unit->goal.x,
                                  unit->goal.y,
                                  unit->state,
                                  unit->collapse,
                                  unit->running,
                                  unit->stamina};
        for (size_t i = 0; i < COUNT_OF(values); i++)
            hash = mix(hash, values[i]);
    }
    return hash;
}
