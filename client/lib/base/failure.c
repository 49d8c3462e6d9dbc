#include "client/lib/base/failure.h"

#include <stdarg.h>
#include <stdio.h>

#include "client/lib/base/convert.h"

struct failure failure_of(const struct problem *problem) {
    struct failure failure = {.status = WEND_ERROR};
    report(&failure.error, problem);
    return failure;
}

struct failure failure_no_memory(void) {
    struct failure failure = {.status = WEND_ERROR};
    report_no_memory(&failure.error);
    return failure;
}

struct failure failure_new(enum wend_status status, enum wend_code code, const char *format, ...) {
    struct failure failure = {status, {.code = code}};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure.error.message, sizeof failure.error.message, format, arguments);
    va_end(arguments);
    make_printable(failure.error.message);
    return failure;
}
