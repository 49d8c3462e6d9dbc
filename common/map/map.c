#include "common/map/map.h"

#include <string.h>
#include <sys/mman.h>

#include "common/map/image.h"
#include "common/map/tables.h"

struct map {
    struct image image;
    struct tiles tiles;
    struct hash content;
    struct tile_census census;
    size_t index_count;
    struct map_index indexes[MAX_INDEXED_PROFILES];
    struct layer_cache layer_cache; // what is written comes last, away from what searches read
    refcount owners;
};

static bool fail_malformed(struct problem *problem) {
    return FAIL(problem, PROBLEM_INVALID, "the image's search tables are malformed");
}

// NULL unless that many bytes lie there.
static const void *part_of(const struct map *map, uint64_t offset, size_t size) {
    bool inside = offset % IMAGE_ALIGNMENT == 0 && offset <= map->image.size &&
                  size <= map->image.size - offset;
    return inside ? (const char *)map->image.bytes + offset : NULL;
}

static bool holds(const struct map *map, uint64_t offset, const void *bytes, size_t size) {
    const void *stored = part_of(map, offset, size);
    return stored && memcmp(stored, bytes, size) == 0;
}

// The search follows chunks and regions without looking, so they are held against fresh ones. That
// takes less time than the checksum of the landmarks, and then every process shares the image's.
static bool point_into_image(const struct map *map, struct layer *layer, struct image_layer stored,
                             const struct grid *grid, struct problem *problem) {
    uint64_t offset = stored.chunks;
    for (uint32_t i = 0; i < chunk_count(&map->tiles); i++) {
        union chunk_buffer fresh;
        chunk_build(&fresh, grid, &layer->lens, i);
        if (!holds(map, offset, &fresh, chunk_size(&fresh.chunk)))
            return fail_malformed(problem);
        layer->chunks[i] = part_of(map, offset, 0);
        offset = image_align(offset + chunk_size(&fresh.chunk));
    }
    struct chunk_source source = layer_source(layer);
    size_t size = regions_length(&source) * sizeof *layer->regions;
    uint32_t *regions = malloc(size);
    if (!regions)
        return FAIL_NO_MEMORY(problem);
    regions_build(regions, &source, &(uint32_t){0}, &(int64_t){INT64_MAX});
    bool same = holds(map, stored.regions, regions, size);
    free(regions);
    layer->regions = part_of(map, stored.regions, 0);
    return same || fail_malformed(problem);
}

static bool rules_are_sound(const struct rules *rules, const struct tiles *tiles) {
    bool sound = rules->size >= 1 && rules->size <= MAX_FOOTPRINT && rules->explosives == 1 &&
                 (rules->moves == 4 || rules->moves == 8) &&
                 rules->terrain_count == tiles->terrains.count;
    for (uint32_t i = 0; sound && i < rules->terrain_count; i++)
        sound = MAX(rules->costs[i].straight, rules->costs[i].diagonal) <= MAX_SCALED_COST;
    return sound;
}

static bool open_jump_table(const struct map *map, struct jump_table *table,
                            struct image_layer stored, const struct board *board) {
    if (!stored.jump_slot_count)
        return true;
    if (stored.jump_slot_count > UINT32_MAX || stored.jump_landing_count > UINT32_MAX)
        return false;
    *table = (struct jump_table){
        .chunks = board->chunks,
        .slots = part_of(map, stored.jump_slots, stored.jump_slot_count * sizeof *table->slots),
        .landings =
            part_of(map, stored.jump_landings, stored.jump_landing_count * sizeof *table->landings),
        .slot_count = (uint32_t)stored.jump_slot_count,
        .landing_count = (uint32_t)stored.jump_landing_count,
    };
    return table->slots && table->landings && jump_table_is_sound(table, board);
}

