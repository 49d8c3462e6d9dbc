// The service, started and stopped from a game's own process.
#include <wend/embed.h>

#include <string.h>
#include <unistd.h>

#include "client/lib/base/convert.h"
#include "service/daemon/flags.h"
#include "service/service.h"
#include "service/settings/config.h"

struct wend_service {
    pid_t process; // that has its threads
    struct wend_context *context;
    struct settings settings;
    struct service_options parts;
    struct service *service;
};

struct borrowed_words {
    ARRAY_OF(const char *);
};

static void forget(char **text) {
    free(*text);
    *text = NULL;
}

// A server's file should work as it is, so what it says of sockets, keys and logs is left out.
static bool read_config(const struct wend_service_options *options, struct settings *settings,
                        struct problem *problem) {
    if (!config_read(options->config, settings, problem))
        return false;
    setting_clear(setting_find("listen", strlen("listen")), settings);
    if (options->map_count)
        setting_clear(setting_find("maps", strlen("maps")), settings);
    forget(&settings->http);
    forget(&settings->slow_log);
    forget(&settings->socket_group);
    forget(&settings->secret_key);
    forget(&settings->client_keys);
    settings->insecure = false;
    return true;
}

static bool add_words(struct borrowed_words *words, const char *const *more, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!ARRAY_PUSH(words, more[i]))
            return false;
    return true;
}

// Has wendd's own parser read the flags and the maps.
static bool read_flags(const struct wend_service_options *options, struct settings *settings,
                       struct problem *problem) {
    char workers[40];
    snprintf(workers, sizeof workers, "--workers=%zu", options->workers);
    const char *first[] = {"wendd", "--cache=none", "--log-level=warning", workers};
    struct borrowed_words words = {0};
    enum daemon_action action = ACTION_SERVE;
    bool parsed =
        (add_words(&words, first, COUNT_OF(first) - !options->workers) &&
         add_words(&words, options->flags, options->flag_count) && ARRAY_PUSH(&words, "--") &&
         add_words(&words, options->maps, options->map_count) && ARRAY_PUSH(&words, NULL))
            ? flags_parse((int)words.count - 1, (char **)words.items, settings, &action, problem)
            : FAIL_NO_MEMORY(problem);
    ARRAY_FREE(&words);
    if (parsed && (action != ACTION_SERVE || settings->http))
        return FAIL(problem, PROBLEM_UNSUPPORTED,
                    "flags: --http, --check, --help and --version are for wendd alone");
    return parsed;
}

static bool copy_text(char **copy, const char *text, struct problem *problem) {
    return !text || (*copy = strdup(text)) || FAIL_NO_MEMORY(problem);
}

static bool configure(const struct wend_service_options *given, struct settings *settings,
                      struct problem *problem) {
    struct wend_service_options options;
    return copy_sized(&options, sizeof options, given, "wend_service_options", problem) &&
           check_texts(options.maps, options.map_count, "maps", problem) &&
           check_texts(options.flags, options.flag_count, "flags", problem) &&
           (!options.config || read_config(&options, settings, problem)) &&
           copy_text(&settings->level, options.level, problem) &&
           copy_text(&settings->blocked_layer, options.blocked_layer, problem) &&
           read_flags(&options, settings, problem);
}

static bool start(struct wend_service *self, struct problem *problem) {
    struct service_options *parts = &self->parts;
    parts->settings = &self->settings;
    parts->zmq = wend_context_zmq(self->context);
    if (!(parts->log = log_new((enum log_level)self->settings.log_level, log_to_stderr, NULL)))
        return FAIL_NO_MEMORY(problem);
    return (parts->catalog = catalog_new(parts->settings, parts->log, problem)) &&
           (self->service = service_new(parts, problem)) && catalog_load(parts->catalog, problem) &&
           service_start(self->service, problem);
}

struct wend_service *wend_service_start(const struct wend_service_options *options,
                                        struct wend_error *error) {
    struct wend_service *self = calloc(1, sizeof *self);
    if (!self)
        return report_no_memory(error);
    self->process = getpid();
    settings_init(&self->settings);
    struct problem problem;
    if ((self->context = wend_context_new(error))) {
        if (configure(options, &self->settings, &problem) && start(self, &problem))
            return self;
        report(error, &problem);
    }
    wend_service_stop(self);
    return NULL;
}

struct wend_client *wend_service_connect(struct wend_service *service,
                                         const struct wend_options *options,
                                         struct wend_error *error) {
    struct problem problem;
    struct wend_options own;
    if (!COPY_SIZED_UP_TO(reserved, wend_options, &own, options, &problem))
        return report(error, &problem);
    own.struct_size = sizeof own;
    own.endpoint = service_inproc_endpoint(service->service);
    own.context = service->context;
    own.server_key = own.secret_key = NULL;
    return wend_client_new(&own, error);
}

void wend_service_stop(struct wend_service *service) {
    if (!service || service->process != getpid())
        return;
    service_free(service->service);
    catalog_free(service->parts.catalog);
    log_free(service->parts.log);
    settings_free(&service->settings);
    wend_context_free(service->context);
    free(service);
}
