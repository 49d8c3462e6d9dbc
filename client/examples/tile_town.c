// Builds a small town of tile flags, writes it to a file for wendd, and walks to its bank.
#include <stdio.h>
#include <wend/tile.h>

enum { X = 3200, Z = 3200 }; // the town's south-west tile
enum { WEST, NORTH, EAST, SOUTH };
enum { SCENERY = 10 }; // a shape

static struct wend_error error;

static bool edit(struct wend_world *town, struct wend_tile_edit one) {
    return wend_tile_world_edit_offline(town, &one, 1, &error);
}

static bool wall(struct wend_world *town, int32_t x, int32_t z, int32_t angle, bool remove) {
    return edit(town,
                (struct wend_tile_edit){WEND_TILE_EDIT_WALL, .at = {.x = X + x, .z = Z + z},
                                        .angle = angle, .remove = remove, .block_range = true});
}

// A house of 6x6 tiles with a door in the north and a booth inside, and a pond.
static bool build(struct wend_world *town) {
    bool built = true;
    for (int32_t i = 0; i < 4; i++)
        built &=
            edit(town, (struct wend_tile_edit){WEND_TILE_EDIT_ZONE,
                                               .at = {.x = X + i % 2 * 8, .z = Z + i / 2 * 8}});
    for (int32_t i = 0; i < 6; i++) {
        built &= wall(town, 8, 6 + i, WEST, false) && wall(town, 13, 6 + i, EAST, false) &&
                 wall(town, 8 + i, 6, SOUTH, false) && wall(town, 8 + i, 11, NORTH, false);
        built &=
            edit(town, (struct wend_tile_edit){WEND_TILE_EDIT_FLOOR,
                                               .at = {.x = X + 2 + i % 3, .z = Z + 6 + i / 3}});
    }
    return built && wall(town, 10, 11, NORTH, true) &&
           edit(town, (struct wend_tile_edit){WEND_TILE_EDIT_LOC, .at = {X + 11, Z + 7, 0, 2, 1}});
}

static bool walk_to_the_booth(struct wend_world *town) {
    struct wend_tile_query query = {.struct_size = sizeof query,
                                    .kind = WEND_TILE_FIND,
                                    .world = town,
                                    .src = {.x = X + 2, .z = Z + 2},
                                    .dest = {X + 11, Z + 7, 0, 2, 1},
                                    .target = WEND_TILE_LOC,
                                    .shape = SCENERY};
    const struct wend_tile_answer *route = wend_tile_ask(&query, &error);
    for (size_t i = 0; route && i < route->tile_count; i++)
        printf("walk to %d,%d\n", route->tiles[i].x, route->tiles[i].z);
    return route != NULL;
}

int main(int argc, char **argv) {
    struct wend_world *town = wend_tile_world_open_offline(NULL, &error);
    bool done = town && build(town) && walk_to_the_booth(town) &&
                wend_tile_world_save(town, argc > 1 ? argv[1] : "town.flags", &error);
    if (!done)
        fprintf(stderr, "tile_town: %s\n", error.message);
    wend_world_close(town);
    return done ? 0 : 1;
}
