// wend view: serves the viewer for one map file, until it is interrupted.
#include <stdio.h>
#include <string.h>

#include "client/cli/backend.h"
#include "client/cli/command.h"
#include "client/cli/output.h"
#include "service/daemon/daemon.h"
#include "service/settings/config.h"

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

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    struct source source = {0};
    const char *http = "127.0.0.1:0", *index = "none";
    const struct option_row options[] = {
        OPTION_TEXT("MAP", NULL, &source.map, "a map file, or a folder of them"),
        OPTION_TEXT("--http", "HOST:PORT", &http,
                    "where to serve it (default: a free port of 127.0.0.1)"),
        OPTION_TEXT("--index", "PROFILES", &index,
                    "profiles to precompute for, as in wendd (default: none)"),
        MAP_FILE_OPTIONS(&source),
        {0},
    };
    if (!options_read(arguments, options, problem))
        return EXIT_BAD_INPUT;
    struct settings settings;
    settings_init(&settings);
    struct daemon_options daemon = {.settings = &settings,
                                    .log = log_new(LOG_WARNING, print_warning, NULL),
                                    .is_tool = true,
                                    .on_ready = print_url};
    bool served = configure(&settings, &source, http, problem) &&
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
                "  wend view town.tmx --config game.ini --http 127.0.0.1:8080\n",
    .run = run,
};
