// wend inspect: what the service makes of a map file, and why; and what a world file holds.
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "client/cli/command.h"
#include "client/cli/draw/tile_style.h"
#include "client/cli/local_map.h"
#include "client/cli/output.h"
#include "common/flags/file.h"
#include "common/grid/map_passages.h"
#include "service/settings/config.h"

struct census {
    struct named_map map;
    char hash[HASH_TEXT_SIZE];
    size_t blocked;       // tiles that the walker can't stand on
    size_t links, fences; // of the map itself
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

// `world` may be NULL.
static bool take_census(struct census *census, const struct settings *settings,
                        const struct saved_world *world, struct problem *problem) {
    make_printable(census->map.name);
    hash_to_text(tiles_hash(&census->map.tiles), census->hash);
    const struct tiles *tiles = &census->map.tiles;
    for (size_t i = 0; i < tiles_passage_count(tiles); i++)
        census->links += tiles->passages->items[i].kind == PASSAGE_LINK;
    census->fences = tiles_passage_count(tiles) - census->links;
    return (!world || local_map_overlay(&census->map.tiles, world, problem)) &&
           count_tiles(census, settings_profile(settings, "walker", 6), problem);
}

// The world's, and those of the map that it hasn't removed or replaced.
static void add_passages(struct picture *picture, const struct tiles *tiles,
                         const struct edits *edits) {
    size_t count = tiles_passage_count(tiles);
    bool *is_gone = calloc(count + 1, sizeof *is_gone); // the last is for any other id
    picture->is_incomplete |= !is_gone;
    for (size_t i = 0; is_gone && i < edits->count; i++) {
        picture_add_passage(picture, &edits->items[i]);
        is_gone[MIN(map_passage_id(0) - edits->items[i].id, count)] = true;
    }
    for (size_t i = 0; is_gone && i < count; i++) {
        struct edit own = passage_edit(&tiles->passages->items[i], map_passage_id(i));
        if (!is_gone[i])
            picture_add_passage(picture, &own);
    }
    free(is_gone);
}

static bool draw(const struct census *census, const struct edits *edits,
                 struct picture_options options, struct problem *problem) {
    const struct tiles *tiles = &census->map.tiles;
    options.has_walls = census->fences;
    for (size_t i = 0; i < edits->count; i++)
        options.has_walls |= edits->items[i].kind == EDIT_PUT_FENCE;
    struct picture picture;
    bool drawn = picture_init(&picture, &options, tiles->bounds, (struct rect){0}, problem);
    if (drawn) {
        picture_fill(&picture, style_of_map_tile, tiles);
        add_passages(&picture, tiles, edits);
        drawn = picture_show(&picture, problem);
    }
    picture_free(&picture);
    return drawn;
}

static void print_count(char letter, const char *name, size_t count, const struct tiles *tiles) {
    printf("  %c %-12s %10zu %5.1f%%\n", letter, name, count,
           100.0 * (double)count / (double)tiles_count(tiles));
}

static void print_notes(const struct diagnostics *diagnostics) {
    for (size_t i = 0; i < diagnostics->count; i++)
        if (diagnostics->items[i].severity == SEVERITY_INFO)
            printf("note: %s\n", diagnostics->items[i].text);
}

// `name` is the map's, or NULL where there is no other.
static void print_warnings(const struct diagnostics *diagnostics, const char *name) {
    fflush(stdout);
    for (size_t i = 0; i < diagnostics->count; i++)
        if (diagnostics->items[i].severity == SEVERITY_WARNING)
            output_warning("%s%s%s", name ? name : "", name ? ": " : "",
                           diagnostics->items[i].text);
}

static void print_unused(const struct named_map *map) {
    const struct unused_mark *marks = map->unused.items;
    for (size_t i = 0; i < map->unused.count; i++) {
        if (!i || marks[i].kind != marks[i - 1].kind)
            printf("unused %s: ", UNUSED_HEADINGS[marks[i].kind]);
        bool is_last = i + 1 == map->unused.count || marks[i].kind != marks[i + 1].kind;
        printf("\"%s\"%s", marks[i].name, is_last ? "\n" : ", ");
    }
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
    if (census->links || census->fences)
        printf("  links %zu, fences %zu\n", census->links, census->fences);
    print_notes(&census->map.diagnostics);
    print_unused(&census->map);
}

static json_t *unused_to_json(const struct named_map *map) {
    json_t *lists = json_object();
    for (int kind = 0; kind < MARK_KIND_COUNT; kind++)
        if (UNUSED_HEADINGS[kind])
            json_object_set_new(lists, UNUSED_HEADINGS[kind], json_array());
    for (size_t i = 0; i < map->unused.count; i++)
        json_array_append_new(json_object_get(lists, UNUSED_HEADINGS[map->unused.items[i].kind]),
                              json_string(map->unused.items[i].name));
    return lists;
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
    return json_pack(
        "{ss si si s[ii] sI ss so s{sI sI} sI sI so so so}", "name", census->map.name, "width",
        tiles->bounds.width, "height", tiles->bounds.height, "origin", tiles->bounds.x,
        tiles->bounds.y, "blocked", (json_int_t)census->blocked, "hash", census->hash, "terrains",
        terrains, "obstacles", "breakable", (json_int_t)census->obstacles[OBSTACLE_BREAKABLE],
        "solid", (json_int_t)census->obstacles[OBSTACLE_SOLID], "links", (json_int_t)census->links,
        "fences", (json_int_t)census->fences, "unused", unused_to_json(&census->map), "notes",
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

// It reads the file as the service does, but for itself: the service only logs a reader's notes.
static bool inspect_map(const struct source *source, const struct settings *settings,
                        const struct picture_options *picture, bool json, struct problem *problem) {
    struct census census = {0};
    struct saved_world world = {0};
    bool done = local_map_read(source, settings, &census.map, &world, problem) &&
                take_census(&census, settings, source->world ? &world : NULL, problem) &&
                ((json && !picture->png) || draw(&census, &world.edits, *picture, problem));
    if (done && json) {
        json_t *figures = to_json(&census);
        if (source->world)
            json_object_set_new(figures, "world", world_to_json(&world));
        done = output_json(figures, problem);
    } else if (done) {
        print_text(&census);
        if (source->world)
            print_world(&world);
    }
    print_warnings(&census.map.diagnostics, NULL);
    named_map_free(&census.map);
    saved_world_clear(&world);
    return done;
}

// All of a folder's maps, as the service would take them.
struct folder_report {
    const struct settings *settings;
    bool json;
    json_t *maps;   // the figures of each, by name
    json_t *errors; // a message for each file that the service would refuse
    struct diagnostics skipped;
};

static bool report_map(struct folder_report *report, const char *file, struct census *census,
                       struct problem *problem) {
    if (!take_census(census, report->settings, NULL, problem))
        return false;
    const char *name = census->map.name;
    const json_t *rival = json_object_get(report->maps, name);
    if (rival) {
        const char *first = json_string_value(json_object_get(rival, "file"));
        if (strcmp(json_string_value(json_object_get(rival, "hash")), census->hash) != 0)
            return refuse_shared_name(name, first, file, problem);
        diagnostics_add(&report->skipped, SEVERITY_INFO, "skipped %s: it holds the same map as %s",
                        path_file_name(file), path_file_name(first));
        return true;
    }
    if (!report->json)
        print_text(census);
    print_warnings(&census->map.diagnostics, name);
    char printable[PATH_MAX];
    snprintf(printable, sizeof printable, "%s", file);
    make_printable(printable);
    json_t *figures = to_json(census);
    return (json_object_set_new(report->maps, name, figures) == 0 &&
            json_object_set_new(figures, "file", json_string(printable)) == 0) ||
           FAIL_NO_MEMORY(problem);
}

static void report_file(struct folder_report *report, const char *folder, const char *file,
                        const struct map_options *options) {
    struct named_maps maps = {0};
    struct problem problem;
    bool ok = true;
    if (flag_file_is_named(file))
        diagnostics_add(&report->skipped, SEVERITY_INFO,
                        "skipped %s: it holds tile flags, so inspect it by itself",
                        path_file_name(file));
    else
        ok = map_file_read_listed(folder, file, options, &maps, &report->skipped, &problem);
    for (size_t i = 0; ok && i < maps.count; i++)
        ok = report_map(report, file, &(struct census){.map = maps.items[i]}, &problem);
    named_maps_free(&maps);
    if (!ok) {
        fflush(stdout);
        fprintf(stderr, "wend: %s\n", problem.message);
        json_array_append_new(report->errors, json_string(problem.message));
    }
}

static json_t *folder_to_json(const struct folder_report *report) {
    json_t *maps = json_array(), *figures;
    const char *name;
    json_object_foreach(report->maps, name, figures) {
        json_array_append(maps, figures);
    }
    return json_pack("{so so so sO}", "maps", maps, "notes",
                     diagnostics_to_json(&report->skipped, SEVERITY_INFO), "warnings",
                     diagnostics_to_json(&report->skipped, SEVERITY_WARNING), "errors",
                     report->errors);
}

static bool inspect_folder(const struct source *source, const struct settings *settings, bool json,
                           struct problem *problem) {
    struct map_options options = config_map_options(settings);
    options.level = source->level;
    options.blocked_layer = source->blocked_layer;
    struct folder_report report = {settings, json, json_object(), .errors = json_array()};
    struct paths files = {0};
    bool done = ((report.maps && report.errors) || FAIL_NO_MEMORY(problem)) &&
                map_files_list(source->map, &options, &files, &report.skipped, problem);
    for (size_t i = 0; done && i < files.count; i++)
        report_file(&report, source->map, files.items[i], &options);
    if (done && !files.count)
        diagnostics_add(&report.skipped, SEVERITY_WARNING, "there is no map in this folder");
    if (done && json)
        done = output_json(folder_to_json(&report), problem);
    else
        print_notes(&report.skipped);
    print_warnings(&report.skipped, NULL);
    size_t errors = json_array_size(report.errors);
    paths_free(&files);
    diagnostics_free(&report.skipped);
    json_decref(report.maps);
    json_decref(report.errors);
    return done && (!errors || FAIL(problem, PROBLEM_INVALID,
                                    "%s: %zu of its files can't be served", source->map, errors));
}

static bool inspect(const struct source *source, const struct picture_options *picture, bool json,
                    struct problem *problem) {
    struct stat status;
    bool is_folder = stat(source->map, &status) == 0 && S_ISDIR(status.st_mode);
    if (is_folder && (source->world || picture->png))
        return FAIL(problem, PROBLEM_INVALID, "%s: is a folder, and %s needs one map", source->map,
                    source->world ? "--world" : "--png");
    struct settings settings;
    settings_init(&settings);
    bool done = (!source->config || config_read(source->config, &settings, problem)) &&
                (is_folder ? inspect_folder(source, &settings, json, problem)
                           : inspect_map(source, &settings, picture, json, problem));
    settings_free(&settings);
    return done;
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    struct source source = {0};
    struct picture_options picture = {0};
    bool json = false;
    const struct option_row options[] = {
        OPTION_TEXT("MAP", NULL, &source.map,
                    "a map file, a folder of them, or a world file for its figures alone"),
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
            : inspect(&source, &picture, json, problem);
    return done ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command INSPECT_COMMAND = {
    .name = "inspect",
    .summary = "Show a map as the service sees it, and which marks were used",
    .examples = "  wend inspect valley.map\n"
                "  wend inspect maps/\n"
                "  wend inspect town.tmx --blocked-layer Walls --png town.png\n"
                "  wend inspect valley.map --world match.wendworld\n"
                "  wend inspect --flags --help    (the options for a .flags file)\n",
    .for_flags = &INSPECT_FLAGS_COMMAND,
    .run = run,
};
