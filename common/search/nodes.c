#include "common/search/nodes.h"

#include <sys/mman.h>

enum { PAGE_BYTES = 4096, CELL_BYTES = sizeof(struct node) + sizeof(uint32_t) };

bool nodes_reset(struct nodes *nodes, const struct tiles *base) {
    nodes->most_nodes = MAX(nodes->most_nodes, nodes->count);
    nodes->first += nodes->count;
    nodes->count = 0;
    nodes->band = cell_band(base);
    size_t cells = cell_count(base);
    if (cells <= nodes->capacity && nodes->first <= UINT32_MAX - cells)
        return true;

    // A larger map, or after some four billion nodes the numbers have run out.
    nodes_free(nodes);
    void *memory = mmap(NULL, cells * CELL_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    *nodes =
        (struct nodes){.items = memory, .first = 1, .band = cell_band(base), .capacity = cells};
    nodes->slots = (uint32_t *)(nodes->items + cells);
    return true;
}

void nodes_free(struct nodes *nodes) {
    if (nodes->items)
        munmap(nodes->items, nodes->capacity * CELL_BYTES);
    *nodes = (struct nodes){0};
}

size_t nodes_memory(const struct nodes *nodes) {
    size_t ever_added = (size_t)nodes->first + nodes->count;
    return MAX(nodes->most_nodes, nodes->count) * sizeof *nodes->items +
           MIN(nodes->capacity * sizeof *nodes->slots, ever_added * PAGE_BYTES);
}
