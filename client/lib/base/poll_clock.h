// A client's time, in nanoseconds. It moves only when the game calls, and tells pauses of the game,
// such as for loading a level, from time in which the client was polled. It also learns how long
// the game's tick is.
#pragma once

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/random.h"

// A time or a duration that never comes, and to which another can still be added.
#define FAR_FUTURE (INT64_MAX / 4)

// Of a longer gap between the game's calls, the rest is a pause.
#define LONGEST_POLL_GAP NS_PER_S

struct poll_clock {
    int64_t now;     // as of the game's latest call
    int64_t paused;  // the sum of all pauses
    uint64_t random; // for jitter

    // The last two long gaps between calls, and when the later one ended. A long gap is at least
    // half of the one before, unless there has been no such gap for twice as long.
    int64_t long_gaps[2], long_gap_at;
};

static inline void poll_clock_set(struct poll_clock *clock, int64_t now) {
    int64_t gap = MIN(now - clock->now, LONGEST_POLL_GAP), *long_gaps = clock->long_gaps;
    if (gap >= long_gaps[1] / 2 || now - clock->long_gap_at > 2 * long_gaps[1]) {
        long_gaps[0] = long_gaps[1];
        long_gaps[1] = gap;
        clock->long_gap_at = now;
    }
    clock->paused += now - clock->now - gap;
    clock->now = now;
}

static inline void poll_clock_read(struct poll_clock *clock) {
    poll_clock_set(clock, now_ns());
}

// How long the game usually goes without calling. One pause doesn't change that.
static inline int64_t poll_clock_tick(const struct poll_clock *clock) {
    return MIN(clock->long_gaps[0], clock->long_gaps[1]);
}

// The game is about to wait in one of its calls, which shows that it doesn't go by ticks.
static inline void poll_clock_forget_ticks(struct poll_clock *clock) {
    clock->long_gaps[0] = clock->long_gaps[1] = 0;
}

// The time without the pauses, by which time-outs run. Add `paused` to get back to the clock's.
static inline int64_t polled_time(const struct poll_clock *clock) {
    return clock->now - clock->paused;
}

// While a time-out runs, read the clock again by then. Or else sleeping would pass for a pause.
static inline int64_t poll_clock_due(const struct poll_clock *clock) {
    return clock->now + LONGEST_POLL_GAP / 2;
}

// A time from one to two `wait`s ahead, so that clients don't act in step.
static inline int64_t poll_clock_after(struct poll_clock *clock, int64_t wait) {
    return clock->now + wait + (int64_t)(random_next(&clock->random) % (uint64_t)wait);
}

// From a time-out of the public API, which is negative for none.
static inline int64_t duration_of(int32_t milliseconds) {
    return milliseconds < 0 ? FAR_FUTURE : milliseconds * NS_PER_MS;
}
