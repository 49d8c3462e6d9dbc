#include "common/search/astar.h"

#include "common/search/astar_loop.h"
#include "common/search/legs.h"

// Beside what each successor takes.
static int32_t expansion_work(const struct astar *astar) {
    const struct board *board = astar->options.board;
    const struct estimate *estimate = astar->options.estimate;
    uint32_t tiles_read = board->uniform ? 0 : board->rules->size * board->rules->size;
    size_t bounds = estimate ? estimate->lead_count + estimate->goal->threatened.count : 0;
    return (astar->jumps && board->uniform ? 4 : 1) + (int32_t)(tiles_read + bounds) / 4;
}

bool astar_begin(struct astar *astar, const struct astar_options *options) {
    const struct estimate *estimate = options->estimate;
    astar->options = *options;
    astar->jumps =
        estimate && !estimate->goal->threatened.count && rules_can_jump(options->board->rules);
    astar->has_found = false;
    astar->expansion_work = expansion_work(astar);
    bucket_queue_clear(&astar->queue);
    return nodes_reset(&astar->nodes, options->board->base);
}

// A start's key may be 0: it comes first whatever its estimate.
void astar_add_start(struct astar *astar, struct point at) {
    if (nodes_find(&astar->nodes, at) < astar->nodes.count)
        return;
    uint32_t index = nodes_add(&astar->nodes, at);
    astar->nodes.items[index] =
        (struct node){.x = (uint16_t)at.x, .y = (uint16_t)at.y, .parent = index};
    bucket_queue_push(&astar->queue, 0, index);
}

enum astar_status astar_run_portable(struct astar *astar, int64_t *budget) {
    return astar_loop(astar, budget);
}

enum astar_status astar_run(struct astar *astar, int64_t *budget) {
#ifdef __x86_64__
    if (!astar->portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        return astar_run_avx2(astar, budget);
#endif
    return astar_run_portable(astar, budget);
}

bool astar_trace(const struct astar *astar, struct points *corners) {
    const struct node *nodes = astar->nodes.items, *node = astar_found(astar);
    corners->count = 0;
    bool good = legs_extend(corners, node_point(node));
    for (; good && &nodes[node->parent] != node; node = &nodes[node->parent]) {
        struct point from = node_point(&nodes[node->parent]);
        good = legs_extend(corners, diagonal_first_corner(from, node_point(node))) &&
               legs_extend(corners, from);
    }
    for (size_t i = 0; i < corners->count / 2; i++) {
        struct point corner = corners->items[i];
        corners->items[i] = corners->items[corners->count - 1 - i];
        corners->items[corners->count - 1 - i] = corner;
    }
    return good;
}

size_t astar_memory(const struct astar *astar) {
    return nodes_memory(&astar->nodes) + bucket_queue_memory(&astar->queue);
}

void astar_free(struct astar *astar) {
    nodes_free(&astar->nodes);
    bucket_queue_free(&astar->queue);
}
