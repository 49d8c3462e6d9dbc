// What the marks in map files mean, as the [map NAME] sections of a configuration tell it.
// docs/maps.md has the grammar. A legend doesn't change once maps are read with it.
#pragma once

#include "common/base/array.h"
#include "common/formats/text.h"
#include "common/grid/passage.h"
#include "common/grid/terrain.h"

enum mark_kind {
    MARK_LETTER,
    MARK_VALUE,
    MARK_COLOUR,
    MARK_LAYER,
    MARK_PROPERTY,
    MARK_CLASS,
    MARK_SHAPE, // a collision shape drawn inside a tile
    MARK_EMPTY, // a cell that holds nothing
    MARK_FILE,
    MARK_KIND_COUNT
};

extern const char *const MARK_NAMES[MARK_KIND_COUNT];

// Something that a map file says about a tile. The texts may be NULL.
struct mark {
    enum mark_kind kind;
    const char *name;
    const char *value; // of a property
    const char *layer; // the path of the layer that it is on, such as "Floor 1/Walls"
    double number;     // of a value or a property, or else NAN
};

enum ground {
    GROUND_KEEP,      // leaves the terrain as it is
    GROUND_TERRAIN,   // `terrain`
    GROUND_COST,      // open ground at `cost`
    GROUND_MARK_COST, // open ground at the cost that is the mark's own number
};

// Ways across the sides of a tile: a bit for entering it by each, and one for leaving it.
typedef uint8_t crossing_set;

enum { ALL_ENTERING = 0x0F, ALL_LEAVING = 0xF0, ALL_CROSSINGS = 0xFF };

// Both ways across one side: EAST, SOUTH, WEST or NORTH.
static inline crossing_set crossings_of(int side) {
    return (crossing_set)(0x11 << side / 2);
}

// Those of the side that a word such as "north", "up" or "top" names; or 0.
crossing_set crossings_named(struct text word);

// What a mark makes of a tile. All zero leaves the tile as it is.
struct tile_type {
    enum ground ground;
    int terrain; // a number in the configured table, with which every map's table starts
    double cost;
    enum obstacle obstacle;
    crossing_set fences; // that are stopped
    bool fences_outline; // a shape has them along its outline, and not around each of its tiles
    crossing_set ways;   // that Tuxemon's `enter_from` and `exit_from` allow
    bool has_ways;
};

// A line such as "value 3..5 in Ground = road".
struct legend_line {
    char *maps; // its section's pattern
    char *text; // the whole line, for diagnostics
    enum mark_kind kind;
    char *name, *value, *layer; // NULL where the line doesn't ask for one
    double low, high;           // the numbers that the name or value stands for, or else NAN
    bool is_other;              // for the values or colours that no other line names
    struct tile_type type;
    struct link link; // without its ends, for a property that refers to an object; or all zero
};

struct legend {
    ARRAY_OF(struct legend_line);
};

// Empty. NULL when memory is short.
struct legend *legend_new(void);
void legend_free(struct legend *legend);

// Adds the line "`key` = `value`" for the maps that `maps` matches.
bool legend_add(struct legend *legend, const char *maps, const char *key, const char *value,
                const struct terrain_table *terrains, struct problem *problem);

// Whether the line's section is for the map of this name, or for its file.
bool legend_line_is_for(const struct legend_line *line, const char *map, const char *path);

// Whether the line's section names one map or file, as opposed to a pattern.
bool legend_line_is_specific(const struct legend_line *line);

bool legend_line_matches(const struct legend_line *line, const struct mark *mark);

// As terrain_find(), but a name in another letter case will do too.
int terrain_find_like(const struct terrain_table *terrains, struct text name);

// Whether the pattern fits the layer or a group around it, in any letter case.
bool layer_matches(const char *pattern, const char *layer_path);

static inline bool tile_type_is_empty(const struct tile_type *type) {
    return type->ground == GROUND_KEEP && type->obstacle == OBSTACLE_NONE && !type->fences &&
           !type->has_ways;
}

static inline bool tile_type_is_wall(const struct tile_type *type) {
    return type->ground == GROUND_TERRAIN && type->terrain == TERRAIN_WALL;
}

static inline bool cost_is_in_range(double cost) {
    return cost * COST_FACTOR_ONE >= 1 && cost * COST_FACTOR_ONE <= MAX_COST_FACTOR;
}

// Whether a property's value is false, no or 0.
bool mark_is_false(const struct mark *mark);
