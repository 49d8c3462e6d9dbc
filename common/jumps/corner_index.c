#include "common/jumps/corner_index.h"

enum {
    BUILD_PRICE_PER_CORNER = 40,
    UPDATES_PER_BUILD = 8,
    OPENING_PRICE = 2000, // of a repair, beside the next
    CHANGE_PRICE = 150,
    MAX_SLOTS = CHUNK_SIDE * CHUNK_SIDE,
    JUMPS_PER_WORK = 8,
};

static struct corner_index *corner_index_of(const struct index_tables *tables) {
    return (struct corner_index *)tables;
}

static size_t index_size(uint32_t chunk_count) {
    return sizeof(struct corner_index) +
           chunk_count * (sizeof(struct corner_chunk) + sizeof(struct corner_distances *));
}

static size_t corner_table_size(uint32_t slot_count) {
    return slot_count * (sizeof(struct corner) + sizeof(struct corner_details) +
                         sizeof(struct corner_position)) +
           CHUNK_SIDE * sizeof(uint16_t);
}

static uint32_t slots_in(const struct corner_index *index, uint32_t chunk) {
    return index->chunks[chunk].slot_count;
}

static struct corner_position *positions_in(const struct corner_index *index, uint32_t chunk) {
    return positions_in_table(index->chunks[chunk].table, slots_in(index, chunk));
}

// It names the corner, but lacks its position.
static struct jump in_slot(uint32_t chunk, uint32_t slot) {
    return (struct jump){.chunk = (uint16_t)chunk, .slot = slot & NO_SLOT};
}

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

static void fill_unreached(struct corner_distances *distances) {
    for (int i = 0; i < CORNER_LANDMARKS; i++)
        distances->to[i] = INFINITE_COST;
}

// ---- Tables and lists

static int64_t list_place_of(uintptr_t table, uintptr_t jumps, size_t count) {
    return (int64_t)(jumps - table) * LIST_OFFSET_UNIT + (int64_t)count + 1;
}

static bool is_in_room(const struct corner_index *index, struct jump corner,
                       struct jump_list list) {
    return (uintptr_t)list.jumps - (uintptr_t)corner_of(index, corner)->room <=
           sizeof corner_of(index, corner)->room;
}

static void drop_list(struct corner_index *index, struct jump corner, int list) {
    struct corner_details *details = details_of(index, corner);
    if (has_bit(details->own_lists, list)) {
        struct jump_list own = corner_list(index, corner, list);
        table_free(index->tables.cache, (void *)own.jumps, own.count * sizeof *own.jumps);
    }
    atomic_store_explicit(place_of_list(index, corner, list), 0, memory_order_relaxed);
    details->boxes[list] = EMPTY_BOX;
    details->own_lists &= ~(1U << list);
}

// Gives the index its own copy of a chunk's distances, for this many slots.
static bool copy_distances(struct corner_index *index, uint32_t chunk, uint32_t slot_count) {
    struct corner_distances *old = index->distances[chunk];
    struct corner_distances *copy = table_alloc(index->tables.cache, slot_count * sizeof *copy);
    if (!copy)
        return false;
    if (old)
        memcpy(copy, old, slots_in(index, chunk) * sizeof *copy);
    if (index->chunks[chunk].owns_distances)
        table_free(index->tables.cache, old, slots_in(index, chunk) * sizeof *copy);
    index->distances[chunk] = copy;
    index->chunks[chunk].owns_distances = true;
    return true;
}

static bool own_distances(struct corner_index *index, uint32_t chunk) {
    return index->chunks[chunk].owns_distances ||
           copy_distances(index, chunk, slots_in(index, chunk));
}

// Fills a new table from a chunk's present one, whose lists it points to where they aren't in a
// room.
static void copy_table(const struct corner_index *index, uint32_t number, struct corner *table,
                       uint32_t slot_count) {
    const struct corner_chunk *chunk = &index->chunks[number];
    struct corner_details *details = details_in_table(table, slot_count);
    struct corner_position *positions = positions_in_table(table, slot_count);
    memset(table, 0, corner_table_size(slot_count));
    if (chunk->table) {
        memcpy(table, chunk->table, chunk->slot_count * sizeof *table);
        memcpy(details, details_of(index, in_slot(number, 0)), chunk->slot_count * sizeof *details);
        memcpy(rows_in_table(table, slot_count), rows_in_table(chunk->table, chunk->slot_count),
               CHUNK_SIDE * sizeof(uint16_t) + chunk->slot_count * sizeof *positions);
    }
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        details[slot].own_lists = chunk->owns_table ? details[slot].own_lists : 0;
        positions[slot].x = slot < chunk->slot_count ? positions[slot].x : NO_CORNER;
        for (int list = 0; list < LISTS_PER_CORNER; list++) {
            struct jump_list jumps = slot < chunk->slot_count
                                         ? corner_list(index, in_slot(number, slot), list)
                                         : (struct jump_list){0};
            if (!jumps.jumps)
                details[slot].boxes[list] = EMPTY_BOX;
            else if (!is_in_room(index, in_slot(number, slot), jumps))
                atomic_init(list == SUBGOAL_LIST ? &details[slot].subgoals
                                                 : &table[slot].successors[list],
                            list_place_of((uintptr_t)table, (uintptr_t)jumps.jumps, jumps.count));
        }
    }
}

