// Classifies one tile, value or object of a map file: works out its tile type from all of its
// marks, by the legend and else by the default rules.
#pragma once

#include "common/formats/default_rules.h"
#include "common/formats/reader.h"

enum { LAYER_PATH_SIZE = 256 };

struct editor_layer {
    json_t *json;
    const char *name;
    char path[LAYER_PATH_SIZE]; // the groups around it and its name, with '/' between
    double offset_x, offset_y;  // in pixels
    bool has_parallax;
    bool is_blocked; // it is the caller's `blocked_layer`
};

struct editor_layers {
    ARRAY_OF(struct editor_layer); // from the bottom up
};

// Lists the layers' names, and finds the caller's `blocked_layer` among them or refuses it.
bool editor_layers_prepare(struct reader *reader, struct editor_layers *layers);

// Whether the legend says so.
bool editor_layer_is_ignored(struct reader *reader, const struct editor_layer *layer);

// What a mark is on, from the least specific to the most. The default rules make no wall of a mark
// that a more specific one contradicts.
enum scope {
    SCOPE_NONE,
    SCOPE_LAYER, // its name and its class
    SCOPE_LAYER_PROPERTY,
    SCOPE_TILESET,
    SCOPE_SHAPES, // of a tile that fits its cell
    SCOPE_CLASS,
    SCOPE_TILE,
    SCOPE_OBJECT,
    SCOPE_FREE_SHAPES, // of any other tile, whose picture says little of where it stands
    SCOPE_COUNT
};

struct scoped_mark {
    struct mark mark;
    struct default_rule rule;
    enum scope scope;
    const struct legend_line *line; // that names it, or NULL
};

// How a tile is mirrored: diagonally first, which swaps x and y. The legend's fences go with it.
enum flips { FLIP_DIAGONAL = 1, FLIP_VERTICAL = 2, FLIP_HORIZONTAL = 4 };

// Set the first four members and zero the rest, add the marks, and call classifier_finish(). The
// texts of marks, but for properties, must last until then.
struct classifier {
    struct reader *reader;
    const struct editor_layer *layer; // NULL in a format that has none
    enum scope shapes;                // of the tile's collision shapes, if it has any
    enum flips flips;
    ARRAY_OF(struct scoped_mark);
    json_t *properties; // their values, by name
    bool is_short_of_memory;
};

void classifier_add_mark(struct classifier *classifier, enum scope scope, struct mark mark,
                         struct default_rule rule);

// Adds the mark of being on the classifier's layer.
void classifier_add_layer(struct classifier *classifier, struct default_rule rule);

// Adds a class, unless its name is empty.
void classifier_add_class(struct classifier *classifier, enum scope scope, const char *class);

// Adds a mark for each value of an object of properties, and for each item of a list. A property
// hides those of its name that are added later, so start with the most specific.
void classifier_add_properties(struct classifier *classifier, enum scope scope, json_t *properties);

// The mark of a property, whose texts live as long as `name` and `value`.
struct mark property_mark(const char *name, const json_t *value);

struct classification {
    struct tile_type type;
    bool has_shapes; // the tile's collision shapes count too
    bool is_by_tile; // the type comes from more than its layer's marks
};

// Weighs the marks, reports those that count, and frees the classifier.
bool classifier_finish(struct classifier *classifier, struct classification *result);

// The type of something that has one mark and no layer.
bool classify_mark(struct reader *reader, struct mark mark, struct default_rule rule,
                   struct tile_type *type);

// Lists a mark in a place where Wend reads none, and warns if it would mean something elsewhere.
// With no `owner` it only lists it.
void skip_mark(struct reader *reader, struct mark mark, struct default_rule rule,
               const char *owner);
