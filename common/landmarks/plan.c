// Each region's landmarks are chosen on the sketch. Candidates are spread evenly over the region,
// and those are kept that best bound the distances between all of them.
#include "common/landmarks/plan.h"

#include "common/base/bucket_queue.h"
#include "common/landmarks/sketch.h"

enum { MOST_CANDIDATES = 128, SITES_PER_CANDIDATE = 4 };

#define UNSEEN UINT64_MAX

struct chooser {
    struct sketch sketch;
    struct bucket_queue queue;
    struct {
        ARRAY_OF(uint32_t);
    } region;            // its sites
    uint64_t *distances; // by site: from the last one measured
    uint64_t *spread;    // by site: from the nearest candidate
    uint64_t longest;    // over all regions

    uint32_t count, candidates[MOST_CANDIDATES];
    uint64_t exact[MOST_CANDIDATES][MOST_CANDIDATES]; // between candidates, up to the diagonal
    int16_t apart[MOST_CANDIDATES][MOST_CANDIDATES];  // the same, whole, and scaled to fit
    int16_t bound[MOST_CANDIDATES][MOST_CANDIDATES];  // what the landmarks so far make of it
};

// Measures from a site, and lists its region, nearest first.
static bool measure_from(struct chooser *chooser, uint32_t origin) {
    const struct sketch *sketch = &chooser->sketch;
    uint64_t *distances = chooser->distances;
    for (size_t i = 0; i < chooser->region.count; i++)
        distances[chooser->region.items[i]] = UNSEEN;
    chooser->region.count = 0;
    bucket_queue_clear(&chooser->queue);
    bucket_queue_push(&chooser->queue, distances[origin] = 0, origin);
    for (uint32_t site; bucket_queue_pop(&chooser->queue, &site);) {
        if (distances[site] != chooser->queue.floor)
            continue;
        chooser->region.items[chooser->region.count++] = site;
        for (uint32_t i = sketch->last_edge[site]; i; i = sketch->edges.items[i].earlier) {
            struct sketch_edge edge = sketch->edges.items[i];
            uint64_t distance = distances[site] + edge.length;
            if (distance < distances[edge.to])
                bucket_queue_push(&chooser->queue, distances[edge.to] = distance, edge.to);
        }
    }
    chooser->longest = MAX(chooser->longest, chooser->queue.floor);
    return !chooser->queue.failed;
}

// Each candidate is the site farthest from those before it.
static bool find_candidates(struct chooser *chooser, uint32_t any_site, uint32_t landmark_count) {
    if (!measure_from(chooser, any_site))
        return false;
    size_t sites = chooser->region.count;
    chooser->count =
        (uint32_t)CLAMP(sites / SITES_PER_CANDIDATE, MIN(sites, landmark_count), MOST_CANDIDATES);
    uint32_t next = chooser->region.items[sites - 1];
    for (uint32_t i = 0; i < chooser->count; i++) {
        if (!measure_from(chooser, chooser->candidates[i] = next))
            return false;
        for (uint32_t j = 0; j <= i; j++)
            chooser->exact[i][j] = chooser->distances[chooser->candidates[j]];
        for (size_t j = 0; j < sites; j++) { // starts with `next` itself, whose spread becomes 0
            uint32_t site = chooser->region.items[j];
            chooser->spread[site] = MIN(chooser->spread[site], chooser->distances[site]);
            if (chooser->spread[site] > chooser->spread[next])
                next = site;
        }
    }
    return true;
}

static void scale_distances(struct chooser *chooser) {
    uint64_t scale = chooser->longest / INT16_MAX + 1;
    for (uint32_t i = 0; i < chooser->count; i++) {
        for (uint32_t j = 0; j <= i; j++) {
            chooser->apart[i][j] = chooser->apart[j][i] = (int16_t)(chooser->exact[i][j] / scale);
            chooser->bound[i][j] = 0;
        }
    }
}

