// What every kind of world does: it keeps its versions, stays in step with the service, and is
// restored after a reconnect.
//
// Each request holds the version that it was asked on. So whatever the service has by the time
// that it is sent, or sent again, that version can be rebuilt there.
#pragma once

#include "client/lib/request.h"
#include "client/lib/shared_map.h"

struct upload;

// A snapshot is a world's content at one version. It never changes, and counts its owners.
struct world_kind {
    const char *name; // as in "a grid world"

    void (*retain)(void *snapshot);
    void (*release)(void *snapshot);

    // Its edits are copied from the game's into a form of `edit_size` bytes, which `edit_op` sends.
    const char *edit_op;
    size_t edit_size;
    bool (*copy_edit)(const void *edits, size_t index, void *copy, struct problem *problem);
    void (*pack_edit)(struct packer *packer, const void *copy);

    // The snapshot after such copies, or NULL if they are refused.
    void *(*apply)(void *snapshot, const void *copies, size_t count, struct problem *problem);

    // Adds the fields of `world.create` that make this snapshot, which is NULL before the first.
    // `world`, `map`, `hash` and `start_version` are there already. False when memory is short.
    bool (*describe)(void *snapshot, struct record create);

    // Asks the service for the map's outline or rows, with world_ask().
    void (*fetch)(struct wend_world *world, struct map_need need);
    map_checker *check;

    // The snapshot of version 0 over a map that is ready. NULL when memory is short.
    void *(*start)(struct shared_map *map, struct problem *problem);

    // Frees the struct that the world is the first member of. Its snapshots are gone by then.
    void (*free)(struct wend_world *world);
};

struct wend_world {
    const struct world_kind *kind;
    struct wend_client *client; // NULL for an offline world
    TAILQ_ENTRY(wend_world) link;
    uint64_t tag;

    char name[24];             // on the wire
    char *map;                 // on the wire, or NULL if it has none
    struct upload *upload;     // if the map is one
    struct hash hash;          // of the map, once the service has made the world
    struct shared_map *shared; // the map, or the part of it that has come
    size_t first_row;          // of the part that it awaits

    // The snapshots are NULL until the world is loaded.
    struct version current;   // with every edit so far
    struct version confirmed; // with those that need not be sent again

    bool on_service;       // this connection has made it
    uint64_t sent_version; // the service's version, once it has read all that was sent

    struct request_list requests;   // untaken, by ticket
    struct client_request *opening; // the game's request, until the world is first ready
    struct client_request *chore;   // what it awaits from the service
    size_t refusals;                // refused edits whose results are untaken
    struct failure failure;         // if it is of no more use
};

// Starts a zeroed world. `map` may be NULL, and so may `client`, for an offline world. A kind that
// needs nothing from the service calls world_loaded() next. Frees the world and returns NULL if
// memory is short or the client is closed.
struct wend_world *world_open(struct wend_world *world, const struct world_kind *kind,
                              struct wend_client *client, const char *map, uint64_t tag,
                              wend_ticket *ticket);

// Takes over a reference to the snapshot of version 0, and applies the edits made so far. False,
// and does nothing, if that is NULL.
bool world_loaded(struct wend_world *world, void *snapshot);

// The snapshot with every edit so far. NULL for no world, one of another kind, or one that is not
// loaded.
void *world_snapshot(const struct wend_world *world, const struct world_kind *kind,
                     struct problem *problem);

// Sends `op` on the world, with any fields that are added to the chore's body. The world fails if
// the reply is an error or `read` returns false, and also if this returns NULL.
struct client_request *world_ask(struct wend_world *world, const char *op, reply_reader *read);

// The readers of a fetch end with one of these. The first adds the reply's `image`, if it has one.
bool world_take_outline(struct wend_world *world, struct fields *reply, struct map_outline outline);
bool world_take_rows(struct wend_world *world, struct fields *reply, const char *field);

// Ends the world's requests, now and from now on, and tells the game.
void world_fail(struct wend_world *world, const struct failure *failure);
void world_fail_no_memory(struct wend_world *world);

// The public calls, for the edits of a kind.
wend_ticket world_edit(struct wend_world *world, const struct world_kind *kind, const void *edits,
                       size_t count, uint64_t tag);
bool world_edit_offline(struct wend_world *world, const struct world_kind *kind, const void *edits,
                        size_t count, struct wend_error *error);

// The rest is for the client's core.

// Makes a request one of the world's, at its current version. False if that ended the request.
bool world_admit(struct wend_world *world, struct client_request *request);

// Undoes that, when its result is taken or its world is closed. Harmless if it has no world.
void world_dismiss(struct client_request *request);

static inline bool world_is_ready(const struct wend_world *world) {
    return world->on_service && world->confirmed.snapshot;
}

// Takes the next step toward being ready, if one is due. Only while connected. Returns whether
// it got any further.
bool world_tend(struct wend_world *world);

// Adds all but `world` to a `world.create` that makes this version. The packer may fail.
void world_describe(const struct wend_world *world, struct version version, struct record create);

// Lets go of a version of the world.
void world_release_version(const struct wend_world *world, struct version *version);

// Ends an edit that stands, after any before it: as ok, or with `ending` unless that is NULL.
void edit_confirm(struct client_request *edit, const struct failure *ending);

// Ends an edit that was refused, and every request that counted on it.
void edit_roll_back(struct client_request *edit, const struct failure *failure);

// Parks an edit that had no effect, and every request that counted on it, to be sent again.
void edit_resend(struct client_request *edit);

// Whether an edit that was made before the request is still unanswered.
bool follows_open_edit(const struct client_request *request);
