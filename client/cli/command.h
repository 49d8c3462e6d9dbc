// The commands of `wend`. Each is a file that defines one of these, and a row in main.c.
#pragma once

#include "client/cli/options.h"

enum exit_status {
    EXIT_DONE,
    EXIT_NEGATIVE,  // no path, or a comparison that failed
    EXIT_BAD_INPUT, // or anything else that kept the command from its work
};

struct command {
    const char *name;
    const char *summary;             // one line, with no full stop
    const char *examples;            // indented lines for the end of its help; may be NULL
    const struct command *for_flags; // takes its place for a map of tile flags; may be NULL

    // With EXIT_BAD_INPUT it fills the problem, which main() prints.
    enum exit_status (*run)(const struct arguments *arguments, struct problem *problem);
};

extern const struct command FIND_COMMAND, FIND_FLAGS_COMMAND;
extern const struct command INSPECT_COMMAND, INSPECT_FLAGS_COMMAND;
extern const struct command SCEN_COMMAND;
extern const struct command LOAD_COMMAND;
extern const struct command STATS_COMMAND;
extern const struct command TOP_COMMAND;
extern const struct command PACK_COMMAND;
extern const struct command KEYGEN_COMMAND;
extern const struct command VIEW_COMMAND;
extern const struct command SIMULATE_COMMAND;
