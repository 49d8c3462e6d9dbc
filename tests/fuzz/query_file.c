// Reads a query file. What is read is written again, and must then be read to the same query.
#include "common/wire/query_file.h"
#include "common/grid/transfer.h"
#include "tests/fuzz/fuzz.h"

static struct packer rewrite(const struct saved_query *saved) {
    const struct saved_world *world = &saved->world;
    struct problem problem;
    struct packer file = {0};
    struct grid *grid =
        grid_transfer(&world->edits, &world->layout.terrains, &saved->map, &problem);
    if (!grid ||
        !query_file_encode(grid, &world->label, &saved->query, saved->note, &file, &problem))
        abort();
    grid_release(grid);
    return file;
}

static void use(const struct saved_query *saved) {
    struct saved_query again = {0};
    struct packer first = rewrite(saved);
    if (!query_file_decode(first.items, first.count, &again, &(struct problem){0}))
        abort();
    struct packer second = rewrite(&again);
    if (first.count != second.count || memcmp(first.items, second.items, first.count) != 0)
        abort();
    ARRAY_FREE(&first);
    ARRAY_FREE(&second);
    saved_query_clear(&again);
}

// The header is mended, or nearly every input would end at the checksum.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    void *copy = size >= WORLD_FILE_HEADER_BYTES ? malloc(size) : NULL;
    if (!copy)
        return 0;
    world_file_seal(memcpy(copy, data, size), size);
    struct saved_query saved = {0};
    if (query_file_decode(copy, size, &saved, &(struct problem){0}))
        use(&saved);
    saved_query_clear(&saved);
    free(copy);
    return 0;
}
