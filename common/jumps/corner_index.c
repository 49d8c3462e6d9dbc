#include "common/jumps/corner_index.h"

#include "common/jumps/corner_landmarks.h"

enum {
    BUILD_PRICE_PER_CORNER = 40,
    UPDATES_PER_BUILD = 8,
    OPENING_PRICE = 2000, // of a repair, beside the next
    CHANGE_PRICE = 150,
    MAX_SLOTS = CHUNK_SIDE * CHUNK_SIDE,
};

static struct corner_index *corner_index_of(const struct index_tables *tables) {
    return (struct corner_index *)tables;
}

static size_t index_size(uint32_t chunk_count) {
    return sizeof(struct corner_index) +
           chunk_count * (sizeof(struct corner_chunk) + sizeof(struct corner_distances *));
}

static size_t corner_table_size(uint32_t slot_count) {
    return slot_count * (sizeof(struct corner) + sizeof(struct corner_details) + sizeof(uint16_t) +
                         sizeof(struct corner_position)) +
           sizeof(struct corner_ranks);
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

bool corner_index_own_distances(struct corner_index *index, uint32_t chunk) {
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
        memcpy(ranks_in_table(table, slot_count), ranks_in_table(chunk->table, chunk->slot_count),
               sizeof(struct corner_ranks) + chunk->slot_count * sizeof(uint16_t));
        memcpy(positions, positions_in(index, number), chunk->slot_count * sizeof *positions);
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

struct jump_list corner_index_need_list(struct corner_index *index, const struct graph *graph,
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
        index->kernels->resolve(index->chunks, &index->scan);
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

static void rank_corners(struct corner_index *index, uint32_t chunk,
                         const uint64_t rows[CHUNK_SIDE]) {
    struct corner_ranks *ranks = ranks_in_table(index->chunks[chunk].table, slots_in(index, chunk));
    for (int y = 0, rank = 0; y < CHUNK_SIDE; rank += count_bits(rows[y++])) {
        ranks->rows[y] = rows[y];
        ranks->first_in_row[y] = (uint16_t)rank;
    }
    for (uint32_t slot = 0; slot < slots_in(index, chunk); slot++) {
        struct corner_position at = positions_in(index, chunk)[slot];
        if (at.x != NO_CORNER)
            ranks->slots[corner_rank(ranks, at.x, at.y)] = (uint16_t)slot;
    }
}

bool corner_index_match_chunk(struct corner_index *index, const struct graph *graph,
                              uint32_t number) {
    const struct chunk *chunk = graph->chunks[number];
    struct corner *table = index->chunks[number].table;
    uint32_t slot_count = slots_in(index, number);
    uint64_t rows[CHUNK_SIDE], missing[CHUNK_SIDE], differences = 0;
    for (int32_t y = 0; y < CHUNK_SIDE; y++) {
        uint64_t known = table ? ranks_in_table(table, slot_count)->rows[y] : 0;
        rows[y] = chunk_corners(chunk, y);
        missing[y] = rows[y] & ~known;
        differences |= rows[y] ^ known;
    }
    if (!differences)
        return true;
    if (chunk->corner_count > slot_count) // with some to spare, once it has had to grow
        slot_count = MIN(chunk->corner_count + (slot_count ? 8U : 0), MAX_SLOTS);
    if (!own_table(index, number, slot_count) || !corner_index_own_distances(index, number))
        return false;

    for (uint32_t slot = 0, y = 0; slot < slot_count; slot++) {
        struct corner_position *at = &positions_in(index, number)[slot];
        if (at->x != NO_CORNER && has_bit(rows[at->y], at->x))
            continue;
        for (int list = 0; list < LISTS_PER_CORNER; list++)
            drop_list(index, in_slot(number, slot), list);
        while (y < CHUNK_SIDE && !missing[y])
            y++;
        at->x = NO_CORNER;
        if (y == CHUNK_SIDE)
            continue;
        *at = (struct corner_position){(uint8_t)lowest_bit(missing[y]), (uint8_t)y};
        missing[y] &= missing[y] - 1;
        fill_unreached(&index->distances[number][slot]);
    }
    rank_corners(index, number, rows);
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
            if (!corner_index_match_chunk(index, graph,
                                          graph_chunk_index(graph, (struct point){x, y})))
                return false;
    tables->repair_price += CHANGE_PRICE + (is_cheaper ? OPENING_PRICE : 0);
    return ARRAY_PUSH(&index->changes, (struct corner_change){around, is_cheaper});
}

// ---- The index's life

static int64_t build_price(const struct graph *graph) {
    return graph->layer->corner_count * BUILD_PRICE_PER_CORNER + graph->layer->chunk_count;
}

static int64_t update_price(const struct graph *graph) {
    return build_price(graph) / UPDATES_PER_BUILD;
}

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
    corner_landmarks_stop(index);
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
                                       .repair = corner_landmarks_repair,
                                       .build = corner_landmarks_build,
                                       .create_for_image = create_for_image,
                                       .write = write_index,
                                       .open = open_index};
