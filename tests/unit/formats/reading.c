#include "tests/unit/formats/reading.h"

#include <stdio.h>
#include <string.h>

#include "common/formats/legend.h"

static struct named_map last;

const struct map_options *options_for(struct how how) {
    static struct terrain_table terrains;
    static struct legend *legend;
    static struct map_options options;
    struct problem problem;
    terrain_table_init(&terrains);
    terrain_add(&terrains, "lava", strlen("lava"), &problem);
    legend_free(legend);
    legend = legend_new();
    for (struct text rest = text_of(how.legend ? how.legend : ""); rest.length;) {
        struct text line = text_cut(&rest, '\n');
        char key[128];
        snprintf(key, sizeof key, "%.*s", (int)line.length, line.start);
        char *equals = strrchr(key, '=');
        equals[-1] = '\0';
        if (!legend_add(legend, how.section ? how.section : "*", key, equals + 2, &terrains,
                        &problem))
            fail_msg("%s: %s", key, problem.message);
    }
    options = (struct map_options){&terrains, legend, how.level, how.blocked_layer};
    return &options;
}

const char *write_quoted(const char *name, const char *format, ...) {
    static char text[1 << 16];
    va_list arguments;
    va_start(arguments, format);
    assert_in_range(vsnprintf(text, sizeof text, format, arguments), 0, sizeof text - 1);
    va_end(arguments);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return scratch_write(name, text, strlen(text));
}

static char letter_of(const struct tiles *tiles, uint8_t tile) {
    uint32_t factor = tiles->terrains.terrains[tile_terrain(tile)].cost_factor;
    if (tile_obstacle(tile) && tile_terrain(tile) != TERRAIN_WALL)
        return " rX"[tile_obstacle(tile)];
    if (factor)
        return "0123456789"[MIN(factor / COST_FACTOR_ONE, 9)];
    return ".=B~SW#L"[tile_terrain(tile)];
}

const struct named_map *assert_read(const char *path, struct how how) {
    struct problem problem;
    named_map_free(&last);
    if (!map_file_read_one(path, options_for(how), &last, &problem))
        fail_msg("%s", problem.message);
    assert_true(tiles_check(&last.tiles, &problem));
    return &last;
}

const struct named_map *assert_tiles(const char *path, struct how how, const char *rows) {
    assert_read(path, how);
    static char found[1 << 14];
    size_t length = 0, width = (size_t)last.tiles.bounds.width;
    assert_in_range(tiles_count(&last.tiles), 1, sizeof found / 2);
    for (size_t i = 0; i < tiles_count(&last.tiles); i++) {
        if (i && i % width == 0)
            found[length++] = '/';
        found[length++] = letter_of(&last.tiles, last.tiles.cells[i]);
    }
    found[length] = '\0';
    assert_string_equal(found, rows);
    return &last;
}

void assert_refused(const char *path, struct how how, const char *cause) {
    struct named_map map;
    struct problem problem;
    if (map_file_read_one(path, options_for(how), &map, &problem))
        fail_msg("%s was read, but should be refused for: %s", path, cause);
    if (!strstr(problem.message, path) || !strstr(problem.message, cause))
        fail_msg("\"%s\" should name the file and say: %s", problem.message, cause);
}

bool has_diagnostic(enum severity severity, const char *part) {
    for (size_t i = 0; i < last.diagnostics.count; i++)
        if (last.diagnostics.items[i].severity == severity &&
            strstr(last.diagnostics.items[i].text, part))
            return true;
    return false;
}

void assert_passages(const char *expected) {
    char found[2048] = "";
    assert_in_range(last.passages.count, 0, 32);
    for (size_t i = 0; i < last.passages.count; i++) {
        struct fence fence = last.passages.items[i].fence;
        struct link link = last.passages.items[i].link;
        char *end = stpcpy(found + strlen(found), i ? "; " : "");
        if (last.passages.items[i].kind == PASSAGE_FENCE)
            sprintf(end, "%d,%d,%d,%d %s %s", fence.rect.x, fence.rect.y, fence.rect.width,
                    fence.rect.height, SIDE_NAMES[fence.side / 2], STOPS_NAMES[fence.stops]);
        else
            sprintf(end, "%d,%d%c%d,%d %u", link.from.x, link.from.y, link.one_way ? '>' : '-',
                    link.to.x, link.to.y, link.cost);
    }
    assert_string_equal(found, expected);
}

void assert_unused(enum mark_kind kind, const char *names) {
    char found[512] = "";
    for (size_t i = 0; i < last.unused.count; i++)
        if (last.unused.items[i].kind == kind)
            snprintf(found + strlen(found), sizeof found - strlen(found), "%s%s", *found ? " " : "",
                     last.unused.items[i].name);
    assert_string_equal(found, names);
}
