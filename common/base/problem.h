// Why something was refused, in words for the person who has to fix it.
#pragma once

#include <stdbool.h>

// The `code` of an error reply.
enum problem_code {
    PROBLEM_INVALID,
    PROBLEM_UNSUPPORTED,
    PROBLEM_UNKNOWN_MAP,
    PROBLEM_UNKNOWN_WORLD,
    PROBLEM_EXISTS,
    PROBLEM_VERSION_MISMATCH,
    PROBLEM_TOO_LARGE,
    PROBLEM_DENIED,
    PROBLEM_CODE_COUNT,

    // No error, and so without a name: others hold what was needed, and a later try may succeed.
    // It is answered with the status `busy`.
    PROBLEM_BUSY = PROBLEM_CODE_COUNT
};

struct problem {
    enum problem_code code;
    char message[512]; // one line of valid UTF-8, whatever it quotes
};

extern const char *const PROBLEM_CODE_NAMES[PROBLEM_CODE_COUNT];

// Control characters and broken UTF-8 become '?', so the message may quote any input.
void problem_set(struct problem *problem, enum problem_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Puts a place in front of the message: "PLACE: message".
void problem_locate(struct problem *problem, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Replaces control characters and broken UTF-8 with '?', in place.
void make_printable(char *text);

// For `return FAIL(problem, ...)`. Macros, so that static analysis sees the false.
#define FAIL(problem, code, ...) (problem_set(problem, code, __VA_ARGS__), false)
#define FAIL_NO_MEMORY(problem) FAIL(problem, PROBLEM_TOO_LARGE, "out of memory")
