// The game's map, read as the tiles of common/grid. Inside the module, coordinates count from the
// map's top left: "local" ones.
#pragma once

#include <wend/motion.h>

#include "client/lib/base/convert.h"
#include "common/grid/links.h"

enum { ALL_OBJECTS = -1 }; // in place of a team's number

struct route_index;

// What a libwend world can tell, and a game's own ground can't. Coordinates are local.
struct world_ops {
    // A profile of the service's, as it applies to the world's map. NULL if there is none.
    const struct wend_profile *(*profile)(void *self, const char *name, struct problem *problem);

    // Whether a footprint that slides along the line meets an area with an extra cost.
    bool (*has_extra_cost)(void *self, struct point from, struct point to, int32_t size, int team);

    // Whether any fence exists for the team.
    bool (*has_fences)(void *self, int team);

    // The ends of the team's links at a position. They last until the world's next edit.
    struct link_ends (*links_at)(void *self, struct point at, int team);

    // Marks in the index what has changed since the last call.
    void (*mark_changes)(void *self, struct route_index *index);

    void (*free)(void *self);
};

struct ground_world {
    struct wend_world *handle; // which queries name
    const struct world_ops *ops;
    void *self;
};

struct motion_ground {
    struct wend_ground source;
    struct ground_world world;     // all NULL on the game's own ground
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

// False if the team surely meets no fence.
bool ground_has_fences(const struct motion_ground *ground, int team);

// Whether a fence stops the straight step between two tiles. None lies at the map's edge.
bool ground_is_fenced(const struct motion_ground *ground, struct point from, struct point to,
                      int team);

// A link that leads such a footprint on from a position: the one with that id, or if that is 0 any
// that leads to `to`. NULL if there is none, and always on the game's own ground.
const struct link_end *ground_find_link(const struct motion_ground *ground, struct point from,
                                        int32_t size, int team, uint64_t id, struct point to);

// Refuses a point off the map, as "FIELD: ... is outside the map ...".
bool ground_to_local(const struct motion_ground *ground, struct wend_point point, const char *field,
                     struct point *local, struct problem *problem);

static inline struct wend_point ground_from_local(const struct motion_ground *ground,
                                                  struct point local) {
    return (struct wend_point){local.x + ground->source.bounds.x,
                               local.y + ground->source.bounds.y};
}

static inline struct rect ground_rect(const struct motion_ground *ground) {
    return (struct rect){0, 0, ground->source.bounds.width, ground->source.bounds.height};
}

static inline bool ground_contains(const struct motion_ground *ground, struct point local) {
    return rect_contains(ground_rect(ground), local);
}
