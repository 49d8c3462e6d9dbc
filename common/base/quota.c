#include "common/base/quota.h"

#include <stdalign.h>
#include <stdlib.h>

#include "common/base/refcount.h"

enum { RESERVE_SHARE = 8, OVERDRAFT_SHARE = 4, LEAST_OVERDRAFT_BYTES = 64 << 10 };

struct quota {
    refcount owners;
    atomic_size_t used;
    size_t limit;
    const char *purpose;
    struct quota *parent;
    bool is_shared;
    atomic_bool allows_overdraft;
};

// Stands in front of each block from quota_alloc().
struct allocation_header {
    alignas(max_align_t) struct quota *quota;
    size_t bytes;
};

struct quota *quota_new(size_t limit_bytes, const char *purpose, struct quota *parent) {
    struct quota *quota = malloc(sizeof *quota);
    if (quota)
        *quota = (struct quota){1, 0, limit_bytes, purpose, quota_retain(parent), false, false};
    return quota;
}

struct quota *quota_new_shared(size_t limit_bytes, const char *purpose) {
    struct quota *quota = quota_new(limit_bytes, purpose, NULL);
    if (quota)
        quota->is_shared = true;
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

// The most that one holder can have.
static size_t unreserved(const struct quota *quota) {
    return quota->limit - (quota->is_shared ? quota->limit / RESERVE_SHARE : 0);
}

// Whether the quota may come to `total`, for the sake of one who then holds `held` of that.
static bool admits(const struct quota *quota, size_t total, size_t held) {
    return total <= unreserved(quota) || (total <= quota->limit && held <= quota->limit - total);
}

static bool is_within_overdraft(const struct quota *quota, size_t total) {
    return total <= quota->limit ||
           total - quota->limit <= quota->limit / OVERDRAFT_SHARE + LEAST_OVERDRAFT_BYTES;
}

static bool refuse(const struct quota *quota, size_t held, struct problem *problem) {
    if (quota->is_shared && held <= unreserved(quota))
        return FAIL(problem, PROBLEM_BUSY, "others fill the limit of %zu bytes for %s",
                    quota->limit, quota->purpose);
    return FAIL(problem, PROBLEM_TOO_LARGE, "this would pass %sthe limit of %zu bytes for %s",
                quota->is_shared ? "seven eighths of " : "", quota->limit, quota->purpose);
}

bool quota_take(struct quota *quota, size_t bytes, struct problem *problem) {
    return quota_take_for(quota, bytes, bytes, problem);
}

bool quota_take_for(struct quota *quota, size_t bytes, size_t held, struct problem *problem) {
    for (struct quota *level = quota; level; level = level->parent) {
        size_t total = atomic_fetch_add_explicit(&level->used, bytes, memory_order_relaxed) + bytes;
        bool fits = admits(level, total, held) ||
                    (quota->allows_overdraft && is_within_overdraft(level, total));
        if (!fits || total < bytes) {
            give_up_to(quota, level->parent, bytes);
            return refuse(level, held, problem);
        }
        held = total;
    }
    return true;
}

void quota_allow_overdraft(struct quota *quota, bool is_allowed) {
    atomic_store_explicit(&quota->allows_overdraft, is_allowed, memory_order_relaxed);
}

bool quota_check(const struct quota *quota, struct problem *problem) {
    for (size_t held = 0; quota; quota = quota->parent) {
        size_t total = quota_used(quota);
        if (!admits(quota, total, held))
            return refuse(quota, held, problem);
        held = total;
    }
    return true;
}

void quota_give(struct quota *quota, size_t bytes) {
    give_up_to(quota, NULL, bytes);
}

bool quota_resize(struct quota *quota, size_t *held, size_t bytes, struct problem *problem) {
    if (bytes > *held && !quota_take(quota, bytes - *held, problem))
        return false;
    if (bytes < *held)
        quota_give(quota, *held - bytes);
    *held = bytes;
    return true;
}

size_t quota_used(const struct quota *quota) {
    return quota ? atomic_load_explicit(&quota->used, memory_order_relaxed) : 0;
}

static size_t room_in(const struct quota *quota) {
    size_t used = quota_used(quota);
    return used < unreserved(quota) ? unreserved(quota) - used : 0;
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
