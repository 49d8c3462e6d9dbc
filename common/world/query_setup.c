#include "common/world/query_setup.h"

#include "common/map/derived.h"

bool query_setup_begin(struct query_setup *setup, struct world *world,
                       const struct profile *profile, bool explosives, struct places avoid,
                       struct quota *layer_quota, struct problem *problem) {
    struct map *map = world_map(world);
    const struct tiles *base = map_tiles(map);
    if (!rules_init(&setup->rules, profile, explosives, &base->terrains, problem))
        return false;
    if (!ARRAY_RESERVE(&setup->avoided, avoid.count))
        return FAIL_NO_MEMORY(problem);
    for (size_t i = 0; i < avoid.count; i++)
        setup->avoided.items[i] =
            positions_over(profile->size, tiles_rect_to_local(base, avoid.items[i]));
    setup->avoided.count = avoid.count;
    setup->world = world;
    setup->layer_quota = layer_quota;
    setup->is_private = false;
    setup->graph = NULL;

    struct map_derived *derived = map_derived(map);
    const struct precomputed *precomputed = map_precomputed(map, &setup->rules);
    setup->image_layer = precomputed ? precomputed->layer : NULL;
    setup->place = (struct index_place){&derived->indexes, world_cache_set(world, CACHE_INDEXES),
                                        derived->has_breakables,
                                        .in_image = precomputed ? &precomputed->index : NULL};
    return true;
}

// The map's own grid stands for every version that has no edits.
static struct grid *wanted_grid(const struct query_setup *setup) {
    struct grid *grid = world_grid(setup->world);
    return grid->patch_count ? grid : map_derived(world_map(setup->world))->bare;
}

static struct layer *find_in(struct query_setup *setup, struct cache_set *set,
                             const struct layer_key *key) {
    setup->layer_set = set;
    struct layer *layer = (struct layer *)cache_set_find(set, key, sizeof *key);
    if (!layer || layer->is_built || !setup->is_private)
        return layer;
    layer_release(layer);
    return NULL;
}

static struct layer *put_in(struct query_setup *setup, struct cache_set *set, struct layer *layer) {
    setup->layer_set = set;
    if (layer && !setup->is_private)
        cache_set_put(set, &layer->entry);
    return layer;
}

// The next layer on the way to the wanted one: the world's latest, or else the map's, and then one
// that is derived from that. It may be unbuilt.
static struct layer *next_layer(struct query_setup *setup, struct problem *problem) {
    struct map_derived *derived = map_derived(world_map(setup->world));
    struct cache_set *of_world = world_cache_set(setup->world, CACHE_LAYERS);
    struct grid *grid = wanted_grid(setup);
    struct layer_key key = layer_key_of(&setup->rules);
    struct layer *layer =
        !setup->layer && grid->patch_count ? find_in(setup, of_world, &key) : NULL;
    if (layer)
        return layer;
    struct layer *parent = setup->layer ? setup->layer : setup->image_layer;
    if (parent)
        return put_in(setup, of_world,
                      layer_derive(parent, grid, &key, setup->layer_quota, problem));
    key.explosives &= derived->has_breakables;
    layer = find_in(setup, &derived->layers, &key);
    return layer ? layer
                 : put_in(setup, &derived->layers,
                          layer_new(derived->bare, &derived->census, &key, setup->layer_quota,
                                    problem));
}

static bool make_private_quota(struct query_setup *setup, struct problem *problem) {
    return setup->private_quota || (setup->private_quota = quota_new(SIZE_MAX, "a query", NULL)) ||
           FAIL_NO_MEMORY(problem);
}

// After `quota` had no room: evicts a layer, or failing that goes on with layers that are for this
// query alone. False if those had no room either.
static bool make_room(struct query_setup *setup, const struct quota *quota,
                      struct problem *problem) {
    if (setup->is_private)
        return false;
    if (table_cache_evict_layer(setup->place.of_map->cache, quota))
        return true;
    if (setup->layer && !setup->layer->is_built) {
        cache_set_remove(setup->layer_set, &setup->layer->entry);
        layer_release(setup->layer);
        setup->layer = NULL;
    }
    setup->is_private = make_private_quota(setup, problem);
    setup->layer_quota = setup->private_quota;
    return setup->is_private;
}

static enum progress find_layer(struct query_setup *setup, int64_t *budget,
                                struct problem *problem) {
    struct grid *grid = wanted_grid(setup);
    while (grid->patch_count || !setup->image_layer) {
        enum progress progress =
            setup->layer ? layer_build(setup->layer, budget, problem) : PROGRESS_DONE;
        if (progress == PROGRESS_FAILED && make_room(setup, setup->layer->quota, problem))
            continue;
        if (progress != PROGRESS_DONE || (setup->layer && setup->layer->grid == grid))
            return progress;
        struct layer *next = next_layer(setup, problem);
        if (next) {
            layer_release(setup->layer);
            setup->layer = next;
        } else if (!make_room(setup, setup->layer_quota, problem)) {
            return PROGRESS_FAILED;
        }
    }
    return PROGRESS_DONE;
}

static enum progress block_avoided(struct query_setup *setup, int64_t *budget,
                                   struct problem *problem) {
    struct places avoided = {setup->avoided.items, setup->avoided.count};
    if (!make_private_quota(setup, problem))
        return PROGRESS_FAILED;
    if (!setup->avoiding_layer &&
        !(setup->avoiding_layer =
              layer_block(setup->unavoided.layer, avoided, setup->private_quota, problem)))
        return PROGRESS_FAILED;
    enum progress progress = layer_build(setup->avoiding_layer, budget, problem);
    if (progress == PROGRESS_DONE) {
        graph_init(&setup->avoiding, setup->avoiding_layer, &setup->rules);
        setup->avoiding.avoided = avoided;
        setup->avoiding.unavoided = &setup->unavoided;
        setup->graph = &setup->avoiding;
    }
    return progress;
}

enum progress query_setup_prepare(struct query_setup *setup, int64_t *budget,
                                  struct problem *problem) {
    if (!setup->graph) {
        enum progress progress = find_layer(setup, budget, problem);
        if (progress != PROGRESS_DONE)
            return progress;
        graph_init(&setup->unavoided, setup->layer ? setup->layer : setup->image_layer,
                   &setup->rules);
        setup->graph = &setup->unavoided;
    }
    return setup->avoided.count ? block_avoided(setup, budget, problem) : PROGRESS_DONE;
}

void query_setup_end(struct query_setup *setup) {
    layer_release(setup->avoiding_layer);
    layer_release(setup->layer);
    setup->avoiding_layer = setup->layer = NULL;
}

size_t query_setup_memory(const struct query_setup *setup) {
    return ARRAY_BYTES(&setup->avoided) + quota_used(setup->private_quota);
}

void query_setup_trim(struct query_setup *setup) {
    ARRAY_FREE(&setup->avoided);
    quota_release(setup->private_quota);
    setup->private_quota = NULL;
}
