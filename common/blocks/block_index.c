#include "common/blocks/block_index.h"

#include "common/base/clock.h"
#include "common/base/index_set.h"

enum {
    // A table beats sweeping only while it stays in the processor's caches. So it goes to a block
    // that is swept so often within one period, well before those sweeps have paid for it.
    SWEEPS_PER_TABLE = BLOCK_TABLE_WORK / SWEEP_WORK / 4,
    PERIOD_MS = 128,
    REPAIRS_PER_BUILD = 32,      // of one block that became cheaper
    BUILD_PRICE_PER_COLUMN = 12, // for each block
    MAX_IMAGE_BLOCKS = 20000,    // a larger map's image has the landmarks, but no tables of ways
};

static struct block_index *block_index_of(const struct index_tables *tables) {
    return (struct block_index *)tables;
}

static int32_t slots_over(int32_t positions) {
    return (positions - 1) / BLOCK_PITCH + 2;
}

static uint32_t slots_in(const struct tiles *tiles) {
    return (uint32_t)(slots_over(tiles->bounds.width) * slots_over(tiles->bounds.height));
}

static struct point block_of_slot(const struct block_index *index, uint32_t slot) {
    return (struct point){(int32_t)slot % index->slots_across, (int32_t)slot / index->slots_across};
}

static uint32_t slot_number(struct block_index *index, struct point block) {
    return (uint32_t)(block_slot_of(index, block) - index->slots);
}

// Landmarks take 19 bytes a position with all columns, so large maps get fewer.
static int columns_for(const struct tiles *tiles) {
    size_t positions = tiles_count(tiles);
    return MAX_LANDMARK_COLUMNS >> ((positions > 2048 * 2048) + (positions > 4096 * 4096));
}

// The factors of two that all of the profile's prices share.
static int shift_for(const struct rules *rules) {
    uint32_t bits = 1U << MAX_PRICE_SHIFT;
    for (uint32_t i = 0; i < rules->terrain_count; i++)
        bits |= rules->costs[i].straight | (rules->moves == 8 ? rules->costs[i].diagonal : 0);
    return lowest_bit(bits);
}

static size_t records_size(const struct block_index *index) {
    return 2 * side_record_length(index->columns) * sizeof(int32_t);
}

static size_t index_size(uint32_t slot_count) {
    return sizeof(struct block_index) + slot_count * sizeof(struct block_slot);
}

// ---- Tables of ways

// A surcharge may lack some of the factors of two that the profile's prices have.
static uint16_t shift_of_block(const struct block_index *index, const struct block_costs *costs) {
    int32_t bits = 1 << index->shift;
    for (int i = 0; i < BLOCK_POSITIONS; i++)
        bits |= costs->straight.positions[i] |
                (costs->has_diagonals ? costs->diagonal.positions[i] : 0);
    return (uint16_t)lowest_bit((uint64_t)bits);
}

static bool narrow_prices(uint16_t *prices, const struct block_plane *costs, int shift) {
    bool fits = true;
    for (int i = 0; i < BLOCK_POSITIONS; i++) {
        int32_t cost = costs->positions[i];
        prices[i] = cost == INFINITE_COST ? NO_PRICE : (uint16_t)(cost >> shift);
        fits &= cost == INFINITE_COST || cost >> shift <= MAX_PRICE;
    }
    return fits;
}

// NULL if the block's costs don't fit 16 bits, or memory is short.
static const struct block_table *make_table(const struct block_index *index,
                                            const struct graph *graph, struct point block,
                                            int64_t *budget) {
    struct block_costs costs;
    index->kernels->load_wide(&costs, graph, tiles_local_bounds(graph->base), block);
    *budget -= SWEEP_WORK;
    union block_table_buffer buffer;
    struct block_prices *prices = &buffer.table.prices;
    memset(prices->diagonal, UINT8_MAX, sizeof prices->diagonal);
    prices->shift = shift_of_block(index, &costs);
    prices->fences = costs.has_fences ? costs.fences[ROWS] : (struct block_fences){0};
    if (!narrow_prices(prices->straight, &costs.straight, prices->shift) ||
        (costs.has_diagonals && !narrow_prices(prices->diagonal, &costs.diagonal, prices->shift)))
        return NULL;
    struct table_cache *cache = index->tables.cache;
    const struct block_table *table = shared_table_find(cache, prices, sizeof *prices);
    if (table)
        return table;
    *budget -= BLOCK_TABLE_WORK;
    if (!index->kernels->build_table(&buffer))
        return NULL;
    return shared_table_add(cache, &buffer, block_table_size(&buffer.table), sizeof *prices);
}

