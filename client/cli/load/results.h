// What became of the requests of one run.
#pragma once

#include <wend/wend.h>

#include "client/cli/load/durations.h"
#include "common/base/problem.h"

enum { RESULT_STATUS_COUNT = WEND_ERROR + 1 };

// Counts are of queries, unless they say otherwise. All zero is empty.
struct run_results {
    uint64_t sent;
    uint64_t statuses[RESULT_STATUS_COUNT];
    uint64_t lost;  // the service never dealt with them
    uint64_t wrong; // answered twice, on another version, or not as the oracle has it
    uint64_t verified;
    uint64_t edits, failed_edits; // the second includes worlds that could not be restored
    int64_t last_answer_ns;       // from the start of the run
    struct durations latency;     // of answers, from when their queries were due
    struct durations send_delay;  // of batches: how late the tester itself was
    struct problem first_fault;   // its message is empty if there was none
};

void results_merge(struct run_results *results, const struct run_results *other);

// Keeps the first of them.
void results_note_fault(struct run_results *results, const struct problem *fault);

static inline uint64_t results_answered(const struct run_results *results) {
    return results->statuses[WEND_OK] + results->statuses[WEND_PARTIAL] +
           results->statuses[WEND_NO_PATH];
}

static inline bool results_has_faults(const struct run_results *results) {
    return results->lost || results->wrong || results->failed_edits ||
           results->statuses[WEND_ERROR];
}
