#include "service/capacity.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "common/ring/ring.h"

// libzmq aborts if it runs out of descriptors, and it can accept about 1,000 peers before it has to
// wait for the monitor's reader. This many are kept for those and for the rest of the process.
enum { SPARE_DESCRIPTORS = 2048 };

struct capacity capacity_of(const struct settings *settings) {
    int64_t in_memory = settings->ring_bytes / (int64_t)sizeof(struct ring_memory);
    return (struct capacity){settings->connections, MIN(in_memory, settings->connections)};
}

// Returns how many of them it has then.
static int64_t raise_descriptor_limit(int64_t wanted) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t raised = MIN((rlim_t)wanted, limit.rlim_max);
    if (raised > limit.rlim_cur &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){raised, limit.rlim_max}) == 0)
        limit.rlim_cur = raised;
    return (int64_t)MIN(limit.rlim_cur, raised);
}

void capacity_fit_to_descriptors(struct capacity *capacity, struct log *log) {
    int64_t wanted = capacity->connections + capacity->ring_connections;
    int64_t descriptors = raise_descriptor_limit(wanted + SPARE_DESCRIPTORS);
    int64_t room = descriptors - MIN(descriptors / 2, SPARE_DESCRIPTORS);
    if (room >= wanted)
        return;
    capacity->connections = MIN(capacity->connections, room);
    capacity->ring_connections = room - capacity->connections;
    log_write(log, LOG_WARNING,
              "the limit of %" PRId64 " descriptors allows only %" PRId64 " connections, %" PRId64
              " of them with rings",
              descriptors, capacity->connections, capacity->ring_connections);
}
