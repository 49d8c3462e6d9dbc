// A memory quota, which may sit inside a wider one: a connection's inside the service's.
// Any thread may call these. A NULL quota has no limit.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/problem.h"

struct quota;

// `purpose` outlives the quota and ends the message "... the limit of N bytes for PURPOSE".
// Retains `parent`. NULL when memory is short.
struct quota *quota_new(size_t limit_bytes, const char *purpose, struct quota *parent);

// One that the quotas inside it compete for. Its last eighth is a reserve, which serves only those
// that hold no more than is left of it, so large holders can't shut out small ones. That is the
// dynamic threshold of Choudhury and Hahne's shared buffers, applied to the reserve alone.
struct quota *quota_new_shared(size_t limit_bytes, const char *purpose);

struct quota *quota_retain(struct quota *quota);
void quota_release(struct quota *quota);

// Counts bytes against the quota and its parents, or counts nothing and fails: as PROBLEM_BUSY if
// only what others hold of a shared quota is in the way, and else as too_large.
bool quota_take(struct quota *quota, size_t bytes, struct problem *problem);

// The same for a holder that has no quota inside this one, and that will then hold `held` bytes.
bool quota_take_for(struct quota *quota, size_t bytes, size_t held, struct problem *problem);

void quota_give(struct quota *quota, size_t bytes);

// Takes or gives so that `*held` becomes `bytes`. Fails as quota_take() does.
bool quota_resize(struct quota *quota, size_t *held, size_t bytes, struct problem *problem);

size_t quota_used(const struct quota *quota);

// While it is allowed, what is taken through this quota may pass each limit by a quarter and
// 64 KiB. That is for building something that will free at least as much by replacing another.
void quota_allow_overdraft(struct quota *quota, bool is_allowed);

// Whether all that it holds could have been taken without an overdraft. Fails as quota_take() does.
bool quota_check(const struct quota *quota, struct problem *problem);

// Of the quota and its parents, the one with the least room left.
const struct quota *quota_tightest(const struct quota *quota);

// Whether what counts against `quota` counts against `other`. Everything does against NULL.
bool quota_is_within(const struct quota *quota, const struct quota *other);

// Zeroed memory that counts against the quota, and keeps it alive, until quota_free().
void *quota_alloc(struct quota *quota, size_t bytes, struct problem *problem);
void quota_free(void *memory);
