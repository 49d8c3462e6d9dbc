// Every op, and every kind of world.
#include <assert.h>

#include "service/ops/op.h"
#include "service/stats.h"

// They are looked up in this order, so the busiest come first.
const struct op OPS[] = {
    {"find", OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD, op_grid_query},
    {"world.edit", OP_COMMAND, SUBJECT_WORLD, &GRID_WORLD, op_world_edit},
    {"cancel", OP_IMMEDIATE, SUBJECT_NONE, NULL, op_cancel},
    {"tile.find", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_query},
    {"tile.edit", OP_COMMAND, SUBJECT_WORLD, &FLAG_WORLD, op_tile_edit},
    {"line", OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD, op_grid_query},
    {"flee", OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD, op_grid_query},
    {"reach", OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD, op_grid_query},
    {"costs", OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD, op_grid_query},
    {"field", OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD, op_grid_query},
    {"tile.naive", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_query},
    {"tile.step", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_query},
    {"tile.reached", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_query},
    {"tile.sight", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_query},
    {"tile.walk_line", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_query},
    {"tile.sight_tiles", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_query},
    {"tile.walk_tiles", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_query},
    {"tile.can_operate", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_query},
    {"tile.in_range", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_query},
    {"tile.distance", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_query},
    {"tile.flags_at", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_query},
    {"tile.flagged", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_query},
    {"world.create", OP_COMMAND, SUBJECT_NEW_WORLD, NULL, op_world_create},
    {"world.drop", OP_COMMAND, SUBJECT_WORLD, NULL, op_world_drop},
    {"map.put", OP_COMMAND, SUBJECT_MAP_NAME, NULL, op_map_put},
    {"map.drop", OP_COMMAND, SUBJECT_MAP_NAME, NULL, op_map_drop},
    {"map.info", OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD, op_map_info},
    {"map.tiles", OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD, op_map_tiles},
    {"tile.file", OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD, op_tile_file},
    {"hello", OP_COMMAND, SUBJECT_NONE, NULL, op_hello},
    {"ping", OP_IMMEDIATE, SUBJECT_NONE, NULL, op_ping},
    {"stats", OP_COMMAND, SUBJECT_NONE, NULL, op_stats},
    {0},
};

const struct world_kind *const WORLD_KINDS[] = {&GRID_WORLD, &FLAG_WORLD, NULL};

static_assert(COUNT_OF(OPS) <= MAX_OPS, "a tally has a row for each op, and one for the unknown");

const char *op_name(size_t row) {
    if (row >= COUNT_OF(OPS))
        return NULL;
    return row == UNKNOWN_OP_ROW ? "unknown" : OPS[row - 1].name;
}
