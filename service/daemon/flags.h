// wendd's command line.
#pragma once

#include <stdio.h>

#include "service/settings/settings.h"

enum daemon_action { ACTION_SERVE, ACTION_CHECK, ACTION_HELP, ACTION_VERSION };

// Applies the configuration file, if one is named, and then the flags, which override it. Maps add
// to those of the file. Unless the action is help or version, the settings are finished afterwards.
bool flags_parse(int argc, char **argv, struct settings *settings, enum daemon_action *action,
                 struct problem *problem);

void flags_print_help(FILE *out);
