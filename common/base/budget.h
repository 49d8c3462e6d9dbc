// A limit on memory, which may sit inside a wider one: a connection's inside the service's.
// Any thread may call these. A NULL budget has no limit.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/problem.h"

struct budget;

// `purpose` outlives the budget and ends the message "... the limit of N bytes for PURPOSE".
// Retains `parent`. NULL when memory is short.
struct budget *budget_new(size_t limit_bytes, const char *purpose, struct budget *parent);
struct budget *budget_retain(struct budget *budget);
void budget_release(struct budget *budget);

// Counts bytes against the budget and its parents, or fails as too_large and counts nothing.
bool budget_take(struct budget *budget, size_t bytes, struct problem *problem);
void budget_give(struct budget *budget, size_t bytes);
size_t budget_used(const struct budget *budget);

// Of the budget and its parents, the one with the least room left.
const struct budget *budget_tightest(const struct budget *budget);

// Whether what counts against `budget` counts against `other`. Everything does against NULL.
bool budget_is_within(const struct budget *budget, const struct budget *other);

// Zeroed memory that counts against the budget, and keeps it alive, until budget_free().
void *budget_alloc(struct budget *budget, size_t bytes, struct problem *problem);
void budget_free(void *memory);
