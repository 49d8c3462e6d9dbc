// The rule for a single step, in the form that both a lone step and the route search apply.
#pragma once

#include "common/flags/query.h"

// The flags of a zone that a strategy looks at for walls: those of feet, or those of projectiles.
static inline const uint64_t *wall_planes(const struct zone *zone, enum collision collision) {
    return zone->planes + (collision == COLLISION_LINE_OF_SIGHT ? SHOT_SHIFT : 0);
}

// The tiles of a zone that don't pass a mask.
static inline uint64_t zone_blocked(const struct zone *zone, uint32_t mask,
                                    enum collision collision) {
    switch (collision) {
    case COLLISION_BLOCKED:
        return ~zone_having(zone, FLAG_FLOOR) | zone_having(zone, mask & ~(uint32_t)FLAG_FLOOR);
    case COLLISION_INDOORS:
        return ~zone_having(zone, FLAG_ROOF) | zone_having(zone, mask);
    case COLLISION_OUTDOORS:
        return zone_having(zone, mask | FLAG_ROOF);
    case COLLISION_LINE_OF_SIGHT:
        return zone_having(zone, ((mask | mask >> ROUTE_SHIFT) & FLAG_OBSTACLES) << SHOT_SHIFT);
    default:
        return zone_having(zone, mask);
    }
}

// What part of the mover enters a tile decides which of the tile's walls are in its way: those
// around the side or corner that it comes from.
enum contact {
    CONTACT_ALONE,  // a mover of size 1, going straight: one wall
    CONTACT_CORNER, // a corner of the footprint: a post and the walls beside it
    CONTACT_EDGE,   // between two corners: all but the three on the outside
    CONTACT_COUNT
};

// Tiles that a step enters, counted from the anchor before it.
struct entered {
    struct rect tiles; // may be empty
    enum contact contact;
    struct point outward; // which side or corner of the new footprint they are on
};

static inline uint32_t walls_in_the_way(enum contact contact, struct point outward) {
    uint32_t walls = walls_turned(wall_toward(outward), 4);
    for (int spread = 0; spread < (int)contact; spread++)
        walls |= walls_turned(walls, 1) | walls_turned(walls, 7);
    return walls;
}

enum { STEP_PARTS = 3 };

// Lists the tiles that a step by one of the eight unit offsets must pass.
static inline void step_parts(struct point step, int32_t size, struct entered parts[STEP_PARTS]) {
    // The new footprint's leading column and row, or else its first.
    int32_t x = step.x > 0 ? size : step.x, z = step.y > 0 ? size : step.y;
    int32_t last = size - 1;
    if (step.x && step.y) {
        enum contact arms = size == 1 ? CONTACT_ALONE : CONTACT_EDGE;
        int32_t length = MAX(last, 1), inward = size > 1;
        parts[0] = (struct entered){{x, z, 1, 1}, CONTACT_CORNER, step};
        parts[1] = (struct entered){{x, step.y > 0 ? inward : 0, 1, length}, arms, {step.x, 0}};
        parts[2] = (struct entered){{step.x > 0 ? inward : 0, z, length, 1}, arms, {0, step.y}};
    } else if (size == 1) {
        parts[0] = (struct entered){{x, z, 1, 1}, CONTACT_ALONE, step};
        parts[1] = parts[2] = (struct entered){{0, 0, 0, 0}, CONTACT_ALONE, step};
    } else if (step.x) {
        parts[0] = (struct entered){{x, 0, 1, 1}, CONTACT_CORNER, {step.x, -1}};
        parts[1] = (struct entered){{x, 1, 1, size - 2}, CONTACT_EDGE, step};
        parts[2] = (struct entered){{x, last, 1, 1}, CONTACT_CORNER, {step.x, 1}};
    } else {
        parts[0] = (struct entered){{0, z, 1, 1}, CONTACT_CORNER, {-1, step.y}};
        parts[1] = (struct entered){{1, z, size - 2, 1}, CONTACT_EDGE, step};
        parts[2] = (struct entered){{last, z, 1, 1}, CONTACT_CORNER, {1, step.y}};
    }
}
