#include "common/formats/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/base/problem.h"

static bool is_new(const struct notes *notes, enum note_level level, const char *text) {
    size_t of_level = 0;
    for (size_t i = 0; i < notes->count; i++) {
        if (strcmp(notes->items[i].text, text) == 0)
            return false;
        of_level += notes->items[i].level == level;
    }
    return of_level < MAX_NOTES_OF_A_LEVEL;
}

void notes_add(struct notes *notes, enum note_level level, const char *format, ...) {
    char text[NOTE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    make_printable(text);
    if (!is_new(notes, level, text))
        return;
    struct note note = {level, strdup(text)};
    if (!note.text || !ARRAY_PUSH(notes, note))
        free(note.text);
}

void notes_free(struct notes *notes) {
    for (size_t i = 0; i < notes->count; i++)
        free(notes->items[i].text);
    ARRAY_FREE(notes);
}

void name_list_add(struct name_list *list, const char *name) {
    static const char MORE[] = ", ...";
    char entry[96];
    snprintf(entry, sizeof entry, ", \"%.80s\"", name);
    size_t used = strlen(list->text), room = sizeof list->text - used;
    if (strstr(list->text, entry + 2) || (used && list->text[used - 1] == '.'))
        return;
    const char *added = strlen(entry) + sizeof MORE > room ? MORE : used ? entry : entry + 2;
    memcpy(list->text + used, added, strlen(added) + 1);
}