static uint16_t recent_sweeps(struct block_slot *slot) {
    uint16_t period = (uint16_t)(clock_ns(CLOCK_MONOTONIC_COARSE) / (PERIOD_MS * NS_PER_MS));
    if (atomic_load_explicit(&slot->period, memory_order_relaxed) == period)
        return atomic_load_explicit(&slot->sweeps, memory_order_relaxed);
    atomic_store_explicit(&slot->period, period, memory_order_relaxed);
    return 0;
}

// A count that is lost to another thread's does no harm. A block that can't have a table is tried
// again only in the next period.
const struct block_table *block_index_earn(struct block_index *index, const struct graph *graph,
                                           struct point block, uint16_t uses, int64_t *budget) {
    struct block_slot *slot = block_slot_of(index, block);
    if (!slot->is_own)
        slot = block_slot_of(index->parent, block);
    const struct block_table *table = atomic_load_explicit(&slot->table, memory_order_acquire);
    if (table || index->policy == TABLES_NEVER)
        return table;
    struct table_cache *cache = index->tables.cache;
    uint16_t sweeps = recent_sweeps(slot);
    bool is_earned = table_cache_decide(
        cache, sweeps < SWEEPS_PER_TABLE && sweeps + uses >= SWEEPS_PER_TABLE, 4);
    bool has_room = !is_earned || table_cache_has_room(cache);
    atomic_store_explicit(&slot->sweeps, has_room ? (uint16_t)(sweeps + uses) : 0,
                          memory_order_relaxed);
    if (!is_earned || !has_room)
        return NULL;
    const struct block_table *made = make_table(index, graph, block, budget);
    if (atomic_compare_exchange_strong(&slot->table, &table, made))
        return made;
    shared_table_release(cache, made);
    return table;
}

static void drop_table(struct block_index *index, struct block_slot *slot) {
    const struct block_table *table = slot->table;
    if (slot->is_own && (uintptr_t)table - (uintptr_t)index->image.bytes >= index->image.size)
        shared_table_release(index->tables.cache, table);
    slot->table = NULL;
    slot->sweeps = 0;
}

// ---- The index's life

static void drop_records(struct block_index *index, struct block_slot *slot) {
    if (slot->owns_records)
        table_free(index->tables.cache, slot->records, records_size(index));
    slot->records = index->blank_records;
    slot->owns_records = false;
}

static void end_maintenance(struct block_index *index) {
    for (size_t i = 0; i < index->cheaper.count; i++)
        index->slots[index->cheaper.items[i]].needs_repair = false;
    ARRAY_FREE(&index->cheaper);
    ARRAY_FREE(&index->picker);
    flood_queue_free(&index->flood, index->tables.cache);
    index->next_slot = 0;
    index->next_column = 0;
    index->tables.repair_price = 0;
}

static void free_index(struct index_tables *tables) {
    struct block_index *index = block_index_of(tables);
    end_maintenance(index);
    for (uint32_t i = 0; i < index->slot_count; i++) {
        drop_table(index, &index->slots[i]);
        drop_records(index, &index->slots[i]);
    }
    struct table_cache *payer = index->image.bytes ? NULL : tables->cache;
    if (!index->parent)
        table_free(payer, index->blank_records, records_size(index));
    table_free(payer, index, index_size(index->slot_count));
}

static struct index_tables *create(struct table_cache *cache, const struct graph *graph,
                                   const struct index_tables *parent_tables) {
    struct block_index *parent = block_index_of(parent_tables);
    struct block_index *index = table_alloc(cache, index_size(slots_in(graph->base)));
    if (!index)
        return NULL;
    *index = (struct block_index){.tables = {.cache = cache},
                                  .parent = parent,
                                  .kernels = KERNELS_FOR(BLOCK_KERNELS, cpu_instruction_set()),
                                  .slots_across = slots_over(graph->width),
                                  .slot_count = slots_in(graph->base),
                                  .columns = columns_for(graph->base),
                                  .shift = shift_for(graph->rules)};
    index->blank_records = parent ? parent->blank_records : table_alloc(cache, records_size(index));
    for (uint32_t i = 0; i < index->slot_count; i++)
        index->slots[i] =
            parent
                ? (struct block_slot){parent->slots[i].table, .records = parent->slots[i].records}
                : (struct block_slot){.records = index->blank_records, .is_own = true};
    if (!index->blank_records) {
        free_index(&index->tables);
        return NULL;
    }
    if (!parent)
        fill_infinite(index->blank_records, 2 * side_record_length(index->columns));
    return &index->tables;
}

