// The two renderers of a picture, and what they have in common.
#pragma once

#include "client/cli/draw/picture.h"

enum { PATH_COLOUR = 0xE0218A, INK_COLOUR = 0x14161A, WALL_COLOUR = 0x7A1F12 };

struct marker_style {
    char letter;
    uint32_t colour;
    const char *meaning;
};

extern const struct marker_style MARKER_STYLES[MARKER_KIND_COUNT];

// The direction in which alone a cell's EAST or SOUTH side may be crossed, or -1.
int cell_only_way(const struct cell *cell, int side);

// In characters: what the drawing may take up, less its rulers.
struct point terminal_room(void);
bool terminal_print(const struct picture *picture, struct problem *problem);

bool png_save(const struct picture *picture, struct problem *problem);
