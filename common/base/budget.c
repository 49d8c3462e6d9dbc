#include "common/base/budget.h"

#include <stdalign.h>
#include <stdlib.h>

#include "common/base/refcount.h"

struct budget {
    refcount owners;
    atomic_size_t used;
    size_t limit;
    const char *purpose;
    struct budget *parent;
};

// Stands in front of each block from budget_alloc().
struct receipt {
    alignas(max_align_t) struct budget *budget;
    size_t bytes;
};

struct budget *budget_new(size_t limit_bytes, const char *purpose, struct budget *parent) {
    struct budget *budget = malloc(sizeof *budget);
    if (budget)
        *budget = (struct budget){1, 0, limit_bytes, purpose, budget_retain(parent)};
    return budget;
}

struct budget *budget_retain(struct budget *budget) {
    if (budget)
        refcount_retain(&budget->owners);
    return budget;
}

void budget_release(struct budget *budget) {
    while (budget && refcount_release(&budget->owners)) {
        struct budget *parent = budget->parent;
        free(budget);
        budget = parent;
    }
}

static void give_up_to(struct budget *budget, const struct budget *end, size_t bytes) {
    for (; budget != end; budget = budget->parent)
        atomic_fetch_sub_explicit(&budget->used, bytes, memory_order_relaxed);
}

bool budget_take(struct budget *budget, size_t bytes, struct problem *problem) {
    for (struct budget *level = budget; level; level = level->parent) {
        size_t before = atomic_fetch_add_explicit(&level->used, bytes, memory_order_relaxed);
        if (bytes > level->limit || before > level->limit - bytes) {
            give_up_to(budget, level->parent, bytes);
            return FAIL(problem, PROBLEM_TOO_LARGE, "this would pass the limit of %zu bytes for %s",
                        level->limit, level->purpose);
        }
    }
    return true;
}

void budget_give(struct budget *budget, size_t bytes) {
    give_up_to(budget, NULL, bytes);
}

size_t budget_used(const struct budget *budget) {
    return budget ? atomic_load_explicit(&budget->used, memory_order_relaxed) : 0;
}

static size_t room_in(const struct budget *budget) {
    size_t used = budget_used(budget);
    return used < budget->limit ? budget->limit - used : 0;
}

const struct budget *budget_tightest(const struct budget *budget) {
    const struct budget *tightest = budget;
    for (; budget; budget = budget->parent)
        if (room_in(budget) < room_in(tightest))
            tightest = budget;
    return tightest;
}

bool budget_is_within(const struct budget *budget, const struct budget *other) {
    while (budget && budget != other)
        budget = budget->parent;
    return budget == other;
}

void *budget_alloc(struct budget *budget, size_t bytes, struct problem *problem) {
    bytes += sizeof(struct receipt);
    if (!budget_take(budget, bytes, problem))
        return NULL;
    struct receipt *receipt = calloc(1, bytes);
    if (!receipt) {
        budget_give(budget, bytes);
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    *receipt = (struct receipt){budget_retain(budget), bytes};
    return receipt + 1;
}

void budget_free(void *memory) {
    if (!memory)
        return;
    struct receipt *receipt = (struct receipt *)memory - 1;
    budget_give(receipt->budget, receipt->bytes);
    budget_release(receipt->budget);
    free(receipt);
}