static int64_t build_price(const struct graph *graph) {
    return (int64_t)slots_in(graph->base) * columns_for(graph->base) * BUILD_PRICE_PER_COLUMN;
}

// An edit only drops tables, which are earned again one by one.
static int64_t update_price(const struct graph *graph) {
    (void)graph;
    return 0;
}

static bool invalidate(struct index_tables *tables, const struct graph *graph,
                       struct rect positions, bool is_cheaper, int64_t *budget) {
    struct block_index *index = block_index_of(tables);
    struct point first = block_at((struct point){MAX(positions.x - 1, 0), MAX(positions.y - 1, 0)});
    struct point last = block_at(
        (struct point){positions.x + positions.width - 1, positions.y + positions.height - 1});
    for (struct point block = first; block.y <= last.y; block.y++) {
        for (block.x = first.x; block.x <= last.x; block.x++, --*budget) {
            struct block_slot *slot = block_slot_of(index, block);
            drop_table(index, slot);
            slot->is_own = true;
            if (!is_cheaper || slot->needs_repair)
                continue;
            if (!ARRAY_PUSH(&index->cheaper, slot_number(index, block)))
                return false;
            slot->needs_repair = true;
            tables->repair_price += build_price(graph) / REPAIRS_PER_BUILD;
        }
    }
    return true;
}

// ---- Landmarks

// Copies the side's record first if it is borrowed. NULL when memory is short.
static int32_t *own_side_record(struct block_index *index, struct point block, int side) {
    struct block_slot *slot = block_slot_of(index, side % 2 ? block_across(block, side) : block);
    if (!slot->owns_records) {
        int32_t *copy = table_alloc(index->tables.cache, records_size(index));
        if (!copy)
            return NULL;
        slot->records = memcpy(copy, slot->records, records_size(index));
        slot->owns_records = true;
    }
    return side_record(index, block, side);
}

// Stores a side of which some lanes were lowered, and queues the block across it.
static bool store_side(struct block_index *index, struct point block, int side, int column,
                       const struct block_sides *sides, unsigned lowered) {
    int32_t *record = own_side_record(index, block, side);
    if (!record)
        return false;
    memcpy(&record[column_offset(index->columns, column)], &sides->lanes[side * BLOCK_WIDTH],
           BLOCK_WIDTH * sizeof *record);
    int32_t least = INFINITE_COST;
    for (; lowered; lowered &= lowered - 1)
        least = MIN(least, sides->lanes[side * BLOCK_WIDTH + lowest_bit(lowered)]);
    record[column] = MIN(record[column], least);
    struct point next = block_across(block, side);
    return next.x < 0 || next.y < 0 ||
           flood_queue_push(&index->flood, slot_number(index, next), (uint32_t)least);
}

static void load_sides(struct block_index *index, struct point block, int column,
                       struct block_sides *sides) {
    for (int side = 0; side < SIDE_COUNT; side++)
        memcpy(&sides->lanes[side * BLOCK_WIDTH],
               side_record(index, block, side) + column_offset(index->columns, column),
               BLOCK_WIDTH * sizeof *sides->lanes);
}

static bool relax_block(struct block_index *index, const struct graph *graph, struct point block,
                        int column, uint16_t uses, int64_t *budget) {
    struct block_sides sides;
    load_sides(index, block, column, &sides);
    enum flow flow = column % 2;
    uint64_t lowered;
    const struct block_table *table = block_index_earn(index, graph, block, uses, budget);
    if (table) {
        lowered = index->kernels->min_plus(table, &sides, flow, &(uint64_t){UINT64_MAX});
    } else {
        struct block_costs costs;
        struct block_plane plane;
        index->kernels->load(&costs, graph, tiles_local_bounds(graph->base), block);
        lowered = index->kernels->sweep(&costs, &plane, true, &sides, flow, ROWS);
    }
    *budget -= table ? 2 * MIN_PLUS_WORK : SWEEP_WORK;
    for (int side = 0; side < SIDE_COUNT; side++)
        if (lanes_on_side(lowered, side) &&
            !store_side(index, block, side, column, &sides, lanes_on_side(lowered, side)))
            return false;
    return true;
}