// Makes the table the index's own, with at least this many slots.
static bool own_table(struct corner_index *index, uint32_t number, uint32_t slot_count) {
    struct corner_chunk *chunk = &index->chunks[number];
    if (chunk->owns_table && slot_count <= chunk->slot_count)
        return true;
    slot_count = MAX(slot_count, chunk->slot_count);
    struct corner *table = table_alloc(index->tables.cache, corner_table_size(slot_count));
    if (!table || (slot_count > chunk->slot_count && !copy_distances(index, number, slot_count))) {
        table_free(index->tables.cache, table, corner_table_size(slot_count));
        return false;
    }
    copy_table(index, number, table, slot_count);
    for (uint32_t slot = chunk->slot_count; slot < slot_count; slot++)
        fill_unreached(&index->distances[number][slot]);
    if (chunk->owns_table)
        table_free(index->tables.cache, chunk->table, corner_table_size(chunk->slot_count));
    chunk->table = table;
    chunk->slot_count = (uint16_t)slot_count;
    chunk->owns_table = true;
    return true;
}

void corner_index_resolve(const struct corner_index *index, struct jump_scan *scan) {
    for (struct jump *jump = scan->items; jump < scan->items + scan->count; jump++)
        jump->slot = corner_slot_at(index, jump->chunk, jump_point(*jump)) & NO_SLOT;
}

// Where a list of successors would fit in its corner's room, after the others there; or NULL.
static struct jump *find_room(const struct corner_index *index, struct jump corner, size_t count) {
    struct jump *room = corner_of(index, corner)->room;
    size_t used = 0;
    for (int list = 0; list < SUBGOAL_LIST; list++) {
        struct jump_list other = corner_list(index, corner, list);
        if (is_in_room(index, corner, other))
            used = MAX(used, (size_t)(other.jumps - room) + other.count);
    }
    return count <= ROOM_IN_CORNER - used ? room + (count ? used : 0) : NULL;
}

// It allocates under the lock, which is safe: an eviction frees only indexes that nobody reads.
bool corner_index_add_list(struct corner_index *index, struct jump corner, int list,
                           const struct jump_scan *scan) {
    struct corner_chunk *chunk = &index->chunks[corner.chunk];
    assert(chunk->owns_table);
    pthread_mutex_lock(&index->adding_lock);
    if (!corner_list(index, corner, list).jumps && scan->count < LIST_OFFSET_UNIT - 1) {
        struct jump *room = list == SUBGOAL_LIST ? NULL : find_room(index, corner, scan->count);
        struct jump *jumps =
            room ? room : table_alloc(index->tables.cache, scan->count * sizeof *jumps);
        if (jumps) {
            memcpy(jumps, scan->items, scan->count * sizeof *jumps);
            details_of(index, corner)->boxes[list] = scan->box;
            details_of(index, corner)->own_lists |= (unsigned)!room << list;
            chunk->reach = box_around(chunk->reach, scan->box);
            atomic_store_explicit(
                place_of_list(index, corner, list),
                list_place_of((uintptr_t)chunk->table, (uintptr_t)jumps, scan->count),
                memory_order_release);
        }
    }
    pthread_mutex_unlock(&index->adding_lock);
    return corner_list(index, corner, list).jumps;
}

// As the writer. It stays missing if it can't be made.
static struct jump_list need_list(struct corner_index *index, const struct graph *graph,
                                  struct jump corner, int list, int64_t *budget) {
    if (!corner_list(index, corner, list).jumps) {
        struct point at = jump_point(corner);
        enum engine_status status =
            list == SUBGOAL_LIST
                ? index->scans->subgoals(&index->scan, graph, at, SCAN_TO_KEEP, MAX_SCAN_WORK,
                                         budget)
                : index->scans->successors(&index->scan, graph, at,
                                           directions_after_jump(graph, at, list), SCAN_TO_KEEP,
                                           NULL, MAX_SCAN_WORK, budget);
        corner_index_resolve(index, &index->scan);
        *budget -= 2 + (int64_t)index->scan.count / JUMPS_PER_WORK;
        if (status == ENGINE_DONE)
            corner_index_add_list(index, corner, list, &index->scan);
    }
    return corner_list(index, corner, list);
}

