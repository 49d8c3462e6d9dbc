#include "common/index/index.h"

#include <assert.h>

#include "common/graph/surcharges.h"

enum {
    BRIEF_WORK = 100,      // tables would not shorten so brief a search, so it earns nothing
    COPY_PRICE = 500,      // of starting a world's index, and one more for each chunk
    LEAST_SHARE = 40000,   // of maintenance, for one query
    SHARE_PER_WORK = 4,    // or this many times the last search's work
    RENEWAL_CHANGES = 16,  // after which landmarks are taken to have become loose
    RENEWAL_DISCOUNT = 64, // a search with such landmarks earns that much less
    MAX_FAILURES = 10,     // each doubles the price of the next try
};

enum maintenance { MAINTENANCE_NONE, MAINTENANCE_UPDATE, MAINTENANCE_REPAIR, MAINTENANCE_BUILD };

// Only the first `terrain_count` costs count.
struct index_key {
    const struct index_ops *ops;
    struct step_cost uniform_cost; // if the engine takes every position to cost that; else 0
    team_set teams[ASPECT_COUNT];  // as far as they matter
    struct rules rules;
};

struct index {
    struct cache_entry entry;
    struct table_cache *cache;
    struct index_key key;

    pthread_mutex_t lock; // guards this group
    uint32_t readers;
    bool has_writer;
    int64_t credit, renewal_credit, last_work;
    uintptr_t asked_grid; // the address of the version that was last asked about

    // The writer changes these without the lock.
    struct index_tables *tables; // NULL until they are earned
    struct index *parent;        // that they borrow from, unless that is the image
    struct grid *grid;           // that they are for, with these extra costs:
    struct extra_costs *extra_costs;
    uint32_t changes; // since the landmarks were built
    uint32_t failures;
    enum maintenance maintenance; // that is under way
    struct graph graph;           // of the maintenance, which retains its layer and extra costs
    struct grid_diff diff;
    struct cost_diff cost_diff;
    struct fence_diff fence_diff;
};

static size_t key_size(const struct index_key *key) {
    return offsetof(struct index_key, rules.costs) +
           key->rules.terrain_count * sizeof *key->rules.costs;
}

// Those that the lease's tables are to know of, if they are a world's.
static struct extra_costs *extra_costs_of(const struct index_lease *lease) {
    return lease->ops->needs_uniform ? NULL : lease->graph->extra_costs;
}

static void make_key(struct index_key *key, const struct index_lease *lease) {
    const struct rules *rules = lease->graph->rules;
    key->ops = lease->ops;
    key->uniform_cost = lease->ops->needs_uniform ? lease->graph->cheapest : (struct step_cost){0};
    const team_set *teams = lease->place.teams;
    key->teams[ASPECT_TILES] = lease->is_of_world ? teams[ASPECT_TILES] : NO_TEAM;
    key->teams[ASPECT_COSTS] =
        lease->is_of_world && !lease->ops->needs_uniform ? teams[ASPECT_COSTS] : NO_TEAM;
    memcpy(&key->rules, rules,
           offsetof(struct rules, costs) + rules->terrain_count * sizeof *rules->costs);
    key->rules.explosives &= lease->is_of_world || lease->place.map_has_breakables;
}

static struct cache_set *set_of(const struct index_lease *lease) {
    return lease->is_of_world ? lease->place.of_world : lease->place.of_map;
}

static struct index *find_index(const struct index_lease *lease) {
    struct index_key key;
    make_key(&key, lease);
    return (struct index *)cache_set_find(set_of(lease), &key, key_size(&key));
}

static void index_release(struct index *index) {
    cache_entry_release(index ? &index->entry : NULL);
}

static void end_maintenance(struct index *index) {
    if (index->maintenance) {
        layer_release(index->graph.layer);
        extra_costs_release(index->graph.extra_costs);
    }
    index->maintenance = MAINTENANCE_NONE;
}

static void drop_tables(struct index *index) {
    end_maintenance(index);
    if (index->tables)
        index->key.ops->free(index->tables);
    index_release(index->parent);
    grid_release(index->grid);
    extra_costs_release(index->extra_costs);
    index->extra_costs = NULL;
    index->tables = NULL;
    index->parent = NULL;
    index->grid = NULL;
    index->changes = 0;
}

static void free_index(struct cache_entry *entry) {
    struct index *index = (struct index *)entry;
    assert(!index->readers && !index->has_writer);
    drop_tables(index);
    pthread_mutex_destroy(&index->lock);
    table_free(index->cache, index, sizeof *index);
}

