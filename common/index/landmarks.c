#include "common/index/landmarks.h"

bool landmark_picker_add(struct landmark_picker *picker, uint32_t node, uint32_t region) {
    return ARRAY_PUSH(picker, (struct landmark_candidate){node, region, INFINITE_COST});
}

static int compare_candidates(const void *left, const void *right) {
    const struct landmark_candidate *a = left, *b = right;
    if (a->region != b->region)
        return a->region < b->region ? -1 : 1;
    return a->node < b->node ? -1 : a->node > b->node;
}

// The index past the last candidate in the region of `first`.
static size_t end_of_region(const struct landmark_picker *picker, size_t first) {
    size_t end = first;
    while (end < picker->count && picker->items[end].region == picker->items[first].region)
        end++;
    return end;
}

static void pick_farthest(struct landmark_picker *picker) {
    picker->landmark_count = 0;
    for (size_t first = 0, end; first < picker->count; first = end) {
        end = end_of_region(picker, first);
        const struct landmark_candidate *farthest = &picker->items[first];
        for (size_t i = first; i < end; i++)
            if (picker->items[i].distance > farthest->distance)
                farthest = &picker->items[i];
        assert(picker->landmark_count < COUNT_OF(picker->landmarks));
        picker->landmarks[picker->landmark_count++] = farthest->node;
    }
}

// Nodes are numbered from the top of the map, so the first landmark lies on its region's edge.
void landmark_picker_begin(struct landmark_picker *picker, int64_t *budget) {
    *budget -= 2 * (int64_t)picker->count;
    if (picker->count)
        qsort(picker->items, picker->count, sizeof *picker->items, compare_candidates);
    size_t kept = 0;
    for (size_t first = 0, end; first < picker->count; first = end) {
        end = end_of_region(picker, first);
        for (size_t i = first; i < end && (end - first) * LARGE_REGION_SHARE > picker->count; i++)
            picker->items[kept++] = picker->items[i];
    }
    picker->count = kept;
    pick_farthest(picker);
}

void landmark_picker_next(struct landmark_picker *picker,
                          int32_t (*distance)(const void *context, uint32_t node),
                          const void *context, int64_t *budget) {
    *budget -= (int64_t)picker->count / 4;
    for (size_t i = 0; i < picker->count; i++) {
        int32_t from_last = distance(context, picker->items[i].node);
        picker->items[i].distance = MIN(picker->items[i].distance, from_last);
    }
    pick_farthest(picker);
}

bool flood_queue_init(struct flood_queue *queue, struct table_cache *cache, size_t node_count) {
    assert(!queue->keys);
    queue->node_count = node_count;
    queue->keys = table_alloc(cache, node_count * sizeof *queue->keys);
    if (queue->keys)
        memset(queue->keys, UINT8_MAX, node_count * sizeof *queue->keys);
    return queue->keys;
}

bool flood_queue_pop(struct flood_queue *queue, uint32_t *node) {
    while (queue->open.count) {
        struct open_entry entry = open_list_pop(&queue->open);
        if (queue->keys[entry.item] == entry.key) {
            queue->keys[entry.item] = UINT32_MAX;
            *node = entry.item;
            return true;
        }
    }
    return false;
}

void flood_queue_free(struct flood_queue *queue, struct table_cache *cache) {
    table_free(cache, queue->keys, queue->node_count * sizeof *queue->keys);
    queue->keys = NULL;
    ARRAY_FREE(&queue->open);
}
