// What marks usually mean, going by their names, where the legend says nothing.
#pragma once

#include "common/formats/legend.h"

// All zero means that the mark is none of the usual ones.
struct usual {
    struct meaning meaning;
    bool is_guess;       // counts only on a map that has no other walls
    bool is_passable;    // it is no wall, even on a layer of collisions
    const char *subject; // if not NULL: how a note speaks of the mark
    const char *trouble; // if not NULL: why the mark can't be honoured
};

static const struct usual USUAL_WALL = {.meaning = {GROUND_TERRAIN, TERRAIN_WALL, 0, 0}};

struct usual usual_for_layer(const char *name);
struct usual usual_for_class(const char *name);
struct usual usual_for_property(const struct mark *property);

// For the name of an LDtk value, which may be that of a terrain.
struct usual usual_for_value_name(const char *name, const struct terrain_table *terrains);
