// The reader of each format.
#pragma once

#include "common/formats/letters.h"
#include "common/formats/text.h"

bool text_map_read(struct text text, const struct letters *letters, struct tiles *tiles,
                   struct problem *problem);
