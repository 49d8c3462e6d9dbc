// The service's log: one line an event. Any thread may write. A NULL log drops everything.
#pragma once

#include <stdbool.h>

enum log_level { LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR, LOG_LEVEL_COUNT };

extern const char *const LOG_LEVEL_NAMES[LOG_LEVEL_COUNT];

// Gets one line of valid UTF-8, with no control characters and no newline. Calls never overlap.
typedef void log_sink(void *context, enum log_level level, const char *line);

struct log;

// Events below `least` are dropped. NULL when memory is short.
struct log *log_new(enum log_level least, log_sink *sink, void *context);
void log_free(struct log *log);

// A sink for standard error, which puts the time and the level in front. It needs no context.
log_sink log_to_stderr;

// Each format, which must be a literal, may write LOG_BURST lines at once and then one a second,
// so that no client can flood the log. The next line says how many were left out.
enum { LOG_BURST = 10 };
void log_write(struct log *log, enum log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// For events that only the operator can cause, such as loading a folder of maps.
void log_unlimited(struct log *log, enum log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
