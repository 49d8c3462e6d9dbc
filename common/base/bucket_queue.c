#include "common/base/bucket_queue.h"

#include <string.h>

void bucket_queue_clear(struct bucket_queue *queue) {
    memset(queue->filled, 0, sizeof queue->filled);
    queue->floor = queue->filled_words = queue->spare_nodes = 0;
    queue->nodes.count = queue->far.count = 0;
    queue->failed = false;
}

void bucket_queue_free(struct bucket_queue *queue) {
    bucket_queue_clear(queue);
    ARRAY_FREE(&queue->nodes);
    ARRAY_FREE(&queue->far);
}

size_t bucket_queue_memory(const struct bucket_queue *queue) {
    return ARRAY_BYTES(&queue->nodes) + ARRAY_BYTES(&queue->far);
}
