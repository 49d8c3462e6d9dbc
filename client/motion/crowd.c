// Units push each other, and the failsafe sees to it that none stays pinned.
//
// The failsafe looks once a second at how much of a unit's route is left. A unit that gains too
// little on its best so far collapses to its square. If that doesn't help either, as when two meet
// in a passage that fits one, it passes through others. Then nothing pushes it, so it gains again.
// It grows back only after a gain, and so every unit gets to the end of its route.
#include "client/motion/motion.h"

enum {
    LEAST_GAIN_SHARE = 3, // a stall is a gain of less than a third of what it walked
    STALLS_TO_SQUARE = 1,
    STALLS_TO_THROUGH = 3,
};

#define LONGEST_PUSH (256 * ONE) // on an axis

static void watch_progress(const struct wend_motion *motion, struct unit *unit) {
    struct watch *watch = &unit->watch;
    if (unit->speed == 0 || unit->state == ORDER_NONE || watch->best == INT64_MAX ||
        ++watch->ticks < motion->options.ticks_per_second)
        return;
    int64_t left = unit_distance_left(unit);
    bool stalled = (watch->best - left) * LEAST_GAIN_SHARE < watch->walked;
    *watch =
        (struct watch){.best = MIN(watch->best, left), .stalls = stalled * (watch->stalls + 1)};
    if (watch->stalls >= STALLS_TO_THROUGH)
        unit->collapse = WEND_COLLAPSE_THROUGH;
    else if (watch->stalls >= STALLS_TO_SQUARE)
        unit->collapse = MAX(unit->collapse, WEND_COLLAPSE_SQUARE);
}

static struct shape shape_at(const struct wend_motion *motion, const struct unit *unit,
                             enum wend_collapse collapse) {
    if (collapse != WEND_COLLAPSE_NONE || !unit->body.width)
        return shape_of(unit->size, unit->size, unit->size);
    struct shape shape =
        shape_of((int32_t)unit->body.width, (int32_t)unit->body.length, unit->size);
    shape.elongated = shape.elongated && motion->options.long_bodies;
    return shape;
}

static int64_t per_frame(int64_t speed) {
    return speed / FRAMES_PER_SECOND;
}

static struct jostler jostler_of(const struct wend_motion *motion, const struct unit *unit) {
    const struct wend_unit_type *type = &unit->breed->type;
    int64_t pace = fixed_div(per_frame(unit->speed), WORLD_UNIT);
    struct jostler jostler = {
        .body = {shape_at(motion, unit, WEND_COLLAPSE_NONE), unit_centre(unit), unit->heading,
                 type->separation, type->mass * MAX(pace, ONE)},
        .slot = unit_slot(motion, unit),
        .has_body = unit->body.width > 0,
        .resists = type->push_resistant || unit->unfinished,
        .under_way = unit->speed > 0,
        .passes_through = unit->collapse == WEND_COLLAPSE_THROUGH,
        .has_room = unit->collapse != WEND_COLLAPSE_NONE && unit->watch.stalls == 0};
    jostler.reach = body_reach(&jostler.body);
    if (unit->collapse != WEND_COLLAPSE_NONE) {
        jostler.body.shape = shape_at(motion, unit, unit->collapse);
        jostler.reach = MAX(jostler.reach, body_reach(&jostler.body));
    }
    return jostler;
}

static void check_room(const struct wend_motion *motion, struct jostler *jostler,
                       const struct jostler *other) {
    if (!jostler->has_room)
        return;
    const struct unit *unit = &motion->units.items[jostler->slot];
    struct body grown = jostler->body;
    grown.shape = shape_at(motion, unit, unit->collapse - 1);
    jostler->has_room = !bodies_collide(&grown, &other->body);
}

// One that resists gives way only to another such, and only if it is the one that moves.
static void take_push(struct jostler *jostler, const struct jostler *other, struct vector push) {
    if (!jostler->resists || (other->resists && jostler->under_way))
        jostler->push = vector_add(jostler->push, push);
}

