// Clocks, in nanoseconds.
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

#define NEVER_NS INT64_MAX // a time that does not come

static inline int64_t clock_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

// Never goes back, and takes no system call.
static inline int64_t now_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}
