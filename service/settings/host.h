// What the host and the process's control groups allow it.
#pragma once

#include <stdint.h>

// INT64_MAX where there is no limit.
struct host_limits {
    int64_t cores; // rounded up
    int64_t memory_bytes;
};

// The lowest limits of the process's control groups and of all above them, of version 1 or 2.
// `root` stands in front of /proc and /sys, and is empty but in tests.
struct host_limits cgroup_limits(const char *root);

// Those, within the cores that the process may run on and the host's memory.
struct host_limits host_limits(void);
