// wend stats: a running service's counters.
#include <stdio.h>
#include <string.h>

#include "client/cli/backend.h"
#include "client/cli/command.h"
#include "client/cli/output.h"

static void print_stats(const struct wend_result *result) {
    size_t width = 0;
    for (size_t i = 0; i < result->stat_count; i++)
        width = MAX(width, strlen(result->stats[i].name));
    for (size_t i = 0; i < result->stat_count; i++)
        printf("%-*s  %.15g\n", (int)width, result->stats[i].name, result->stats[i].value);
}

static bool ask(struct backend *backend, bool json, struct problem *problem) {
    struct wend_query query = {.struct_size = sizeof query, .kind = WEND_STATS};
    const struct wend_result *result = backend_ask(backend, &query, problem);
    if (result && !json)
        print_stats(result);
    return result && (!json || output_reply(result, problem));
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    struct source source = {.endpoint = "default"};
    bool json = false;
    const struct option_row options[] = {
        CONNECT_OPTIONS(&source),
        OPTION_SWITCH("--json", &json, "print the service's reply as JSON"),
        {0},
    };
    struct backend backend = {0};
    bool done = options_read(arguments, options, problem) &&
                backend_open(&backend, &source, NULL, problem) && ask(&backend, json, problem);
    backend_close(&backend);
    return done ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command STATS_COMMAND = {
    .name = "stats",
    .summary = "Print a running service's counters",
    .examples = "  wend stats\n"
                "  wend stats --connect tcp://127.0.0.1:7700 --json\n",
    .run = run,
};
