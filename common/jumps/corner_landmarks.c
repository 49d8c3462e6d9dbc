#include "common/jumps/corner_landmarks.h"

static struct jump corner_of_node(const struct corner_index *index, const struct graph *graph,
                                  uint32_t node) {
    uint32_t chunk = index->chunk_of_node[node];
    struct jump corner = in_slot(chunk, node - index->chunks[chunk].first_node);
    struct corner_position position = positions_in(index, chunk)[corner.slot];
    struct rect area = chunk_rect(graph->base, chunk);
    corner.x = (uint16_t)(area.x + position.x);
    corner.y = (uint16_t)(area.y + position.y);
    return corner;
}

// ---- Floods

static struct jumps_from jumps_of_scan(const struct corner_index *index, const struct graph *graph,
                                       struct point from, const struct jump_scan *scan) {
    return (struct jumps_from){from, graph->cheapest, scan->items, scan->count, index->distances};
}

enum engine_status corner_landmarks_measure(const struct corner_index *index,
                                            const struct graph *graph, struct point at,
                                            struct jump_scan *scan, int64_t most_work,
                                            struct corner_distances *distances, int64_t *budget) {
    enum engine_status status =
        index->scans->subgoals(scan, graph, at, SCAN_TO_USE_ONCE, most_work, budget);
    if (status != ENGINE_DONE)
        return status;
    index->kernels->resolve(index->chunks, scan);
    struct jumps_from subgoals = jumps_of_scan(index, graph, at, scan);
    index->kernels->measure(&subgoals, distances);
    uint32_t chunk = graph_chunk_index(graph, at);
    uint16_t slot = corner_slot_at(&index->chunks[chunk], at);
    if (slot != NO_SLOT)
        index->kernels->lower(distances, &index->distances[chunk][slot], 0);
    *budget -= 1 + (int64_t)scan->count / JUMPS_PER_WORK;
    return ENGINE_DONE;
}

// The greatest gain since it was queued goes first. With one new landmark that is Dijkstra's order.
static bool queue_corner(struct corner_index *index, uint32_t chunk, uint32_t slot, int32_t gain) {
    uint32_t node = index->chunks[chunk].first_node + slot;
    int32_t key = (int32_t)MIN(index->flood.keys[node], INFINITE_COST) - gain;
    return flood_queue_push(&index->flood, node, (uint32_t)MAX(key, 0));
}

// Lowers the distances of some subgoals by way of a position's, and queues those that gained.
static bool pass_on(struct corner_index *index, const struct jumps_from *subgoals,
                    const struct corner_distances *distances, int64_t *budget) {
    if (!ARRAY_RESERVE(&index->gains, subgoals->count))
        return false;
    index->kernels->find_gains(subgoals, distances, index->gains.items);
    for (size_t i = 0; i < subgoals->count; i++) {
        struct jump to = subgoals->jumps[i];
        if (index->gains.items[i] <= 0)
            continue;
        if (!corner_index_own_distances(index, to.chunk) ||
            !queue_corner(index, to.chunk, to.slot, index->gains.items[i]))
            return false;
        uint64_t cost = cost_across(subgoals->step, gap_between(subgoals->from, jump_point(to)));
        index->kernels->lower(&index->distances[to.chunk][to.slot], distances, (int32_t)cost);
    }
    *budget -= 2 + (int64_t)subgoals->count / JUMPS_PER_WORK;
    return true;
}

static enum progress flood(struct corner_index *index, const struct graph *graph, int64_t *budget) {
    for (uint32_t node; *budget > 0;) {
        if (!flood_queue_pop(&index->flood, &node))
            return PROGRESS_DONE;
        struct jump corner = corner_of_node(index, graph, node);
        struct jump_list list = corner_index_need_list(index, graph, corner, SUBGOAL_LIST, budget);
        if (!list.jumps)
            return PROGRESS_FAILED;
        struct corner_distances distances =
            index->distances[corner.chunk][corner.slot]; // which may move
        struct jumps_from subgoals = {jump_point(corner), graph->cheapest, list.jumps, list.count,
                                      index->distances};
        if (!pass_on(index, &subgoals, &distances, budget))
            return PROGRESS_FAILED;
    }
    return PROGRESS_PAUSED;
}

