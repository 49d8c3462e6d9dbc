// The tile types that marks give by their names alone, where the legend says nothing.
#pragma once

#include "common/formats/legend.h"

// All zero means that no rule applies to the mark.
struct default_rule {
    struct tile_type type;
    bool is_fallback;        // counts only on a map that has no other walls
    bool is_passable;        // it says that its tile or object doesn't collide
    bool is_sensor;          // it only notices what collides with it, whatever else says so
    const char *subject;     // if not NULL: how a diagnostic speaks of the mark
    const char *unsupported; // if not NULL: why the mark can't be honoured
};

static const struct default_rule WALL_RULE = {.type = {GROUND_TERRAIN, .terrain = TERRAIN_WALL}};

struct default_rule default_rule_for_layer(const char *name);
struct default_rule default_rule_for_class(const char *name);
struct default_rule default_rule_for_property(const struct mark *property);

// For the name of an LDtk value, which may be that of a terrain.
struct default_rule default_rule_for_value_name(const char *name,
                                                const struct terrain_table *terrains);
