// wend inspect: what the service makes of a map file, and why; and what a world file holds.
#include <inttypes.h>
#include <stdio.h>

#include "client/cli/command.h"
#include "client/cli/draw/tile_style.h"
#include "client/cli/local_map.h"
#include "client/cli/output.h"
#include "service/settings/config.h"

struct census {
    struct named_map map;
    struct saved_world world; // if one was given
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
    return true;
}

// It reads the file as the service does, but for itself: the service only logs a reader's notes.
static bool take_census(struct census *census, const struct source *source,
                        struct problem *problem) {
    struct settings settings;
    settings_init(&settings);
    bool done = (!source->config || config_read(source->config, &settings, problem)) &&
                local_map_read(source, &settings, &census->map, &census->world, problem);
    if (done)
        hash_to_text(tiles_hash(&census->map.tiles), census->hash);
    done = done &&
           (!source->world || local_map_overlay(&census->map.tiles, &census->world, problem)) &&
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

struct world_census {
    char hash[HASH_TEXT_SIZE];
    int64_t edited_tiles, objects;
};

static struct world_census count_world(const struct saved_world *world) {
    struct world_census census = {0};
    hash_to_text(world->label.hash, census.hash);
    for (size_t i = 0; i < world->edits.count; i++) {
        const struct edit *edit = &world->edits.items[i];
        if (edit_is_of_tiles(edit))
            census.edited_tiles += (int64_t)edit->rect.width * edit->rect.height;
        else
            census.objects++;
    }
    return census;
}

static void print_world(const struct saved_world *world) {
    struct world_census census = count_world(world);
    printf("world: version %" PRIu64 ", edited tiles %" PRId64 ", objects %" PRId64
           ", map '%s', hash %s\n",
           world->label.version, census.edited_tiles, census.objects, world->label.map,
           census.hash);
}

static json_t *world_to_json(const struct saved_world *world) {
    struct world_census census = count_world(world);
    return json_pack("{sI sI sI ss ss}", "version", (json_int_t)world->label.version,
                     "edited_tiles", (json_int_t)census.edited_tiles, "objects",
                     (json_int_t)census.objects, "map", world->label.map, "hash", census.hash);
}

static bool inspect_world_alone(const char *path, bool json, struct problem *problem) {
    struct saved_world world = {0};
    bool done = world_file_read(path, &world, problem);
    if (done && json)
        done = output_json(json_pack("{so}", "world", world_to_json(&world)), problem);
    else if (done)
        print_world(&world);
    saved_world_clear(&world);
    return done;
}

static bool inspect_map(const struct source *source, const struct picture_options *picture,
                        bool json, struct problem *problem) {
    struct census census = {0};
    bool done = take_census(&census, source, problem) &&
                ((json && !picture->png) || draw(&census.map.tiles, picture, problem));
    if (done && json) {
        json_t *figures = to_json(&census);
        if (source->world)
            json_object_set_new(figures, "world", world_to_json(&census.world));
        done = output_json(figures, problem);
    } else if (done) {
        print_text(&census);
        if (source->world)
            print_world(&census.world);
    }
    for (size_t i = 0; i < census.map.diagnostics.count; i++)
        if (census.map.diagnostics.items[i].severity == SEVERITY_WARNING)
            output_warning("%s", census.map.diagnostics.items[i].text);
    named_map_free(&census.map);
    saved_world_clear(&census.world);
    return done;
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    struct source source = {0};
    struct picture_options picture = {0};
    bool json = false;
    const struct option_row options[] = {
        OPTION_TEXT("MAP", NULL, &source.map, "a map file, or a world file for its figures alone"),
        WORLD_OPTION(&source),
        PICTURE_OPTIONS(&picture),
        OPTION_SWITCH("--json", &json, "print the figures, notes and warnings as JSON"),
        MAP_FILE_OPTIONS(&source),
        {0},
    };
    if (!options_read(arguments, options, problem))
        return EXIT_BAD_INPUT;
    bool done =
        !source_has_query(&source) && world_file_is_at(source.map) && !source.world && !picture.png
            ? inspect_world_alone(source.map, json, problem)
            : inspect_map(&source, &picture, json, problem);
    return done ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command INSPECT_COMMAND = {
    .name = "inspect",
    .summary = "Show a map as the service sees it, and which marks were used",
    .examples = "  wend inspect valley.map\n"
                "  wend inspect town.tmx --blocked-layer Walls --png town.png\n"
                "  wend inspect valley.map --world match.wendworld\n"
                "  wend inspect --flags --help    (the options for a .flags file)\n",
    .for_flags = &INSPECT_FLAGS_COMMAND,
    .run = run,
};