static struct index *add_index(const struct index_lease *lease) {
    struct table_cache *cache = set_of(lease)->cache;
    struct index *index = table_alloc(cache, sizeof *index);
    if (!index)
        return NULL;
    *index = (struct index){.cache = cache};
    make_key(&index->key, lease);
    index->entry =
        (struct cache_entry){1, free_index, &index->key, .key_size = key_size(&index->key)};
    pthread_mutex_init(&index->lock, NULL);
    cache_set_put(set_of(lease), &index->entry);
    return index;
}

// ---- Maintenance

static struct layer *layer_of_map(struct layer *layer) {
    return layer->lender ? layer->lender : layer;
}

// A world's queries build the map's index too, on the layer that theirs borrows from.
static struct layer *layer_of(const struct index_lease *lease) {
    return lease->is_of_world ? lease->graph->layer : layer_of_map(lease->graph->layer);
}

static bool can_pay(const struct index *index, int64_t credit, int64_t price, uint32_t odds) {
    return table_cache_decide(index->cache, credit >= price << index->failures, odds);
}

// Whether the tables are for another version of the world.
static bool is_behind(const struct index *index, const struct index_lease *lease) {
    return lease->is_of_world && (index->grid != lease->graph->layer->grid ||
                                  index->extra_costs != extra_costs_of(lease));
}

// Under the lock, with no writer.
static enum maintenance due_maintenance(const struct index *index,
                                        const struct index_lease *lease) {
    if (index->maintenance)
        return index->maintenance;
    const struct index_tables *tables = index->tables;
    if (!lease->is_of_world)
        return !tables && can_pay(index, index->credit, lease->ops->build_price(lease->graph), 2)
                   ? MAINTENANCE_BUILD
                   : MAINTENANCE_NONE;
    if (!tables)
        return can_pay(index, index->credit, COPY_PRICE + lease->graph->layer->chunk_count, 2)
                   ? MAINTENANCE_UPDATE
                   : MAINTENANCE_NONE;
    if (is_behind(index, lease))
        return table_cache_decide(index->cache, index->credit >= 0, 2) ? MAINTENANCE_UPDATE
                                                                       : MAINTENANCE_NONE;
    if (!index->changes)
        return MAINTENANCE_NONE;
    int64_t build_price = lease->ops->build_price(lease->graph);
    int64_t credit = tables->repair_price ? index->credit : index->renewal_credit;
    if (can_pay(index, credit, build_price, 16))
        return MAINTENANCE_BUILD;
    return tables->repair_price && can_pay(index, credit, tables->repair_price, 2)
               ? MAINTENANCE_REPAIR
               : MAINTENANCE_NONE;
}

static bool create_tables(struct index *index, const struct index_lease *lease) {
    struct layer *layer = index->graph.layer;
    const struct index_tables *parent = lease->is_of_world ? lease->map_tables : NULL;
    index->grid = grid_retain(parent ? layer_of_map(layer)->grid : layer->grid);
    if (parent && (index->parent = lease->map_index))
        refcount_retain(&index->parent->entry.owners);
    index->tables = lease->ops->create(index->cache, &index->graph, parent);
    return index->tables;
}

static bool begin_maintenance(struct index *index, enum maintenance maintenance,
                              const struct index_lease *lease) {
    index->maintenance = maintenance;
    graph_init(&index->graph, layer_retain(layer_of(lease)), &index->key.rules);
    if (lease->is_of_world)
        graph_set_surcharges(&index->graph, extra_costs_retain(extra_costs_of(lease)), 0);
    if (lease->ops->needs_uniform)
        index->graph.cheapest = index->graph.least = index->key.uniform_cost;
    if (!index->tables && !create_tables(index, lease))
        return false;
    index->diff = grid_diff_begin(index->grid, index->graph.layer->grid);
    index->cost_diff = (struct cost_diff){index->graph.base, index->extra_costs,
                                          .after = index->graph.extra_costs};
    index->fence_diff = (struct fence_diff){0};
    if (!lease->ops->needs_uniform)
        index->fence_diff = (struct fence_diff){index->grid->passages.fences,
                                                .after = index->graph.layer->grid->passages.fences};
    return true;
}

// Of a step onto the tile. One that is blocked costs the most.
static struct step_cost price_of(const struct rules *rules, uint8_t tile) {
    return rules_allow(rules, tile) ? rules->costs[tile_terrain(tile)]
                                    : (struct step_cost){UINT32_MAX, UINT32_MAX};
}

