#include "common/map/map.h"

#include <sys/mman.h>

#include "common/blocks/block_index.h"
#include "common/grid/map_passages.h"
#include "common/jumps/corner_index.h"
#include "common/map/derived.h"
#include "common/map/image.h"

struct map {
    struct image image;
    bool owns_image;
    struct tiles tiles;
    struct hash content;
    size_t precomputed_count;
    struct precomputed precomputed[2 * MAX_INDEXED_PROFILES];
    struct map_derived derived; // what is written comes last, away from what searches read
    refcount owners;
};

static bool fail_malformed(struct problem *problem) {
    return FAIL(problem, PROBLEM_INVALID, "the image's search tables are malformed");
}

static bool rules_are_sound(const struct rules *rules, const struct tiles *tiles) {
    bool sound = rules->size >= 1 && rules->size <= MAX_FOOTPRINT && rules->explosives <= 1 &&
                 (rules->moves == 4 || rules->moves == 8) &&
                 rules->terrain_count == tiles->terrains.count;
    for (uint32_t i = 0; sound && i < rules->terrain_count; i++)
        sound = MAX(rules->costs[i].straight, rules->costs[i].diagonal) <= MAX_SCALED_COST;
    return sound;
}

static bool open_profile(struct map *map, const struct stored_profile *stored) {
    if (!rules_are_sound(&stored->rules, &map->tiles) || stored->index >= STORED_INDEX_COUNT)
        return false;
    struct map_derived *derived = &map->derived;
    struct layer_key key = layer_key_of(&stored->rules);
    struct layer *layer =
        layer_open(map->image, stored->layer, derived->bare, &derived->census, &key);
    if (!layer)
        return false;
    struct precomputed *precomputed = &map->precomputed[map->precomputed_count++];
    *precomputed = (struct precomputed){.rules = &stored->rules, .layer = layer};
    if (stored->index == STORED_NONE)
        return true;
    struct graph graph;
    graph_init(&graph, layer, &stored->rules);
    const struct index_ops *ops = stored->index == STORED_CORNERS ? &CORNER_INDEX : &BLOCK_INDEX;
    precomputed->index = (struct image_index){
        ops, ops->open(derived->indexes.cache, &graph, map->image, stored->tables), graph.cheapest};
    return precomputed->index.tables;
}

static bool open_tiles(struct map *map, struct problem *problem) {
    map->derived.census = tiles_census(&map->tiles, &map->derived.has_breakables);
    return (map->derived.bare = grid_new(&map->tiles, NULL, problem));
}

static bool open_tables(struct map *map, struct problem *problem) {
    const struct image_header *header = map->image.bytes;
    if (!hash_equal(header->checksum, image_checksum(header, map->image.size)))
        return FAIL(problem, PROBLEM_INVALID, "the image is damaged");
    const struct stored_profiles *stored =
        image_part(map->image, header->index_offset, sizeof *stored);
    if (!stored || stored->count > COUNT_OF(map->precomputed) ||
        !image_part(map->image, header->index_offset,
                    sizeof *stored + stored->count * sizeof *stored->items))
        return fail_malformed(problem);
    for (uint64_t i = 0; i < stored->count; i++)
        if (!open_profile(map, &stored->items[i]))
            return fail_malformed(problem);
    return true;
}

static struct map *new_map(struct image image, struct table_cache *cache, struct problem *problem) {
    struct map *map = quota_alloc(NULL, sizeof *map, problem);
    if (!map)
        return NULL;
    map->image = image;
    map->owners = 1;
    cache_set_init(&map->derived.layers, cache, CACHE_LAYERS);
    cache_set_init(&map->derived.indexes, cache, CACHE_INDEXES);
    return map;
}

struct map *map_open(struct image image, struct table_cache *cache, struct problem *problem) {
    struct map *map = new_map(image, cache, problem);
    if (!map) {
        munmap(image.bytes, image.size);
        return NULL;
    }
    map->owns_image = true;
    if (image_read_tiles(image.bytes, image.size, &map->tiles, &map->content, problem) &&
        open_tiles(map, problem) && open_tables(map, problem))
        return map;
    map_release(map);
    return NULL;
}

struct map *map_borrow(const struct tiles *tiles, struct image image, struct table_cache *cache,
                       struct problem *problem) {
    struct map *map = new_map(image, cache, problem);
    if (!map)
        return NULL;
    map->tiles = *tiles;
    if (open_tiles(map, problem) && (!image.bytes || open_tables(map, problem)))
        return map;
    map_release(map);
    return NULL;
}

struct map *map_retain(struct map *map) {
    refcount_retain(&map->owners);
    return map;
}

void map_release(struct map *map) {
    if (!map || !refcount_release(&map->owners))
        return;
    cache_set_destroy(&map->derived.indexes);
    cache_set_destroy(&map->derived.layers);
    for (size_t i = 0; i < map->precomputed_count; i++) {
        struct image_index index = map->precomputed[i].index;
        if (index.tables)
            index.ops->free(index.tables);
        layer_release(map->precomputed[i].layer);
    }
    grid_release(map->derived.bare);
    if (map->owns_image) {
        tiles_free_passages(&map->tiles);
        munmap(map->image.bytes, map->image.size);
    }
    quota_free(map);
}

const struct tiles *map_tiles(const struct map *map) {
    return &map->tiles;
}

struct hash map_content(const struct map *map) {
    return map->content;
}

struct hash map_key(const struct map *map) {
    return ((const struct image_header *)map->image.bytes)->key;
}

size_t map_image_size(const struct map *map) {
    return map->image.size;
}

struct map_derived *map_derived(struct map *map) {
    return &map->derived;
}

const struct precomputed *map_precomputed(const struct map *map, const struct rules *rules) {
    uint32_t explosives = rules->explosives && map->derived.has_breakables;
    for (size_t i = 0; i < map->precomputed_count; i++) {
        const struct precomputed *precomputed = &map->precomputed[i];
        if (precomputed->rules->explosives == explosives &&
            rules_compare(rules, precomputed->rules) == 0)
            return precomputed;
    }
    return NULL;
}
