#include "service/http/http.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "service/http/address.h"
#include "service/http/metrics.h"
#include "service/http/viewer.h"

// Each connection has a thread, so that a long search in the viewer never delays /healthz.
enum { MAX_CONNECTIONS = 64, IDLE_SECONDS = 15, MAX_BODY_BYTES = 4 << 20 };

struct http {
    struct service *service;
    struct log *log;
    struct viewer viewer;
    struct address address;
    char url[HOST_SIZE + 32];
    atomic_int health;
    struct MHD_Daemon *daemon;

    pthread_mutex_t lock;         // guards the rest
    int sockets[MAX_CONNECTIONS]; // of the connections, the oldest first
    size_t socket_count;
};

struct body {
    ARRAY_OF(char);
};

static bool respond_health(const struct http *http, const struct exchange *exchange) {
    static const char *const NAMES[] = {"loading", "ok", "draining"};
    int health = http->health;
    if (health == HEALTH_READY && !service_is_alive(http->service))
        return respond_text(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "stalled");
    return respond_text(exchange,
                        health == HEALTH_READY ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE, "%s",
                        NAMES[health]);
}

static bool respond_metrics(const struct http *http, const struct exchange *exchange) {
    struct metrics metrics = {.catalog = catalog_stats(http->viewer.catalog),
                              .is_ready = http->health == HEALTH_READY};
    service_stats(http->service, &metrics.service);
    return respond_printed(exchange, METRICS_TYPE, metrics_print, &metrics);
}

// Why the request may not use the viewer, or NULL if it may.
static const char *refusal_of(const struct http *http, const struct exchange *exchange) {
    const struct settings *settings = http->viewer.settings;
    const char *host = exchange_header(exchange, MHD_HTTP_HEADER_HOST);
    const char *origin = exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN);
    if (!host || !address_is_own_host(&http->address, &settings->viewer_hosts, host))
        return "the viewer does not go by this Host; see --viewer-host";
    if (origin && !is_same_origin(origin, host))
        return "the viewer answers only its own page, and not this Origin";
    return NULL;
}

static bool respond_viewer(const struct http *http, const struct exchange *exchange) {
    if (!http->viewer.relay)
        return respond_text(exchange, MHD_HTTP_NOT_FOUND,
                            "only /healthz and /metrics are here; --viewer on adds the viewer");
    const char *refusal = refusal_of(http, exchange);
    if (refusal) {
        log_write(http->log, LOG_WARNING, "http: refused a request: %s", refusal);
        return respond_text(exchange, MHD_HTTP_FORBIDDEN, "%s", refusal);
    }
    return viewer_respond(&http->viewer, exchange, http->health == HEALTH_LOADING);
}

static bool refuse_method(const struct exchange *exchange, const char *allowed) {
    struct MHD_Response *response = MHD_create_response_from_buffer(0, "", MHD_RESPMEM_PERSISTENT);
    if (response)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, allowed);
    return respond(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "text/plain", response);
}

