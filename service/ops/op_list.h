// Every op. docs/architecture.md has the steps to add one.
#pragma once

// X(name, handler, kind, subject, type of world, lists...): see struct op.
// They are looked up in this order, so the busiest come first.
#define EACH_OP(X)                                                                                 \
    X("find", op_grid_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD)                          \
    X("world.edit", op_world_edit, OP_COMMAND, SUBJECT_WORLD, &GRID_WORLD, "edits")                \
    X("cancel", op_cancel, OP_IMMEDIATE, SUBJECT_NONE, NULL)                                       \
    X("tile.find", op_tile_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)                     \
    X("tile.edit", op_world_edit, OP_COMMAND, SUBJECT_WORLD, &FLAG_WORLD, "zones", "edits")        \
    X("line", op_grid_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD)                          \
    X("find_any", op_grid_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD)                      \
    X("reachable", op_grid_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD)                     \
    X("flee", op_grid_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD)                          \
    X("reach", op_grid_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD)                         \
    X("costs", op_grid_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD)                         \
    X("field", op_grid_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD)                         \
    X("tile.naive", op_tile_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)                    \
    X("tile.step", op_tile_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)                     \
    X("tile.reached", op_tile_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)                  \
    X("tile.sight", op_tile_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)                    \
    X("tile.walk_line", op_tile_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)                \
    X("tile.sight_tiles", op_tile_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)              \
    X("tile.walk_tiles", op_tile_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)               \
    X("tile.can_operate", op_tile_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)              \
    X("tile.in_range", op_tile_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)                 \
    X("tile.distance", op_tile_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)                 \
    X("tile.flags_at", op_tile_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)                 \
    X("tile.flagged", op_tile_query, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)                  \
    X("world.create", op_world_create, OP_COMMAND, SUBJECT_NEW_WORLD, NULL, "zones", "edits")      \
    X("world.restore", op_world_restore, OP_COMMAND, SUBJECT_WORLD, NULL, "zones", "edits")        \
    X("world.drop", op_world_drop, OP_COMMAND, SUBJECT_WORLD, NULL)                                \
    X("map.put", op_map_put, OP_COMMAND, SUBJECT_MAP_NAME, NULL, "rows", "passages")               \
    X("map.drop", op_map_drop, OP_COMMAND, SUBJECT_MAP_NAME, NULL)                                 \
    X("map.info", op_map_info, OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD)                        \
    X("map.tiles", op_map_tiles, OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD)                      \
    X("map.passages", op_map_passages, OP_QUERY, SUBJECT_MAP_OR_WORLD, &GRID_WORLD)                \
    X("map.watch", op_map_watch, OP_IMMEDIATE, SUBJECT_NONE, NULL)                                 \
    X("tile.file", op_tile_file, OP_QUERY, SUBJECT_MAP_OR_WORLD, &FLAG_WORLD)                      \
    X("hello", op_hello, OP_COMMAND, SUBJECT_NONE, NULL)                                           \
    X("ping", op_ping, OP_IMMEDIATE, SUBJECT_NONE, NULL)                                           \
    X("connection.name", op_connection_name, OP_IMMEDIATE, SUBJECT_NONE, NULL)                     \
    X("connection.list", op_connection_list, OP_COMMAND, SUBJECT_NONE, NULL)                       \
    X("stats", op_stats, OP_COMMAND, SUBJECT_NONE, NULL)
