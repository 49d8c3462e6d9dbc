// The image loader. Random bytes would never pass the checksum, so the input is a list of changes
// to a sound image, three bytes each, which is then sealed again. Whatever opens is searched.
#include <string.h>
#include <sys/mman.h>

#include "common/map/image.h"
#include "common/search/solver.h"
#include "tests/fuzz/fuzz.h"

static const struct profile *const PROFILES[] = {&BUILT_IN_PROFILES[0], &BUILT_IN_PROFILES[2]};

static struct image sound_image(void) {
    static struct image image;
    if (image.bytes)
        return image;
    struct problem problem;
    struct tiles tiles;
    if (!tiles_init(&tiles, (struct rect){0, 0, 70, 7}, NULL, &problem))
        abort();
    for (size_t i = 0; i < tiles_count(&tiles); i += 13)
        tiles.cells[i] = (uint8_t)tile_from_letter("@=r~"[i % 4]);
    if (!compile_map(&(struct compile_input){&tiles, PROFILES, 2}, NULL, &image, &problem))
        abort();
    tiles_free(&tiles);
    return image;
}

static void seal(struct image image) {
    struct image_header *header = image.bytes;
    struct tiles tiles;
    struct hash content = header->content;
    image_read_tiles(header, image.size, &tiles, &content, &(struct problem){0});
    header->content = content;
    header->checksum = image_checksum(header, image.size);
}

static void search(struct map *map) {
    struct problem problem;
    struct rect bounds = map_tiles(map)->bounds;
    struct world *world = world_new(map, NULL, &problem);
    struct edit breach = {
        {bounds.x, bounds.y, MIN(bounds.width, 3), 1}, TERRAIN_ROAD, OBSTACLE_NONE};
    struct world *edited = world_edit(world, &breach, 1, &problem);
    struct solver *solver = solver_new();
    for (int i = 0; i < 8; i++) {
        struct query query = {.profile = PROFILES[i % 2], .explosives = i & 2, .has_to = true};
        query.from = (struct point){bounds.x, bounds.y};
        query.to = (struct point){bounds.x + (bounds.width - 1), bounds.y + (bounds.height - 1)};
        query.unstick = query.nearest = true;
        solver_begin(solver, &query, i & 4 ? edited : world);
        if (solver_run(solver, INT64_MAX)->outcome == OUTCOME_ERROR)
            abort();
    }
    solver_free(solver);
    world_release(edited);
    world_release(world);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct image sound = sound_image(), image = sound;
    image.bytes =
        mmap(NULL, image.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (image.bytes == MAP_FAILED)
        abort();
    uint8_t *bytes = memcpy(image.bytes, sound.bytes, image.size);
    for (; size >= 3; data += 3, size -= 3)
        bytes[(data[0] | data[1] << 8) % image.size] = data[2];
    seal(image);
    struct map *map = map_open(image, NULL, &(struct problem){0});
    if (map)
        search(map);
    map_release(map);
    return 0;
}
