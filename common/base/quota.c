#include "common/base/quota.h"

#include <stdalign.h>
#include <stdlib.h>

#include "common/base/refcount.h"

struct quota {
    refcount owners;
    atomic_size_t used;
    size_t limit;
    const char *purpose;
    struct quota *parent;
};

// Stands in front of each block from quota_alloc().
struct allocation_header {
    alignas(max_align_t) struct quota *quota;
    size_t bytes;
};

struct quota *quota_new(size_t limit_bytes, const char *purpose, struct quota *parent) {
    struct quota *quota = malloc(sizeof *quota);
    if (quota)
        *quota = (struct quota){1, 0, limit_bytes, purpose, quota_retain(parent)};
    return quota;
}

struct quota *quota_retain(struct quota *quota) {
    if (quota)
        refcount_retain(&quota->owners);
    return quota;
}

void quota_release(struct quota *quota) {
    while (quota && refcount_release(&quota->owners)) {
        struct quota *parent = quota->parent;
        free(quota);
        quota = parent;
    }
}

static void give_up_to(struct quota *quota, const struct quota *end, size_t bytes) {
    for (; quota != end; quota = quota->parent)
        atomic_fetch_sub_explicit(&quota->used, bytes, memory_order_relaxed);
}

bool quota_take(struct quota *quota, size_t bytes, struct problem *problem) {
    for (struct quota *level = quota; level; level = level->parent) {
        size_t before = atomic_fetch_add_explicit(&level->used, bytes, memory_order_relaxed);
        if (bytes > level->limit || before > level->limit - bytes) {
            give_up_to(quota, level->parent, bytes);
            return FAIL(problem, PROBLEM_TOO_LARGE, "this would pass the limit of %zu bytes for %s",
                        level->limit, level->purpose);
        }
    }
    return true;
}

void quota_give(struct quota *quota, size_t bytes) {
    give_up_to(quota, NULL, bytes);
}

size_t quota_used(const struct quota *quota) {
    return quota ? atomic_load_explicit(&quota->used, memory_order_relaxed) : 0;
}

static size_t room_in(const struct quota *quota) {
    size_t used = quota_used(quota);
    return used < quota->limit ? quota->limit - used : 0;
}

const struct quota *quota_tightest(const struct quota *quota) {
    const struct quota *tightest = quota;
    for (; quota; quota = quota->parent)
        if (room_in(quota) < room_in(tightest))
            tightest = quota;
    return tightest;
}

bool quota_is_within(const struct quota *quota, const struct quota *other) {
    while (quota && quota != other)
        quota = quota->parent;
    return quota == other;
}

void *quota_alloc(struct quota *quota, size_t bytes, struct problem *problem) {
    bytes += sizeof(struct allocation_header);
    if (!quota_take(quota, bytes, problem))
        return NULL;
    struct allocation_header *header = calloc(1, bytes);
    if (!header) {
        quota_give(quota, bytes);
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    *header = (struct allocation_header){quota_retain(quota), bytes};
    return header + 1;
}

void quota_free(void *memory) {
    if (!memory)
        return;
    struct allocation_header *header = (struct allocation_header *)memory - 1;
    quota_give(header->quota, header->bytes);
    quota_release(header->quota);
    free(header);
}
