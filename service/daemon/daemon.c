// The calling thread waits for signals, and a second one loads the maps. So a signal is heeded at
// once, also in the middle of a long compilation.
#include "service/daemon/daemon.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>
#include <zmq.h>

#include "service/daemon/notify.h"
#include "service/http/http.h"
#include "service/thread.h"

struct daemon {
    const struct daemon_options *options;
    struct service_options parts;
    struct service *service;
    struct http *http;
    sigset_t signals;

    // The loading thread's, until it is joined.
    enum daemon_outcome outcome;
    struct problem *problem;

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    bool is_ready, is_stopping, wants_reload;
};

static void notify(const struct daemon *daemon, const char *state) {
    if (!daemon->options->is_tool)
        notify_supervisor(state);
}

static void purge_memory(const struct daemon *daemon) {
    if (daemon->options->purge_memory)
        daemon->options->purge_memory();
}

static void announce_ready(struct daemon *daemon) {
    daemon->is_ready = true;
    http_set_health(daemon->http, HEALTH_READY);
    log_write(daemon->parts.log, LOG_INFO,
              "ready: maps %" PRIu64 ", workers %" PRId64 ", memory %" PRId64 " MiB",
              catalog_stats(daemon->parts.catalog).maps, daemon->parts.settings->workers,
              daemon->parts.settings->memory_bytes >> 20);
    notify(daemon, "READY=1");
    if (daemon->options->on_ready)
        daemon->options->on_ready(daemon->http ? http_url(daemon->http) : NULL);
}

static bool load_and_start(struct daemon *daemon) {
    bool loaded = catalog_load(daemon->parts.catalog, daemon->problem);
    purge_memory(daemon);
    pthread_mutex_lock(&daemon->lock);
    if (daemon->is_stopping)
        daemon->outcome = DAEMON_STOPPED;
    else if (!loaded)
        daemon->outcome = DAEMON_BAD_INPUT;
    else if (!service_start(daemon->service, daemon->problem))
        daemon->outcome = DAEMON_CANNOT_SERVE;
    else
        announce_ready(daemon);
    pthread_mutex_unlock(&daemon->lock);
    return daemon->outcome == DAEMON_STOPPED;
}

// False when it is time to stop. Signals that come during a reload make one more.
static bool await_reload(struct daemon *daemon) {
    pthread_mutex_lock(&daemon->lock);
    while (!daemon->wants_reload && !daemon->is_stopping)
        pthread_cond_wait(&daemon->changed, &daemon->lock);
    daemon->wants_reload = false;
    bool go_on = !daemon->is_stopping;
    pthread_mutex_unlock(&daemon->lock);
    return go_on;
}

static void *run_loader(void *argument) {
    struct daemon *daemon = argument;
    if (!load_and_start(daemon)) {
        kill(getpid(), SIGTERM);
        return NULL;
    }
    thread_lower_priority(); // only now, or the workers would inherit it
    while (await_reload(daemon)) {
        catalog_reload(daemon->parts.catalog);
        service_announce_reload(daemon->service);
        purge_memory(daemon);
    }
    return NULL;
}

static void raise_flag(struct daemon *daemon, bool *flag) {
    pthread_mutex_lock(&daemon->lock);
    *flag = true;
    pthread_cond_signal(&daemon->changed);
    pthread_mutex_unlock(&daemon->lock);
}

static void serve_until_signalled(struct daemon *daemon) {
    int received;
    while (sigwait(&daemon->signals, &received) == 0 && received == SIGHUP &&
           !daemon->options->is_tool) {
        service_reload_keys(daemon->service);
        raise_flag(daemon, &daemon->wants_reload);
    }
}

// Serves on while balancers notice that /healthz fails. A second SIGTERM or SIGINT cuts it short.
static void drain(struct daemon *daemon) {
    int64_t drain_ms = daemon->parts.settings->drain_ms;
    int64_t end = now_ns() + drain_ms * NS_PER_MS;
    http_set_health(daemon->http, HEALTH_DRAINING);
    notify(daemon, "STOPPING=1");
    if (drain_ms)
        log_write(daemon->parts.log, LOG_INFO, "draining for %" PRId64 " ms", drain_ms);
    for (int64_t left; (left = end - now_ns()) > 0;) {
        struct timespec time = {left / NS_PER_S, left % NS_PER_S};
        int received = sigtimedwait(&daemon->signals, NULL, &time);
        if (received == SIGTERM || received == SIGINT)
            return;
    }
}

static enum daemon_outcome serve(struct daemon *daemon) {
    pthread_t loader;
    if (!thread_start(&loader, "wend-maps", run_loader, daemon, daemon->problem))
        return DAEMON_CANNOT_SERVE;
    serve_until_signalled(daemon);
    raise_flag(daemon, &daemon->is_stopping);
    catalog_stop_loading(daemon->parts.catalog);
    if (daemon->is_ready)
        drain(daemon);
    service_stop(daemon->service);
    pthread_join(loader, NULL);
    return daemon->outcome;
}

static bool open_parts(struct daemon *daemon) {
    struct service_options *parts = &daemon->parts;
    if (!(parts->zmq = zmq_ctx_new()))
        return FAIL(daemon->problem, PROBLEM_TOO_LARGE, "can't start ZeroMQ: %s",
                    zmq_strerror(errno));
    return (parts->catalog = catalog_new(parts->settings, parts->log, daemon->problem)) &&
           (daemon->service = service_new(parts, daemon->problem)) &&
           (!parts->settings->http ||
            (daemon->http = http_start(daemon->service, parts, daemon->problem)));
}

static void close_parts(struct daemon *daemon) {
    http_free(daemon->http);
    service_free(daemon->service);
    while (daemon->parts.zmq && zmq_ctx_term(daemon->parts.zmq) != 0 && errno == EINTR)
        continue;
    catalog_free(daemon->parts.catalog);
}

static void take_signals(sigset_t *signals) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); // a limit on file sizes is then just a cache that is full
    sigemptyset(signals);
    sigaddset(signals, SIGHUP);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, signals, NULL);
}

enum daemon_outcome daemon_run(const struct daemon_options *options, struct problem *problem) {
    struct daemon daemon = {.options = options,
                            .parts = {.settings = options->settings,
                                      .log = options->log,
                                      .default_socket = !options->is_tool,
                                      .read_memory = options->read_memory},
                            .problem = problem,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    take_signals(&daemon.signals);
    enum daemon_outcome outcome;
    if (open_parts(&daemon))
        outcome = serve(&daemon);
    else
        outcome = problem->code == PROBLEM_INVALID ? DAEMON_BAD_INPUT : DAEMON_CANNOT_SERVE;
    close_parts(&daemon);
    if (outcome == DAEMON_STOPPED)
        log_write(options->log, LOG_INFO, "stopped");
    return outcome;
}
