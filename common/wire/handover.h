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
#define HAND_OVER(bytes) __tsan_release(bytes)
#define TAKE_OVER(bytes) __tsan_acquire(bytes)
#else
#define HAND_OVER(bytes) (void)(bytes)
#define TAKE_OVER(bytes) (void)(bytes)
#endif