// ---- Following changes

static bool drop_lists_over(struct corner_index *index, uint32_t chunk, struct rect positions) {
    struct box reach = EMPTY_BOX;
    for (uint32_t slot = 0; slot < slots_in(index, chunk); slot++) {
        for (int list = 0; list < LISTS_PER_CORNER; list++) {
            struct box box = details_of(index, in_slot(chunk, slot))->boxes[list];
            if (!box_meets(box, positions))
                reach = box_around(reach, box);
            else if (own_table(index, chunk, 0))
                drop_list(index, in_slot(chunk, slot), list);
            else
                return false;
        }
    }
    index->chunks[chunk].reach = reach;
    return true;
}

// Takes the corners that a table has and that still exist out of `missing`. Returns how many it has
// that don't.
static uint32_t strike_present(const struct corner_index *index, uint32_t chunk,
                               uint64_t missing[CHUNK_SIDE]) {
    uint32_t gone = 0;
    for (uint32_t slot = 0; slot < slots_in(index, chunk); slot++) {
        struct corner_position at = positions_in(index, chunk)[slot];
        if (at.x == NO_CORNER)
            continue;
        gone += !has_bit(missing[at.y], at.x);
        missing[at.y] &= ~(UINT64_C(1) << at.x);
    }
    return gone;
}

// Makes the table have the chunk's corners. New ones start with no lists and no distances.
static bool match_corners(struct corner_index *index, const struct graph *graph, uint32_t number) {
    const struct chunk *chunk = graph->chunks[number];
    uint64_t missing[CHUNK_SIDE], any_missing = 0;
    for (int32_t y = 0; y < CHUNK_SIDE; y++)
        missing[y] = chunk_corners(chunk, y);
    uint32_t gone = strike_present(index, number, missing), slot_count = slots_in(index, number);
    for (int32_t y = 0; y < CHUNK_SIDE; y++)
        any_missing |= missing[y];
    if (!gone && !any_missing)
        return true;
    if (chunk->corner_count > slot_count) // with some to spare, once it has had to grow
        slot_count = MIN(chunk->corner_count + (slot_count ? 8U : 0), MAX_SLOTS);
    if (!own_table(index, number, slot_count) || !own_distances(index, number))
        return false;

    uint16_t *rows = memset(rows_in_table(index->chunks[number].table, slot_count), 0,
                            CHUNK_SIDE * sizeof *rows);
    for (uint32_t slot = 0, y = 0; slot < slot_count; slot++) {
        struct corner_position *at = &positions_in(index, number)[slot];
        if (at->x == NO_CORNER || !has_bit(chunk_corners(chunk, at->y), at->x)) {
            for (int list = 0; list < LISTS_PER_CORNER; list++)
                drop_list(index, in_slot(number, slot), list);
            while (y < CHUNK_SIDE && !missing[y])
                y++;
            at->x = NO_CORNER;
            if (y == CHUNK_SIDE)
                continue;
            *at = (struct corner_position){(uint8_t)lowest_bit(missing[y]), (uint8_t)y, 0};
            missing[y] &= missing[y] - 1;
            fill_unreached(&index->distances[number][slot]);
        }
        at->next_in_row = rows[at->y];
        rows[at->y] = (uint16_t)(slot + 1);
    }
    return true;
}

static bool invalidate(struct index_tables *tables, const struct graph *graph,
                       struct rect positions, bool is_cheaper, int64_t *budget) {
    struct corner_index *index = corner_index_of(tables);
    *budget -= index->chunk_count / 32;
    for (uint32_t chunk = 0; chunk < index->chunk_count; chunk++) {
        if (!box_meets(index->chunks[chunk].reach, positions))
            continue;
        *budget -= slots_in(index, chunk) / 4;
        if (!drop_lists_over(index, chunk, positions))
            return false;
    }
    struct rect around = rect_overlap(rect_grown(positions, 1), tiles_local_bounds(graph->base));
    for (int32_t y = around.y & -CHUNK_SIDE; y < around.y + around.height; y += CHUNK_SIDE)
        for (int32_t x = around.x & -CHUNK_SIDE; x < around.x + around.width;
             x += CHUNK_SIDE, *budget -= 20)
            if (!match_corners(index, graph, graph_chunk_index(graph, (struct point){x, y})))
                return false;
    tables->repair_price += CHANGE_PRICE + (is_cheaper ? OPENING_PRICE : 0);
    return ARRAY_PUSH(&index->changes, (struct corner_change){around, is_cheaper});
}

