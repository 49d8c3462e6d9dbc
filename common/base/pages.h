// Large tables that are read all over: zeroed memory straight from the system, in huge pages where
// it has them.
#pragma once

#include <stddef.h>
#include <sys/mman.h>

// NULL when memory is short.
static inline void *pages_alloc(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

static inline void pages_free(void *pages, size_t size) {
    if (pages)
        munmap(pages, size);
}
