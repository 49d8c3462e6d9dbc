// wendd, the service.
#include <stdio.h>

#include "service/daemon/allocator.h"
#include "service/daemon/daemon.h"
#include "service/daemon/flags.h"
#include "service/http/address.h"
#include "service/maps/catalog.h"
#include "service/service.h"

static bool check_http(const struct settings *settings, struct problem *problem) {
    struct address address;
    return !settings->http || address_parse(settings->http, &address, problem) ||
           settings_blame(settings, settings->http, problem);
}

// Reads all that a start would, but opens no socket and writes nothing.
static int check(const struct settings *settings, struct log *log) {
    struct problem problem;
    struct catalog *catalog = NULL;
    if (!check_http(settings, &problem) || !service_check(settings, &problem) ||
        !(catalog = catalog_new(settings, log, &problem))) {
        log_write(log, LOG_ERROR, "%s", problem.message);
        return DAEMON_BAD_INPUT;
    }
    bool sound = catalog_check(catalog);
    catalog_free(catalog);
    return sound ? EXIT_SUCCESS : DAEMON_BAD_INPUT;
}

static int serve(const struct settings *settings, struct log *log) {
    struct problem problem;
    struct daemon_options options = {.settings = settings,
                                     .log = log,
                                     .read_memory = allocator_read_stats,
                                     .purge_memory = allocator_purge};
    log_write(log, LOG_INFO, "wendd %s is starting", WEND_RELEASE);
    enum daemon_outcome outcome = daemon_run(&options, &problem);
    if (outcome != DAEMON_STOPPED)
        log_write(log, LOG_ERROR, "%s", problem.message);
    return outcome;
}

static int act(enum daemon_action action, const struct settings *settings) {
    if (action == ACTION_HELP || action == ACTION_VERSION) {
        if (action == ACTION_HELP)
            flags_print_help(stdout);
        else
            printf("wendd %s\n", WEND_RELEASE);
        return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    struct log *log = log_new((enum log_level)settings->log_level, log_to_stderr, NULL);
    int status = action == ACTION_CHECK ? check(settings, log) : serve(settings, log);
    log_free(log);
    return status;
}

int main(int argc, char **argv) {
    struct settings settings;
    struct problem problem;
    enum daemon_action action;
    int status = DAEMON_BAD_INPUT;
    settings_init(&settings);
    if (flags_parse(argc, argv, &settings, &action, &problem))
        status = act(action, &settings);
    else
        fprintf(stderr, "wendd: %s\n", problem.message);
    settings_free(&settings);
    return status;
}
