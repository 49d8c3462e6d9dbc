// The game's map, read as the tiles of common/grid. Inside the module, coordinates count from the
// map's top left: "local" ones.
#pragma once

#include <wend/motion.h>

#include "client/lib/base/convert.h"

enum { ALL_OBJECTS = -1 }; // in place of a team's number

struct motion_ground {
    struct wend_ground source;
    struct terrain_table terrains; // the built-in ones, and those that unit types name
    struct {
        const char *name;
        uint8_t terrain;
    } recent[64]; // by the address of the name, which saves comparing it
};

void ground_init(struct motion_ground *ground, const struct wend_ground *source);

// As terrain_add().
int ground_add_terrain(struct motion_ground *ground, const char *name, struct problem *problem);

// Of a tile on the map, as a team sees it. A terrain that no unit type names reads as wall.
int ground_terrain(struct motion_ground *ground, struct point local, int team);
uint8_t ground_tile(struct motion_ground *ground, struct point local, int team);

// Refuses a point off the map, as "FIELD: ... is outside the map ...".
bool ground_to_local(const struct motion_ground *ground, struct wend_point point, const char *field,
                     struct point *local, struct problem *problem);

static inline struct wend_point ground_from_local(const struct motion_ground *ground,
                                                  struct point local) {
    return (struct wend_point){local.x + ground->source.bounds.x,
                               local.y + ground->source.bounds.y};
}

static inline bool ground_contains(const struct motion_ground *ground, struct point local) {
    struct wend_rect bounds = ground->source.bounds;
    return rect_contains((struct rect){0, 0, bounds.width, bounds.height}, local);
}
