// The sessions of the open connections, for telling an operator whose they are. Any thread may call
// these. The list has a lock, which no query takes on its way.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "common/base/list.h"
#include "common/wire/protocol.h"
#include "service/log.h"

struct session;

struct session_list {
    struct log *log; // for the debug lines of connections; may be NULL
    pthread_mutex_t lock;
    struct list entries; // by number
    uint64_t last_number;
};

// A session's part of the list, which is under that lock.
struct session_entry {
    struct list_node node;
    uint64_t number; // of its connection, from 1
    int64_t opened_ns;
    char name[MAX_NAME_BYTES + 1]; // the client's own, which is printable; or empty

    // The peer's, which last while it is listed.
    const char *address;
    const atomic_bool *has_rings;
};

void session_list_init(struct session_list *list);

void session_list_add(struct session *session, const char *address, const atomic_bool *has_rings);

// Harmless if it was never added. It keeps its number and its name.
void session_list_remove(struct session *session);

// The name has passed check_printable_name().
void session_set_name(struct session *session, const char *name, size_t length);

// For the log, like `connection 7 "match-12"`.
struct session_title {
    char text[MAX_NAME_BYTES + 40];
};

struct session_title session_title(const struct session *session);

// Visits up to `most` of those whose numbers are above `after`, with the lock held. Returns whether
// there are more.
bool session_list_each(struct session_list *list, uint64_t after, size_t most,
                       void (*visit)(void *context, const struct session *session), void *context);
