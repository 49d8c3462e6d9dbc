#include "service/daemon/allocator.h"

#ifdef WEND_JEMALLOC
#include <jemalloc/jemalloc.h>
#include <stdio.h>

// jemalloc reads this at start-up. Without the thread, an idle process keeps what it has freed. And
// with a threshold, whoever frees a large frame would spend milliseconds giving its pages back.
__attribute__((visibility("default"))) const char *malloc_conf =
    "background_thread:true,max_background_threads:1,oversize_threshold:0";

static uint64_t read_size(const char *name) {
    size_t value = 0;
    mallctl(name, &value, &(size_t){sizeof value}, NULL, 0);
    return value;
}

void allocator_read_stats(struct memory_stats *memory) {
    mallctl("epoch", NULL, NULL, &(uint64_t){1}, sizeof(uint64_t)); // takes a new snapshot
    *memory = (struct memory_stats){read_size("stats.allocated"), read_size("stats.active"),
                                    read_size("stats.resident"), read_size("stats.mapped")};
}

void allocator_purge(void) {
    char name[32];
    snprintf(name, sizeof name, "arena.%d.purge", MALLCTL_ARENAS_ALL);
    mallctl("thread.tcache.flush", NULL, NULL, NULL, 0);
    mallctl(name, NULL, NULL, NULL, 0);
}

#else

void allocator_read_stats(struct memory_stats *memory) {
    *memory = (struct memory_stats){0};
}

void allocator_purge(void) {
}

#endif
