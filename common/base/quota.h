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
struct quota *quota_retain(struct quota *quota);
void quota_release(struct quota *quota);

// Counts bytes against the quota and its parents, or fails as too_large and counts nothing.
bool quota_take(struct quota *quota, size_t bytes, struct problem *problem);
void quota_give(struct quota *quota, size_t bytes);
size_t quota_used(const struct quota *quota);

// Of the quota and its parents, the one with the least room left.
const struct quota *quota_tightest(const struct quota *quota);

// Whether what counts against `quota` counts against `other`. Everything does against NULL.
bool quota_is_within(const struct quota *quota, const struct quota *other);

// Zeroed memory that counts against the quota, and keeps it alive, until quota_free().
void *quota_alloc(struct quota *quota, size_t bytes, struct problem *problem);
void quota_free(void *memory);
