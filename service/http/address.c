#include "service/http/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Copies the host of HOST[:PORT] or [IPV6][:PORT]. Returns what follows it, or NULL if it is
// neither.
static const char *split_host(const char *text, char host[HOST_SIZE]) {
    bool bracketed = *text == '[';
    text += bracketed;
    size_t length = strcspn(text, bracketed ? "]" : ":");
    if (length >= HOST_SIZE || (bracketed && !text[length]))
        return NULL;
    memcpy(host, text, length);
    host[length] = '\0';
    return text + length + bracketed;
}

// The number in ":PORT", or -1.
static int read_port(const char *text) {
    if (*text++ != ':')
        return -1;
    size_t digits = strspn(text, "0123456789");
    long port = digits && !text[digits] ? strtol(text, NULL, 10) : -1;
    return port <= UINT16_MAX ? (int)port : -1;
}

bool address_parse(const char *text, struct address *address, struct problem *problem) {
    const char *rest = split_host(text, address->host);
    if (!rest || (address->port = read_port(rest)) < 0)
        return FAIL(problem, PROBLEM_INVALID, "http: '%s' is not HOST:PORT, such as 127.0.0.1:7800",
                    text);
    if (!address->host[0] || strcmp(address->host, "*") == 0)
        snprintf(address->host, HOST_SIZE, "0.0.0.0");
    return true;
}

enum literal { NO_LITERAL, LOOPBACK_LITERAL, OTHER_LITERAL };

static enum literal classify(const char *host) {
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, host, &four) == 1)
        return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET ? LOOPBACK_LITERAL : OTHER_LITERAL;
    if (inet_pton(AF_INET6, host, &six) == 1)
        return IN6_IS_ADDR_LOOPBACK(&six) ? LOOPBACK_LITERAL : OTHER_LITERAL;
    return NO_LITERAL;
}

static bool note_binding(int listener, struct address *address) {
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[HOST_SIZE], port[8];
    if (getsockname(listener, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    address->is_loopback = classify(host) == LOOPBACK_LITERAL;
    address->port = (int)strtol(port, NULL, 10);
    return true;
}

// Of a name's addresses, an IPv4 one is what most clients will try.
static const struct addrinfo *choose(const struct addrinfo *found) {
    for (const struct addrinfo *each = found; each; each = each->ai_next)
        if (each->ai_family == AF_INET)
            return each;
    return found;
}

int address_listen(struct address *address, struct problem *problem) {
    char port[8];
    snprintf(port, sizeof port, "%d", address->port);
    struct addrinfo wanted = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found;
    int error = getaddrinfo(address->host, port, &wanted, &found);
    if (error) {
        problem_set(problem, error == EAI_AGAIN ? PROBLEM_DENIED : PROBLEM_INVALID, "http: %s: %s",
                    address->host, gai_strerror(error));
        return -1;
    }
    const struct addrinfo *chosen = choose(found);
    int listener = socket(chosen->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(listener, chosen->ai_addr, chosen->ai_addrlen) || listen(listener, SOMAXCONN) ||
        !note_binding(listener, address)) {
        problem_set(problem, PROBLEM_DENIED, "http: can't listen on port %s of %s: %s", port,
                    address->host, strerror(errno));
        if (listener >= 0)
            close(listener);
        listener = -1;
    }
    freeaddrinfo(found);
    return listener;
}

bool address_is_own_host(const struct address *address, const struct texts *names,
                         const char *header) {
    char host[HOST_SIZE];
    const char *rest = split_host(header, host);
    if (!rest || (*rest && read_port(rest) < 0))
        return false;
    for (size_t i = 0; i < names->count; i++)
        if (strcasecmp(host, names->items[i]) == 0)
            return true;
    enum literal literal = classify(host);
    return literal == LOOPBACK_LITERAL || (literal == OTHER_LITERAL && !address->is_loopback) ||
           strcasecmp(host, "localhost") == 0 || strcasecmp(host, address->host) == 0;
}

bool is_same_origin(const char *origin, const char *host) {
    static const char *const SCHEMES[] = {"http://", "https://"};
    for (size_t i = 0; i < COUNT_OF(SCHEMES); i++)
        if (strncmp(origin, SCHEMES[i], strlen(SCHEMES[i])) == 0)
            return strcasecmp(origin + strlen(SCHEMES[i]), host) == 0;
    return false;
}
