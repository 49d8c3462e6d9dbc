// The count of owners of an object that threads share.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_uint refcount;

static inline void refcount_retain(refcount *owners) {
    atomic_fetch_add_explicit(owners, 1, memory_order_relaxed);
}

// True for the last owner, who frees the object.
static inline bool refcount_release(refcount *owners) {
    return atomic_fetch_sub_explicit(owners, 1, memory_order_acq_rel) == 1;
}
