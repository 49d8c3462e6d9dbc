// What the parts that read a scenario file share.
#pragma once

#include <math.h>

#include "client/cli/simulate/json_fields.h"
#include "client/cli/simulate/simulation.h"

enum { MAX_SECONDS = 86400, MAX_TEAM = 63 };

struct scenario_reader {
    struct simulation *simulation;
    json_t *numbers;            // of the actors, by id
    struct wend_world *scratch; // on which edits are tried out
    struct wend_error error;
    struct problem *problem;
};

// Reads an item of `edits` into the simulation's actions.
bool scenario_read_edit(struct scenario_reader *loader, json_t *item, size_t number);

static inline uint32_t tick_at(double seconds) {
    return (uint32_t)lround(seconds * TICKS_PER_SECOND);
}
