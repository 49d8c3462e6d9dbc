#include "common/formats/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/base/problem.h"

void notes_add(struct notes *notes, enum note_level level, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    make_printable(text);
    struct note note = {level, strdup(text)};
    if (!note.text || !ARRAY_PUSH(notes, note))
        free(note.text);
}

void notes_free(struct notes *notes) {
    for (size_t i = 0; i < notes->count; i++)
        free(notes->items[i].text);
    ARRAY_FREE(notes);
}
