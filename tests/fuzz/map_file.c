// Reads the input as a map file that ends in EXTENSION: plainly, by a legend, and by one layer.
// Whatever comes of it must be sound tiles or a message.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "common/formats/legend.h"
#include "common/formats/map_file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/scratch.h"

static const struct legend *sample_legend(void) {
    static const char *const LINES[][2] = {
        {"letter L", "cost 3 solid"},
        {"letter ;", "road"},
        {"value other", "cost"},
        {"value 2..3 in Ground", "swamp"},
        {"colour #1e90ff", "water"},
        {"colour other", "wall"},
        {"layer plain", "ignore"},
        {"property cost is 2", "deep"},
        {"class Door", "breakable"},
        {"shape in plain", "wall"},
        {"letter v", "road fence south entering"},
        {"class Pen", "fence"},
        {"class Ledge", "fence north, west leaving"},
        {"property to", "link 500"},
        {"empty", "deep"},
    };
    static struct legend *legend;
    if (legend)
        return legend;
    struct terrain_table terrains;
    struct problem problem;
    terrain_table_init(&terrains);
    legend = legend_new();
    for (size_t i = 0; i < COUNT_OF(LINES); i++)
        if (!legend || !legend_add(legend, "input", LINES[i][0], LINES[i][1], &terrains, &problem))
            abort();
    return legend;
}

// Without this, nearly every change to a PNG would end at the checksum of its chunk.
static void mend_checksums(uint8_t *png, size_t size) {
    enum { SIGNATURE = 8, FRAME = 12 }; // around a chunk's data: its length, type and checksum
    for (size_t at = SIGNATURE, length; at + FRAME <= size; at += FRAME + length) {
        length = (size_t)png[at] << 24 | png[at + 1] << 16 | png[at + 2] << 8 | png[at + 3];
        if (length > size - at - FRAME)
            return;
        uLong checksum = crc32(0, png + at + 4, (uInt)length + 4);
        for (size_t i = 0; i < 4; i++)
            png[at + 8 + length + i] = (uint8_t)(checksum >> (24 - 8 * i));
    }
}

static const char *write_input(const uint8_t *data, size_t size) {
    const char *linked = scratch_path("linked"); // the seeds name files in ../linked
    uint8_t *copy = malloc(size + 1);
    if (!copy || (access(linked, F_OK) != 0 && symlink(LINKED_FOLDER, linked) != 0))
        abort();
    memcpy(copy, data, size);
    if (strcmp(EXTENSION, ".png") == 0)
        mend_checksums(copy, size);
    const char *path = scratch_write("maps/input" EXTENSION, copy, size);
    free(copy);
    return path;
}

static bool has_sound_passages(const struct named_map *map) {
    struct rect bounds = map->tiles.bounds;
    for (size_t i = 0; i < map->passages.count; i++) {
        const struct passage *passage = &map->passages.items[i];
        if (passage->kind == PASSAGE_FENCE ? !rect_encloses(bounds, passage->fence.rect)
                                           : !rect_contains(bounds, passage->link.from) ||
                                                 !rect_contains(bounds, passage->link.to))
            return false;
    }
    return true;
}

static void read_with(const char *path, struct map_options options) {
    struct named_maps maps = {0};
    struct problem problem = {0};
    bool is_read = map_file_read(path, &options, &maps, &problem);
    if (is_read != (maps.count > 0) || (!is_read && !strstr(problem.message, path)))
        abort();
    for (size_t i = 0; i < maps.count; i++)
        if (!tiles_check(&maps.items[i].tiles, &problem) || !has_sound_passages(&maps.items[i]))
            abort();
    named_maps_free(&maps);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = write_input(data, size);
    read_with(path, (struct map_options){0});
    read_with(path, (struct map_options){.legend = sample_legend()});
    read_with(path, (struct map_options){.blocked_layer = "Ground"});
    return 0;
}
