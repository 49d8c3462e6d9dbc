// A map file that a command reads for itself, as the service would, and a world file over it.
#pragma once

#include "client/cli/backend.h"
#include "common/formats/map_file.h"
#include "common/wire/world_file.h"

struct settings;

// Reads the source's map, and its world if it has one, which must have been saved on that map. Both
// start empty. Free them even if this fails.
bool local_map_read(const struct source *source, const struct settings *settings,
                    struct named_map *map, struct saved_world *world, struct problem *problem);

// Gives the tiles the world's edits, and the objects of all its teams.
bool local_map_overlay(struct tiles *tiles, const struct saved_world *world,
                       struct problem *problem);
