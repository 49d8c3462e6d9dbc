#include "client/motion/crowd.h"

#include "client/motion/failsafe.h"
#include "client/motion/path_following.h"

#define LONGEST_PUSH (256 * ONE) // on an axis
#define LEASH ONE                // how far a unit at rest is shoved along another's way
#define SPREAD (3 * ONE)         // a drift that shows that a heap is still spreading
#define TOUCH (-ONE / 16)        // a margin that tells an overlap from a touch
#define HEAD_ON (-ONE * 7 / 10)  // the cosine of 135 degrees

enum { UNREST_SECONDS = 4 };

// A unit in one tick's pushing.
struct push_state {
    struct rigid_body body;
    struct vector push;
    struct vector held_back; // of its step
    int64_t reach;
    uint32_t slot;
    uint32_t unrest, next_unrest; // see struct rest
    bool has_body, resists, under_way, is_parked, passes_through, is_stalled;
    bool has_room; // to grow back from a collapse
    bool touched, touches_parked, queues;
};

static uint32_t full_unrest(const struct unit_table *units) {
    return UNREST_SECONDS * units->options->ticks_per_second;
}

// It begins to come to rest where it is.
static void disturb(const struct unit_table *units, struct unit *unit) {
    unit->rest = (struct rest){unit->corner, 0, full_unrest(units)};
}

static struct body_shape shape_at(const struct unit_table *units, const struct unit *unit,
                                  enum wend_collapse collapse) {
    if (collapse != WEND_COLLAPSE_NONE || !unit->body.width)
        return shape_of(unit->size, unit->size, unit->size);
    struct body_shape shape =
        shape_of((int32_t)unit->body.width, (int32_t)unit->body.length, unit->size);
    shape.elongated = shape.elongated && units->options->long_bodies;
    return shape;
}

static int64_t per_frame(int64_t speed) {
    return speed / FRAMES_PER_SECOND;
}

static struct push_state push_state_of(const struct unit_table *units, const struct unit *unit) {
    const struct wend_unit_type *type = &unit->type->given;
    int64_t pace = fixed_div(per_frame(unit->speed), WORLD_UNIT);
    uint32_t unrest = unit->has_walked ? full_unrest(units) : unit->rest.unrest;
    struct push_state state = {
        .body = {shape_at(units, unit, WEND_COLLAPSE_NONE), unit_centre(unit), unit->heading,
                 type->separation, type->mass * MAX(pace, ONE)},
        .slot = unit_slot(units, unit),
        .has_body = unit->body.width > 0,
        .resists = type->push_resistant || unit->unfinished,
        .under_way = unit->action == ACTION_WALKING,
        .is_parked = unit_is_parked(unit),
        .is_stalled = unit->monitor.stalls > 0,
        .unrest = unrest,
        .next_unrest = unrest,
        .passes_through = unit->collapse == WEND_COLLAPSE_THROUGH || unit->escapes,
        .has_room = unit->collapse != WEND_COLLAPSE_NONE && failsafe_lets_grow(unit)};
    state.reach = body_reach(&state.body);
    if (unit->collapse != WEND_COLLAPSE_NONE) {
        state.body.shape = shape_at(units, unit, unit->collapse);
        state.reach = MAX(state.reach, body_reach(&state.body));
    }
    return state;
}

static void check_room(const struct unit_table *units, struct push_state *state,
                       const struct push_state *other) {
    if (!state->has_room)
        return;
    const struct unit *unit = &units->slots.items[state->slot];
    struct rigid_body grown = state->body;
    grown.shape = shape_at(units, unit, unit->collapse - 1);
    state->has_room = !bodies_collide(&grown, &other->body);
}

// Of two that go together, whether the first is ahead. Exactly one of them is. Between two that
// meet head-on the lead would change from tick to tick, and each would wait for the other.
static bool is_ahead(const struct unit *unit, const struct unit *other) {
    if (vector_dot(unit->segment.direction, other->segment.direction) < HEAD_ON)
        return unit < other;
    int64_t lead = vector_dot(vector_sub(unit_centre(unit), unit_centre(other)),
                              vector_add(unit->segment.direction, other->segment.direction));
    return lead > 0 || (lead == 0 && unit < other);
}

// Whether they head the same way, or for the same waypoint or goal.
static bool go_together(const struct unit *a, const struct unit *b) {
    return vector_dot(a->segment.direction, b->segment.direction) > 0 ||
           steps_between(a->goal, b->goal) <= a->size + b->size ||
           steps_between(a->segment.end, b->segment.end) <= a->size + b->size;
}

// Whether a unit at rest has been shoved as far along the other's way as it will go.
static bool is_at_leash(const struct unit *unit, const struct unit *pusher) {
    return vector_dot(vector_sub(unit->corner, unit->rest.home), pusher->segment.direction) >=
           LEASH;
}

