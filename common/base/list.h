// A doubly linked list whose nodes lie inside its items.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The item that has `pointer` as its `member`.
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

// All zero is in no list.
struct list_node {
    struct list_node *next, *previous;
};

// It points to itself, so it must not be copied.
struct list {
    struct list_node ends;
};

static inline void list_init(struct list *list) {
    list->ends = (struct list_node){&list->ends, &list->ends};
}

static inline bool list_is_empty(const struct list *list) {
    return list->ends.next == &list->ends;
}

// These give NULL past either end.
static inline struct list_node *list_after(const struct list *list, const struct list_node *node) {
    return node->next == &list->ends ? NULL : node->next;
}

static inline struct list_node *list_before(const struct list *list, const struct list_node *node) {
    return node->previous == &list->ends ? NULL : node->previous;
}

static inline struct list_node *list_first(const struct list *list) {
    return list_after(list, &list->ends);
}

static inline struct list_node *list_last(const struct list *list) {
    return list_is_empty(list) ? NULL : list->ends.previous;
}

// It passes over them all.
static inline size_t list_count(const struct list *list) {
    size_t count = 0;
    for (const struct list_node *node = list_first(list); node; node = list_after(list, node))
        count++;
    return count;
}

static inline void list_insert(struct list_node *node, struct list_node *previous,
                               struct list_node *next) {
    *node = (struct list_node){next, previous};
    previous->next = next->previous = node;
}

static inline void list_append(struct list *list, struct list_node *node) {
    list_insert(node, list->ends.previous, &list->ends);
}

static inline void list_prepend(struct list *list, struct list_node *node) {
    list_insert(node, &list->ends, list->ends.next);
}

static inline bool list_is_linked(const struct list_node *node) {
    return node->next != NULL;
}

// Harmless if it is in no list.
static inline void list_remove(struct list_node *node) {
    if (!list_is_linked(node))
        return;
    node->previous->next = node->next;
    node->next->previous = node->previous;
    *node = (struct list_node){0};
}

// Removes the first node and returns it, or NULL.
static inline struct list_node *list_take(struct list *list) {
    struct list_node *first = list_first(list);
    if (first) {
        list->ends.next = first->next;
        first->next->previous = &list->ends;
        *first = (struct list_node){0};
    }
    return first;
}

// Moves every node of `from` to between two neighbours.
static inline void list_splice(struct list *from, struct list_node *previous,
                               struct list_node *next) {
    if (list_is_empty(from))
        return;
    previous->next = from->ends.next;
    previous->next->previous = previous;
    next->previous = from->ends.previous;
    next->previous->next = next;
    list_init(from);
}

static inline void list_append_all(struct list *list, struct list *from) {
    list_splice(from, list->ends.previous, &list->ends);
}

static inline void list_prepend_all(struct list *list, struct list *from) {
    list_splice(from, &list->ends, list->ends.next);
}
