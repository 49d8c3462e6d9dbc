#include "client/cli/load/verify.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "client/cli/load/oracle.h"
#include "client/cli/output.h"

enum {
    MOST_THREADS = 64,
    THREAD_BYTES_PER_TILE = 16,
};
#define THREADS_MEMORY (UINT64_C(2) << 30) // fewer threads work on a huge map

struct verification {
    const struct instance_set *set;
    bool was_interrupted; // before it began; an interrupt after that ends it
    atomic_size_t next_instance;
    pthread_mutex_t lock; // guards the rest
    struct run_results *results;
    struct progress_line progress;
    bool is_short_of_memory;
};

static void apply_edit(struct reference_grid *grid, const struct edit *edit) {
    for (int32_t i = 0; i < edit->rect.width * edit->rect.height; i++) {
        struct point at = {edit->rect.x + i % edit->rect.width,
                           edit->rect.y + i / edit->rect.width};
        uint8_t *tile = &grid->tiles.cells[reference_grid_index(grid, at)];
        *tile = tile_make(edit->terrain == EDIT_KEEP ? tile_terrain(*tile) : edit->terrain,
                          edit->obstacle);
    }
}

// `fault` is NULL for an answer that is right.
static void count_checked(struct verification *verification, const struct problem *fault) {
    pthread_mutex_lock(&verification->lock);
    struct run_results *results = verification->results;
    results->verified++;
    if (fault) {
        results->wrong++;
        results_note_fault(results, fault);
        verification->is_short_of_memory |= fault->code == PROBLEM_TOO_LARGE;
    }
    if (progress_line_is_due(&verification->progress))
        progress_line_show(&verification->progress,
                           "verified %" PRIu64 " of %" PRIu64 ", %" PRIu64 " wrong",
                           results->verified, results_answered(results), results->wrong);
    pthread_mutex_unlock(&verification->lock);
}

static void verify_instance(struct verification *verification, const struct instance *instance,
                            struct oracle *oracle, struct reference_grid *grid) {
    memcpy(grid->tiles.cells, instance->script->grid.tiles.cells, tiles_count(&grid->tiles));
    size_t applied = 0;
    for (size_t i = 0; i < instance->records.count; i++) {
        if (!verification->was_interrupted && atomic_load(verification->set->is_interrupted))
            return;
        const struct recorded_query *record = &instance->records.items[i];
        for (; applied < instance->log.count &&
               instance->log.items[applied].version <= record->version;
             applied++)
            apply_edit(grid, &instance->log.items[applied].edit);
        if (!record->is_answered)
            continue;
        struct checked_answer answer = {
            record->trip->from,
            record->trip->to,
            record->status,
            record->reason,
            record->cost,
            record->path_count ? &instance->paths.items[record->path_start] : NULL,
            record->path_count};
        struct problem fault;
        bool is_right = oracle_check(oracle, grid, &answer, &fault);
        if (!is_right)
            problem_locate(&fault, "instance %td, version %" PRIu64 ", %d,%d to %d,%d",
                           instance - verification->set->instances + 1, record->version,
                           answer.from.x, answer.from.y, answer.to.x, answer.to.y);
        count_checked(verification, is_right ? NULL : &fault);
    }
}

static void *verify_instances(void *argument) {
    struct verification *verification = argument;
    const struct instance_set *set = verification->set;
    struct reference_grid grid = set->script->grid;
    grid.tiles.cells = malloc(tiles_count(&grid.tiles));
    struct oracle oracle;
    struct problem problem;
    if (oracle_init(&oracle, &grid, &problem) && (grid.tiles.cells || FAIL_NO_MEMORY(&problem)))
        for (size_t i; (i = atomic_fetch_add(&verification->next_instance, 1)) < set->count;)
            verify_instance(verification, &set->instances[i], &oracle, &grid);
    else
        count_checked(verification, &problem);
    oracle_free(&oracle);
    free(grid.tiles.cells);
    return NULL;
}

static size_t count_threads(const struct instance_set *set) {
    cpu_set_t cores;
    size_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    size_t fit = THREADS_MEMORY / THREAD_BYTES_PER_TILE / tiles_count(&set->script->grid.tiles);
    return MIN(MIN(count, fit), MOST_THREADS);
}

bool verify_run(const struct instance_set *set, struct run_results *results,
                struct problem *problem) {
    struct verification verification = {.set = set,
                                        .was_interrupted = atomic_load(set->is_interrupted),
                                        .lock = PTHREAD_MUTEX_INITIALIZER,
                                        .results = results};
    pthread_t others[MOST_THREADS];
    size_t wanted = count_threads(set), started = 0;
    while (started + 1 < wanted &&
           pthread_create(&others[started], NULL, verify_instances, &verification) == 0)
        started++;
    verify_instances(&verification);
    while (started > 0)
        pthread_join(others[--started], NULL);
    progress_line_clear(&verification.progress);
    pthread_mutex_destroy(&verification.lock);
    return !verification.is_short_of_memory || FAIL_NO_MEMORY(problem);
}
