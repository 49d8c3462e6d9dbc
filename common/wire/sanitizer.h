// ZeroMQ passes a frame's bytes between threads by means that ThreadSanitizer can't see. These tell
// it of the two ends, and do nothing in any other build.
#pragma once

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UNDER_THREAD_SANITIZER
#endif
#elif defined(__SANITIZE_THREAD__)
#define UNDER_THREAD_SANITIZER
#endif

#ifdef UNDER_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#define ANNOTATE_RELEASE(bytes) __tsan_release(bytes)
#define ANNOTATE_ACQUIRE(bytes) __tsan_acquire(bytes)
#else
#define ANNOTATE_RELEASE(bytes) (void)(bytes)
#define ANNOTATE_ACQUIRE(bytes) (void)(bytes)
#endif
