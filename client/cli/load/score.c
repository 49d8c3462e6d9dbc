#include "client/cli/load/score.h"

#include "common/base/array.h"

void score_note_fault(struct score *score, const struct problem *fault) {
    if (!score->first_fault.message[0])
        score->first_fault = *fault;
}

void score_merge(struct score *score, const struct score *other) {
    score->sent += other->sent;
    for (int i = 0; i < ENDING_COUNT; i++)
        score->statuses[i] += other->statuses[i];
    score->lost += other->lost;
    score->wrong += other->wrong;
    score->verified += other->verified;
    score->edits += other->edits;
    score->failed_edits += other->failed_edits;
    score->last_answer_ns = MAX(score->last_answer_ns, other->last_answer_ns);
    durations_merge(&score->latency, &other->latency);
    durations_merge(&score->send_delay, &other->send_delay);
    score_note_fault(score, &other->first_fault);
}
