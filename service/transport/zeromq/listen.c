#include "service/transport/zeromq/listen.h"

#include <arpa/inet.h>
#include <grp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/keys/key_file.h"
#include "common/wire/endpoint.h"
#include "service/transport/zeromq/socket.h"

enum { SCHEME_LENGTH = sizeof "tcp://" - 1 };

// What the settings say of who may connect.
struct access {
    gid_t group;
    struct key secret; // empty if TCP is not encrypted
    bool allows_remote;
};

struct tcp_address {
    char host[ENDPOINT_SIZE / 2];
    const char *port;
};

static bool find_group(const char *name, gid_t *id, struct problem *problem) {
    char room[1 << 16], *end;
    struct group group, *found = NULL;
    getgrnam_r(name, &group, room, sizeof room, &found);
    *id = found ? found->gr_gid : (gid_t)strtoul(name, &end, 10);
    return found || (end != name && !*end) ||
           FAIL(problem, PROBLEM_INVALID, "--socket-group: there is no group named '%s'", name);
}

static bool read_access(const struct settings *settings, struct access *access,
                        struct problem *problem) {
    *access = (struct access){.group = NO_GROUP,
                              .allows_remote = settings->insecure || settings->client_keys};
    if (settings->client_keys && !settings->secret_key)
        return FAIL(problem, PROBLEM_INVALID, "--client-keys needs --secret-key");
    if (settings->socket_group && settings->listen.count == 0)
        return FAIL(problem, PROBLEM_INVALID,
                    "--socket-group needs --listen, as the default socket's folder is private");
    return (!settings->socket_group ||
            find_group(settings->socket_group, &access->group, problem) ||
            settings_blame(settings, settings->socket_group, problem)) &&
           (!settings->secret_key ||
            key_file_read(settings->secret_key, &access->secret, problem) ||
            settings_blame(settings, settings->secret_key, problem));
}

static bool is_port(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return strcmp(text, "*") == 0 ||
           (digits > 0 && !text[digits] && strtoul(text, NULL, 10) <= UINT16_MAX);
}

static bool parse_tcp(const char *text, struct tcp_address *address, struct problem *problem) {
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || (size_t)(colon - text) >= sizeof address->host ||
        !is_port(colon + 1))
        return FAIL(problem, PROBLEM_INVALID, "expected tcp://HOST:PORT, with a port up to 65535");
    snprintf(address->host, sizeof address->host, "%.*s", (int)(colon - text), text);
    if (strcmp(address->host, "localhost") == 0) // libzmq binds only to addresses and interfaces
        snprintf(address->host, sizeof address->host, "127.0.0.1");
    address->port = colon + 1;
    return true;
}

static bool is_loopback(const char *host) {
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return strcmp(host, "[::1]") == 0 || strcmp(host, "lo") == 0;
}

// `address` is filled in for TCP.
static bool check_endpoint(const char *endpoint, const struct access *access,
                           struct tcp_address *address, struct problem *problem) {
    if (endpoint_after_scheme(endpoint, "ipc://"))
        return ipc_check_path(endpoint + SCHEME_LENGTH, problem);
    if (!endpoint_after_scheme(endpoint, "tcp://"))
        return FAIL(problem, PROBLEM_INVALID, "expected ipc://PATH or tcp://HOST:PORT");
    return parse_tcp(endpoint + SCHEME_LENGTH, address, problem) &&
           (access->allows_remote || is_loopback(address->host) ||
            FAIL(problem, PROBLEM_INVALID,
                 "TCP beyond loopback needs --secret-key and --client-keys, or else --insecure"));
}

static bool name_endpoint(const char *endpoint, struct problem *problem) {
    problem_locate(problem, "can't listen on %s", endpoint);
    return false;
}

bool listen_check(const struct settings *settings, struct problem *problem) {
    struct access access;
    struct tcp_address address;
    struct keys keys = {0};
    bool keys_are_good =
        read_access(settings, &access, problem) &&
        (!settings->client_keys || key_file_read_list(settings->client_keys, &keys, problem) ||
         settings_blame(settings, settings->client_keys, problem));
    ARRAY_FREE(&keys);
    for (size_t i = 0; keys_are_good && i < settings->listen.count; i++)
        if (!check_endpoint(settings->listen.items[i], &access, &address, problem))
            return name_endpoint(settings->listen.items[i], problem) ||
                   settings_blame(settings, settings->listen.items[i], problem);
    return keys_are_good;
}

// Each listener keeps the options that the socket had when it was bound. With a ZAP domain, every
// peer passes the peer table. `descriptor` is -1 unless it listens already.
static bool bind_with(void *router, const char *endpoint, int descriptor, const char *domain,
                      const char *secret, struct problem *problem) {
    return (socket_set(router, ZMQ_USE_FD, descriptor) &&
            socket_set(router, ZMQ_IPV6, strchr(endpoint, '[') != NULL) &&
            zmq_setsockopt(router, ZMQ_ZAP_DOMAIN, domain, strlen(domain)) == 0 &&
            socket_set(router, ZMQ_CURVE_SERVER, *secret != 0) &&
            (!*secret || zmq_setsockopt(router, ZMQ_CURVE_SECRETKEY, secret, KEY_LENGTH) == 0) &&
            zmq_bind(router, endpoint) == 0) ||
           FAIL(problem, PROBLEM_DENIED, "%s", zmq_strerror(errno));
}

static bool listen_ipc(struct listeners *listeners, void *router, const char *endpoint,
                       const struct access *access, struct problem *problem) {
    int descriptor =
        ipc_listen(&listeners->files, endpoint + SCHEME_LENGTH, access->group, problem);
    if (descriptor < 0)
        return false;
    if (bind_with(router, endpoint, descriptor, LOCAL_DOMAIN, "", problem))
        return true;
    close(descriptor);
    return false;
}

static bool listen_tcp(void *router, const struct tcp_address *address, const struct access *access,
                       struct problem *problem) {
    char endpoint[ENDPOINT_SIZE];
    snprintf(endpoint, sizeof endpoint, "tcp://%s:%s", address->host, address->port);
    return bind_with(router, endpoint, -1, "tcp", access->secret.text, problem);
}

static bool listen_on(struct listeners *listeners, void *router, const char *endpoint,
                      const struct access *access, struct log *log, struct problem *problem) {
    struct tcp_address address = {0};
    if (!check_endpoint(endpoint, access, &address, problem) ||
        !(address.port ? listen_tcp(router, &address, access, problem)
                       : listen_ipc(listeners, router, endpoint, access, problem)))
        return name_endpoint(endpoint, problem);
    listeners->has_tcp |= address.port != NULL;
    char bound[ENDPOINT_SIZE] = ""; // with the port that the system chose
    zmq_getsockopt(router, ZMQ_LAST_ENDPOINT, bound, &(size_t){sizeof bound});
    log_unlimited(log, LOG_INFO, "listening on %s%s", bound,
                  address.port && *access->secret.text ? " with CURVE" : "");
    return true;
}

bool listen_all(struct listeners *listeners, void *router, const struct settings *settings,
                struct log *log, struct problem *problem) {
    struct access access;
    char usual[ENDPOINT_SIZE];
    if (!read_access(settings, &access, problem))
        return false;
    if (settings->listen.count == 0)
        return endpoint_default(usual, problem) &&
               listen_on(listeners, router, usual, &access, log, problem);
    for (size_t i = 0; i < settings->listen.count; i++)
        if (!listen_on(listeners, router, settings->listen.items[i], &access, log, problem))
            return false;
    return true;
}
