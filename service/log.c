#include "service/log.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/problem.h"

enum { MAX_EVENT_BYTES = 1024 };

const char *const LOG_LEVEL_NAMES[LOG_LEVEL_COUNT] = {"debug", "info", "warning", "error"};

// How much one format has written lately.
struct allowance {
    const char *format;
    int64_t paid_until; // each line moves this a second further
    uint64_t left_out;
};

struct log {
    enum log_level least;
    log_sink *sink;
    void *context;
    pthread_mutex_t lock; // guards the sink and the allowances
    struct {
        ARRAY_OF(struct allowance);
    } allowances;
};

struct log *log_new(enum log_level least, log_sink *sink, void *context) {
    struct log *log = malloc(sizeof *log);
    if (log)
        *log = (struct log){least, sink, context, PTHREAD_MUTEX_INITIALIZER, {0}};
    return log;
}

void log_free(struct log *log) {
    if (!log)
        return;
    pthread_mutex_destroy(&log->lock);
    ARRAY_FREE(&log->allowances);
    free(log);
}

void log_to_stderr(void *context, enum log_level level, const char *line) {
    (void)context;
    int64_t now = clock_ns(CLOCK_REALTIME);
    time_t seconds = now / NS_PER_S;
    struct tm calendar;
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &calendar));
    fprintf(stderr, "%s.%03dZ %s %s\n", date, (int)(now % NS_PER_S / NS_PER_MS),
            LOG_LEVEL_NAMES[level], line);
}

static struct allowance *allowance_of(struct log *log, const char *format) {
    for (size_t i = 0; i < log->allowances.count; i++)
        if (log->allowances.items[i].format == format)
            return &log->allowances.items[i];
    if (!ARRAY_PUSH(&log->allowances, (struct allowance){.format = format}))
        return NULL;
    return &log->allowances.items[log->allowances.count - 1];
}

static bool allowance_spend(struct allowance *allowance) {
    int64_t now = now_ns();
    int64_t paid_until = MAX(allowance->paid_until, now) + NS_PER_S;
    if (paid_until - now > LOG_BURST * NS_PER_S) {
        allowance->left_out++;
        return false;
    }
    allowance->paid_until = paid_until;
    return true;
}

__attribute__((format(printf, 4, 0))) static void
emit(struct log *log, enum log_level level, uint64_t left_out, const char *format, va_list values) {
    char line[MAX_EVENT_BYTES + 64];
    vsnprintf(line, MAX_EVENT_BYTES, format, values);
    make_printable(line);
    size_t length = strlen(line);
    if (left_out)
        snprintf(line + length, sizeof line - length, " (%" PRIu64 " more like this left out)",
                 left_out);
    log->sink(log->context, level, line);
}

void log_write(struct log *log, enum log_level level, const char *format, ...) {
    if (!log || level < log->least)
        return;
    pthread_mutex_lock(&log->lock);
    struct allowance *allowance = allowance_of(log, format);
    if (allowance && allowance_spend(allowance)) {
        va_list values;
        va_start(values, format);
        emit(log, level, allowance->left_out, format, values);
        va_end(values);
        allowance->left_out = 0;
    }
    pthread_mutex_unlock(&log->lock);
}

void log_unlimited(struct log *log, enum log_level level, const char *format, ...) {
    if (!log || level < log->least)
        return;
    va_list values;
    va_start(values, format);
    pthread_mutex_lock(&log->lock);
    emit(log, level, 0, format, values);
    pthread_mutex_unlock(&log->lock);
    va_end(values);
}