// ---- Landmarks

static struct jumps_from jumps_of_scan(const struct corner_index *index, const struct graph *graph,
                                       struct point from, const struct jump_scan *scan) {
    return (struct jumps_from){from, graph->cheapest, scan->items, scan->count, index->distances};
}

enum engine_status corner_index_measure(const struct corner_index *index, const struct graph *graph,
                                        struct point at, struct jump_scan *scan, int64_t most_work,
                                        struct corner_distances *distances, int64_t *budget) {
    enum engine_status status =
        index->scans->subgoals(scan, graph, at, SCAN_TO_USE_ONCE, most_work, budget);
    if (status != ENGINE_DONE)
        return status;
    corner_index_resolve(index, scan);
    struct jumps_from subgoals = jumps_of_scan(index, graph, at, scan);
    index->kernels->measure(&subgoals, distances);
    uint32_t chunk = graph_chunk_index(graph, at);
    uint16_t slot = corner_slot_at(index, chunk, at);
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
        if (!own_distances(index, to.chunk) ||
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
        struct jump_list list = need_list(index, graph, corner, SUBGOAL_LIST, budget);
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
    if (corner_index_measure(index, graph, at, &index->scan, MAX_SCAN_WORK, &distances, budget) !=
        ENGINE_DONE)
        return false;
    uint32_t chunk = graph_chunk_index(graph, at);
    uint16_t slot = corner_slot_at(index, chunk, at);
    if (slot != NO_SLOT &&
        memcmp(&distances, &index->distances[chunk][slot], sizeof distances) != 0) {
        if (!own_distances(index, chunk))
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
        if (!match_corners(index, graph, chunk) ||
            (slots_in(index, chunk) && !own_distances(index, chunk)))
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
                !need_list(index, graph, corner, list, budget).jumps)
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

// ---- Maintenance

static void end_maintenance(struct corner_index *index) {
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
    struct corner_index *index = corner_index_of(tables);
    for (; phases[index->phase]; index->phase++, index->next = 0) {
        enum progress progress = phases[index->phase](index, graph, budget);
        if (progress != PROGRESS_DONE)
            return progress;
    }
    end_maintenance(index);
    return PROGRESS_DONE;
}

static enum progress repair(struct index_tables *tables, const struct graph *graph,
                            int64_t *budget) {
    static maintenance_phase *const PHASES[] = {number_nodes, pass_through_changes, flood, NULL};
    return run_phases(tables, graph, PHASES, budget);
}

static enum progress build(struct index_tables *tables, const struct graph *graph,
                           int64_t *budget) {
    static maintenance_phase *const PHASES[] = {reset_corners, number_nodes, complete_corners,
                                                flood_landmarks, NULL};
    return run_phases(tables, graph, PHASES, budget);
}

static int64_t build_price(const struct graph *graph) {
    return graph->layer->corner_count * BUILD_PRICE_PER_CORNER + graph->layer->chunk_count;
}

static int64_t update_price(const struct graph *graph) {
    return build_price(graph) / UPDATES_PER_BUILD;
}

// ---- The index's life

static struct index_tables *create(struct table_cache *cache, const struct graph *graph,
                                   const struct index_tables *parent_tables) {
    const struct corner_index *parent = corner_index_of(parent_tables);
    uint32_t count = graph->layer->chunk_count;
    struct corner_index *index = table_alloc(cache, index_size(count));
    if (!index)
        return NULL;
    *index = (struct corner_index){.tables = {.cache = cache},
                                   .scans = KERNELS_FOR(SCAN_KERNELS, cpu_instruction_set()),
                                   .kernels = KERNELS_FOR(JUMP_KERNELS, cpu_instruction_set()),
                                   .distances = (struct corner_distances **)&index->chunks[count],
                                   .chunk_count = count};
    pthread_mutex_init(&index->adding_lock, NULL);
    for (uint32_t i = 0; i < count; i++) {
        index->chunks[i] =
            (struct corner_chunk){.table = parent ? parent->chunks[i].table : NULL,
                                  .slot_count = parent ? parent->chunks[i].slot_count : 0,
                                  .reach = parent ? parent->chunks[i].reach : EMPTY_BOX};
        index->distances[i] = parent ? parent->distances[i] : NULL;
    }
    return &index->tables;
}

static void free_index(struct index_tables *tables) {
    struct corner_index *index = corner_index_of(tables);
    end_maintenance(index);
    for (uint32_t i = 0; i < index->chunk_count; i++) {
        if (index->chunks[i].owns_distances)
            table_free(tables->cache, index->distances[i],
                       slots_in(index, i) * sizeof **index->distances);
        if (!index->chunks[i].owns_table)
            continue;
        for (uint32_t slot = 0; slot < slots_in(index, i); slot++)
            for (int list = 0; list < LISTS_PER_CORNER; list++)
                drop_list(index, in_slot(i, slot), list);
        table_free(tables->cache, index->chunks[i].table, corner_table_size(slots_in(index, i)));
    }
    pthread_mutex_destroy(&index->adding_lock);
    table_free(tables->cache, index, index_size(index->chunk_count));
}

// ---- Images

struct stored_chunk {
    uint64_t table, distances; // offsets; 0 if it has no corner
    uint64_t slot_count;
    struct box reach;
};

static struct index_tables *create_for_image(struct table_cache *cache, const struct graph *graph) {
    return create(cache, graph, NULL);
}

// The lists that aren't in a room follow their table closely, first those that searches read.
static uint64_t write_table(const struct corner_index *index, uint32_t chunk,
                            struct image_writer *writer) {
    const struct corner *table = index->chunks[chunk].table;
    uint64_t offset = image_append(writer, table, corner_table_size(slots_in(index, chunk)));
    writer->size = image_append(writer, NULL, 0);
    for (int list = 0; list < LISTS_PER_CORNER; list++) {
        for (uint32_t slot = 0; slot < slots_in(index, chunk); slot++) {
            struct jump corner = in_slot(chunk, slot);
            struct jump_list jumps = corner_list(index, corner, list);
            if (!jumps.jumps || is_in_room(index, corner, jumps))
                continue;
            int64_t place = list_place_of(offset, writer->size, jumps.count);
            image_write_at(
                writer, offset + ((uintptr_t)place_of_list(index, corner, list) - (uintptr_t)table),
                &place, sizeof place);
            image_write_at(writer, writer->size, jumps.jumps, jumps.count * sizeof *jumps.jumps);
            writer->size += jumps.count * sizeof *jumps.jumps;
        }
    }
    return offset;
}

static uint64_t write_index(const struct index_tables *tables, struct image_writer *writer) {
    const struct corner_index *index = corner_index_of(tables);
    uint64_t offset = image_append(writer, NULL, index->chunk_count * sizeof(struct stored_chunk));
    for (uint32_t i = 0; i < index->chunk_count; i++) {
        struct stored_chunk stored = {.slot_count = slots_in(index, i),
                                      .reach = index->chunks[i].reach};
        if (index->chunks[i].table) {
            stored.table = write_table(index, i, writer);
            stored.distances = image_append(writer, index->distances[i],
                                            slots_in(index, i) * sizeof **index->distances);
        }
        image_write_at(writer, offset + i * sizeof stored, &stored, sizeof stored);
    }
    return offset;
}

static bool point_into_image(struct corner_index *index, struct image image, uint64_t offset) {
    const struct stored_chunk *stored =
        image_part(image, offset, index->chunk_count * sizeof *stored);
    for (uint32_t i = 0; stored && i < index->chunk_count; i++) {
        if (!stored[i].table)
            continue;
        uint16_t slot_count = (uint16_t)stored[i].slot_count;
        index->chunks[i] =
            (struct corner_chunk){image_part(image, stored[i].table, corner_table_size(slot_count)),
                                  stored[i].reach, .slot_count = slot_count};
        index->distances[i] =
            image_part(image, stored[i].distances, slot_count * sizeof **index->distances);
        if (!index->chunks[i].table || !index->distances[i])
            return false;
    }
    return stored;
}

// It never allocates again, so all of it counts as the image and none against the cache.
static struct index_tables *open_index(struct table_cache *cache, const struct graph *graph,
                                       struct image image, uint64_t offset) {
    (void)cache;
    struct index_tables *tables = create(NULL, graph, NULL);
    if (!tables || point_into_image(corner_index_of(tables), image, offset))
        return tables;
    free_index(tables);
    return NULL;
}

const struct index_ops CORNER_INDEX = {.needs_uniform = true,
                                       .build_price = build_price,
                                       .update_price = update_price,
                                       .create = create,
                                       .free = free_index,
                                       .invalidate = invalidate,
                                       .repair = repair,
                                       .build = build,
                                       .create_for_image = create_for_image,
                                       .write = write_index,
                                       .open = open_index};