// ---- The phases of repairs and builds

static enum progress number_nodes(struct corner_index *index, const struct graph *graph,
                                  int64_t *budget) {
    (void)graph;
    uint32_t count = 0;
    for (uint32_t chunk = 0; chunk < index->chunk_count; count += slots_in(index, chunk++))
        index->chunks[chunk].first_node = count;
    if (!flood_queue_init(&index->flood, index->tables.cache, count) ||
        !(index->chunk_of_node =
              table_alloc(index->tables.cache, count * sizeof *index->chunk_of_node)))
        return PROGRESS_FAILED;
    for (uint32_t chunk = 0; chunk < index->chunk_count; chunk++)
        for (uint32_t slot = 0, slot_count = slots_in(index, chunk); slot < slot_count; slot++)
            index->chunk_of_node[index->chunks[chunk].first_node + slot] = (uint16_t)chunk;
    *budget -= index->chunk_count / 4 + count / 128;
    return PROGRESS_DONE;
}

// Carries distances through a position: from its subgoals to it, and on to the others.
static bool pass_through(struct corner_index *index, const struct graph *graph, struct point at,
                         int64_t *budget) {
    struct corner_distances distances;
    if (corner_landmarks_measure(index, graph, at, &index->scan, MAX_SCAN_WORK, &distances,
                                 budget) != ENGINE_DONE)
        return false;
    uint32_t chunk = graph_chunk_index(graph, at);
    uint16_t slot = corner_slot_at(&index->chunks[chunk], at);
    if (slot != NO_SLOT &&
        memcmp(&distances, &index->distances[chunk][slot], sizeof distances) != 0) {
        if (!corner_index_own_distances(index, chunk))
            return false;
        index->distances[chunk][slot] = distances;
    }
    struct jumps_from subgoals = jumps_of_scan(index, graph, at, &index->scan);
    return pass_on(index, &subgoals, &distances, budget);
}

// New corners lie within a change. So does an end of any subgoal edge that an opening has made,
// unless that edge crosses the change's border.
static enum progress pass_through_changes(struct corner_index *index, const struct graph *graph,
                                          int64_t *budget) {
    for (; index->next < index->changes.count; index->next++, index->next_within = 0) {
        struct corner_change change = index->changes.items[index->next];
        struct rect area = change.positions;
        for (; index->next_within < (uint32_t)(area.width * area.height); index->next_within++) {
            if (*budget <= 0)
                return PROGRESS_PAUSED;
            struct point at = {area.x + (int32_t)index->next_within % area.width,
                               area.y + (int32_t)index->next_within / area.width};
            bool is_on_border =
                !rect_contains(rect_grown(area, -1), at) || rect_is_empty(rect_grown(area, -1));
            bool matters = graph_is_corner(graph, at) ||
                           (change.is_opening && is_on_border && graph_is_open(graph, at));
            if (matters && !pass_through(index, graph, at, budget))
                return PROGRESS_FAILED;
        }
        --*budget;
    }
    return PROGRESS_DONE;
}

static enum progress reset_corners(struct corner_index *index, const struct graph *graph,
                                   int64_t *budget) {
    for (; index->next < index->chunk_count; index->next++) {
        uint32_t chunk = index->next;
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        if (!corner_index_match_chunk(index, graph, chunk) ||
            (slots_in(index, chunk) && !corner_index_own_distances(index, chunk)))
            return PROGRESS_FAILED;
        for (uint32_t slot = 0; slot < slots_in(index, chunk); slot++)
            fill_unreached(&index->distances[chunk][slot]);
        *budget -= 4 + slots_in(index, chunk);
    }
    return PROGRESS_DONE;
}

