#include "common/formats/diagnostics.h"

#include <stdio.h>
#include <string.h>

#include "common/base/problem.h"

void diagnostics_add_at(struct diagnostics *diagnostics, enum severity severity, const char *place,
                        const char *format, va_list arguments) {
    char text[DIAGNOSTIC_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    make_printable(text);
    size_t length = strlen(text), alike = 0;
    for (size_t i = 0; i < diagnostics->count; i++) {
        const struct diagnostic *other = &diagnostics->items[i];
        if (other->length == length && memcmp(other->text, text, length) == 0)
            return;
        alike += other->severity == severity;
    }
    if (alike == MAX_DIAGNOSTICS_OF_A_SEVERITY)
        return;
    snprintf(text + length, sizeof text - length, "%s", place);
    const char *kept = alike + 1 < MAX_DIAGNOSTICS_OF_A_SEVERITY ? text : "more are left out";
    struct diagnostic diagnostic = {severity, strdup(kept), MIN(length, strlen(kept))};
    if (!diagnostic.text || !ARRAY_PUSH(diagnostics, diagnostic))
        free(diagnostic.text);
}

void diagnostics_add(struct diagnostics *diagnostics, enum severity severity, const char *format,
                     ...) {
    va_list arguments;
    va_start(arguments, format);
    diagnostics_add_at(diagnostics, severity, "", format, arguments);
    va_end(arguments);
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
