// Replays each instance's edits on a copy of the map, and has the referee judge each answer on the
// version that it was asked on. This comes after a run, so that it doesn't disturb the timing.
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "client/cli/load/crowd.h"
#include "client/cli/load/referee.h"
#include "client/cli/output.h"

enum {
    MOST_JUDGES = 64,
    JUDGE_BYTES_PER_TILE = 16,
};
#define JUDGES_MEMORY (UINT64_C(2) << 30) // fewer threads work on a huge map

struct court {
    const struct crowd *crowd;
    bool was_interrupted; // before it began; an interrupt after that ends it
    atomic_size_t next_instance;
    pthread_mutex_t lock; // guards the rest
    struct score *score;
    struct progress_line progress;
    bool is_short_of_memory;
};

static void apply_edit(struct floor_plan *floor_plan, const struct edit *edit) {
    for (int32_t i = 0; i < edit->rect.width * edit->rect.height; i++) {
        struct point at = {edit->rect.x + i % edit->rect.width,
                           edit->rect.y + i / edit->rect.width};
        uint8_t *tile = &floor_plan->tiles.cells[floor_plan_index(floor_plan, at)];
        *tile = tile_make(edit->terrain == EDIT_KEEP ? tile_terrain(*tile) : edit->terrain,
                          edit->obstacle);
    }
}

// `fault` is NULL for an answer that is right.
static void count_verdict(struct court *court, const struct problem *fault) {
    pthread_mutex_lock(&court->lock);
    struct score *score = court->score;
    score->verified++;
    if (fault) {
        score->wrong++;
        score_note_fault(score, fault);
        court->is_short_of_memory |= fault->code == PROBLEM_TOO_LARGE;
    }
    if (progress_line_is_due(&court->progress))
        progress_line_show(&court->progress,
                           "verified %" PRIu64 " of %" PRIu64 ", %" PRIu64 " wrong",
                           score->verified, score_answered(score), score->wrong);
    pthread_mutex_unlock(&court->lock);
}

static void judge_instance(struct court *court, const struct instance *instance,
                           struct referee *referee, struct floor_plan *floor_plan) {
    memcpy(floor_plan->tiles.cells, instance->script->floor_plan.tiles.cells,
           tiles_count(&floor_plan->tiles));
    size_t applied = 0;
    for (size_t i = 0; i < instance->records.count; i++) {
        if (!court->was_interrupted && atomic_load(court->crowd->is_interrupted))
            return;
        const struct record *record = &instance->records.items[i];
        for (; applied < instance->log.count &&
               instance->log.items[applied].version <= record->version;
             applied++)
            apply_edit(floor_plan, &instance->log.items[applied].edit);
        if (!record->is_answered)
            continue;
        struct claim claim = {
            record->trip->from,
            record->trip->to,
            record->status,
            record->reason,
            record->cost,
            record->path_count ? &instance->paths.items[record->path_start] : NULL,
            record->path_count};
        struct problem fault;
        bool is_right = referee_judge(referee, floor_plan, &claim, &fault);
        if (!is_right)
            problem_locate(&fault, "instance %td, version %" PRIu64 ", %d,%d to %d,%d",
                           instance - court->crowd->instances + 1, record->version, claim.from.x,
                           claim.from.y, claim.to.x, claim.to.y);
        count_verdict(court, is_right ? NULL : &fault);
    }
}

static void *judge(void *argument) {
    struct court *court = argument;
    const struct crowd *crowd = court->crowd;
    struct floor_plan floor_plan = crowd->script->floor_plan;
    floor_plan.tiles.cells = malloc(tiles_count(&floor_plan.tiles));
    struct referee referee;
    struct problem problem;
    if (referee_init(&referee, &floor_plan, &problem) &&
        (floor_plan.tiles.cells || FAIL_NO_MEMORY(&problem)))
        for (size_t i; (i = atomic_fetch_add(&court->next_instance, 1)) < crowd->count;)
            judge_instance(court, &crowd->instances[i], &referee, &floor_plan);
    else
        count_verdict(court, &problem);
    referee_free(&referee);
    free(floor_plan.tiles.cells);
    return NULL;
}

static size_t count_judges(const struct crowd *crowd) {
    cpu_set_t cores;
    size_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    size_t fit =
        JUDGES_MEMORY / JUDGE_BYTES_PER_TILE / tiles_count(&crowd->script->floor_plan.tiles);
    return MIN(MIN(count, fit), MOST_JUDGES);
}

bool crowd_verify(const struct crowd *crowd, struct score *score, struct problem *problem) {
    struct court court = {.crowd = crowd,
                          .was_interrupted = atomic_load(crowd->is_interrupted),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .score = score};
    pthread_t others[MOST_JUDGES];
    size_t wanted = count_judges(crowd), started = 0;
    while (started + 1 < wanted && pthread_create(&others[started], NULL, judge, &court) == 0)
        started++;
    judge(&court);
    while (started > 0)
        pthread_join(others[--started], NULL);
    progress_line_clear(&court.progress);
    pthread_mutex_destroy(&court.lock);
    return !court.is_short_of_memory || FAIL_NO_MEMORY(problem);
}
