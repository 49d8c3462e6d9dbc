// Reads a world file. What is read is laid over a map, written again, and must then stay the same.
#include "common/wire/world_file.h"
#include "common/grid/transfer.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_SIDE = 200 }; // of the map, which leaves out the rest of a larger world

static void require(bool condition) {
    if (!condition)
        abort();
}

static struct packer rewrite(const struct saved_world *saved, const struct tiles *map) {
    struct problem problem;
    struct packer file = {0};
    struct grid *grid = grid_transfer(&saved->edits, &saved->layout.terrains, map, &problem);
    require(grid && world_file_encode(grid, &saved->label, &file, &problem));
    grid_release(grid);
    return file;
}

static void use(const struct saved_world *saved) {
    struct problem problem;
    struct rect bounds = saved->layout.bounds;
    bounds.width = MIN(bounds.width, MOST_SIDE);
    bounds.height = MIN(bounds.height, MOST_SIDE);
    struct tiles map;
    struct saved_world again = {0};
    require(tiles_init(&map, bounds, &saved->layout.terrains, &problem));
    struct packer first = rewrite(saved, &map);
    require(world_file_decode(first.items, first.count, &again, &problem));
    struct packer second = rewrite(&again, &map);
    require(first.count == second.count && memcmp(first.items, second.items, first.count) == 0);
    ARRAY_FREE(&first);
    ARRAY_FREE(&second);
    saved_world_clear(&again);
    tiles_free(&map);
}

// It also tries the input with its header mended, or nearly every one would end at the checksum.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct problem problem;
    struct saved_world saved = {0};
    world_file_decode(data, size, &saved, &problem);
    saved_world_clear(&saved);
    void *copy = size >= WORLD_FILE_HEADER_BYTES ? malloc(size) : NULL;
    if (!copy)
        return 0;
    world_file_seal(memcpy(copy, data, size), size);
    if (world_file_decode(copy, size, &saved, &problem))
        use(&saved);
    saved_world_clear(&saved);
    free(copy);
    return 0;
}
