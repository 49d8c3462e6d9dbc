// Where the HTTP server listens, and which names a browser may know it by.
#pragma once

#include "service/settings/settings.h"

enum { HOST_SIZE = 256 }; // with the terminator

struct address {
    char host[HOST_SIZE]; // as given, without brackets
    int port;
    bool is_loopback;
};

// Reads HOST:PORT or [IPV6]:PORT. A HOST of * or nothing means every IPv4 address.
bool address_parse(const char *text, struct address *address, struct problem *problem);

// A listening socket, or -1. Fills in `is_loopback`, and the port if it was 0.
int address_listen(struct address *address, struct problem *problem);

// Whether a Host header names this server. Any site can point a name of its own at our address, so
// a name must be localhost, the one in `address` or one of `names`. The port may be a tunnel's.
bool address_is_own_host(const struct address *address, const struct texts *names,
                         const char *header);

// Whether an Origin header is that of a page from `host`.
bool is_same_origin(const char *origin, const char *host);
