// One simulated game instance: a connection, and a world that it edits and finds routes in.
#pragma once

#include "client/cli/load/reference_grid.h"
#include "client/cli/load/results.h"
#include "client/cli/scen_file.h"
#include "common/grid/grid.h"

// What all instances do. It doesn't change while they run.
struct script {
    struct reference_grid grid; // the map before any edit
    struct trips trips;
    struct wend_query query; // all but the world, the trip and the tag
    int64_t batch;           // queries in a frame
    int64_t edit_every;      // queries between edits; 0 for none
    bool verify;             // keep what the oracle needs
};

// A query and its answer, for the oracle.
struct recorded_query {
    const struct trip *trip;
    uint64_t version; // of the world, when it was asked
    uint64_t cost;
    size_t path_start, path_count; // in the instance's `paths`
    enum wend_status status;
    enum wend_reason reason;
    bool has_ended, is_answered;
};

struct logged_edit {
    uint64_t version; // the one that it helped to make
    struct edit edit;
};

enum { STANDING_CHANGES = 8 }; // a new one undoes the oldest, so a world stays small

struct instance {
    const struct script *script;
    struct wend_client *client;
    struct wend_world *world;
    uint64_t random;
    int64_t until_edit; // queries
    uint64_t change_count;
    struct rect changes[STANDING_CHANGES];

    // Of the current run. A query's tag is its number in the run, on this instance.
    uint64_t sent, ended, answered;
    int64_t latency_sum_ns;

    // With `verify`. The log goes back to the start of the world.
    struct {
        ARRAY_OF(struct recorded_query);
    } records;
    struct points paths;
    struct {
        ARRAY_OF(struct logged_edit);
    } log;
};

void instance_free(struct instance *instance);
void instance_start_run(struct instance *instance);

// Builds something, and takes down the oldest thing that it built. These three return false when
// memory is short.
bool instance_edit(struct instance *instance);

// Sends a batch of queries as one frame, with the edits that are due among them.
bool instance_send(struct instance *instance, struct run_results *results);

// Counts a result of any kind. `latency_ns` matters for the answer to a query.
bool instance_take(struct instance *instance, const struct wend_result *result, int64_t latency_ns,
                   struct run_results *results);
