// What a reader tells the user: the marks that it used, and what it had to leave out.
#pragma once

#include "common/base/array.h"

enum note_level { NOTE_INFO, NOTE_WARNING };

struct note {
    enum note_level level;
    char *text; // one line of valid UTF-8, under 1 KiB
};

struct notes {
    ARRAY_OF(struct note);
};

// A note is dropped when memory is short.
void notes_add(struct notes *notes, enum note_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void notes_free(struct notes *notes);
