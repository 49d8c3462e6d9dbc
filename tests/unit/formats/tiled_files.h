// Writes small Tiled maps, whose tiles are 16 pixels a side.
#pragma once

#include "tests/unit/formats/reading.h"

#define PROPERTY(name, value) "<property name='" name "' value='" value "'/>"
#define PROPERTIES(list) "<properties>" list "</properties>"
#define TILE(id, body) "<tile id='" #id "'>" body "</tile>"
#define SHAPES(objects) "<objectgroup>" objects "</objectgroup>"
#define TILESET(attributes, body) "<tileset firstgid='1' " attributes ">" body "</tileset>"
#define LAYER(name, ids) "<layer name='" name "'><data encoding='csv'>" ids "</data></layer>"
#define OBJECTS(name, objects) "<objectgroup name='" name "'>" objects "</objectgroup>"

static inline const char *xml(int width, int height, const char *body) {
    return write_quoted("maps/town.tmx",
                        "<?xml version='1.0'?>\n<map orientation='orthogonal' width='%d' "
                        "height='%d' tilewidth='16' tileheight='16'>\n%s</map>",
                        width, height, body);
}

static inline const char *json(int width, int height, const char *members) {
    return write_quoted("maps/town.tmj",
                        "{'width': %d, 'height': %d, 'tilewidth': 16, 'tileheight': 16, %s}", width,
                        height, members);
}
