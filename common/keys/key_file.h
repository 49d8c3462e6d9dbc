// Files of CURVE keys, as `wend keygen` writes them: a key a line, in Z85. What follows a key after
// a space is a label. Blank lines and lines that start with ';' are skipped.
#pragma once

#include "common/base/array.h"
#include "common/base/problem.h"

enum { KEY_LENGTH = 40 };

struct key {
    char text[KEY_LENGTH + 1];
};

struct keys {
    ARRAY_OF(struct key);
};

// Appends the file's keys, of which there must be one or more. A problem names the file and the
// line, and never quotes them.
bool key_file_read_list(const char *path, struct keys *keys, struct problem *problem);

// Likewise for a file of exactly one key.
bool key_file_read(const char *path, struct key *key, struct problem *problem);
