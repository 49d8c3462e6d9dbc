#include "common/base/problem.h"

#include <stdarg.h>
#include <stdio.h>

const char *const PROBLEM_CODE_NAMES[PROBLEM_CODE_COUNT] = {
    "invalid", "unsupported",      "unknown_map", "unknown_world",
    "exists",  "version_mismatch", "too_large",   "denied",
};

// Bytes in the printable character at `text`, or 0 if there is none.
static int printable_length(const unsigned char *text) {
    static const unsigned LEAST_CODE[] = {0, 0, 0xA0, 0x800, 0x10000};
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7F;
    if (text[0] < 0xC0 || text[0] > 0xF4)
        return 0;
    int length = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
    unsigned code = text[0] & (0x7FU >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3F);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= LEAST_CODE[length] && code <= 0x10FFFF && !surrogate ? length : 0;
}

void make_printable(char *text) {
    while (*text) {
        int length = printable_length((const unsigned char *)text);
        if (length)
            text += length;
        else
            *text++ = '?';
    }
}

void problem_set(struct problem *problem, enum problem_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->message, sizeof problem->message, format, arguments);
    va_end(arguments);
    make_printable(problem->message);
    problem->code = code;
}

void problem_locate(struct problem *problem, const char *format, ...) {
    struct problem cause = *problem;
    char place[sizeof problem->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    problem_set(problem, cause.code, "%s: %s", place, cause.message);
}