// Makes every list that is missing, and offers some corners as landmarks.
static enum progress complete_corners(struct corner_index *index, const struct graph *graph,
                                      int64_t *budget) {
    size_t stride = index->flood.node_count / MAX_LANDMARK_CANDIDATES + 1;
    for (; index->next < index->flood.node_count; index->next++, --*budget) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        uint32_t node = index->next;
        struct jump corner = corner_of_node(index, graph, node);
        if (positions_in(index, corner.chunk)[corner.slot].x == NO_CORNER)
            continue;
        struct point at = jump_point(corner);
        for (int list = 0; list < LISTS_PER_CORNER; list++)
            if ((list == SUBGOAL_LIST || graph_stops_jump(graph, at, list)) &&
                !corner_index_need_list(index, graph, corner, list, budget).jumps)
                return PROGRESS_FAILED;
        if (node % stride == 0 &&
            !landmark_picker_add(&index->picker, node, graph_region(graph, at)))
            return PROGRESS_FAILED;
    }
    return PROGRESS_DONE;
}

static struct corner_distances *distances_of_node(const struct corner_index *index, uint32_t node) {
    uint32_t chunk = index->chunk_of_node[node];
    return &index->distances[chunk][node - index->chunks[chunk].first_node];
}

// From the landmarks of the round that has just been flooded.
static int32_t distance_to_candidate(const void *context, uint32_t node) {
    const struct corner_index *index = context;
    return distances_of_node(index, node)->to[index->next - 1];
}

static enum progress flood_landmarks(struct corner_index *index, const struct graph *graph,
                                     int64_t *budget) {
    struct landmark_picker *picker = &index->picker;
    for (;; index->next++) {
        enum progress progress = flood(index, graph, budget);
        if (progress != PROGRESS_DONE || index->next == CORNER_LANDMARKS)
            return progress;
        if (index->next == 0)
            landmark_picker_begin(picker, budget);
        else
            landmark_picker_next(picker, distance_to_candidate, index, budget);
        for (size_t i = 0; i < picker->landmark_count; i++) {
            distances_of_node(index, picker->landmarks[i])->to[index->next] = 0;
            if (!flood_queue_push(&index->flood, picker->landmarks[i], 0))
                return PROGRESS_FAILED;
        }
    }
}

void corner_landmarks_stop(struct corner_index *index) {
    table_free(index->tables.cache, index->chunk_of_node,
               index->flood.node_count * sizeof *index->chunk_of_node);
    index->chunk_of_node = NULL;
    flood_queue_free(&index->flood, index->tables.cache);
    ARRAY_FREE(&index->changes);
    ARRAY_FREE(&index->picker);
    ARRAY_FREE(&index->scan);
    ARRAY_FREE(&index->gains);
    index->phase = 0;
    index->tables.repair_price = 0;
}

typedef enum progress maintenance_phase(struct corner_index *, const struct graph *,
                                        int64_t *budget);

// The list ends in NULL.
static enum progress run_phases(struct index_tables *tables, const struct graph *graph,
                                maintenance_phase *const *phases, int64_t *budget) {
    struct corner_index *index = (struct corner_index *)tables;
    for (; phases[index->phase]; index->phase++, index->next = 0) {
        enum progress progress = phases[index->phase](index, graph, budget);
        if (progress != PROGRESS_DONE)
            return progress;
    }
    corner_landmarks_stop(index);
    return PROGRESS_DONE;
}

enum progress corner_landmarks_repair(struct index_tables *tables, const struct graph *graph,
                                      int64_t *budget) {
    static maintenance_phase *const PHASES[] = {number_nodes, pass_through_changes, flood, NULL};
    return run_phases(tables, graph, PHASES, budget);
}

enum progress corner_landmarks_build(struct index_tables *tables, const struct graph *graph,
                                     int64_t *budget) {
    static maintenance_phase *const PHASES[] = {reset_corners, number_nodes, complete_corners,
                                                flood_landmarks, NULL};
    return run_phases(tables, graph, PHASES, budget);
}
