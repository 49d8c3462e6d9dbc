// What became of the requests of one run.
#pragma once

#include <wend/wend.h>

#include "client/cli/load/durations.h"
#include "common/base/problem.h"

enum { ENDING_COUNT = WEND_ERROR + 1 };

// Counts are of queries, unless they say otherwise. All zero is empty.
struct score {
    uint64_t sent;
    uint64_t statuses[ENDING_COUNT];
    uint64_t lost;  // the service never dealt with them
    uint64_t wrong; // answered twice, on another version, or not as the referee has it
    uint64_t verified;
    uint64_t edits, failed_edits; // the second includes worlds that could not be restored
    int64_t last_answer_ns;       // from the start of the run
    struct durations latency;     // of answers, from when their queries were due
    struct durations send_delay;  // of batches: how late the tester itself was
    struct problem first_fault;   // its message is empty if there was none
};

void score_merge(struct score *score, const struct score *other);

// Keeps the first of them.
void score_note_fault(struct score *score, const struct problem *fault);

static inline uint64_t score_answered(const struct score *score) {
    return score->statuses[WEND_OK] + score->statuses[WEND_PARTIAL] + score->statuses[WEND_NO_PATH];
}

static inline bool score_has_faults(const struct score *score) {
    return score->lost || score->wrong || score->failed_edits || score->statuses[WEND_ERROR];
}