static bool route(const struct http *http, const struct exchange *exchange) {
    const char *method = exchange->method;
    // OPTIONS is what HAProxy sends unless it is told otherwise.
    if (strcmp(exchange->path, "/healthz") == 0 && strcmp(method, "OPTIONS") == 0)
        method = "GET";
    bool takes_post = strcmp(exchange->path, VIEWER_ROUTE_PATH) == 0;
    if (takes_post ? strcmp(method, "POST") != 0
                   : strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return refuse_method(exchange, takes_post ? "POST" : "GET, HEAD");
    if (strcmp(exchange->path, "/healthz") == 0)
        return respond_health(http, exchange);
    if (strcmp(exchange->path, "/metrics") == 0)
        return respond_metrics(http, exchange);
    return respond_viewer(http, exchange);
}

static bool add_to_body(struct body *body, const char *bytes, size_t size) {
    if (body->count + size > MAX_BODY_BYTES || !ARRAY_RESERVE(body, body->count + size))
        return false;
    memcpy(body->items + body->count, bytes, size);
    body->count += size;
    return true;
}

// libmicrohttpd calls this after the headers, for each piece of the body, and once more at its end.
// It takes an answer only at the first call or the last, so a body that outgrows what it declared
// just closes the connection.
static enum MHD_Result on_request(void *http, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_size, void **state) {
    (void)version;
    struct body *body = *state;
    struct exchange exchange = {connection, method, path, "", 0};
    bool go_on;
    if (!body) {
        const char *length = exchange_header(&exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
        if (length && strtoull(length, NULL, 10) > MAX_BODY_BYTES)
            go_on = respond_text(&exchange, MHD_HTTP_CONTENT_TOO_LARGE,
                                 "the request is larger than %d bytes", MAX_BODY_BYTES);
        else
            go_on = (*state = calloc(1, sizeof *body)) != NULL;
    } else if (*piece_size) {
        go_on = add_to_body(body, piece, *piece_size);
        *piece_size = 0;
    } else {
        exchange.body = body->count ? body->items : "";
        exchange.body_size = body->count;
        go_on = route(http, &exchange);
    }
    return go_on ? MHD_YES : MHD_NO;
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode why) {
    (void)context, (void)connection, (void)why;
    struct body *body = *state;
    if (body)
        ARRAY_FREE(body);
    free(body);
}

static void forget_socket(struct http *http, size_t index) {
    memmove(&http->sockets[index], &http->sockets[index + 1],
            (--http->socket_count - index) * sizeof http->sockets[0]);
}

// The oldest connection gives way to a new one, so that idle ones can't lock out /healthz.
// libmicrohttpd reports the end of a connection before it closes the socket.
static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode event) {
    (void)state;
    struct http *http = context;
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    pthread_mutex_lock(&http->lock);
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        for (size_t i = 0; i < http->socket_count; i++)
            if (http->sockets[i] == socket)
                forget_socket(http, i);
    } else {
        if (http->socket_count == MAX_CONNECTIONS) {
            shutdown(http->sockets[0], SHUT_RDWR);
            forget_socket(http, 0);
        }
        http->sockets[http->socket_count++] = socket;
    }
    pthread_mutex_unlock(&http->lock);
}

static bool start_daemon(struct http *http, void *zmq, struct problem *problem) {
    const struct settings *settings = http->viewer.settings;
    struct address *address = &http->address;
    int listener =
        address_parse(settings->http, address, problem) ? address_listen(address, problem) : -1;
    if (listener < 0)
        return settings_blame(settings, settings->http, problem);
    snprintf(http->url, sizeof http->url,
             strchr(address->host, ':') ? "http://[%s]:%d/" : "http://%s:%d/", address->host,
             address->port);
    bool has_viewer =
        settings->viewer == VIEWER_AUTO ? address->is_loopback : settings->viewer == VIEWER_ON;
    if (has_viewer)
        http->viewer.relay = relay_new(zmq, service_inproc_endpoint(http->service));
    if (!has_viewer || http->viewer.relay)
        http->daemon = MHD_start_daemon(
            MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL,
            NULL, on_request, http, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
            2 * MAX_CONNECTIONS /* with those that are closing */, MHD_OPTION_NOTIFY_CONNECTION,
            on_connection, http, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
            MHD_OPTION_NOTIFY_COMPLETED, on_request_end, NULL, MHD_OPTION_END);
    if (!http->daemon) {
        close(listener);
        return FAIL(problem, PROBLEM_TOO_LARGE, "http: out of memory, threads or descriptors");
    }
    log_write(http->log, LOG_INFO, "serving %s at %s",
              has_viewer ? "healthz, metrics and the viewer" : "healthz and metrics", http->url);
    return true;
}

struct http *http_start(struct service *service, const struct service_options *options,
                        struct problem *problem) {
    struct http *http = malloc(sizeof *http);
    if (!http) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    *http = (struct http){.service = service,
                          .log = options->log,
                          .viewer = {options->settings, options->catalog, NULL},
                          .lock = PTHREAD_MUTEX_INITIALIZER};
    json_object_seed(0); // before there are threads to race for it
    if (start_daemon(http, options->zmq, problem))
        return http;
    http_free(http);
    return NULL;
}

void http_free(struct http *http) {
    if (!http)
        return;
    relay_give_up(http->viewer.relay);
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    relay_free(http->viewer.relay);
    pthread_mutex_destroy(&http->lock);
    free(http);
}

void http_set_health(struct http *http, enum health health) {
    if (http)
        http->health = health;
}

const char *http_url(const struct http *http) {
    return http->url;
}
