// jemalloc, which wendd alone links. Sanitizers bring their own allocator, and then these do
// nothing.
#pragma once

#include "service/stats.h"

// Any thread may call it.
void allocator_read_stats(struct memory_stats *memory);

// Gives freed memory back to the system now, and not over the next seconds.
void allocator_purge(void);