// One that resists gives way only to another such: if it walks, or if both stand in each other.
static bool gives_way(const struct unit *unit, const struct push_state *state,
                      const struct push_state *other) {
    if (!state->resists)
        return true;
    return other->resists &&
           (state->under_way || (!other->under_way && !unit->unfinished &&
                                 bodies_touch(&state->body, &other->body, TOUCH)));
}

// Takes back the part of its step that leads into the other.
static void hold_back(const struct unit_table *units, struct push_state *state,
                      const struct push_state *other) {
    const struct unit *unit = &units->slots.items[state->slot];
    struct vector away = vector_sub(state->body.centre, other->body.centre);
    if (vector_is_zero(away))
        return;
    away = vector_direction(away);
    struct vector step =
        vector_scale(unit->segment.direction, unit->speed / units->options->ticks_per_second, ONE);
    int64_t into = -vector_dot(step, away);
    state->held_back = vector_add(state->held_back, vector_scale(away, MAX(into, 0), ONE));
}

// It doesn't press on into one that it queues behind, or one that won't give way. Once it is
// stalled, those behind it can't push it.
static void take_push_walking(const struct unit_table *units, struct push_state *state,
                              const struct push_state *other, struct vector push) {
    const struct unit *unit = &units->slots.items[state->slot];
    const struct unit *pusher = &units->slots.items[other->slot];
    bool together = other->under_way && go_together(unit, pusher);
    bool leads = together && is_ahead(unit, pusher);
    bool queues = other->under_way ? together && !leads : !other->is_parked;
    state->queues |= queues;
    state->touches_parked |= other->is_parked;
    if (!gives_way(unit, state, other) || (leads && state->is_stalled))
        return;
    state->push = vector_add(state->push, push);
    if (other->under_way ? queues && bodies_touch(&state->body, &other->body, TOUCH)
                         : other->resists || is_at_leash(pusher, unit))
        hold_back(units, state, other);
}

// Pushes between units at rest fade with their unrest, which only a unit that walks renews.
static void take_push_at_rest(const struct unit_table *units, struct push_state *state,
                              const struct push_state *other, struct vector push) {
    const struct unit *unit = &units->slots.items[state->slot];
    const struct unit *pusher = &units->slots.items[other->slot];
    uint32_t full = full_unrest(units), unrest = MAX(state->unrest, other->unrest);
    state->next_unrest = other->under_way ? full : MAX(state->next_unrest, unrest);
    if (!gives_way(unit, state, other))
        return;
    if (!other->under_way) {
        push = vector_scale(push, MIN(2 * unrest, full), full);
    } else if (is_at_leash(unit, pusher)) {
        struct vector way = pusher->segment.direction;
        int64_t along = vector_dot(push, way);
        push = vector_sub(push, vector_scale(way, MAX(along, 0), ONE));
    }
    state->push = vector_add(state->push, push);
}

static void take_push(const struct unit_table *units, struct push_state *state,
                      const struct push_state *other, struct vector push) {
    state->touched = true;
    if (state->under_way)
        take_push_walking(units, state, other, push);
    else
        take_push_at_rest(units, state, other, push);
}

static void meet(const struct unit_table *units, struct push_state *a, struct push_state *b) {
    check_room(units, a, b);
    check_room(units, b, a);
    struct vector on_a, on_b;
    if (!a->passes_through && !b->passes_through && (a->unrest || b->unrest) &&
        bodies_push(&a->body, &b->body, !units->options->no_overlap, &on_a, &on_b)) {
        take_push(units, a, b, on_a);
        take_push(units, b, a, on_b);
    }
}

// Of each pair, the one with the longer reach deals with both. So a long body finds those along
// its whole side, and the small ones around it need not look far.
static void meet_neighbours(struct crowd *crowd, struct unit_table *units,
                            struct push_state *state) {
    struct spatial_hash *index = &crowd->index;
    spatial_hash_find(index, state->body.centre, state->reach, state->reach);
    for (size_t i = 0; i < index->found.count; i++) {
        struct push_state *other = &crowd->states.items[index->found.items[i]];
        if ((other->reach < state->reach || other < state) && (state->has_body || other->has_body))
            meet(units, state, other);
    }
}

// From the sum of a frame's pushes to a tick's move.
static struct vector limit_push(const struct unit_table *units, const struct unit *unit,
                                struct vector push) {
    push = (struct vector){CLAMP(push.x, -LONGEST_PUSH, LONGEST_PUSH),
                           CLAMP(push.y, -LONGEST_PUSH, LONGEST_PUSH)};
    int64_t top = per_frame(unit->type->given.speed), limit = units->options->push_limit;
    if (limit && vector_square(push) > top * top * limit / FACTOR_ONE)
        push = vector_scale(push, top, vector_length(push));
    // Slower ticks than frames get no more than a frame's push, which would overshoot.
    return vector_scale(push, FRAMES_PER_SECOND,
                        MAX(units->options->ticks_per_second, FRAMES_PER_SECOND));
}

