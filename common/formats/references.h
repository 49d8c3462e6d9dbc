// Makes links of an editor's objects that refer to one another, where the legend says so.
#pragma once

#include "common/formats/classifier.h"

// Takes note of an object at the reader's place: its id, and which of its properties, by name, make
// links. A reference is a Tiled object's id, an LDtk EntityRef, or a list of those.
bool references_add_object(struct reader *reader, const struct editor_layer *layer,
                           const json_t *id, json_t *properties);

// Adds the links to the map. Warns of references that lead nowhere.
bool references_finish(struct reader *reader);
