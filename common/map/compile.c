#include "common/map/compile.h"

#include <string.h>

#include "common/jumps/jump_table.h"
#include "common/landmarks/plan.h"
#include "common/map/image.h"

enum { LAYER_SLICE = 200 * CHUNK_WORK };

// The distinct rules to index, in order.
struct rule_list {
    size_t count;
    struct rules rules[MAX_INDEXED_PROFILES];
};

struct layer_work {
    struct layer *layer;
    struct jump_table jump_table;
};

struct profile_work {
    struct layer_work layers[2]; // without and with explosives; only the second if they'd be alike
    struct landmark_plan plan;
    uint16_t *entries;
};

struct compilation {
    const struct tiles *tiles;
    const struct compile_host *host;
    struct tile_census census;
    struct rule_list list;
    struct profile_work profiles[MAX_INDEXED_PROFILES];
    struct flood_watch watch;
    atomic_size_t settled; // positions, over all floods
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
        if (!rules_init(&rules, input->profiles[i], true, &input->tiles->terrains, problem))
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

size_t compile_estimate_size(const struct compile_input *input) {
    struct rule_list list;
    struct problem ignored;
    (void)list_rules(input, &list, &ignored);
    size_t layers = 2 * chunk_count(input->tiles) * (sizeof(struct chunk) + 1024);
    return sizeof(struct image_header) + tiles_count(input->tiles) +
           list.count * (layers + landmarks_size(input->tiles));
}

static bool proceed(void *context, size_t positions_settled) {
    struct compilation *work = context;
    size_t floods = work->list.count * (1 + landmarks_count_for(work->tiles));
    size_t settled = atomic_fetch_add(&work->settled, positions_settled) + positions_settled;
    double done = (double)settled / (double)(floods * tiles_count(work->tiles));
    if (work->host && work->host->report && !work->host->report(work->host->context, MIN(done, 1)))
        work->abandoned = true;
    return !work->abandoned && !work->failed;
}

static bool run_tasks(struct compilation *work, size_t count, void (*task)(void *, size_t),
                      struct problem *problem) {
    if (count && work->host && work->host->run_tasks)
        work->host->run_tasks(work->host->context, count, task, work);
    else
        for (size_t i = 0; i < count; i++)
            task(work, i);
    if (work->abandoned)
        return FAIL(problem, PROBLEM_INVALID, "the map's compilation was abandoned");
    return !work->failed || FAIL_NO_MEMORY(problem);
}

static bool proceed_with_jumps(void *work) {
    return proceed(work, 0);
}

// Leaves `board` on the layer.
static bool build_layer(struct compilation *work, size_t profile, bool explosives,
                        struct board *board) {
    const struct rules *rules = &work->list.rules[profile];
    struct layer_work *built = &work->profiles[profile].layers[explosives];
    struct lens lens;
    lens_init(&lens, rules);
    lens.explosives = explosives;
    struct problem ignored; // with no quota, it can only be memory
    built->layer = layer_new(work->tiles, &lens, NULL, &ignored);
    enum progress progress = built->layer ? PROGRESS_PAUSED : PROGRESS_FAILED;
    while (progress == PROGRESS_PAUSED && proceed(work, 0))
        progress = layer_build(built->layer, &(int64_t){LAYER_SLICE}, &ignored);
    if (progress != PROGRESS_DONE)
        return false;
    board_init(board, built->layer, rules, work->census.terrains);
    return jump_table_build(&built->jump_table, board, proceed_with_jumps, work);
}

static void plan_profile(void *argument, size_t index) {
    struct compilation *work = argument;
    struct board board;
    if ((work->census.has_breakables && !build_layer(work, index, false, &board)) ||
        !build_layer(work, index, true, &board) ||
        !landmark_plan_init(&work->profiles[index].plan, &board, &work->watch))
        work->failed = true;
}

static void measure_column(void *argument, size_t index) {
    struct compilation *work = argument;
    uint32_t columns = landmarks_count_for(work->tiles);
    struct profile_work *profile = &work->profiles[index / columns];
    if (!proceed(work, 0) ||
        !landmark_plan_measure(&profile->plan, index % columns, profile->entries, &work->watch))
        work->failed = true;
}

// Lays out an image. With no bytes to write to, it only measures.
struct writer {
    char *bytes;
    uint64_t size;
};

// NULL `data` leaves zeros. Returns the offset.
static uint64_t append(struct writer *writer, const void *data, size_t size) {
    uint64_t offset = writer->size;
    if (writer->bytes && data)
        memcpy(writer->bytes + offset, data, size);
    writer->size = image_align(offset + size);
    return offset;
}

static struct image_layer append_layer(struct writer *writer, const struct layer_work *built) {
    const struct layer *layer = built->layer;
    const struct jump_table *jumps = &built->jump_table;
    struct image_layer stored = {.chunks = writer->size};
    for (uint32_t i = 0; i < chunk_count(layer->base); i++)
        append(writer, layer->chunks[i], chunk_size(layer->chunks[i]));
    struct chunk_source source = layer_source(layer);
    stored.regions = append(writer, layer->regions, regions_length(&source) * sizeof(uint32_t));
    stored.jump_slot_count = jumps->slot_count;
    stored.jump_slots = append(writer, jumps->slots, jumps->slot_count * sizeof *jumps->slots);
    stored.jump_landing_count = jumps->landing_count;
    stored.jump_landings =
        append(writer, jumps->landings, jumps->landing_count * sizeof *jumps->landings);
    return stored;
}

// Everything but the landmarks' entries and the header's hashes.
static void write_image(struct writer *writer, struct compilation *work) {
    const struct tiles *tiles = work->tiles;
    struct image_header header = {IMAGE_MAGIC, .version = IMAGE_VERSION, .bounds = tiles->bounds,
                                  .terrains = tiles->terrains};
    append(writer, NULL, sizeof header);
    header.cells_offset = append(writer, tiles->cells, tiles_count(tiles));
    header.index_offset = append(
        writer, NULL, sizeof(struct image_index) + work->list.count * sizeof(struct image_profile));
    struct image_index *index =
        writer->bytes ? (void *)(writer->bytes + header.index_offset) : NULL;
    for (size_t i = 0; i < work->list.count; i++) {
        struct profile_work *profile = &work->profiles[i];
        struct image_profile stored = {work->list.rules[i], .landmark_unit = profile->plan.unit};
        stored.layers[true] = append_layer(writer, &profile->layers[true]);
        stored.layers[false] = work->census.has_breakables
                                   ? append_layer(writer, &profile->layers[false])
                                   : stored.layers[true];
        stored.landmarks = append(writer, NULL, landmarks_size(tiles));
        if (index) {
            index->profiles[index->profile_count++] = stored;
            profile->entries = (void *)(writer->bytes + stored.landmarks);
        }
    }
    header.size = writer->size;
    if (writer->bytes)
        memcpy(writer->bytes, &header, sizeof header);
}

static bool compile(struct compilation *work, struct image *image, struct problem *problem) {
    if (!run_tasks(work, work->list.count, plan_profile, problem))
        return false;
    struct writer measure = {0};
    write_image(&measure, work);
    void *bytes = pages_alloc(measure.size);
    if (!bytes)
        return FAIL_NO_MEMORY(problem);
    write_image(&(struct writer){bytes, 0}, work);
    size_t columns = work->list.count * landmarks_count_for(work->tiles);
    if (!run_tasks(work, columns, measure_column, problem)) {
        pages_free(bytes, measure.size);
        return false;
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
    struct compilation work = {.tiles = input->tiles, .host = host, .watch = {&work, proceed}};
    if (!list_rules(input, &work.list, problem))
        return false;
    work.census = tiles_census(input->tiles);
    bool compiled = compile(&work, image, problem);
    for (size_t i = 0; i < work.list.count; i++) {
        for (int explosives = 0; explosives <= 1; explosives++) {
            layer_release(work.profiles[i].layers[explosives].layer);
            jump_table_free(&work.profiles[i].layers[explosives].jump_table);
        }
        landmark_plan_free(&work.profiles[i].plan);
    }
    return compiled;
}