// A heap that is still spreading stays restless. That ends, as each renewal takes a new record.
static void settle(const struct unit_table *units, struct unit *unit, uint32_t unrest) {
    struct rest *rest = &unit->rest;
    rest->unrest = unrest - (unrest > 0);
    if (unit->was_pushed && vector_distance(unit->corner, rest->home) > rest->farthest + SPREAD) {
        rest->farthest = vector_distance(unit->corner, rest->home);
        rest->unrest = full_unrest(units);
    }
}

static void give_way(struct crowd *crowd, struct unit_table *units,
                     const struct push_state *state) {
    struct unit *unit = unit_in(units, state->slot);
    unit_prefetch_later(units, unit, offsetof(struct unit, request));
    if (state->has_room)
        unit->collapse--;
    unit->was_pushed = !vector_is_zero(state->push);
    if (unit->was_pushed) {
        struct footprint footprint = unit_footprint(units, unit);
        struct vector back = state->held_back;
        int64_t step = unit->speed / units->options->ticks_per_second;
        if (vector_square(back) > step * step)
            back = vector_scale(back, step, vector_length(back));
        struct vector move = vector_add(limit_push(units, unit, state->push), back);
        unit_displace(unit, footprint_slide(&footprint, unit->corner, move, true));
    }
    if (!state->under_way) {
        settle(units, unit, state->next_unrest);
        return;
    }
    unit->monitor.touched |= state->touched;
    unit->monitor.has_queued |= state->queues;
    failsafe_watch(units, unit);
    if (state->touches_parked)
        avoidance_try_arrive(&crowd->avoidance, units, unit);
}

bool crowd_reserve(struct crowd *crowd, size_t unit_count) {
    return ARRAY_RESERVE(&crowd->states, unit_count) &&
           spatial_hash_reserve(&crowd->index, unit_count) &&
           avoidance_reserve(&crowd->avoidance, unit_count);
}

void crowd_free(struct crowd *crowd) {
    ARRAY_FREE(&crowd->states);
    spatial_hash_free(&crowd->index);
    avoidance_free(&crowd->avoidance);
}

void crowd_set_body(struct crowd *crowd, struct unit_table *units, struct unit *unit,
                    struct wend_body body) {
    bool had_body = unit->body.width > 0;
    unit->body = body;
    disturb(units, unit);
    crowd->body_count = crowd->body_count - had_body + (body.width > 0);
    if (!had_body || crowd->body_count > 0)
        return;
    avoidance_begin(&crowd->avoidance);
    FOR_EACH_UNIT(other, units) { // the last body has gone, and with it all pushing
        other->collapse = WEND_COLLAPSE_NONE;
        other->was_pushed = false;
    }
}

void crowd_push(struct crowd *crowd, struct unit_table *units) {
    if (crowd->body_count == 0)
        return;
    assert(crowd->body_count <= units->slots.count && units->slots.count <= crowd->states.capacity);
    int64_t total_reach = 0;
    uint32_t count = 0;
    avoidance_begin(&crowd->avoidance);
    FOR_EACH_UNIT(unit, units) {
        unit_prefetch_later(units, unit, offsetof(struct unit, route));
        if (unit->type->given.speed == 0)
            continue; // routes lead through a cannon, so nothing may hold a unit up there
        // Where one that walks will come to rest is noted only once it does.
        bool walks = unit->action == ACTION_WALKING;
        if (unit->has_walked && !walks)
            disturb(units, unit);
        unit->has_walked = walks;
        struct push_state *state = &crowd->states.items[count];
        *state = push_state_of(units, unit);
        spatial_hash_add(&crowd->index, state->body.centre, state->reach, count++);
        total_reach += state->reach;
        if (state->is_parked)
            avoidance_add(&crowd->avoidance,
                          &(struct parked_unit){state->body, unit_id(units, unit),
                                                unit->type->given.mass, state->resists,
                                                state->has_body});
    }
    avoidance_build(&crowd->avoidance);
    spatial_hash_build(&crowd->index, 2 * total_reach / MAX(count, 1));
    // Across the map rather than unit by unit, so that the neighbours are still in the cache.
    const struct hashed_circle *order = crowd->index.sorted.items;
    for (uint32_t i = 0; i < count; i++) {
        const struct push_state *soon = &crowd->states.items[order[MIN(i + 8, count - 1)].item];
        prefetch_bytes(soon, sizeof *soon);
        meet_neighbours(crowd, units, &crowd->states.items[order[i].item]);
    }
    for (uint32_t i = 0; i < count; i++)
        give_way(crowd, units, &crowd->states.items[i]);
}
