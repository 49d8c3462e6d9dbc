// What a reader tells the user: the marks that it used, and what it had to leave out.
#pragma once

#include <stdarg.h>

#include "common/base/array.h"

enum severity { SEVERITY_INFO, SEVERITY_WARNING };

enum { DIAGNOSTIC_SIZE = 1536, MAX_DIAGNOSTICS_OF_A_SEVERITY = 100 };

struct diagnostic {
    enum severity severity;
    char *text;    // one line of valid UTF-8, shorter than DIAGNOSTIC_SIZE
    size_t length; // of the text before its place
};

struct diagnostics {
    ARRAY_OF(struct diagnostic);
};

// A diagnostic is dropped if it is there already, or if memory is short. The last one that there is
// room for says that more were dropped.
void diagnostics_add(struct diagnostics *diagnostics, enum severity severity, const char *format,
                     ...) __attribute__((format(printf, 3, 4)));

// Likewise, with a place after the text. One that differs only in its place is there already.
void diagnostics_add_at(struct diagnostics *diagnostics, enum severity severity, const char *place,
                        const char *format, va_list arguments)
    __attribute__((format(printf, 4, 0)));
void diagnostics_free(struct diagnostics *diagnostics);

// Names for a message: each once, in quotes, and "..." for those that don't fit. Zero is empty.
struct name_list {
    char text[320];
};

void name_list_add(struct name_list *list, const char *name);
