// Replays each instance's edits on a copy of the map, and has the oracle check each answer on the
// version that it was asked on. This comes after a run, so that it doesn't disturb the timing.
#pragma once

#include "client/cli/load/instance_set.h"

// Checks each answer of the last run, on every core.
bool verify_run(const struct instance_set *set, struct run_results *results,
                struct problem *problem);
