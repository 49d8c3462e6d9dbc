#include "common/jumps/corner_index.h"

enum {
    BUILD_PRICE_PER_CORNER = 40,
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

static size_t page_size(uint32_t slot_count) {
    return sizeof(struct corner_page) + slot_count * sizeof(struct corner);
}

static size_t list_size(size_t count) {
    return sizeof(struct jump_list) + count * sizeof(struct jump);
}

static uint32_t slots_in(const struct corner_index *index, uint32_t chunk) {
    return index->chunks[chunk].page ? index->chunks[chunk].page->slot_count : 0;
}

static struct jump corner_in_slot(const struct corner_index *index, const struct graph *graph,
                                  uint32_t chunk, uint32_t slot) {
    const struct corner *corner = &index->chunks[chunk].page->corners[slot];
    struct rect area = chunk_rect(graph->base, chunk);
    return (struct jump){(uint16_t)(area.x + corner->x), (uint16_t)(area.y + corner->y),
                         (uint16_t)chunk, slot & NO_SLOT, 0};
}

static void fill_unreached(struct corner_distances *distances) {
    for (int i = 0; i < CORNER_LANDMARKS; i++)
        distances->to[i] = INFINITE_COST;
}

// ---- Pages and lists

static void drop_list(struct corner_index *index, uint32_t chunk, uint32_t slot, int list) {
    struct jump place = {.chunk = (uint16_t)chunk, .slot = slot & NO_SLOT};
    struct corner *corner = corner_of(index, place);
    if (has_bit(corner->own_lists, list)) {
        struct jump_list *jumps = (struct jump_list *)corner_list(index, place, list);
        table_free(index->tables.cache, jumps, list_size(jumps->count));
    }
    atomic_store_explicit(&corner->lists[list], 0, memory_order_relaxed);
    corner->boxes[list] = EMPTY_BOX;
    corner->own_lists &= ~(1U << list);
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

// Makes the page the index's own, with at least this many slots.
static bool own_page(struct corner_index *index, uint32_t number, uint32_t slot_count) {
    struct corner_chunk *chunk = &index->chunks[number];
    uint32_t before = slots_in(index, number);
    if (chunk->owns_page && slot_count <= before)
        return true;
    slot_count = MAX(slot_count, before);
    struct corner_page *page = table_alloc(index->tables.cache, page_size(slot_count));
    if (!page || (slot_count > before && !copy_distances(index, number, slot_count))) {
        table_free(index->tables.cache, page, page_size(slot_count));
        return false;
    }
    memset(page, 0, page_size(slot_count));
    if (chunk->page)
        memcpy(page, chunk->page, page_size(before));
    page->slot_count = slot_count;
    int64_t moved = (int64_t)((uintptr_t)chunk->page - (uintptr_t)page);
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        struct corner *corner = &page->corners[slot];
        corner->own_lists = chunk->owns_page ? corner->own_lists : 0;
        for (int list = 0; list < LISTS_PER_CORNER; list++) {
            int64_t offset = atomic_load_explicit(&corner->lists[list], memory_order_relaxed);
            atomic_init(&corner->lists[list], offset ? offset + moved : 0);
            corner->boxes[list] = offset ? corner->boxes[list] : EMPTY_BOX;
        }
        if (slot >= before)
            fill_unreached(&index->distances[number][slot]);
    }
    if (chunk->owns_page)
        table_free(index->tables.cache, chunk->page, page_size(before));
    chunk->page = page;
    chunk->owns_page = true;
    return true;
}

void corner_index_resolve(const struct corner_index *index, struct jump_scan *scan) {
    for (struct jump *jump = scan->items; jump < scan->items + scan->count; jump++)
        jump->slot = corner_slot_at(index, jump->chunk, jump_point(*jump)) & NO_SLOT;
}

bool corner_index_add_list(struct corner_index *index, struct jump at, int list,
                           const struct jump_scan *scan) {
    struct corner_chunk *chunk = &index->chunks[at.chunk];
    assert(chunk->owns_page);
    struct jump_list *jumps = table_alloc(index->tables.cache, list_size(scan->count));
    if (!jumps)
        return false;
    jumps->count = scan->count;
    memcpy(jumps->jumps, scan->items, scan->count * sizeof *scan->items);
    struct corner *corner = corner_of(index, at);
    pthread_mutex_lock(&index->adding_lock);
    bool is_first = !corner_list(index, at, list);
    if (is_first) {
        corner->boxes[list] = scan->box;
        corner->own_lists |= 1U << list;
        chunk->reach = box_around(chunk->reach, scan->box);
        atomic_store_explicit(&corner->lists[list],
                              (int64_t)((uintptr_t)jumps - (uintptr_t)chunk->page),
                              memory_order_release);
    }
    pthread_mutex_unlock(&index->adding_lock);
    if (!is_first)
        table_free(index->tables.cache, jumps, list_size(scan->count));
    return true;
}

// As the writer. NULL if it is missing and can't be made.
static const struct jump_list *need_list(struct corner_index *index, const struct graph *graph,
                                         struct jump corner, int list, int64_t *budget) {
    if (!corner_list(index, corner, list)) {
        struct point at = jump_point(corner);
        enum engine_status status =
            list == SUBGOAL_LIST
                ? scan_subgoals(&index->scan, graph, at, MAX_SCAN_WORK, budget)
                : scan_successors(&index->scan, graph, at, directions_after_jump(graph, at, list),
                                  MAX_SCAN_WORK, budget);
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
            struct box box = index->chunks[chunk].page->corners[slot].boxes[list];
            if (!box_meets(box, positions))
                reach = box_around(reach, box);
            else if (own_page(index, chunk, 0))
                drop_list(index, chunk, slot, list);
            else
                return false;
        }
    }
    index->chunks[chunk].reach = reach;
    return true;
}