static void meet(const struct wend_motion *motion, struct jostler *a, struct jostler *b) {
    check_room(motion, a, b);
    check_room(motion, b, a);
    struct vector on_a, on_b;
    if (!a->passes_through && !b->passes_through &&
        bodies_push(&a->body, &b->body, !motion->options.no_overlap, &on_a, &on_b)) {
        take_push(a, b, on_a);
        take_push(b, a, on_b);
    }
}

// Of each pair, the one with the longer reach deals with both. So a long body finds those along
// its whole side, and the small ones around it need not look far.
static void meet_neighbours(struct wend_motion *motion, struct jostler *jostler) {
    struct neighbours *index = &motion->neighbours;
    neighbours_find(index, jostler->body.centre, jostler->reach, jostler->reach);
    for (size_t i = 0; i < index->found.count; i++) {
        struct jostler *other = &motion->jostlers.items[index->found.items[i]];
        if ((other->reach < jostler->reach || other < jostler) &&
            (jostler->has_body || other->has_body))
            meet(motion, jostler, other);
    }
}

// From the sum of a frame's pushes to a tick's move.
static struct vector limit_push(const struct wend_motion *motion, const struct unit *unit,
                                struct vector push) {
    push = (struct vector){CLAMP(push.x, -LONGEST_PUSH, LONGEST_PUSH),
                           CLAMP(push.y, -LONGEST_PUSH, LONGEST_PUSH)};
    int64_t top = per_frame(unit->breed->type.speed), limit = motion->options.push_limit;
    if (limit && vector_square(push) > top * top * limit / FACTOR_ONE)
        push = vector_scale(push, top, vector_length(push));
    // Slower ticks than frames get no more than a frame's push, which would overshoot.
    return vector_scale(push, FRAMES_PER_SECOND,
                        MAX(motion->options.ticks_per_second, FRAMES_PER_SECOND));
}

static void give_way(struct wend_motion *motion, const struct jostler *jostler) {
    struct unit *unit = unit_in(motion, jostler->slot);
    if (jostler->has_room)
        unit->collapse--;
    unit->jostled = !vector_is_zero(jostler->push);
    if (unit->jostled) {
        struct footing footing = unit_footing(motion, unit);
        travel_displace(
            unit, footing_slide(&footing, unit->corner, limit_push(motion, unit, jostler->push)));
    }
}

void crowd_set_body(struct wend_motion *motion, struct unit *unit, struct wend_body body) {
    bool had_body = unit->body.width > 0;
    unit->body = body;
    motion->body_count = motion->body_count - had_body + (body.width > 0);
    if (!had_body || motion->body_count > 0)
        return;
    FOR_EACH_UNIT(other, motion) { // the last body has gone, and with it all pushing
        other->collapse = WEND_COLLAPSE_NONE;
        other->jostled = false;
    }
}

void crowd_push(struct wend_motion *motion) {
    if (motion->body_count == 0)
        return;
    int64_t total_reach = 0;
    uint32_t count = 0;
    FOR_EACH_UNIT(unit, motion) {
        if (unit->breed->type.speed == 0)
            continue; // routes lead through a cannon, so nothing may hold a unit up there
        watch_progress(motion, unit);
        struct jostler *jostler = &motion->jostlers.items[count];
        *jostler = jostler_of(motion, unit);
        neighbours_add(&motion->neighbours, jostler->body.centre, jostler->reach, count++);
        total_reach += jostler->reach;
    }
    neighbours_build(&motion->neighbours, 2 * total_reach / MAX(count, 1));
    // Across the map rather than unit by unit, so that the neighbours are still in the cache.
    const struct neighbour *order = motion->neighbours.sorted.items;
    for (uint32_t i = 0; i < count; i++) {
        const struct jostler *soon = &motion->jostlers.items[order[MIN(i + 8, count - 1)].item];
        __builtin_prefetch(soon);
        __builtin_prefetch(&soon->reach);
        meet_neighbours(motion, &motion->jostlers.items[order[i].item]);
    }
    for (uint32_t i = 0; i < count; i++)
        give_way(motion, &motion->jostlers.items[i]);
}
