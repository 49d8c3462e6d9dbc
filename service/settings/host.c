#include "service/settings/host.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/array.h"

// The first two numbers in a file of a control group. Each is 0 unless it is there and above 0, so
// also for "max" and -1, which mean no limit.
struct numbers {
    int64_t first, second;
};

static struct numbers read_numbers(const char *folder, const char *name) {
    char path[PATH_MAX + NAME_MAX], line[64] = "", *rest;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return (struct numbers){0, 0};
    if (!fgets(line, sizeof line, file))
        line[0] = '\0';
    fclose(file);
    int64_t first = strtoll(line, &rest, 10), second = strtoll(rest, NULL, 10);
    return (struct numbers){MAX(first, 0), MAX(second, 0)};
}

static void lower_to_group(struct host_limits *limits, const char *folder) {
    static const char *const MEMORY_FILES[] = {"memory.max", "memory.high",
                                               "memory.limit_in_bytes"};
    for (size_t i = 0; i < COUNT_OF(MEMORY_FILES); i++) {
        int64_t bytes = read_numbers(folder, MEMORY_FILES[i]).first;
        if (bytes)
            limits->memory_bytes = MIN(limits->memory_bytes, bytes);
    }
    struct numbers cpu = read_numbers(folder, "cpu.max"); // a quota, and its period
    if (!cpu.first)
        cpu = (struct numbers){read_numbers(folder, "cpu.cfs_quota_us").first,
                               read_numbers(folder, "cpu.cfs_period_us").first};
    if (cpu.first && cpu.second)
        limits->cores = MIN(limits->cores, (cpu.first - 1) / cpu.second + 1);
}

// A line is "NUMBER:CONTROLLERS:PATH", with no controllers in version 2. In a container the mount
// may begin below the top of that path, and the walk up then finds the limits at the mount itself.
static void lower_to_hierarchy(struct host_limits *limits, const char *root, char *line) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *group = strsep(&line, "\n");
    for (char *end = group ? group + strlen(group) : NULL; end; end = strrchr(group, '/')) {
        char folder[PATH_MAX];
        *end = '\0';
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, group);
        lower_to_group(limits, folder);
    }
}

struct host_limits cgroup_limits(const char *root) {
    struct host_limits limits = {INT64_MAX, INT64_MAX};
    char path[PATH_MAX], line[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(path, "re");
    if (!groups)
        return limits;
    while (fgets(line, sizeof line, groups))
        lower_to_hierarchy(&limits, root, line);
    fclose(groups);
    return limits;
}

struct host_limits host_limits(void) {
    struct host_limits limits = cgroup_limits("");
    cpu_set_t allowed;
    int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    int64_t memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return (struct host_limits){MIN(limits.cores, cores), MIN(limits.memory_bytes, memory_bytes)};
}
