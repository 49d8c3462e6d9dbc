// The types of unit, each checked and fitted to one motion's ground.
#pragma once

#include "client/motion/ground.h"
#include "common/grid/profile.h"

enum {
    MAX_SPEED = 64 * WEND_TILE,
    MAX_BODY_SIDE = 64, // tiles
    FACTOR_ONE = 1000,  // factors count thousandths
};

struct unit_type {
    char name[32];
    struct wend_unit_type given; // with its defaults filled in, and none of its pointers
    struct rules rules;
    uint32_t rules_number; // the same for the types of a motion that have the same rules
    uint32_t speed_factors[MAX_TERRAINS];
    struct wend_cost costs[MAX_TERRAINS]; // `rules` again, as a query gives them
    size_t cost_count;
};

// Each adds its own terrains to the ground. They stay where they are until all are freed.
struct unit_types {
    ARRAY_OF(struct unit_type *);
    struct motion_ground *ground;
};

void unit_types_free(struct unit_types *types);

bool unit_types_define(struct unit_types *types, const struct wend_unit_type *given,
                       struct problem *problem);

// One that is defined, or else one of Z's.
const struct unit_type *unit_types_get(struct unit_types *types, const char *name,
                                       struct problem *problem);

bool check_body(struct wend_body body, struct problem *problem);
bool check_at_most(const char *field, uint64_t value, uint32_t most, struct problem *problem);
