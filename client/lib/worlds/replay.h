// Answers the queries that a world's edits have overtaken: those that were refused as busy, or lost
// with a connection, after the service's world had moved on.
//
// They go to a second replica, which is created at the oldest of their versions. From there it is
// sent the game's own edits again, with each query at its version. It can't go back, so a query
// that it has passed waits for the next round, as in a disk's circular scan. Only a new round sends
// the whole world, and it waits for a time that grows with the bytes that the last one took.
#pragma once

#include "client/lib/requests/request_table.h"
#include "client/lib/worlds/replica.h"

// A query or an edit of a world.
struct world_request {
    struct client_request request;
    struct world_snapshot asked_on;
    struct heap_node in_replay;
    uint64_t replica_number; // of the one that it was last sent to
};

// Adds it to the batch, as a request on the replica, which is at its version.
bool world_request_write(struct world_request *self, const struct replica *replica,
                         struct problem *problem);

// The bodies of the latest confirmed edits. The first took the world from `first_version` to the
// next, and the last took it to its confirmed version.
struct edit_log {
    ARRAY_OF(struct packer);
    uint64_t first_version;
    size_t bytes;
};

struct replay {
    struct replica replica;
    struct rpc rpc;
    struct edit_log log;
    uint64_t oldest_version; // that a query of the world may still need

    struct heap ahead;  // queries for this round, by ticket
    struct list behind; // the rpcs of those for the next
    int64_t next_round_at;
    int64_t used_at;
};

// `version` is the world's confirmed one.
void replay_init(struct replay *replay, struct replica_set *set, const struct world_base *base,
                 uint64_t version);

// Drops its replica, and frees what it holds. Its queries have ended.
void replay_close(struct replay *replay);

// The connection has ended, and its queries are queued again.
void replay_reset(struct replay *replay);

// Takes a query, and sends it in time.
void replay_add(struct replay *replay, struct world_request *query);

// Call it before a request ends or its rpc is moved. Harmless if the replay doesn't have it.
void replay_remove(struct replay *replay, struct world_request *query);

// Takes the reply to a query that it has sent.
void replay_receive(struct replay *replay, struct world_request *query, struct rpc_reply *reply);

// Takes over the body of each edit as it is confirmed.
void replay_log_edit(struct replay *replay, struct packer *body);

// No open request is older than this, so the edits before it can go.
void replay_set_oldest(struct replay *replay, uint64_t version);

static inline uint64_t edit_log_end(const struct edit_log *log) {
    return log->first_version + log->count;
}
