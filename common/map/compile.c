#include "common/map/compile.h"

#include "common/base/pages.h"
#include "common/blocks/block_index.h"
#include "common/grid/map_passages.h"
#include "common/jumps/jump_search.h"
#include "common/map/image.h"

enum {
    SLICE_WORK = 20000,
    LEAST_TABLE_BYTES_PER_TILE = 16, // that an index may take. Corners usually need 2 to 9
};

// The distinct rules to index, in order.
struct rule_list {
    size_t count;
    struct rules rules[MAX_INDEXED_PROFILES];
};

// One profile, with or without explosives.
struct variant {
    struct rules rules;
    struct layer *layer;
    struct table_cache *cache; // holds the tables to their limit
    enum stored_index index;
    const struct index_ops *ops;
    struct index_tables *tables;
};

struct compilation {
    const struct tiles *tiles;
    const struct compile_host *host;
    struct grid *bare;
    struct tile_census census;
    struct rule_list list;
    size_t variant_count;
    struct variant variants[2 * MAX_INDEXED_PROFILES];
    _Atomic int64_t work_done, work_expected;
    atomic_bool abandoned, failed;
};

static int compare_rules(const void *a, const void *b) {
    return rules_compare(a, b);
}

static bool list_rules(const struct compile_input *input, struct rule_list *list,
                       struct problem *problem) {
    list->count = 0;
    for (size_t i = 0; i < input->profile_count; i++) {
        struct rules rules = {0};
        if (!rules_init(&rules, input->profiles[i], false, &input->tiles->terrains, problem))
            return false;
        if (bsearch(&rules, list->rules, list->count, sizeof rules, compare_rules))
            continue;
        if (list->count == MAX_INDEXED_PROFILES)
            return FAIL(problem, PROBLEM_TOO_LARGE, "index: a map can have at most %d profiles",
                        MAX_INDEXED_PROFILES);
        list->rules[list->count++] = rules;
        qsort(list->rules, list->count, sizeof rules, compare_rules);
    }
    return true;
}

static struct hash key_of(struct hash content, const struct rule_list *list) {
    uint64_t version = IMAGE_VERSION;
    struct hash key = hash_extend(content, &version, sizeof version);
    return hash_extend(key, list->rules, list->count * sizeof *list->rules);
}

// Bad input has a key too. It names nothing, since compile_map() refuses that input.
struct hash compile_key(const struct compile_input *input) {
    struct rule_list list;
    struct problem ignored;
    return list_rules(input, &list, &ignored) ? key_of(tiles_hash(input->tiles), &list)
                                              : (struct hash){0};
}

static size_t table_limit(const struct tiles *tiles) {
    return MAX(block_index_most_bytes(tiles), LEAST_TABLE_BYTES_PER_TILE * tiles_count(tiles));
}

size_t compile_estimate_size(const struct compile_input *input) {
    struct rule_list list;
    (void)list_rules(input, &list, &(struct problem){0});
    bool has_breakables = false;
    if (list.count)
        tiles_census(input->tiles, &has_breakables);
    size_t layer = chunk_count(input->tiles) * (sizeof(struct chunk) + 1024);
    size_t passages = 0;
    if (input->tiles->passages) {
        passages = tiles_passage_count(input->tiles) * MAP_PASSAGE_BYTES +
                   chunk_count(input->tiles) * sizeof(struct fence_patch);
        layer += chunk_count(input->tiles) * sizeof(struct fence_bits);
    }
    return sizeof(struct image_header) + tiles_count(input->tiles) + passages +
           list.count * (1 + has_breakables) *
               (sizeof(struct stored_profile) + layer + table_limit(input->tiles));
}

// Counts a slice of work, and says whether to go on.
static bool proceed(struct compilation *work) {
    double done = (double)atomic_fetch_add(&work->work_done, SLICE_WORK),
           expected = (double)atomic_load(&work->work_expected);
    if (work->host && work->host->report &&
        !work->host->report(work->host->context,
                            done / (done + MAX(expected - done, expected / 10))))
        work->abandoned = true;
    return !work->abandoned && !work->failed;
}

static bool build_layer(struct compilation *work, struct variant *variant) {
    struct layer_key key = layer_key_of(&variant->rules);
    struct problem ignored; // with no quota, it can only be memory
    variant->layer = layer_new(work->bare, &work->census, &key, NULL, &ignored);
    enum progress progress = variant->layer ? PROGRESS_PAUSED : PROGRESS_FAILED;
    while (progress == PROGRESS_PAUSED && proceed(work))
        progress = layer_build(variant->layer, &(int64_t){SLICE_WORK}, &ignored);
    return progress == PROGRESS_DONE;
}

