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
    bool is_blocked;            // it is the caller's `blocked_layer`
};

struct editor_layers {
    ARRAY_OF(struct editor_layer); // from the bottom up
};

// Lists the layers' names, and finds the caller's `blocked_layer` among them or refuses it.
bool editor_layers_prepare(struct reader *reader, struct editor_layers *layers);

// All zero but for the layer, to start with.
struct classifier {
    const struct editor_layer *layer; // NULL in a format that has none
    struct tile_type configured, by_default;
    bool is_settled; // further marks don't count
};

// Starts on something on a layer. It is settled at once on a blocked or ignored layer.
struct classifier classifier_start(struct reader *reader, const struct editor_layer *layer);

// Adds a mark: as the legend has it, or else by `rule`. A value or class that the legend names
// settles the type, so add those first.
void classifier_add_mark(struct reader *reader, struct classifier *classifier, struct mark mark,
                         struct default_rule rule);

// Adds the mark of being on the classifier's layer.
void classifier_add_layer(struct reader *reader, struct classifier *classifier,
                          struct default_rule rule);

// Adds a class, unless its name is empty.
void classifier_add_class(struct reader *reader, struct classifier *classifier, const char *class);

// The mark of a property, whose texts live as long as `name` and `value`.
struct mark property_mark(const char *name, const json_t *value);

// All of its marks together.
struct tile_type classifier_result(const struct classifier *classifier);