// Makes the page have the chunk's corners. Those that go have lost their lists already, and those
// that come start with none, and with no distances.
static bool match_corners(struct corner_index *index, const struct graph *graph, uint32_t number) {
    const struct chunk *chunk = graph->chunks[number];
    uint64_t missing[CHUNK_SIDE];
    for (int32_t y = 0; y < CHUNK_SIDE; y++)
        missing[y] = chunk_corners(chunk, y);
    uint32_t kept = 0, existing = 0;
    for (uint32_t slot = 0; slot < slots_in(index, number); slot++) {
        const struct corner *corner = &index->chunks[number].page->corners[slot];
        existing += corner->exists;
        kept += corner->exists && has_bit(missing[corner->y], corner->x);
    }
    if (kept == existing && kept == chunk->corner_count)
        return true;
    uint32_t slot_count = slots_in(index, number);
    if (chunk->corner_count > slot_count) // with some to spare, once it has had to grow
        slot_count = MIN(chunk->corner_count + (slot_count ? 8U : 0), MAX_SLOTS);
    if (!own_page(index, number, slot_count) || !own_distances(index, number))
        return false;

    struct corner_page *page = index->chunks[number].page;
    for (struct corner *corner = page->corners; corner < page->corners + slot_count; corner++) {
        corner->exists &= has_bit(missing[corner->y], corner->x);
        missing[corner->y] &= ~((uint64_t)corner->exists << corner->x);
    }
    memset(page->first_in_row, 0, sizeof page->first_in_row);
    for (uint32_t slot = 0, y = 0; slot < slot_count; slot++) {
        struct corner *corner = &page->corners[slot];
        while (y < CHUNK_SIDE && !missing[y])
            y++;
        if (!corner->exists) {
            for (int list = 0; list < LISTS_PER_CORNER; list++)
                drop_list(index, number, slot, list);
            if (y == CHUNK_SIDE)
                continue;
            corner->x = (uint8_t)lowest_bit(missing[y]);
            corner->y = (uint8_t)y;
            corner->exists = true;
            missing[y] &= missing[y] - 1;
            fill_unreached(&index->distances[number][slot]);
        }
        corner->next_in_row = page->first_in_row[corner->y];
        page->first_in_row[corner->y] = (uint16_t)(slot + 1);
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
    enum engine_status status = scan_subgoals(scan, graph, at, most_work, budget);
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

// The greatest gain goes first. With one new landmark that is Dijkstra's order.
static bool queue_corner(struct corner_index *index, uint32_t chunk, uint32_t slot, int32_t gain) {
    return flood_queue_push(&index->flood, index->chunks[chunk].first_node + slot,
                            (uint32_t)(INFINITE_COST - gain));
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
        uint32_t chunk = index->chunk_of_node[node];
        struct jump corner =
            corner_in_slot(index, graph, chunk, node - index->chunks[chunk].first_node);
        const struct jump_list *list = need_list(index, graph, corner, SUBGOAL_LIST, budget);
        if (!list)
            return PROGRESS_FAILED;
        struct corner_distances distances = index->distances[chunk][corner.slot]; // which may move
        struct jumps_from subgoals = {jump_point(corner), graph->cheapest, list->jumps, list->count,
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
        uint32_t node = index->next, chunk = index->chunk_of_node[node];
        struct jump corner =
            corner_in_slot(index, graph, chunk, node - index->chunks[chunk].first_node);
        if (!corner_of(index, corner)->exists)
            continue;
        struct point at = jump_point(corner);
        for (int list = 0; list < LISTS_PER_CORNER; list++)
            if ((list == SUBGOAL_LIST || graph_stops_jump(graph, at, list)) &&
                !need_list(index, graph, corner, list, budget))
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

// ---- Jobs

static void end_job(struct corner_index *index) {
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

typedef enum progress job_phase(struct corner_index *, const struct graph *, int64_t *budget);

// The list ends in NULL.
static enum progress run_phases(struct index_tables *tables, const struct graph *graph,
                                job_phase *const *phases, int64_t *budget) {
    struct corner_index *index = corner_index_of(tables);
    for (; phases[index->phase]; index->phase++, index->next = 0) {
        enum progress progress = phases[index->phase](index, graph, budget);
        if (progress != PROGRESS_DONE)
            return progress;
    }
    end_job(index);
    return PROGRESS_DONE;
}

static enum progress repair(struct index_tables *tables, const struct graph *graph,
                            int64_t *budget) {
    static job_phase *const PHASES[] = {number_nodes, pass_through_changes, flood, NULL};
    return run_phases(tables, graph, PHASES, budget);
}

static enum progress build(struct index_tables *tables, const struct graph *graph,
                           int64_t *budget) {
    static job_phase *const PHASES[] = {reset_corners, number_nodes, complete_corners,
                                        flood_landmarks, NULL};
    return run_phases(tables, graph, PHASES, budget);
}

static int64_t build_price(const struct graph *graph) {
    return graph->layer->corner_count * BUILD_PRICE_PER_CORNER + graph->layer->chunk_count;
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
                                   .kernels = jump_kernels_for(cpu_instruction_set()),
                                   .distances = (struct corner_distances **)&index->chunks[count],
                                   .chunk_count = count};
    pthread_mutex_init(&index->adding_lock, NULL);
    for (uint32_t i = 0; i < count; i++) {
        index->chunks[i] =
            (struct corner_chunk){.page = parent ? parent->chunks[i].page : NULL,
                                  .reach = parent ? parent->chunks[i].reach : EMPTY_BOX};
        index->distances[i] = parent ? parent->distances[i] : NULL;
    }
    return &index->tables;
}

static void free_index(struct index_tables *tables) {
    struct corner_index *index = corner_index_of(tables);
    end_job(index);
    for (uint32_t i = 0; i < index->chunk_count; i++) {
        if (index->chunks[i].owns_distances)
            table_free(tables->cache, index->distances[i],
                       slots_in(index, i) * sizeof **index->distances);
        if (!index->chunks[i].owns_page)
            continue;
        for (uint32_t slot = 0; slot < slots_in(index, i); slot++)
            for (int list = 0; list < LISTS_PER_CORNER; list++)
                drop_list(index, i, slot, list);
        table_free(tables->cache, index->chunks[i].page, page_size(slots_in(index, i)));
    }
    pthread_mutex_destroy(&index->adding_lock);
    table_free(tables->cache, index, index_size(index->chunk_count));
}

// ---- Images

struct stored_chunk {
    uint64_t page, distances; // offsets; 0 if it has no corner
    struct box reach;
};

static struct index_tables *create_for_image(struct table_cache *cache, const struct graph *graph) {
    return create(cache, graph, NULL);
}

// A page's lists follow it closely, with no alignment but their own.
static uint64_t write_page(const struct corner_index *index, uint32_t chunk,
                           struct image_writer *writer) {
    const struct corner_page *page = index->chunks[chunk].page;
    uint64_t offset = image_append(writer, page, page_size(page->slot_count));
    for (uint32_t slot = 0; slot < page->slot_count; slot++) {
        for (int list = 0; list < LISTS_PER_CORNER; list++) {
            const struct jump_list *jumps = corner_list(
                index, (struct jump){.chunk = (uint16_t)chunk, .slot = slot & NO_SLOT}, list);
            if (!jumps)
                continue;
            int64_t from_page = (int64_t)(writer->size - offset);
            uint64_t field =
                (uint64_t)((const char *)&page->corners[slot].lists[list] - (const char *)page);
            image_write_at(writer, offset + field, &from_page, sizeof from_page);
            image_write_at(writer, writer->size, jumps, list_size(jumps->count));
            writer->size += list_size(jumps->count);
        }
    }
    return offset;
}

static uint64_t write_index(const struct index_tables *tables, struct image_writer *writer) {
    const struct corner_index *index = corner_index_of(tables);
    uint64_t offset = image_append(writer, NULL, index->chunk_count * sizeof(struct stored_chunk));
    for (uint32_t i = 0; i < index->chunk_count; i++) {
        struct stored_chunk stored = {.reach = index->chunks[i].reach};
        if (index->chunks[i].page) {
            stored.page = write_page(index, i, writer);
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
        if (!stored[i].page)
            continue;
        struct corner_page *page = image_part(image, stored[i].page, sizeof *page);
        if (!page || !image_part(image, stored[i].page, page_size(page->slot_count)) ||
            !(index->distances[i] = image_part(image, stored[i].distances,
                                               page->slot_count * sizeof **index->distances)))
            return false;
        index->chunks[i] = (struct corner_chunk){.page = page, .reach = stored[i].reach};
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
                                       .create = create,
                                       .free = free_index,
                                       .invalidate = invalidate,
                                       .repair = repair,
                                       .build = build,
                                       .create_for_image = create_for_image,
                                       .write = write_index,
                                       .open = open_index};
