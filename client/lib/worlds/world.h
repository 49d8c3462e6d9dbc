// A world in the client. It keeps its versions, and sends its queries and edits in order.
//
// An edit applies here at once, and is rolled back if the service refuses it. Each open request
// holds the snapshot that it was asked on, so it can be answered on that whatever comes between.
#pragma once

#include "client/lib/worlds/replay.h"
#include "client/lib/worlds/world_map.h"
#include "common/wire/world_file.h"

// The worlds of one client.
struct world_set {
    struct request_table *requests;
    struct upload_set *uploads;
    struct map_cache *maps;
    bool download_maps;
    struct replica_set replicas;
    struct list all;
    size_t count;
};

// What a world begins with in place of its bare map.
struct world_loading {
    struct saved_world saved;
    bool takes_changed_map;
};

struct client_world {
    struct world_set *set; // NULL for an offline world
    struct list_node in_set;
    struct wend_world *handle; // what results name it by
    uint64_t tag;

    struct world_map map;
    struct world_loading *loading; // until the map has come. The world frees it
    struct client_request *moving; // the game's request to move it: see move.h

    // See reloads.h.
    bool may_be_outdated;
    struct hash reported_hash;

    struct world_snapshot confirmed; // with the edits that need not be sent again
    struct world_snapshot current;   // with every edit so far. Once it has content it is loaded

    // The requests that were made before the map came get their content in slices.
    struct world_request *unbound; // the first that has none
    struct world_snapshot binding; // what that one gets

    struct replica replica;
    struct replay replay;
    struct rpc setup; // creates the replica, and then loads the world

    struct list open;               // its queries and edits that have not ended, by ticket
    struct list held;               // the rpcs of those that must wait
    struct world_request *stalled;  // an edit that was busy, and that the later requests wait for
    struct list others;             // its other requests, whose results name it
    struct client_request *opening; // the game's request, until it is first ready
    size_t refusals;                // refused edits whose results are untaken
    struct failure failure;         // if it is of no more use
};

static inline struct dispatcher *world_dispatcher(const struct client_world *world) {
    return world->set->requests->dispatcher;
}

// Whether it has its content, and the service has it too.
static inline bool client_world_is_ready(const struct client_world *world) {
    return world->replica.state == REPLICA_PRESENT && world->current.content;
}

void world_set_init(struct world_set *set, struct request_table *requests,
                    struct upload_set *uploads, struct map_cache *maps, bool download_maps);

// NULL if there is no such world.
struct client_world *world_set_first(const struct world_set *set);
struct client_world *world_set_next(const struct client_world *world);

// Asserts the invariants of every world. Only debug builds have it.
void world_set_validate(const struct world_set *set);

// Starts a world that is offline, and has no content yet.
void client_world_init(struct client_world *world, const struct client_world_type *type,
                       struct wend_world *handle);

// Gives such a world its first snapshot, and a reference to it.
void client_world_load(struct client_world *world, struct world_snapshot snapshot);

// Makes a request or an event one whose result names the world. Accepts NULL.
void client_world_adopt(struct client_world *world, struct client_request *request);

// The content with every edit so far. NULL for no world, one of another type, or one that is not
// loaded.
void *client_world_content(const struct client_world *world, const struct client_world_type *type,
                           struct problem *problem);

// Makes a plain query one of the world's, at its current version. False if that ended the query.
bool client_world_admit(struct client_world *world, struct world_request *query);

// Whether such a query could be sent now, since all the edits that it must see have been.
bool client_world_can_send(const struct client_world *world, const struct world_request *query);

// Applies the game's edits, and starts their request. Returns its ticket, or 0.
wend_ticket client_world_edit(struct client_world *world, const struct edit_form *form,
                              const void *edits, size_t count, uint64_t tag);
bool client_world_edit_offline(struct client_world *world, const struct edit_form *form,
                               const void *edits, size_t count, struct problem *problem);

// Gives one more of the requests that were made before the map came its content. After the last,
// the world is loaded.
void client_world_bind_next(struct client_world *world);

// These end its open edits as ok, and all its open requests with a failure.
void client_world_confirm_edits(struct client_world *world);
void client_world_fail_requests(struct client_world *world, const struct failure *failure);
