// The image loader. Random bytes would never pass the checksum, so the input is a list of changes
// to a sound image, three bytes each, which is then sealed again. Opening must stay inside the
// image. What its tables say is trusted, so they are not searched.
#include <string.h>
#include <sys/mman.h>

#include "common/cache/table_cache.h"
#include "common/grid/map_passages.h"
#include "common/map/image.h"
#include "common/map/map.h"
#include "tests/fuzz/fuzz.h"

static const struct profile *const PROFILES[] = {&BUILT_IN_PROFILES[0], &BUILT_IN_PROFILES[2]};

static struct image sound_image(void) {
    static struct image image;
    if (image.bytes)
        return image;
    struct problem problem;
    struct tiles tiles;
    if (!tiles_init(&tiles, (struct rect){0, 0, 70, 2}, NULL, &problem))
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
    if (image_read_tiles(header, image.size, &tiles, &content, &(struct problem){0}))
        tiles_free_passages(&tiles);
    header->content = content;
    header->checksum = image_checksum(header, image.size);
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
    struct table_cache *cache = table_cache_new(0);
    map_release(map_open(image, cache, &(struct problem){0}));
    table_cache_free(cache);
    return 0;
}
