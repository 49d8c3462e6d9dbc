// The service as a library. A request goes down the first five folders, and its reply comes back.
//
//     transport/  what carries frames: ZeroMQ's sockets, and rings in shared memory
//     front/      connections; frames become jobs
//     queue/      admission, fair slices of work, and the workers that run them
//     ops/        a request's life, and a handler for each op
//     session/    what a connection owns, and what a request works in
//     maps/       the catalog, its cache on disk, and uploads
//     settings/   the table of flags, and the configuration file
//
// http/ and daemon/ stand on top of this header, and make it into wendd.
#pragma once

#include "service/maps/catalog.h"
#include "service/stats.h"

struct service;

// All of these outlive the service.
struct service_options {
    const struct settings *settings;
    struct log *log; // may be NULL
    struct catalog *catalog;
    void *zmq;           // a ZeroMQ context. Terminate it after service_free(), to flush replies.
    bool default_socket; // whether to listen there when the settings name no endpoint
    void (*read_memory)(struct memory_stats *memory); // the allocator's figures; may be NULL
};

// Holds the endpoints and the key files to the rules, and binds nothing.
bool service_check(const struct settings *settings, struct problem *problem);

// Listens, and queues requests until service_start(). A service on ipc or TCP raises the process's
// soft limit of descriptors, and takes the context's one ZAP endpoint. Its threads block signals.
// The problem is `invalid` if a setting is wrong, and anything else if the host is in the way.
struct service *service_new(const struct service_options *options, struct problem *problem);

// Starts the workers, once the catalog is loaded.
bool service_start(struct service *service, struct problem *problem);

// Refuses new queries, gives those in flight `stop_ms` to finish, answers the rest as busy, and
// ends its threads. service_stats() still works afterwards.
void service_stop(struct service *service);

// Stops it first if need be, and closes its sockets.
void service_free(struct service *service);

// Any thread may call the rest.

// An inproc:// endpoint in the service's context. Its peers are clients like any other.
const char *service_inproc_endpoint(const struct service *service);

// Has the list of allowed client keys read again. Open connections stay.
void service_reload_keys(struct service *service);

// Call it after catalog_reload(), so that the clients which watch the maps are told.
void service_announce_reload(struct service *service);

// False if the thread that serves the sockets has been stuck for seconds, or has ended.
bool service_is_alive(struct service *service);

void service_stats(struct service *service, struct service_stats *stats);
