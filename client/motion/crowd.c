#include "client/motion/crowd.h"

#include "client/motion/body.h"
#include "client/motion/path_following.h"

enum {
    LEAST_GAIN_SHARE = 3, // a stall is a gain of less than a third of what it walked
    STALLS_TO_SQUARE = 1,
    STALLS_TO_THROUGH = 3,
};

#define LONGEST_PUSH (256 * ONE) // on an axis

// A unit in one tick's pushing.
struct push_state {
    struct rigid_body body;
    struct vector push;
    int64_t reach;
    uint32_t slot;
    bool has_body, resists, under_way, passes_through;
    bool has_room; // to grow back from a collapse
};

static void monitor_stalls(const struct unit_table *units, struct unit *unit) {
    struct stall_monitor *monitor = &unit->monitor;
    if (unit->speed == 0 || unit->state == ORDER_NONE || monitor->best == INT64_MAX ||
        ++monitor->ticks < units->options->ticks_per_second)
        return;
    int64_t left = unit_distance_left(unit);
    bool stalled = (monitor->best - left) * LEAST_GAIN_SHARE < monitor->walked;
    *monitor = (struct stall_monitor){.best = MIN(monitor->best, left),
                                      .stalls = stalled * (monitor->stalls + 1)};
    if (monitor->stalls >= STALLS_TO_THROUGH)
        unit->collapse = WEND_COLLAPSE_THROUGH;
    else if (monitor->stalls >= STALLS_TO_SQUARE)
        unit->collapse = MAX(unit->collapse, WEND_COLLAPSE_SQUARE);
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
    struct push_state state = {
        .body = {shape_at(units, unit, WEND_COLLAPSE_NONE), unit_centre(unit), unit->heading,
                 type->separation, type->mass * MAX(pace, ONE)},
        .slot = unit_slot(units, unit),
        .has_body = unit->body.width > 0,
        .resists = type->push_resistant || unit->unfinished,
        .under_way = unit->speed > 0,
        .passes_through = unit->collapse == WEND_COLLAPSE_THROUGH,
        .has_room = unit->collapse != WEND_COLLAPSE_NONE && unit->monitor.stalls == 0};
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

// One that resists gives way only to another such, and only if it is the one that moves.
static void take_push(struct push_state *state, const struct push_state *other,
                      struct vector push) {
    if (!state->resists || (other->resists && state->under_way))
        state->push = vector_add(state->push, push);
}

static void meet(const struct unit_table *units, struct push_state *a, struct push_state *b) {
    check_room(units, a, b);
    check_room(units, b, a);
    struct vector on_a, on_b;
    if (!a->passes_through && !b->passes_through &&
        bodies_push(&a->body, &b->body, !units->options->no_overlap, &on_a, &on_b)) {
        take_push(a, b, on_a);
        take_push(b, a, on_b);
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

static void give_way(struct unit_table *units, const struct push_state *state) {
    struct unit *unit = unit_in(units, state->slot);
    if (state->has_room)
        unit->collapse--;
    unit->was_pushed = !vector_is_zero(state->push);
    if (unit->was_pushed) {
        struct footprint footprint = unit_footprint(units, unit);
        unit_displace(
            unit, footprint_slide(&footprint, unit->corner, limit_push(units, unit, state->push)));
    }
}

bool crowd_reserve(struct crowd *crowd, size_t unit_count) {
    return ARRAY_RESERVE(&crowd->states, unit_count) &&
           spatial_hash_reserve(&crowd->index, unit_count);
}

void crowd_free(struct crowd *crowd) {
    ARRAY_FREE(&crowd->states);
    spatial_hash_free(&crowd->index);
}

void crowd_set_body(struct crowd *crowd, struct unit_table *units, struct unit *unit,
                    struct wend_body body) {
    bool had_body = unit->body.width > 0;
    unit->body = body;
    crowd->body_count = crowd->body_count - had_body + (body.width > 0);
    if (!had_body || crowd->body_count > 0)
        return;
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
    FOR_EACH_UNIT(unit, units) {
        if (unit->type->given.speed == 0)
            continue; // routes lead through a cannon, so nothing may hold a unit up there
        monitor_stalls(units, unit);
        struct push_state *state = &crowd->states.items[count];
        *state = push_state_of(units, unit);
        spatial_hash_add(&crowd->index, state->body.centre, state->reach, count++);
        total_reach += state->reach;
    }
    spatial_hash_build(&crowd->index, 2 * total_reach / MAX(count, 1));
    // Across the map rather than unit by unit, so that the neighbours are still in the cache.
    const struct hashed_circle *order = crowd->index.sorted.items;
    for (uint32_t i = 0; i < count; i++) {
        const struct push_state *soon = &crowd->states.items[order[MIN(i + 8, count - 1)].item];
        __builtin_prefetch(soon);
        __builtin_prefetch(&soon->reach);
        meet_neighbours(crowd, units, &crowd->states.items[order[i].item]);
    }
    for (uint32_t i = 0; i < count; i++)
        give_way(units, &crowd->states.items[i]);
}
