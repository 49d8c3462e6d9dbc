// Runs compilations within the service's means: on as many threads as it has workers, and under its
// CPU limit. Any number of threads may use one compiler at once.
#pragma once

#include <stdatomic.h>

#include "service/log.h"
#include "service/settings/settings.h"

struct compiler;

// NULL when memory is short.
struct compiler *compiler_new(const struct settings *settings, struct log *log);
void compiler_free(struct compiler *compiler);

// From now on it keeps to half of the CPU limit, as there are searches too.
void compiler_begin_sharing(struct compiler *compiler);
bool compiler_is_running(const struct compiler *compiler);

// Compiles on the caller's thread, helped by those that other compilations leave free, which take
// the caller's priority. Logs its progress under `name`. Fails soon after `*abandoned` is set.
bool compiler_run(struct compiler *compiler, const struct compile_input *input, const char *name,
                  const atomic_bool *abandoned, struct image *image, struct problem *problem);