static bool invalidate(struct index *index, struct rect tiles, bool is_cheaper, int64_t *budget) {
    if (rect_is_empty(tiles))
        return true;
    struct rect positions = rect_overlap(positions_over(index->key.rules.size, tiles),
                                         tiles_local_bounds(index->graph.base));
    index->changes++;
    return index->key.ops->invalidate(index->tables, &index->graph, positions, is_cheaper, budget);
}

static bool apply_change(struct index *index, const struct grid_change *change, int64_t *budget) {
    const struct rules *rules = &index->key.rules;
    struct rect tiles[2] = {0}; // that became dearer alone, and that became cheaper
    for (int32_t y = 0; y < change->area.height; y++) {
        for (int32_t x = 0; x < change->area.width; x++) {
            if (change->before[y][x] == change->after[y][x])
                continue;
            struct step_cost before = price_of(rules, change->before[y][x]);
            struct step_cost after = price_of(rules, change->after[y][x]);
            bool is_cheaper = after.straight < before.straight || after.diagonal < before.diagonal;
            if (!step_cost_equal(before, after))
                tiles[is_cheaper] = rect_around(
                    tiles[is_cheaper], (struct rect){change->area.x + x, change->area.y + y, 1, 1});
        }
    }
    return invalidate(index, tiles[false], false, budget) &&
           invalidate(index, tiles[true], true, budget);
}

static enum progress update(struct index *index, int64_t *budget) {
    for (struct grid_change change; grid_diff_next(&index->diff, &change);) {
        if (!apply_change(index, &change, budget))
            return PROGRESS_FAILED;
        if ((*budget -= CHANGE_WORK) <= 0)
            return PROGRESS_PAUSED;
    }
    for (struct rect dearer, cheaper; cost_diff_next(&index->cost_diff, &dearer, &cheaper) ||
                                      fence_diff_next(&index->fence_diff, &dearer, &cheaper);) {
        if (!invalidate(index, dearer, false, budget) || !invalidate(index, cheaper, true, budget))
            return PROGRESS_FAILED;
        if ((*budget -= rect_is_empty(rect_around(dearer, cheaper)) ? 1 : CHANGE_WORK) <= 0)
            return PROGRESS_PAUSED;
    }
    extra_costs_release(index->extra_costs);
    index->extra_costs = extra_costs_retain(index->graph.extra_costs);
    grid_release(index->grid);
    index->grid = grid_retain(index->graph.layer->grid);
    return PROGRESS_DONE;
}

static enum progress run_maintenance(struct index *index, int64_t *budget) {
    if (index->maintenance == MAINTENANCE_UPDATE)
        return update(index, budget);
    const struct index_ops *ops = index->key.ops;
    bool builds = index->maintenance == MAINTENANCE_BUILD;
    enum progress progress =
        (builds ? ops->build : ops->repair)(index->tables, &index->graph, budget);
    if (progress == PROGRESS_DONE) {
        assert(!index->tables->repair_price);
        table_cache_count(index->cache, builds ? TABLE_BUILD : TABLE_REPAIR);
        index->changes = builds ? 0 : index->changes;
        index->failures = 0;
    }
    return progress;
}

// As the writer, without the lock. False if it failed.
static bool work_on(struct index *index, enum maintenance maintenance, struct index_lease *lease,
                    int64_t *budget) {
    int64_t before = *budget, slice = MIN(before, lease->share), left = slice;
    bool is_begun = index->maintenance || begin_maintenance(index, maintenance, lease);
    enum progress progress = is_begun ? run_maintenance(index, &left) : PROGRESS_FAILED;
    *budget -= slice - left;
    lease->share -= MAX(slice - left, 1);
    if (progress == PROGRESS_DONE)
        end_maintenance(index);
    if (progress == PROGRESS_FAILED) {
        drop_tables(index);
        index->failures += index->failures < MAX_FAILURES;
    }
    return progress != PROGRESS_FAILED;
}

// ---- Leases

// Under the lock. A world's tables must pay for following each version, or they are left behind.
static void charge_for_version(struct index *index, const struct index_lease *lease) {
    uintptr_t grid = (uintptr_t)lease->graph->layer->grid;
    if (!lease->is_of_world || index->asked_grid == grid)
        return;
    int64_t price = lease->ops->update_price(lease->graph);
    index->credit = MAX(index->credit - price, -price);
    index->asked_grid = grid;
}

static int64_t repair_price_of(const struct index *index) {
    return index->tables ? index->tables->repair_price : 0;
}

