// What one connection owns: its worlds and its uploads, by name. One thread at a time may call
// these, which the queue sees to.
#pragma once

#include <msgpack.h>

#include "common/base/hash_table.h"
#include "common/ring/handshake.h"
#include "service/maps/uploads.h"
#include "service/session/resources.h"
#include "service/session/snapshot.h"

struct session {
    // Constant.
    struct resources *resources;
    bool is_local;                // its peer can open this host's files
    char ring_key[RING_KEY_SIZE]; // with which its peer can get rings, or empty
    struct quota *world_quota, *profile_quota;

    struct connection_counters counters;
    struct garbage garbage; // any thread may add to it
    struct uploader uploader;
    struct hash_table worlds, maps;
    struct hash_table held_worlds, held_maps; // names whose requests wait behind an earlier one
    bool holds_all;                           // for want of memory to hold a name in

    struct session_entry entry; // the session list's
};

// `on_upload` is how its owner learns that the commands which wait should be run again.
bool session_init(struct session *session, struct resources *resources, bool is_local,
                  upload_callback *on_upload, void *context);

// Drops one of its worlds or uploads. False if it has none.
bool session_drop_any(struct session *session);

void session_free(struct session *session);

// Where the world's current snapshot is kept.
struct snapshot **session_world(struct session *session, msgpack_object_str name,
                                struct problem *problem);

// Adds a world with a NULL snapshot. The caller holds its name until it fills that in, or drops it.
struct snapshot **session_add_world(struct session *session, msgpack_object_str name,
                                    struct problem *problem);
void session_drop_world(struct session *session, msgpack_object_str name);

// An upload that is ready, or else a map of the catalog. Retained.
struct served_map *session_map(struct session *session, msgpack_object_str name,
                               struct problem *problem);

// Where this connection's upload of that name is kept, or NULL if it has none.
struct served_map **session_own_map(struct session *session, msgpack_object_str name);

// Adds one that is NULL, like session_add_world().
struct served_map **session_add_map(struct session *session, msgpack_object_str name,
                                    struct problem *problem);
void session_drop_map(struct session *session, msgpack_object_str name);

// Visits the names of the uploads that are ready.
void session_each_map(struct session *session,
                      void (*visit)(void *context, const char *name, struct served_map *map),
                      void *context);

// While a command waits, so do the later requests that name its world or its map. Either name may
// be absent.
void session_hold(struct session *session, msgpack_object_str world, msgpack_object_str map);
bool session_holds(const struct session *session, msgpack_object_str world, msgpack_object_str map);
void session_release_holds(struct session *session);
