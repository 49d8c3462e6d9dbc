// How a request ends, other than by its answer.
#pragma once

#include <wend/wend.h>

#include "common/base/problem.h"

// All zero is none.
struct failure {
    enum wend_status status;
    struct wend_error error;
};

static inline bool has_failed(const struct failure *failure) {
    return failure->status != WEND_OK;
}

struct failure failure_of(const struct problem *problem);
struct failure failure_no_memory(void);
struct failure failure_new(enum wend_status status, enum wend_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
