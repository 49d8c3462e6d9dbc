// A motion's life, its unit types, its tick and its events.
#include "client/motion/motion.h"

#include <string.h>

#include "common/base/random.h"

enum {
    MAX_TICK_RATE = 1000,
    DEFAULT_GRAB_RANGE = 220 * WEND_TILE / 16, // Z's 220 pixels
    MAX_GRAB_RANGE = 256 * WEND_TILE,
    MAX_PUSH_LIMIT = 1000 * FACTOR_ONE,
    EVENTS_PER_UNIT = 2, // in one tick: how its route ended, and the request for the next
};

bool check_at_most(const char *field, uint32_t value, uint32_t most, struct problem *problem) {
    return value <= most ||
           FAIL(problem, PROBLEM_INVALID, "%s: %u is more than %u", field, value, most);
}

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

static bool read_ground(struct ground *ground, const struct wend_ground *given,
                        struct problem *problem) {
    struct wend_ground source;
    if (!copy_sized(&source, sizeof source, given, "wend_ground", problem))
        return false;
    if (!source.terrain_at)
        return FAIL(problem, PROBLEM_INVALID, "terrain_at: is missing");
    ground_init(ground, &source);
    return tiles_check_bounds(rect_from(source.bounds), problem);
}

struct wend_motion *wend_motion_new(const struct wend_ground *ground,
                                    const struct wend_motion_options *options,
                                    struct wend_error *error) {
    struct problem problem;
    struct wend_motion *motion = calloc(1, sizeof *motion);
    if ((motion || FAIL_NO_MEMORY(&problem)) && read_options(&motion->options, options, &problem) &&
        read_ground(&motion->ground, ground, &problem)) {
        motion->first_free = NO_SLOT;
        return motion;
    }
    free(motion);
    return report(error, &problem);
}

void wend_motion_free(struct wend_motion *motion) {
    if (!motion)
        return;
    FOR_EACH_UNIT(unit, motion)
        wend_unit_remove(motion, unit_id(motion, unit));
    for (size_t i = 0; i < motion->breeds.count; i++)
        free(motion->breeds.items[i]);
    ARRAY_FREE(&motion->breeds);
    ARRAY_FREE(&motion->units);
    ARRAY_FREE(&motion->pickups);
    ARRAY_FREE(&motion->events);
    ARRAY_FREE(&motion->jostlers);
    neighbours_free(&motion->neighbours);
    free(motion);
}

bool motion_reserve(struct wend_motion *motion, size_t units, size_t pickups,
                    struct problem *problem) {
    return (ARRAY_RESERVE(&motion->units, units) && ARRAY_RESERVE(&motion->pickups, pickups) &&
            ARRAY_RESERVE(&motion->events, units * EVENTS_PER_UNIT) &&
            ARRAY_RESERVE(&motion->jostlers, units) &&
            neighbours_reserve(&motion->neighbours, MAX(units, pickups))) ||
           FAIL_NO_MEMORY(problem);
}

static const struct breed *find_breed(const struct wend_motion *motion, const char *name) {
    for (size_t i = 0; i < motion->breeds.count; i++)
        if (strcmp(name, motion->breeds.items[i]->name) == 0)
            return motion->breeds.items[i];
    return NULL;
}

static const struct breed *add_breed(struct wend_motion *motion, const struct wend_unit_type *type,
                                     struct problem *problem) {
    struct breed *breed = breed_new(type, &motion->ground, problem);
    if (!breed || ARRAY_PUSH(&motion->breeds, breed) || FAIL_NO_MEMORY(problem))
        return breed;
    free(breed);
    return NULL;
}

const struct breed *motion_breed(struct wend_motion *motion, const char *name,
                                 struct problem *problem) {
    const struct breed *breed = find_breed(motion, name);
    if (breed)
        return breed;
    const struct wend_unit_type *preset = preset_find(name);
    if (preset)
        return add_breed(motion, preset, problem);
    problem_set(problem, PROBLEM_INVALID, "there is no unit type '%s'", name);
    return NULL;
}

static bool define(struct wend_motion *motion, const struct wend_unit_type *given,
                   struct problem *problem) {
    struct wend_unit_type type;
    if (!copy_sized(&type, sizeof type, given, "wend_unit_type", problem))
        return false;
    if (type.name && find_breed(motion, type.name))
        return FAIL(problem, PROBLEM_EXISTS, "the unit type '%s' is in use", type.name);
    return add_breed(motion, &type, problem) != NULL;
}

bool wend_motion_define(struct wend_motion *motion, const struct wend_unit_type *type,
                        struct wend_error *error) {
    struct problem problem;
    return define(motion, type, &problem) || refuse(error, &problem);
}

void wend_motion_tick(struct wend_motion *motion) {
    motion->events.count = motion->events_taken = 0;
    pickups_attract(motion);
    gaits_update(motion);
    travel_all(motion);
    crowd_push(motion);
    orders_ask(motion);
    motion->tick++;
}

struct event *motion_report(struct wend_motion *motion, const struct unit *unit,
                            enum wend_motion_event_kind kind, struct point at) {
    struct event *event = &motion->events.items[motion->events.count++];
    *event = (struct event){.public = {.kind = kind,
                                       .unit = unit_id(motion, unit),
                                       .tag = unit->tag,
                                       .at = ground_from_local(&motion->ground, at)}};
    return event;
}

static struct wend_query *query_for(struct wend_motion *motion, const struct event *event) {
    motion->profile = (struct wend_profile){.struct_size = sizeof motion->profile,
                                            .size = event->size,
                                            .moves = event->breed->rules.moves,
                                            .costs = event->breed->costs,
                                            .cost_count = event->breed->cost_count};
    motion->query = (struct wend_query){
        .struct_size = sizeof motion->query,
        .tag = event->request,
        .world = motion->world,
        .inline_profile = &motion->profile,
        .explosives = event->explosives,
        .from = event->public.at,
        .to = event->to,
        .unstick = event->minion, // it may be halfway through an obstacle
        .direct = motion->options.hug_roads ? WEND_DIRECT_CHEAPEST : WEND_DIRECT_ALWAYS,
        .key = OWN_TAG | event->public.unit};
    return &motion->query;
}

const struct wend_motion_event *wend_motion_poll(struct wend_motion *motion) {
    if (motion->events_taken == motion->events.count)
        return NULL;
    const struct event *event = &motion->events.items[motion->events_taken++];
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
    FOR_EACH_UNIT(unit, motion) {
        const int64_t values[] = {
            unit_slot(motion, unit), unit->corner.x, unit->corner.y, unit->heading.x,
            unit->heading.y,         unit->goal.x,   unit->goal.y,   unit->state,
            unit->collapse,          unit->running,  unit->stamina};
        for (size_t i = 0; i < COUNT_OF(values); i++)
            hash = mix(hash, values[i]);
    }
    return hash;
}
