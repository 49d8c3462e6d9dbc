#include "common/formats/diagnostics.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/base/problem.h"

static bool is_new(const struct diagnostics *diagnostics, enum severity severity,
                   const char *text) {
    size_t alike = 0;
    for (size_t i = 0; i < diagnostics->count; i++) {
        if (strcmp(diagnostics->items[i].text, text) == 0)
            return false;
        alike += diagnostics->items[i].severity == severity;
    }
    return alike < MAX_DIAGNOSTICS_OF_A_SEVERITY;
}

void diagnostics_add(struct diagnostics *diagnostics, enum severity severity, const char *format,
                     ...) {
    char text[DIAGNOSTIC_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    make_printable(text);
    if (!is_new(diagnostics, severity, text))
        return;
    struct diagnostic diagnostic = {severity, strdup(text)};
    if (!diagnostic.text || !ARRAY_PUSH(diagnostics, diagnostic))
        free(diagnostic.text);
}

void diagnostics_free(struct diagnostics *diagnostics) {
    for (size_t i = 0; i < diagnostics->count; i++)
        free(diagnostics->items[i].text);
    ARRAY_FREE(diagnostics);
}

void name_list_add(struct name_list *list, const char *name) {
    static const char MORE[] = ", ...";
    char quoted[96];
    snprintf(quoted, sizeof quoted, ", \"%.80s\"", name);
    size_t used = strlen(list->text), room = sizeof list->text - used;
    if (strstr(list->text, quoted + 2) || (used && list->text[used - 1] == '.'))
        return;
    const char *added = strlen(quoted) + sizeof MORE > room ? MORE : used ? quoted : quoted + 2;
    memcpy(list->text + used, added, strlen(added) + 1);
}
