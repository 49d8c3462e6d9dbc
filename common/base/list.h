// A doubly linked list whose links lie inside its items.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The item that has `pointer` as its `member`.
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

// All zero is in no list.
struct link {
    struct link *next, *previous;
};

// It points to itself, so it must not be copied.
struct list {
    struct link ends;
};

static inline void list_init(struct list *list) {
    list->ends = (struct link){&list->ends, &list->ends};
}

static inline bool list_is_empty(const struct list *list) {
    return list->ends.next == &list->ends;
}

// These give NULL past either end.
static inline struct link *list_after(const struct list *list, const struct link *link) {
    return link->next == &list->ends ? NULL : link->next;
}

static inline struct link *list_first(const struct list *list) {
    return list_after(list, &list->ends);
}

static inline struct link *list_last(const struct list *list) {
    return list_is_empty(list) ? NULL : list->ends.previous;
}

static inline void link_insert(struct link *link, struct link *previous, struct link *next) {
    *link = (struct link){next, previous};
    previous->next = next->previous = link;
}

static inline void list_append(struct list *list, struct link *link) {
    link_insert(link, list->ends.previous, &list->ends);
}

static inline void list_prepend(struct list *list, struct link *link) {
    link_insert(link, &list->ends, list->ends.next);
}

static inline bool link_is_listed(const struct link *link) {
    return link->next != NULL;
}

// Harmless if it is in no list.
static inline void link_remove(struct link *link) {
    if (!link_is_listed(link))
        return;
    link->previous->next = link->next;
    link->next->previous = link->previous;
    *link = (struct link){0};
}

// Removes the first link and returns it, or NULL.
static inline struct link *list_take(struct list *list) {
    struct link *first = list_first(list);
    if (first) {
        list->ends.next = first->next;
        first->next->previous = &list->ends;
        *first = (struct link){0};
    }
    return first;
}

// Moves every link of `from` to between two neighbours.
static inline void list_splice(struct list *from, struct link *previous, struct link *next) {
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
