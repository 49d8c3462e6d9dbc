// The maps that a game uploads, kept so that they can be uploaded again after a reconnect.
//
// One that the game drops stays on the service for as long as a world or a query uses it, since
// either may have to be made or sent again.
#pragma once

#include "client/lib/requests/request_table.h"
#include "common/wire/protocol.h"

struct upload_set {
    struct request_table *requests;
    struct list all;      // oldest first
    uint64_t last_number; // which goes into a made-up name
};

struct client_upload {
    struct upload_set *set;
    struct list_node in_set;
    size_t owners; // the game until it drops the map, and each world and request that uses it
    bool is_dropped;

    char name[MAX_NAME_BYTES + 1];
    char wire_name[MAX_NAME_BYTES + 1]; // the same, unless a dropped upload is still used by that
    struct large_request put;

    struct rpc rpc;   // its `map.put`, or its `map.drop` once it has no owners
    bool is_present;  // on this connection
    struct list held; // the rpcs that wait for it to be present, or to be gone

    struct list requests;           // the open ones that use it
    struct client_request *putting; // the game's request, until the service first has the map
    struct failure failure;         // if it is of no more use
};

void upload_set_init(struct upload_set *set, struct request_table *requests);

// The connection has ended, so each upload lines up to be sent again.
void upload_set_reset(struct upload_set *set);

// After the connection, the worlds and the requests have ended.
void upload_set_free(struct upload_set *set);

// These start the game's requests. NULL if memory is short or the client is closed.
struct client_request *upload_put(struct upload_set *set, const struct wend_map *map, uint64_t tag);
struct client_request *upload_drop(struct upload_set *set, const char *name, uint64_t tag);

// Looks up a name that the game gave for a map. `upload` gets the upload of that name, retained, or
// NULL if it can only be one of the service's maps. False if it can be neither.
bool upload_resolve(struct upload_set *set, const char *name, struct client_upload **upload,
                    struct failure *failure);

// Accepts NULL.
void upload_release(struct client_upload *upload);

// Gives a plain query its `map`. If that is an upload, the query will wait for it. False if that
// ended the query.
bool upload_admit(struct upload_set *set, struct client_request *query, const char *map);

// False if the service doesn't have it yet. Then the rpc gets another turn once it has, or once
// the upload has failed.
bool upload_await(struct client_upload *upload, struct rpc *rpc);