// Floods one column after another, each from what `seed` queues for it.
static enum progress flood_columns(struct block_index *index, const struct graph *graph,
                                   bool (*seed)(struct block_index *, int column, int64_t *budget),
                                   uint16_t uses, int64_t *budget) {
    if (!index->flood.keys &&
        !flood_queue_init(&index->flood, index->tables.cache, index->slot_count))
        return PROGRESS_FAILED;
    for (bool good = true; good;) {
        uint32_t slot;
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        if (flood_queue_pop(&index->flood, &slot)) {
            good = relax_block(index, graph, block_of_slot(index, slot), index->next_column - 1,
                               uses, budget);
        } else if (index->next_column < index->columns) {
            good = seed(index, index->next_column++, budget);
        } else {
            end_maintenance(index);
            return PROGRESS_DONE;
        }
    }
    return PROGRESS_FAILED;
}

static bool seed_cheaper(struct block_index *index, int column, int64_t *budget) {
    (void)column;
    *budget -= (int64_t)index->cheaper.count / 4;
    for (size_t i = 0; i < index->cheaper.count; i++)
        if (!flood_queue_push(&index->flood, index->cheaper.items[i], 0))
            return false;
    return true;
}

static enum progress repair(struct index_tables *tables, const struct graph *graph,
                            int64_t *budget) {
    return flood_columns(block_index_of(tables), graph, seed_cheaper, 1, budget);
}

// A candidate is numbered by its slot and its lane, which is on the north or the west side.
static bool add_candidate(struct block_index *index, const struct graph *graph, uint32_t slot,
                          int side) {
    struct point origin = block_origin(block_of_slot(index, slot));
    for (int i = 0; i < BLOCK_WIDTH; i++) {
        int lane = side * BLOCK_WIDTH + (i + BLOCK_WIDTH / 2) % BLOCK_WIDTH;
        struct point at = {origin.x + position_of_lane(lane) % BLOCK_WIDTH,
                           origin.y + position_of_lane(lane) / BLOCK_WIDTH};
        if (graph_is_open(graph, at))
            return landmark_picker_add(&index->picker, slot * LANE_COUNT + (uint32_t)lane,
                                       graph_region(graph, at));
    }
    return true;
}

// From the landmarks of the round that has just been flooded.
static int32_t distance_to_candidate(const void *context, uint32_t node) {
    struct block_index *index = (struct block_index *)context;
    int lane = (int)(node % LANE_COUNT);
    const int32_t *record =
        side_record(index, block_of_slot(index, node / LANE_COUNT), lane / BLOCK_WIDTH);
    return record[column_offset(index->columns, index->next_column - 3) + lane % BLOCK_WIDTH];
}

static bool seed_landmarks(struct block_index *index, int column, int64_t *budget) {
    struct landmark_picker *picker = &index->picker;
    if (column == 0)
        landmark_picker_begin(picker, budget);
    else if (column % 2 == FORWARD)
        landmark_picker_next(picker, distance_to_candidate, index, budget);
    for (size_t i = 0; i < picker->landmark_count; i++) {
        uint32_t slot = picker->landmarks[i] / LANE_COUNT;
        int lane = (int)(picker->landmarks[i] % LANE_COUNT);
        struct block_sides sides;
        load_sides(index, block_of_slot(index, slot), column, &sides);
        sides.lanes[lane] = 0;
        if (!store_side(index, block_of_slot(index, slot), lane / BLOCK_WIDTH, column, &sides,
                        1U << lane % BLOCK_WIDTH) ||
            !flood_queue_push(&index->flood, slot, 0))
            return false;
    }
    return true;
}

