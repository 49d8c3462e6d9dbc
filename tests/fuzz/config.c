// Reads the input as a configuration file, and then a map by its legend.
#include <stdlib.h>
#include <string.h>

#include "service/settings/config.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/scratch.h"

static void read_map(const struct settings *settings) {
    struct map_options options = config_map_options(settings);
    struct named_map map;
    struct problem problem;
    if (!map_file_read_one(scratch_print("cave.csv", "0,1,2\n,4,9\n"), &options, &map, &problem))
        return;
    if (!tiles_check(&map.tiles, &problem))
        abort();
    named_map_free(&map);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = scratch_write("wendd.ini", data, size);
    struct settings settings;
    struct problem problem = {0};
    settings_init(&settings);
    if (config_read(path, &settings, &problem))
        read_map(&settings);
    else if (!strstr(problem.message, path))
        abort();
    settings_free(&settings);
    return 0;
}
