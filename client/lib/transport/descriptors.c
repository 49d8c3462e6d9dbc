#include "client/lib/transport/descriptors.h"

#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/array.h"

enum { NUMBERS_PER_LOOK = 64, CLAIM_RETRY_US = 50 };

// libwend's one variable outside its handles, since descriptors belong to the whole process. It is
// the id of the process while a thread has the claim. A mutex would stay locked in a child of
// fork().
static _Atomic pid_t claimant;

// It opens none, as that could take the last one from another thread. The highest numbers are given
// out last, so one look at those is usually enough.
static bool has_free(int count, rlim_t limit) {
    for (int next = (int)MIN(limit, INT_MAX); next > 0 && count > 0;) {
        struct pollfd numbers[NUMBERS_PER_LOOK];
        int asked = MIN(NUMBERS_PER_LOOK, next);
        for (int i = 0; i < asked; i++)
            numbers[i] = (struct pollfd){.fd = --next};
        poll(numbers, (nfds_t)asked, 0);
        for (int i = 0; i < asked; i++)
            count -= numbers[i].revents == POLLNVAL;
    }
    return count <= 0;
}

bool descriptors_claim(int count, struct problem *problem) {
    for (pid_t self = getpid(); atomic_exchange(&claimant, self) == self;)
        usleep(CLAIM_RETRY_US);
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (has_free(count, limit.rlim_cur))
        return true;
    descriptors_release();
    return FAIL(problem, PROBLEM_TOO_LARGE,
                "the process is running out of its %ju descriptors: raise RLIMIT_NOFILE, or give "
                "its clients one context",
                (uintmax_t)limit.rlim_cur);
}

void descriptors_release(void) {
    claimant = 0;
}