// How much a landmark would add to the bounds between all candidates.
static uint64_t gain_of(const struct chooser *chooser, uint32_t candidate) {
    const int16_t *apart = chooser->apart[candidate];
    uint64_t gain = 0;
    for (uint32_t i = 0; i < chooser->count; i++) {
        uint32_t row_gain = 0;
        for (uint32_t j = 0; j < i; j++) {
            int16_t bound = (int16_t)(MAX(apart[i], apart[j]) - MIN(apart[i], apart[j]));
            row_gain += (uint16_t)(MAX(bound, chooser->bound[i][j]) - chooser->bound[i][j]);
        }
        gain += row_gain;
    }
    return gain;
}

static bool keep_best(struct chooser *chooser, struct landmark_plan *plan) {
    scale_distances(chooser);
    bool kept[MOST_CANDIDATES] = {false};
    for (uint32_t column = 0; column < MIN(plan->count, chooser->count); column++) {
        uint32_t best = 0;
        uint64_t best_gain = 0;
        for (uint32_t i = 0; i < chooser->count; i++) {
            uint64_t gain = kept[i] ? 0 : 1 + gain_of(chooser, i);
            if (gain > best_gain) {
                best = i;
                best_gain = gain;
            }
        }
        kept[best] = true;
        const int16_t *apart = chooser->apart[best];
        for (uint32_t i = 0; i < chooser->count; i++)
            for (uint32_t j = 0; j < i; j++)
                chooser->bound[i][j] = (int16_t)MAX(chooser->bound[i][j], abs(apart[i] - apart[j]));
        uint32_t index = chooser->sketch.sites.items[chooser->candidates[best]].index;
        if (!ARRAY_PUSH(&plan->columns[column], (struct flood_source){index, 0}))
            return false;
    }
    return true;
}

static bool choose_landmarks(struct chooser *chooser, struct landmark_plan *plan,
                             const struct flood_watch *watch) {
    size_t sites = chooser->sketch.sites.count;
    chooser->distances = calloc(2 * sites + 1, sizeof *chooser->distances);
    if (!chooser->distances || !ARRAY_RESERVE(&chooser->region, sites))
        return false;
    chooser->spread = chooser->distances + sites;
    for (size_t site = 0; site < sites; site++)
        chooser->distances[site] = chooser->spread[site] = UNSEEN;
    for (uint32_t site = 0; site < sites; site++)
        if (chooser->spread[site] == UNSEEN &&
            !(find_candidates(chooser, site, plan->count) && keep_best(chooser, plan) &&
              watch->proceed(watch->context, 0)))
            return false;
    // The sketch's routes are a little longer than the map's, which leaves room for its outskirts.
    plan->unit = (uint32_t)(MIN(chooser->longest, UNFLOODED) / UINT16_MAX + 1);
    return true;
}

bool landmark_plan_init(struct landmark_plan *plan, const struct board *board,
                        const struct flood_watch *watch) {
    *plan = (struct landmark_plan){.count = landmarks_count_for(board->base),
                                   .band = cell_band(board->base)};
    struct chooser *chooser = calloc(1, sizeof *chooser);
    if (!chooser)
        return false;
    bool good = flood_map_init(&plan->map, board) &&
                sketch_init(&chooser->sketch, &plan->map, watch) &&
                choose_landmarks(chooser, plan, watch);
    sketch_free(&chooser->sketch);
    bucket_queue_free(&chooser->queue);
    ARRAY_FREE(&chooser->region);
    free(chooser->distances);
    free(chooser);
    return good;
}

void landmark_plan_free(struct landmark_plan *plan) {
    flood_map_free(&plan->map);
    for (int i = 0; i < MAX_LANDMARKS; i++)
        ARRAY_FREE(&plan->columns[i]);
}

bool landmark_plan_measure(const struct landmark_plan *plan, uint32_t column, uint16_t *entries,
                           const struct flood_watch *watch) {
    const struct flood_map *map = &plan->map;
    uint32_t *distances = flood_numbers_new(map);
    bool good = distances && flood(map, &plan->columns[column], distances, NULL, watch);
    for (struct point at = {0, 0}; good && at.y < map->height; at.y++) {
        for (at.x = 0; at.x < map->width; at.x++) {
            uint32_t distance = distances[flood_index(map, at)];
            if (distance != UNFLOODED)
                entries[(size_t)cell_index(plan->band, at) * plan->count + column] =
                    (uint16_t)MIN(distance / plan->unit, UINT16_MAX);
        }
    }
    flood_numbers_free(map, distances);
    return good;
}