// Under the lock, with no maintenance due.
static void begin_reading(struct index *index, struct index_lease *lease) {
    if (!index->tables || is_behind(index, lease))
        return;
    lease->tables = index->tables;
    lease->has_landmarks = !index->tables->repair_price;
    lease->is_reading = true;
    index->readers++;
}

// Works on the lease's index for as long as it may, and then reads it if it can. False if paused.
static bool maintain_and_read(struct index_lease *lease, int64_t *budget) {
    struct index *index = lease->index;
    bool is_paused = false;
    pthread_mutex_lock(&index->lock);
    if (!lease->has_share) {
        lease->has_share = true;
        lease->share = table_cache_decide(index->cache, true, 2)
                           ? MAX(LEAST_SHARE, SHARE_PER_WORK * index->last_work)
                           : BRIEF_WORK;
        if (lease->place.max_share)
            lease->share = MIN(lease->share, lease->place.max_share);
    }
    charge_for_version(index, lease);
    while (!index->has_writer) {
        enum maintenance maintenance = due_maintenance(index, lease);
        if (!maintenance)
            begin_reading(index, lease);
        if (!maintenance || index->readers || lease->share <= 0 || (is_paused = *budget <= 0))
            break; // and keeping new readers out lets the present ones drain
        int64_t repair_price = repair_price_of(index);
        index->has_writer = true;
        pthread_mutex_unlock(&index->lock);
        bool succeeded = work_on(index, maintenance, lease, budget);
        pthread_mutex_lock(&index->lock);
        index->has_writer = false;
        // Landmarks that edits spoil faster than searches miss them are not worth repairing.
        index->credit = succeeded && maintenance == MAINTENANCE_UPDATE
                            ? MAX(index->credit - (repair_price_of(index) - repair_price), 0)
                            : 0;
        if (maintenance == MAINTENANCE_BUILD)
            index->renewal_credit = 0;
    }
    pthread_mutex_unlock(&index->lock);
    return !is_paused;
}

static void stop_reading(struct index_lease *lease, int64_t work) {
    struct index *index = lease->index;
    pthread_mutex_lock(&index->lock);
    index->readers -= lease->is_reading;
    if (!lease->has_landmarks)
        index->credit += MAX(work - BRIEF_WORK, 0);
    else if (index->credit < lease->ops->update_price(lease->graph))
        index->credit += work; // about what the tables saved
    if (lease->has_landmarks && index->changes >= RENEWAL_CHANGES)
        index->renewal_credit += work / RENEWAL_DISCOUNT;
    index->last_work = work;
    pthread_mutex_unlock(&index->lock);
    lease->is_reading = false;
}

void index_lease_begin(struct index_lease *lease, const struct index_ops *ops,
                       const struct graph *graph, const struct index_place *place) {
    assert(!lease->ops && graph->shared == graph);
    *lease = (struct index_lease){.ops = ops, .graph = graph, .place = *place};
    const struct image_index *in_image = place->in_image;
    if (in_image && in_image->ops == ops &&
        (!ops->needs_uniform || step_cost_equal(in_image->cheapest, graph->cheapest)))
        lease->tables = in_image->tables;
    else
        lease->index = find_index(lease);
    lease->has_landmarks = lease->tables;
}

// Goes on from the map's tables, which are built, to the world's.
static void turn_to_world(struct index_lease *lease) {
    if (lease->index)
        stop_reading(lease, 0); // they won't change, so a reference is enough
    lease->map_index = lease->index;
    lease->map_tables = lease->tables;
    lease->tables = NULL;
    lease->has_landmarks = false;
    lease->is_of_world = true;
    lease->index = find_index(lease);
}

bool index_lease_acquire(struct index_lease *lease, int64_t *budget) {
    if (!lease->is_of_world) {
        if (lease->index && !maintain_and_read(lease, budget))
            return false;
        if (!lease->tables || (!lease->graph->layer->lender && !extra_costs_of(lease)))
            return true;
        turn_to_world(lease);
    }
    return !lease->index || maintain_and_read(lease, budget);
}

void index_lease_end(struct index_lease *lease, int64_t work) {
    if (!lease->ops)
        return;
    bool has_earned = !lease->index && !lease->tables && work > BRIEF_WORK;
    if (has_earned && !(lease->index = find_index(lease))) // another search may have added it
        lease->index = add_index(lease);
    if (lease->index)
        stop_reading(lease, work);
    index_release(lease->index);
    index_release(lease->map_index);
    lease->ops = NULL;
}
