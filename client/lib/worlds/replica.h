// A world as the service holds it. It is created there from a snapshot, a piece at a time, and
// lasts until it is dropped or its connection ends.
#pragma once

#include "client/lib/requests/dispatcher.h"
#include "client/lib/worlds/world_type.h"

// What a client's replicas share.
struct replica_set {
    struct dispatcher *dispatcher;
    uint64_t last_number; // which goes into a name
    struct list drops;    // each `world.drop` that has not been answered
    size_t replay_count;  // see replay.h
};

void replica_set_init(struct replica_set *set, struct dispatcher *dispatcher);

// The connection has ended, so nothing is left to drop.
void replica_set_reset(struct replica_set *set);

// What all snapshots of a world have in common.
struct world_base {
    const struct client_world_type *type;
    char *map;        // its name on the wire, or NULL if there is none
    struct hash hash; // of the map, once the service has made the world
};

enum { REPLICA_NAME_SIZE = 24 };

struct replica {
    struct replica_set *set;
    const struct world_base *base;
    enum {
        REPLICA_ABSENT,
        REPLICA_DESCRIBING, // a piece is being written, or waits to be sent again
        REPLICA_REQUESTED,
        REPLICA_PRESENT,
    } state;

    uint64_t number; // 0 until it is first created, and again once it is dropped
    char name[REPLICA_NAME_SIZE];
    uint64_t version; // that it has once the service has read all that was sent

    size_t creation_bytes; // of the pieces that the service has taken, when it was last created

    // Until it is present.
    struct world_snapshot described;
    struct large_request piece;
    bool is_piece_written;
    bool is_partial; // the service has its first pieces
    struct description description;
};

// Begins the creation of an absent one.
void replica_begin(struct replica *replica, struct world_snapshot snapshot);

// Carries it on in a turn of `rpc`, which is then queued again, or awaits the reply. False if it
// can't be sent, which leaves it absent.
bool replica_create(struct replica *replica, struct rpc *rpc, struct failure *failure);

// Takes that reply. If the service is busy, or more pieces are due, `rpc` gets another turn. False
// if it refused, which leaves the replica absent.
bool replica_take_reply(struct replica *replica, struct rpc *rpc, struct rpc_reply *reply,
                        struct failure *failure);

// Has the service forget it, if it may have it. The queries that were sent are still answered.
void replica_drop(struct replica *replica);

// The connection has ended.
void replica_reset(struct replica *replica);
