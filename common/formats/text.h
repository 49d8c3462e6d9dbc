// Files and text as people save them: any line ending, with or without a byte order mark.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/problem.h"

// A view of bytes that someone else owns. It has no terminator.
struct text {
    const char *start;
    size_t length;
};

struct file {
    char *memory;
    struct text text; // without a byte order mark, and followed by a zero
    bool was_utf16;   // the text is UTF-8 now
};

// Reads a regular file of at most `limit` bytes. The problem starts with the path.
bool file_read(const char *path, size_t limit, struct file *file, struct problem *problem);
void file_free(struct file *file);

// `path` as seen from the folder of the file `from`. The caller frees it. NULL if memory is short.
char *path_beside(const char *from, const char *path);

// What follows the last '/'.
const char *path_file_name(const char *path);

// From the last '.' of the file's name, or else "" at its end.
const char *path_extension(const char *path);

struct lines {
    struct text rest;
    char ending;
    bool tabs_count; // a line that holds a tab is not blank
    size_t number;   // of the line last given, from 1
};

struct lines lines_of(struct text text);

// The next line that isn't blank, without its ending. False when there is none.
bool lines_next(struct lines *lines, struct text *line);

struct text text_of(const char *string);
struct text text_trim(struct text text);
struct text text_after(struct text text, size_t skipped);

// Takes what comes before the next `separator` out of `rest`, and the separator too.
struct text text_cut(struct text *rest, char separator);

// Takes the next run of anything but white space out of `rest`. Empty at the end.
struct text text_cut_word(struct text *rest);

// Likewise, where commas separate too.
struct text text_cut_item(struct text *rest);

// These ignore the case of ASCII letters. `words` are separated by spaces.
bool text_is_like(struct text text, const char *string);
bool text_is_among(struct text text, const char *words);

enum { MAX_NUMBER_LENGTH = 511 };

// All of the text as a finite decimal number, such as "-2", "2.5" or "1e3", in any locale.
bool text_to_number(struct text text, double *number);
bool text_to_int32(struct text text, int32_t *number);

// The arguments of "%.*s" for a text of any length.
#define QUOTED(text) (int)((text).length < 80 ? (text).length : 80), (text).start
