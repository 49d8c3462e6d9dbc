// wend view: serves the viewer for one map file, until it is interrupted.
#include <stdio.h>
#include <string.h>

#include "client/cli/command.h"
#include "client/cli/local_map.h"
#include "client/cli/output.h"
#include "common/wire/codecs.h"
#include "common/wire/json.h"
#include "common/wire/query_file.h"
#include "service/daemon/daemon.h"
#include "service/settings/config.h"

enum { MAX_VIEWED_EDITS = 20000 };

static void print_warning(void *context, enum log_level level, const char *line) {
    (void)context, (void)level;
    output_warning("%s", line);
}

static void print_url(const char *url) {
    printf("Open %s in a browser. Ctrl-C stops the viewer.\n", url);
    fflush(stdout);
}

static bool copy_text(char **copy, const char *text, struct problem *problem) {
    return !text || (*copy = strdup(text)) || FAIL_NO_MEMORY(problem);
}

// Of a configuration, it takes what gives a map its meaning, and nothing of how to serve it.
static bool configure(struct settings *settings, const struct source *source, const char *http,
                      struct problem *problem) {
    if (source->config && !config_read(source->config, settings, problem))
        return false;
    settings_reset_table(settings);
    return settings_set(settings, "maps", source->map, NULL, problem) &&
           settings_set(settings, "http", http, NULL, problem) &&
           settings_set(settings, "viewer", "on", NULL, problem) &&
           settings_set(settings, "cache", "none", NULL, problem) &&
           copy_text(&settings->level, source->level, problem) &&
           copy_text(&settings->blocked_layer, source->blocked_layer, problem);
}

// As the protocol's entries.
static char *edits_to_json(const struct saved_world *world) {
    struct packer list = {0};
    pack_array(&list, world->edits.count);
    for (size_t i = 0; i < world->edits.count; i++)
        pack_edit(&list, &world->edits.items[i], &world->layout.terrains);
    return packed_to_json(&list);
}

// The page sends its whole world with each query, so that must fit one.
static bool add_world(struct settings *settings, const struct source *source,
                      struct problem *problem) {
    struct named_map map = {0};
    struct saved_world world = {0};
    bool is_added = local_map_read(source, settings, &map, &world, problem) &&
                    (world.edits.count <= MAX_VIEWED_EDITS ||
                     FAIL(problem, PROBLEM_TOO_LARGE,
                          "%s: the viewer takes %d rectangles and objects, and this has %zu",
                          source->world, MAX_VIEWED_EDITS, world.edits.count)) &&
                    ((settings->viewer_edits = edits_to_json(&world)) || FAIL_NO_MEMORY(problem));
    named_map_free(&map);
    saved_world_clear(&world);
    return is_added;
}

// In place of any that is configured under its name.
static bool add_profile(struct settings *settings, const struct profile *profile) {
    for (size_t i = 0; i < settings->profiles.count; i++) {
        if (strcmp(settings->profiles.items[i].name, profile->name) == 0) {
            settings->profiles.items[i] = *profile;
            return true;
        }
    }
    return ARRAY_PUSH(&settings->profiles, *profile);
}

// The page chooses profiles by name, so the saved one is configured.
static bool add_query(struct settings *settings, const struct source *source,
                      struct problem *problem) {
    struct saved_query saved = {0};
    if (!source_read_query(source, &saved, problem))
        return false;
    if (!(1 << saved.query.kind & ON_ROUTES))
        output_warning("the viewer draws only routes; for this %s query, use wend find",
                       QUERY_KIND_NAMES[saved.query.kind]);
    if (!saved.profile.name[0])
        snprintf(saved.profile.name, sizeof saved.profile.name, "inline");
    struct packer packed = {0};
    struct record query = pack_record(&packed);
    pack_query(query, &saved.query);
    pack_text(record_key(query, "profile"), saved.profile.name);
    bool is_added =
        (settings->viewer_query = packed_to_json(&packed)) && add_profile(settings, &saved.profile);
    saved_query_clear(&saved);
    return is_added || FAIL_NO_MEMORY(problem);
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    struct source source = {0};
    const char *http = "127.0.0.1:0", *index = "none";
    const struct option_row options[] = {
        OPTION_TEXT("MAP", NULL, &source.map, "a map file, a folder of them, or a query file"),
        WORLD_OPTION(&source),
        OPTION_TEXT("--http", "HOST:PORT", &http,
                    "where to serve it (default: a free port of 127.0.0.1)"),
        OPTION_TEXT("--index", "PROFILES", &index,
                    "profiles to precompute for, as in wendd (default: none)"),
        MAP_FILE_OPTIONS(&source),
        {0},
    };
    if (!options_read(arguments, options, problem) || !check_is_no_world_file(source.map, problem))
        return EXIT_BAD_INPUT;
    bool has_query = source_has_query(&source);
    struct settings settings;
    settings_init(&settings);
    struct daemon_options daemon = {.settings = &settings,
                                    .log = log_new(LOG_WARNING, print_warning, NULL),
                                    .is_tool = true,
                                    .on_ready = print_url};
    bool served = configure(&settings, &source, http, problem) &&
                  (!source.world || add_world(&settings, &source, problem)) &&
                  (!has_query || add_query(&settings, &source, problem)) &&
                  settings_set(&settings, "index", index, NULL, problem) &&
                  settings_finish(&settings, problem) &&
                  daemon_run(&daemon, problem) == DAEMON_STOPPED;
    log_free(daemon.log);
    settings_free(&settings);
    return served ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command VIEW_COMMAND = {
    .name = "view",
    .summary = "Explore a map and its routes in a browser",
    .examples = "  wend view valley.map\n"
                "  wend view valley.map --world match.wendworld\n"
                "  wend view slow.wendquery\n"
                "  wend view town.tmx --config game.ini --http 127.0.0.1:8080\n",
    .run = run,
};
