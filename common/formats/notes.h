// What a reader tells the user: the marks that it used, and what it had to leave out.
#pragma once

#include "common/base/array.h"

enum note_level { NOTE_INFO, NOTE_WARNING };

enum { NOTE_SIZE = 1536, MAX_NOTES_OF_A_LEVEL = 100 };

struct note {
    enum note_level level;
    char *text; // one line of valid UTF-8, shorter than NOTE_SIZE
};

struct notes {
    ARRAY_OF(struct note);
};

// A note is dropped if it is there already, if there are too many, or if memory is short.
void notes_add(struct notes *notes, enum note_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void notes_free(struct notes *notes);

// Names for a message: each once, in quotes, and "..." for those that don't fit. Zero is empty.
struct name_list {
    char text[320];
};

void name_list_add(struct name_list *list, const char *name);
