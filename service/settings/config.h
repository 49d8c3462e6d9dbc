// The configuration file: settings, terrains, profiles and legends. See docs/configuration.md.
#pragma once

#include "common/formats/map_file.h"
#include "service/settings/settings.h"

// Adds what the file says to `settings`. A relative path in it starts from the file's folder. The
// problem gives the file, the line and the cause; the settings are then only fit to be freed.
bool config_read(const char *path, struct settings *settings, struct problem *problem);

// How maps are read under these settings, which must outlive the options.
struct map_options config_map_options(const struct settings *settings);