static enum progress build(struct index_tables *tables, const struct graph *graph,
                           int64_t *budget) {
    struct block_index *index = block_index_of(tables);
    uint32_t stride = (2 * index->slot_count - 1) / MAX_LANDMARK_CANDIDATES + 1;
    for (; index->next_slot < index->slot_count; index->next_slot++, --*budget) {
        uint32_t slot = index->next_slot;
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        drop_records(index, &index->slots[slot]);
        if (slot % stride == 0 && !(add_candidate(index, graph, slot, NORTH_SIDE) &&
                                    add_candidate(index, graph, slot, WEST_SIDE)))
            return PROGRESS_FAILED;
    }
    // Each column relaxes a block about twice, which may be enough to earn its table from the
    // start.
    bool earns = index->policy == TABLES_AT_ONCE || 2 * index->columns >= SWEEPS_PER_TABLE;
    return flood_columns(index, graph, seed_landmarks, earns ? SWEEPS_PER_TABLE : 1, budget);
}

// ---- Images

// Offsets, or 0 for no table and for blank records.
struct stored_slot {
    uint64_t table, records;
};

size_t block_index_most_bytes(const struct tiles *tiles) {
    size_t table = slots_in(tiles) <= MAX_IMAGE_BLOCKS ? sizeof(union block_table_buffer) : 0;
    size_t records = 2 * side_record_length(columns_for(tiles)) * sizeof(int32_t);
    return index_size(slots_in(tiles)) + (slots_in(tiles) + 1) * (table + records + 128);
}

static struct index_tables *create_for_image(struct table_cache *cache, const struct graph *graph) {
    struct block_index *index = block_index_of(create(cache, graph, NULL));
    if (index)
        index->policy = index->slot_count <= MAX_IMAGE_BLOCKS ? TABLES_AT_ONCE : TABLES_NEVER;
    return (struct index_tables *)index;
}

static uint64_t write_index(const struct index_tables *tables, struct image_writer *writer) {
    const struct block_index *index = block_index_of(tables);
    uint64_t offset = image_append(writer, NULL, index->slot_count * sizeof(struct stored_slot));
    struct index_set written = {0};
    uint64_t *offsets = calloc(index->slot_count, sizeof *offsets); // by number in `written`
    bool good = offsets && index_set_clear(&written);
    for (uint32_t i = 0; good && i < index->slot_count; i++) {
        const struct block_table *table = index->slots[i].table;
        uint32_t number = index_set_add(&written, (uintptr_t)table);
        if (!(good = number != NOT_IN_SET))
            break;
        if (table && !offsets[number])
            offsets[number] = image_append(writer, table, block_table_size(table));
        struct stored_slot stored = {offsets[number], 0};
        if (index->slots[i].owns_records)
            stored.records = image_append(writer, index->slots[i].records, records_size(index));
        image_write_at(writer, offset + i * sizeof stored, &stored, sizeof stored);
    }
    index_set_free(&written);
    free(offsets);
    return good ? offset : 0;
}

static bool point_into_image(struct block_index *index, uint64_t offset) {
    struct image image = index->image;
    const struct stored_slot *stored =
        image_part(image, offset, index->slot_count * sizeof *stored);
    for (uint32_t i = 0; stored && i < index->slot_count; i++) {
        struct block_slot *slot = &index->slots[i];
        if (stored[i].records &&
            !(slot->records = image_part(image, stored[i].records, records_size(index))))
            return false;
        if (!stored[i].table)
            continue;
        const struct block_table *table = image_part(image, stored[i].table, sizeof *table);
        if (!table || !image_part(image, stored[i].table, block_table_size(table)))
            return false;
        slot->table = table;
    }
    return stored;
}

static struct index_tables *open_index(struct table_cache *cache, const struct graph *graph,
                                       struct image image, uint64_t offset) {
    struct block_index *index = block_index_of(create(NULL, graph, NULL)); // it counts as the image
    if (!index)
        return NULL;
    index->tables.cache = cache;
    index->image = image;
    if (point_into_image(index, offset))
        return &index->tables;
    free_index(&index->tables);
    return NULL;
}

const struct index_ops BLOCK_INDEX = {.build_price = build_price,
                                      .update_price = update_price,
                                      .create = create,
                                      .free = free_index,
                                      .invalidate = invalidate,
                                      .repair = repair,
                                      .build = build,
                                      .create_for_image = create_for_image,
                                      .write = write_index,
                                      .open = open_index};
