#include "client/lib/transport/resolver.h"

#include <arpa/inet.h>
#include <assert.h>
#include <ctype.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/base/thread.h"
#include "common/base/refcount.h"

enum { MAX_ADDRESSES = 16, ADDRESS_SIZE = 64 };

struct lookup {
    refcount owners;
    char endpoint[ENDPOINT_SIZE];
    atomic_bool is_done; // its thread has written the rest
    int error;           // of getaddrinfo()
    size_t count;
    char addresses[MAX_ADDRESSES][ADDRESS_SIZE];
};

// An endpoint's host, which may follow a source address and a semicolon.
struct host {
    char name[ENDPOINT_SIZE];
    int start;        // in the endpoint
    const char *port; // with its colon
};

static bool find_host(const char *endpoint, struct host *host) {
    const char *start = endpoint_after_scheme(endpoint, "tcp://");
    if (!start)
        return false;
    const char *semicolon = strrchr(start, ';');
    start = semicolon ? semicolon + 1 : start;
    host->start = (int)(start - endpoint);
    host->port = start;
    while (isalnum((unsigned char)*host->port) || (*host->port && strchr(".-_", *host->port)))
        host->port++;
    snprintf(host->name, sizeof host->name, "%.*s", (int)(host->port - start), start);
    return isalnum((unsigned char)*start) && host->port[0] == ':' &&
           isdigit((unsigned char)host->port[1]) && !strchr(host->port + 1, ':');
}

bool endpoint_has_name(const char *endpoint) {
    struct host host;
    return find_host(endpoint, &host) && inet_pton(AF_INET, host.name, &(struct in_addr){0}) != 1;
}

static struct host host_of(const struct lookup *lookup) {
    struct host host = {0};
    find_host(lookup->endpoint, &host);
    return host;
}

static void add_addresses(struct lookup *lookup, const struct addrinfo *found, int family) {
    for (; found && lookup->count < MAX_ADDRESSES; found = found->ai_next)
        if (found->ai_family == family &&
            getnameinfo(found->ai_addr, found->ai_addrlen, lookup->addresses[lookup->count],
                        ADDRESS_SIZE, NULL, 0, NI_NUMERICHOST) == 0)
            lookup->count++;
}

static void *run_lookup(void *context) {
    struct lookup *lookup = context;
    struct host host = host_of(lookup);
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM}, *found;
    lookup->error = getaddrinfo(host.name, NULL, &wanted, &found);
    if (!lookup->error) {
        add_addresses(lookup, found, AF_INET);
        add_addresses(lookup, found, AF_INET6);
        freeaddrinfo(found);
    }
    lookup->is_done = true;
    lookup_release(lookup);
    return NULL;
}

static struct lookup *lookup_new(const char *endpoint, struct problem *problem) {
    struct lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    lookup->owners = 2; // the caller and the thread
    snprintf(lookup->endpoint, sizeof lookup->endpoint, "%s", endpoint);
    pthread_t thread;
    int error = thread_start_masked(&thread, run_lookup, lookup);
    if (error) {
        problem_set(problem, PROBLEM_TOO_LARGE, "can't start a thread: %s", strerror(error));
        free(lookup);
        return NULL;
    }
    pthread_detach(thread);
    return lookup;
}

struct lookup *lookup_start(struct resolver *resolver, const char *endpoint,
                            struct problem *problem) {
    assert(endpoint_has_name(endpoint));
    pthread_mutex_lock(&resolver->lock);
    struct lookup *lookup = resolver->latest;
    if (!lookup || lookup->is_done || strcmp(lookup->endpoint, endpoint) != 0) {
        lookup_release(lookup);
        resolver->latest = lookup = lookup_new(endpoint, problem);
    }
    if (lookup)
        refcount_retain(&lookup->owners);
    pthread_mutex_unlock(&resolver->lock);
    return lookup;
}

void lookup_release(struct lookup *lookup) {
    if (lookup && refcount_release(&lookup->owners))
        free(lookup);
}

enum progress lookup_result(const struct lookup *lookup, size_t turn, char endpoint[ENDPOINT_SIZE],
                            struct problem *problem) {
    if (!lookup->is_done)
        return PROGRESS_PAUSED;
    if (!lookup->count) {
        problem_set(problem, PROBLEM_INVALID, "can't look up its host: %s",
                    gai_strerror(lookup->error ? lookup->error : EAI_NONAME));
        return PROGRESS_FAILED;
    }
    struct host host = host_of(lookup);
    const char *address = lookup->addresses[turn % lookup->count];
    snprintf(endpoint, ENDPOINT_SIZE, strchr(address, ':') ? "%.*s[%s]%s" : "%.*s%s%s", host.start,
             lookup->endpoint, address, host.port);
    return PROGRESS_DONE;
}

void resolver_init(struct resolver *resolver) {
    *resolver = (struct resolver){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void resolver_free(struct resolver *resolver) {
    lookup_release(resolver->latest);
    pthread_mutex_destroy(&resolver->lock);
}
