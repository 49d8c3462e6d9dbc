// How the tiles of a flag map look.
#pragma once

#include "client/cli/draw/picture.h"

#define FLAGS_OPTION(pointer)                                                                      \
    OPTION_SWITCH("--flags", pointer,                                                              \
                  "MAP holds tile flags; a name that ends in .flags says so too")
#define FLAG_LEVEL_OPTION(pointer)                                                                 \
    OPTION_INTEGER("--level", "N", pointer, 0, FLAG_LEVELS - 1, "the level, 0 to 3; default 0")

// North is up, and walls have room between the tiles.
#define FLAG_PICTURE ((struct picture_options){.has_walls = true, .y_is_up = true})

struct cell flag_style(uint32_t word, bool allocated);

// Says what the letters of a drawing in the terminal mean.
void flags_print_key(void);
