#include "client/cli/load/results.h"

#include "common/base/array.h"

void results_note_fault(struct run_results *results, const struct problem *fault) {
    if (!results->first_fault.message[0])
        results->first_fault = *fault;
}

void results_merge(struct run_results *results, const struct run_results *other) {
    results->sent += other->sent;
    for (int i = 0; i < RESULT_STATUS_COUNT; i++)
        results->statuses[i] += other->statuses[i];
    results->lost += other->lost;
    results->wrong += other->wrong;
    results->verified += other->verified;
    results->edits += other->edits;
    results->failed_edits += other->failed_edits;
    results->last_answer_ns = MAX(results->last_answer_ns, other->last_answer_ns);
    durations_merge(&results->latency, &other->latency);
    durations_merge(&results->send_delay, &other->send_delay);
    results_note_fault(results, &other->first_fault);
}