static bool open_layer(const struct map *map, struct map_index *index, bool explosives,
                       const struct image_profile *stored, const struct grid *grid,
                       struct problem *problem) {
    struct lens lens;
    lens_init(&lens, &stored->rules);
    lens.explosives = explosives;
    struct layer *layer = index->layers[explosives] =
        layer_new_borrowed(&map->tiles, &lens, problem);
    if (!layer)
        return false;
    if (explosives && !map->census.has_breakables) {
        layer->regions = index->layers[false]->regions;
        for (uint32_t i = 0; i < chunk_count(&map->tiles); i++)
            layer->chunks[i] = index->layers[false]->chunks[i];
        index->jump_tables[true] = index->jump_tables[false];
        return true;
    }
    if (!point_into_image(map, layer, stored->layers[explosives], grid, problem))
        return false;
    struct board board;
    board_init(&board, layer, &stored->rules, map->census.terrains);
    return open_jump_table(map, &index->jump_tables[explosives], stored->layers[explosives],
                           &board) ||
           fail_malformed(problem);
}

static bool open_index(struct map *map, const struct image_profile *stored, const struct grid *grid,
                       struct problem *problem) {
    const uint16_t *entries = part_of(map, stored->landmarks, landmarks_size(&map->tiles));
    if (!rules_are_sound(&stored->rules, &map->tiles) || !entries || stored->landmark_unit < 1 ||
        stored->landmark_unit > UINT32_MAX)
        return fail_malformed(problem);
    struct map_index *index = &map->indexes[map->index_count++];
    if (!open_layer(map, index, false, stored, grid, problem) ||
        !open_layer(map, index, true, stored, grid, problem))
        return false;
    index->landmarks = (struct landmarks){.count = landmarks_count_for(&map->tiles),
                                          .unit = (uint32_t)stored->landmark_unit,
                                          .entries = entries};
    board_init(&index->landmarks.board, index->layers[true], &stored->rules, map->census.terrains);
    return true;
}

static bool open_image(struct map *map, struct problem *problem) {
    const struct image_header *header = map->image.bytes;
    if (!image_read_tiles(header, map->image.size, &map->tiles, &map->content, problem))
        return false;
    if (!hash_equal(header->checksum, image_checksum(header, map->image.size)))
        return FAIL(problem, PROBLEM_INVALID, "the image is damaged");
    map->census = tiles_census(&map->tiles);

    const struct image_index *index = part_of(map, header->index_offset, sizeof *index);
    if (!index || index->profile_count > MAX_INDEXED_PROFILES ||
        !part_of(map, header->index_offset,
                 sizeof *index + index->profile_count * sizeof *index->profiles))
        return fail_malformed(problem);
    struct grid *grid = grid_new(&map->tiles, NULL, problem);
    bool good = grid;
    for (uint64_t i = 0; good && i < index->profile_count; i++)
        good = open_index(map, &index->profiles[i], grid, problem);
    grid_release(grid);
    return good;
}

struct map *map_open(struct image image, struct layer_pool *layers, struct problem *problem) {
    struct map *map = quota_alloc(NULL, sizeof *map, problem);
    if (!map) {
        munmap(image.bytes, image.size);
        return NULL;
    }
    map->image = image;
    map->owners = 1;
    layer_cache_init(&map->layer_cache, &map->tiles, layers);
    if (open_image(map, problem))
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
    layer_cache_destroy(&map->layer_cache);
    for (size_t i = 0; i < map->index_count; i++) {
        layer_release(map->indexes[i].layers[false]);
        layer_release(map->indexes[i].layers[true]);
    }
    munmap(map->image.bytes, map->image.size);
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

const struct map_index *map_index_for(const struct map *map, const struct rules *rules) {
    for (size_t i = 0; i < map->index_count; i++)
        if (rules_compare(rules, map->indexes[i].landmarks.board.rules) == 0)
            return &map->indexes[i];
    return NULL;
}

struct layer_cache *map_layer_cache(struct map *map) {
    return &map->layer_cache;
}

uint64_t map_terrains(const struct map *map) {
    return map->census.terrains;
}
