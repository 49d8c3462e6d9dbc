// What one connection owns: its worlds and its uploads, by name. One thread at a time may call
// these, which the queue sees to.
#pragma once

#include <msgpack.h>

#include "common/base/hash_table.h"
#include "service/maps/uploads.h"
#include "service/session/resources.h"
#include "service/session/snapshot.h"

// An upload goes through three steps, and only the last is seen by other requests.
struct own_map {
    struct tiles tiles; // while its rows are read
    int32_t rows_read;
    struct upload *upload;     // while it is compiled
    struct served_map *served; // once it is ready
};

struct session {
    // Constant.
    struct resources *resources;
    bool is_local; // its peer can open this host's files
    struct quota *world_quota, *upload_quota, *profile_quota;
    upload_callback *wake; // for uploads to call, to have the commands that wait run again
    void *wake_context;

    struct hash_table worlds, maps;
    struct hash_table held_worlds, held_maps; // names whose requests wait behind an earlier one
};

bool session_init(struct session *session, struct resources *resources, bool is_local,
                  upload_callback *wake, void *wake_context);
void session_free(struct session *session);

// Where the world's current snapshot is kept.
struct snapshot **session_world(struct session *session, msgpack_object_str name,
                                struct problem *problem);

// Adds a world, whose snapshot the caller must fill in, or else drop the world.
struct snapshot **session_add_world(struct session *session, msgpack_object_str name,
                                    struct problem *problem);
void session_drop_world(struct session *session, msgpack_object_str name);

// An upload that is ready, or else a map of the catalog. Retained.
struct served_map *session_map(struct session *session, msgpack_object_str name,
                               struct problem *problem);

// NULL if this connection has no such upload.
struct own_map *session_own_map(struct session *session, msgpack_object_str name);
struct own_map *session_add_map(struct session *session, msgpack_object_str name,
                                struct problem *problem);
void session_drop_map(struct session *session, msgpack_object_str name);

// Visits the names of the uploads that are ready.
void session_each_map(struct session *session,
                      void (*visit)(void *context, const char *name, struct served_map *map),
                      void *context);

// While a command waits, so do the later requests that name its world or its map. Either name may
// be absent.
bool session_hold(struct session *session, msgpack_object_str world, msgpack_object_str map,
                  struct problem *problem);
bool session_holds(const struct session *session, msgpack_object_str world, msgpack_object_str map);
void session_release_holds(struct session *session);
