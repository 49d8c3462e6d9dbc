// Tiles from rows of letters, as in a text map or an upload. Needs no other library.
#pragma once

#include "common/grid/tiles.h"

// What each letter stands for. Plain data.
struct letters {
    struct terrain_table terrains;
    int16_t tiles[UINT8_MAX + 1]; // -1 for a letter with no meaning
};

// The standard letters, with a copy of `terrains`, or the built-in ones if that is NULL.
void letters_init(struct letters *letters, const struct terrain_table *terrains);

// Refuses all but one printable ASCII character other than a space. No terminator is needed.
bool letters_check(const char *letter, size_t length, struct problem *problem);

// Gives a letter a meaning, or a new one. A new terrain joins `letters->terrains`.
bool letters_define(struct letters *letters, const char *letter, size_t letter_length,
                    const char *terrain, size_t terrain_length, enum obstacle obstacle,
                    struct problem *problem);

// Fills one row, counted from the top, of tiles that began with `letters->terrains`. Refuses a row
// of another width and an unknown letter. The caller adds which row or line it was.
bool letters_read_row(const struct letters *letters, const char *text, size_t length,
                      struct tiles *tiles, int32_t row, struct problem *problem);
