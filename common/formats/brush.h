// Works out what one tile, value or object means, from all of its marks.
#pragma once

#include "common/formats/reader.h"
#include "common/formats/usual.h"

enum { LAYER_PATH_SIZE = 256 };

struct layer {
    json_t *json;
    const char *name;
    char path[LAYER_PATH_SIZE]; // the groups around it and its name, with '/' between
    double offset_x, offset_y;  // in pixels
    bool is_blocked;            // it is the caller's `blocked_layer`
};

struct layers {
    ARRAY_OF(struct layer); // from the bottom up
};

// Lists the layers' names, and finds the caller's `blocked_layer` among them or refuses it.
bool layers_prepare(struct reader *reader, struct layers *layers);

// All zero but for the layer, to start with.
struct brush {
    const struct layer *layer; // NULL in a format that has none
    struct meaning configured, usual;
    bool is_settled; // further marks don't count
};

// Starts a brush for something on a layer. It is settled at once on a blocked or ignored layer.
struct brush brush_on(struct reader *reader, const struct layer *layer);

// Adds a mark: as the legend has it, or else as is usual. A value or class that the legend names
// settles the brush, so add those first.
void brush_add(struct reader *reader, struct brush *brush, struct mark mark, struct usual usual);

// Adds the mark of being on the brush's layer.
void brush_add_layer(struct reader *reader, struct brush *brush, struct usual usual);

// Adds a class, unless its name is empty.
void brush_add_class(struct reader *reader, struct brush *brush, const char *class);

// The mark of a property, whose texts live as long as `name` and `value`.
struct mark property_mark(const char *name, const json_t *value);

// All of its marks together.
struct meaning brush_meaning(const struct brush *brush);
