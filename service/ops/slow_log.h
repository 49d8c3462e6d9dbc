// Writes slow grid queries to a folder, as query files. A worker only hands one over, and a thread
// of low priority makes the file. Its rate, and the folder's size, are limited.
#pragma once

#include "service/ops/request.h"

struct slow_log;

// For the folder that the settings name, which it makes if need be. The resources outlive it.
struct slow_log *slow_log_new(const struct resources *resources, struct log *log,
                              struct problem *problem);

// Writes what it still has. Accepts NULL.
void slow_log_free(struct slow_log *slow_log);

// For a query that has just been answered, and still has its snapshot. Any thread may call it, and
// it never waits for the disk.
void slow_log_add(struct slow_log *slow_log, const struct session *session,
                  const struct request *request, int64_t search_ns);
