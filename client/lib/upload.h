// The maps that a game uploads, kept so that they can be uploaded again after a reconnect.
//
// One that the game drops stays on the service for as long as a world or a query uses it, since
// either may have to be made or sent again.
#pragma once

#include "client/lib/request.h"
#include "common/wire/protocol.h"

struct upload {
    struct wend_client *client;
    TAILQ_ENTRY(upload) link;
    size_t owners; // the game until it drops the map, and each world and request that uses it
    bool is_dropped;

    char name[MAX_NAME_BYTES + 1];
    char wire_name[MAX_NAME_BYTES + 1]; // the same, unless a dropped upload still has that
    struct parcel *put;                 // a batch of its `map.put` alone
    uint64_t put_id;                    // which that has, on every connection

    bool is_sent, on_service;       // on this connection
    struct client_request *putting; // the game's request, until the service first has the map
    struct failure failure;         // if it is of no more use
};

// Looks up a name that the game gave for a map. `upload` gets the upload of that name, retained, or
// NULL if it can only be one of the service's maps. False if it can be neither.
bool upload_resolve(struct wend_client *client, const char *name, struct upload **upload,
                    struct failure *failure);
void upload_release(struct upload *upload);

// Gives up the game's own reference.
void upload_drop(struct upload *upload);

// Sends it, if the service doesn't have it. Only while connected.
void upload_tend(struct upload *upload);

// The service has the map now, or with a failure never will. That may free the upload.
void upload_finish(struct upload *upload, const struct failure *failure);

// Copies a game's map, and checks all but its name and its letters.
bool map_from(const struct wend_map *given, struct wend_map *map, struct problem *problem);

// What a letter's fields stand for, with their defaults.
static inline const char *terrain_of(const struct wend_letter *letter) {
    return letter->terrain ? letter->terrain : TERRAIN_NAMES[TERRAIN_OPEN];
}

static inline enum obstacle obstacle_of(const struct wend_letter *letter) {
    return (enum obstacle)(letter->obstacle ? letter->obstacle - WEND_OBSTACLE_NONE : 0);
}
