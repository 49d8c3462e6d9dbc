#include "common/base/bucket_queue.h"

void bucket_queue_clear(struct bucket_queue *queue) {
    for (; queue->filled_words; queue->filled_words &= queue->filled_words - 1)
        queue->filled[lowest_bit(queue->filled_words)] = 0;
    queue->floor = queue->spare_links = 0;
    queue->links.count = queue->heap.count = 0;
    queue->failed = false;
}

void bucket_queue_free(struct bucket_queue *queue) {
    bucket_queue_clear(queue);
    ARRAY_FREE(&queue->links);
    ARRAY_FREE(&queue->heap);
}

size_t bucket_queue_memory(const struct bucket_queue *queue) {
    return queue->links.capacity * sizeof *queue->links.items +
           queue->heap.capacity * sizeof *queue->heap.items;
}

static void sift_up(struct far_item *heap, size_t hole, struct far_item item) {
    for (; hole && item.key <= heap[(hole - 1) / 2].key; hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = item;
}

void bucket_queue_push_far(struct bucket_queue *queue, uint64_t key, uint32_t item) {
    if (ARRAY_RESERVE(&queue->heap, queue->heap.count + 1))
        sift_up(queue->heap.items, queue->heap.count++, (struct far_item){key, item});
    else
        queue->failed = true;
}

// The hole sinks to a leaf with no branch to mispredict, and the last item rises from there.
uint32_t bucket_queue_pop_far(struct bucket_queue *queue) {
    struct far_item *heap = queue->heap.items, top = heap[0];
    size_t last = --queue->heap.count, hole = 0;
    for (size_t child = 1; child < last; child = 2 * hole + 1) {
        child += heap[child + 1].key < heap[child].key;
        heap[hole] = heap[child];
        hole = child;
    }
    if (hole != last)
        sift_up(heap, hole, heap[last]);
    queue->floor = top.key;
    return top.item;
}
