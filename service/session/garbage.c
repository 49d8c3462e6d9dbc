#include "service/session/garbage.h"

#include <stdlib.h>

enum { QUICK_BUDGET = 2048 };

struct garbage_item {
    struct list_node node;
    void *item;
    garbage_destructor *destroy;
};

void garbage_init(struct garbage *garbage) {
    *garbage = (struct garbage){.lock = PTHREAD_MUTEX_INITIALIZER};
    list_init(&garbage->items);
}

void garbage_free(struct garbage *garbage) {
    garbage_free_some(garbage, &(int64_t){INT64_MAX});
    pthread_mutex_destroy(&garbage->lock);
}

static void put(struct garbage *garbage, struct garbage_item *item) {
    pthread_mutex_lock(&garbage->lock);
    list_prepend(&garbage->items, &item->node);
    pthread_mutex_unlock(&garbage->lock);
}

static struct garbage_item *take(struct garbage *garbage) {
    pthread_mutex_lock(&garbage->lock);
    struct list_node *node = list_take(&garbage->items);
    pthread_mutex_unlock(&garbage->lock);
    return node ? CONTAINER_OF(node, struct garbage_item, node) : NULL;
}

void garbage_add(struct garbage *garbage, void *item, garbage_destructor *destroy) {
    struct garbage_item *added = malloc(sizeof *added);
    if (!added) {
        destroy(item, &(int64_t){INT64_MAX});
        return;
    }
    *added = (struct garbage_item){.item = item, .destroy = destroy};
    garbage->count++;
    put(garbage, added);
}

void garbage_discard(struct garbage *garbage, void *item, garbage_destructor *destroy) {
    if (!destroy(item, &(int64_t){QUICK_BUDGET}))
        garbage_add(garbage, item, destroy);
}

bool garbage_free_some(struct garbage *garbage, int64_t *budget) {
    for (struct garbage_item *next;
         !garbage_is_empty(garbage) && *budget > 0 && (next = take(garbage));) {
        if (next->destroy(next->item, budget)) {
            free(next);
            garbage->count--;
        } else {
            put(garbage, next);
        }
    }
    return garbage_is_empty(garbage);
}