static bool build_index(struct compilation *work, struct variant *variant,
                        const struct graph *graph, enum stored_index index) {
    const struct index_ops *ops = index == STORED_CORNERS ? &CORNER_INDEX : &BLOCK_INDEX;
    work->work_expected += 2 * ops->build_price(graph); // prices are set low, to build in good time
    struct index_tables *tables = ops->create_for_image(variant->cache, graph);
    enum progress progress = tables ? PROGRESS_PAUSED : PROGRESS_FAILED;
    while (progress == PROGRESS_PAUSED && proceed(work))
        progress = ops->build(tables, graph, &(int64_t){SLICE_WORK});
    if (progress == PROGRESS_DONE) {
        variant->index = index;
        variant->ops = ops;
        variant->tables = tables;
    } else if (tables) {
        ops->free(tables);
    }
    return progress == PROGRESS_DONE;
}

// It builds the index of the first engine that suits and that fits the limit. Jumps know nothing of
// links and fences, so a map with any has the index of blocks.
static void build_variant(void *argument, size_t number) {
    struct compilation *work = argument;
    struct variant *variant = &work->variants[number];
    variant->cache =
        table_cache_new(table_limit(work->tiles) / 3 * 4 + 4096); // it keeps a quarter free
    if (!variant->cache || !build_layer(work, variant)) {
        work->failed = true;
        return;
    }
    struct graph graph;
    graph_init(&graph, variant->layer, &variant->rules);
    bool may_jump = !work->tiles->passages && jumps_suit(&graph);
    if (!(may_jump && build_index(work, variant, &graph, STORED_CORNERS)) &&
        graph_fits_32_bits(&graph) && !build_index(work, variant, &graph, STORED_BLOCKS))
        work->failed = true;
}

static bool build_variants(struct compilation *work, struct problem *problem) {
    bool has_breakables = false;
    if (work->list.count)
        work->census = tiles_census(work->tiles, &has_breakables);
    for (size_t i = 0; i < work->list.count; i++) {
        for (uint32_t explosives = 0; explosives <= has_breakables; explosives++) {
            struct variant *variant = &work->variants[work->variant_count++];
            variant->rules = work->list.rules[i];
            variant->rules.explosives = explosives;
            work->work_expected += chunk_count(work->tiles) * (int64_t)CHUNK_WORK;
        }
    }
    if (work->variant_count && work->host && work->host->run_tasks)
        work->host->run_tasks(work->host->context, work->variant_count, build_variant, work);
    else
        for (size_t i = 0; i < work->variant_count; i++)
            build_variant(work, i);
    if (work->abandoned)
        return FAIL(problem, PROBLEM_INVALID, "the map's compilation was abandoned");
    return !work->failed || FAIL_NO_MEMORY(problem);
}

// Everything but the header's hashes. False when memory is short.
static bool write_image(struct image_writer *writer, const struct compilation *work) {
    const struct tiles *tiles = work->tiles;
    struct image_header header = {IMAGE_MAGIC, .version = IMAGE_VERSION, .bounds = tiles->bounds,
                                  .terrains = tiles->terrains};
    image_append(writer, NULL, sizeof header);
    header.cells_offset = image_append(writer, tiles->cells, tiles_count(tiles));
    header.passage_count = tiles_passage_count(tiles);
    header.passages_offset = image_append(writer, tiles->passages ? tiles->passages->items : NULL,
                                          header.passage_count * sizeof(struct passage));
    struct stored_profiles list = {work->variant_count};
    header.index_offset = image_append(writer, &list, sizeof list);
    writer->size += work->variant_count * sizeof *list.items;
    for (size_t i = 0; i < work->variant_count; i++) {
        const struct variant *variant = &work->variants[i];
        struct stored_profile stored = {variant->rules, layer_write(variant->layer, writer),
                                        .index = variant->index};
        if (variant->tables && !(stored.tables = variant->ops->write(variant->tables, writer)))
            return false;
        image_write_at(writer, header.index_offset + sizeof list + i * sizeof stored, &stored,
                       sizeof stored);
    }
    header.size = writer->size;
    image_write_at(writer, 0, &header, sizeof header);
    return true;
}

static bool make_image(const struct compilation *work, struct image *image,
                       struct problem *problem) {
    struct image_writer measure = {0};
    void *bytes = write_image(&measure, work) ? pages_alloc(measure.size) : NULL;
    if (!bytes || !write_image(&(struct image_writer){bytes, 0}, work)) {
        pages_free(bytes, measure.size);
        return FAIL_NO_MEMORY(problem);
    }
    struct image_header *header = bytes;
    header->content = tiles_hash(work->tiles);
    header->key = key_of(header->content, &work->list);
    header->checksum = image_checksum(bytes, measure.size);
    *image = (struct image){bytes, measure.size};
    return true;
}

bool compile_map(const struct compile_input *input, const struct compile_host *host,
                 struct image *image, struct problem *problem) {
    struct compilation work = {.tiles = input->tiles, .host = host};
    bool compiled = list_rules(input, &work.list, problem) &&
                    (work.bare = grid_new(input->tiles, NULL, problem)) &&
                    build_variants(&work, problem) && make_image(&work, image, problem);
    for (struct variant *variant = work.variants; variant < work.variants + work.variant_count;
         variant++) {
        if (variant->tables)
            variant->ops->free(variant->tables);
        table_cache_free(variant->cache);
        layer_release(variant->layer);
    }
    grid_release(work.bare);
    return compiled;
}
