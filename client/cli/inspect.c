// wend inspect: what the service makes of a map file, and why.
#include <stdio.h>

#include "client/cli/backend.h"
#include "client/cli/command.h"
#include "client/cli/draw/tile_style.h"
#include "client/cli/output.h"
#include "service/settings/config.h"

struct census {
    struct named_map map;
    char hash[HASH_TEXT_SIZE];
    size_t blocked; // tiles that the walker can't stand on
    size_t terrains[MAX_TERRAINS], obstacles[OBSTACLE_COUNT];
};

static bool count_tiles(struct census *census, const struct profile *walker,
                        struct problem *problem) {
    const struct tiles *tiles = &census->map.tiles;
    struct rules rules;
    if (!rules_init(&rules, walker, false, &tiles->terrains, problem))
        return false;
    for (size_t i = 0; i < tiles_count(tiles); i++) {
        census->terrains[tile_terrain(tiles->cells[i])]++;
        census->obstacles[tile_obstacle(tiles->cells[i])]++;
        census->blocked += !rules_allow(&rules, tiles->cells[i]);
    }
    hash_to_text(tiles_hash(tiles), census->hash);
    return true;
}

// It reads the file as the service does, but for itself: the service only logs a reader's notes.
static bool take_census(struct census *census, const struct source *source,
                        struct problem *problem) {
    struct settings settings;
    settings_init(&settings);
    bool done = !source->config || config_read(source->config, &settings, problem);
    struct map_options options = config_map_options(&settings);
    options.level = source->level;
    options.blocked_layer = source->blocked_layer;
    done = done && map_file_read_one(source->map, &options, &census->map, problem) &&
           count_tiles(census, settings_profile(&settings, "walker", 6), problem);
    settings_free(&settings);
    if (done)
        make_printable(census->map.name);
    return done;
}

static bool draw(const struct tiles *tiles, const struct picture_options *options,
                 struct problem *problem) {
    struct picture picture;
    bool drawn = picture_init(&picture, options, tiles->bounds, (struct rect){0}, problem);
    if (drawn) {
        picture_fill(&picture, style_of_map_tile, tiles);
        drawn = picture_show(&picture, problem);
    }
    picture_free(&picture);
    return drawn;
}

static void print_count(char letter, const char *name, size_t count, const struct tiles *tiles) {
    printf("  %c %-12s %10zu %5.1f%%\n", letter, name, count,
           100.0 * (double)count / (double)tiles_count(tiles));
}

static void print_text(const struct census *census) {
    const struct tiles *tiles = &census->map.tiles;
    printf("%s: width %d, height %d, origin %d,%d, blocked %zu, hash %s\n", census->map.name,
           tiles->bounds.width, tiles->bounds.height, tiles->bounds.x, tiles->bounds.y,
           census->blocked, census->hash);
    for (uint32_t i = 0; i < tiles->terrains.count; i++) {
        const char *name = tiles->terrains.terrains[i].name;
        if (census->terrains[i])
            print_count(tile_style(name, OBSTACLE_NONE).letter, name, census->terrains[i], tiles);
    }
    for (int i = OBSTACLE_BREAKABLE; i < OBSTACLE_COUNT; i++)
        if (census->obstacles[i])
            print_count(tile_style("", i).letter, OBSTACLE_NAMES[i], census->obstacles[i], tiles);
    for (size_t i = 0; i < census->map.diagnostics.count; i++)
        if (census->map.diagnostics.items[i].severity == SEVERITY_INFO)
            printf("note: %s\n", census->map.diagnostics.items[i].text);
}

static json_t *diagnostics_to_json(const struct diagnostics *diagnostics, enum severity severity) {
    json_t *texts = json_array();
    for (size_t i = 0; i < diagnostics->count; i++)
        if (diagnostics->items[i].severity == severity)
            json_array_append_new(texts, json_string(diagnostics->items[i].text));
    return texts;
}

static json_t *to_json(const struct census *census) {
    const struct tiles *tiles = &census->map.tiles;
    json_t *terrains = json_object();
    for (uint32_t i = 0; i < tiles->terrains.count; i++)
        if (census->terrains[i])
            json_object_set_new(terrains, tiles->terrains.terrains[i].name,
                                json_integer((json_int_t)census->terrains[i]));
    return json_pack("{ss si si s[ii] sI ss so s{sI sI} so so}", "name", census->map.name, "width",
                     tiles->bounds.width, "height", tiles->bounds.height, "origin", tiles->bounds.x,
                     tiles->bounds.y, "blocked", (json_int_t)census->blocked, "hash", census->hash,
                     "terrains", terrains, "obstacles", "breakable",
                     (json_int_t)census->obstacles[OBSTACLE_BREAKABLE], "solid",
                     (json_int_t)census->obstacles[OBSTACLE_SOLID], "notes",
                     diagnostics_to_json(&census->map.diagnostics, SEVERITY_INFO), "warnings",
                     diagnostics_to_json(&census->map.diagnostics, SEVERITY_WARNING));
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    struct source source = {0};
    struct picture_options picture = {0};
    bool json = false;
    const struct option_row options[] = {
        OPTION_TEXT("MAP", NULL, &source.map, "a map file"),
        PICTURE_OPTIONS(&picture),
        OPTION_SWITCH("--json", &json, "print the figures, notes and warnings as JSON"),
        MAP_FILE_OPTIONS(&source),
        {0},
    };
    struct census census = {0};
    bool done = options_read(arguments, options, problem) &&
                take_census(&census, &source, problem) &&
                ((json && !picture.png) || draw(&census.map.tiles, &picture, problem));
    if (done && json)
        done = output_json(to_json(&census), problem);
    else if (done)
        print_text(&census);
    for (size_t i = 0; i < census.map.diagnostics.count; i++)
        if (census.map.diagnostics.items[i].severity == SEVERITY_WARNING)
            output_warning("%s", census.map.diagnostics.items[i].text);
    named_map_free(&census.map);
    return done ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command INSPECT_COMMAND = {
    .name = "inspect",
    .summary = "Show a map as the service sees it, and which marks were used",
    .examples = "  wend inspect valley.map\n"
                "  wend inspect town.tmx --blocked-layer Walls --png town.png\n"
                "  wend inspect --flags --help    (the options for a .flags file)\n",
    .for_flags = &INSPECT_FLAGS_COMMAND,
    .run = run,
};
