// A unit type, checked and fitted to one motion's ground.
#pragma once

#include "client/motion/ground.h"
#include "common/grid/profile.h"

enum {
    MAX_SPEED = 64 * WEND_TILE,
    MAX_BODY_SIDE = 64, // tiles
    FACTOR_ONE = 1000,  // factors count thousandths
};

struct breed {
    char name[32];
    struct wend_unit_type type; // with its defaults filled in, and none of its pointers
    struct rules rules;
    uint32_t speed_factors[MAX_TERRAINS];
    struct wend_cost costs[MAX_TERRAINS]; // `rules` again, as a query gives them
    size_t cost_count;
};

// Adds the type's own terrains to the ground. Free it with free().
struct breed *breed_new(const struct wend_unit_type *type, struct ground *ground,
                        struct problem *problem);

bool breed_check_body(struct wend_body body, struct problem *problem);

// One of Z's types, or NULL.
const struct wend_unit_type *preset_find(const char *name);
