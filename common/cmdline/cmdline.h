// Reads a command line by a table, from which it also prints the help. For `wend` and `wendd`.
//
// Flags and operands may come in any order, and "--" ends the flags. A flag is written in full, and
// its value is the next word or follows '='. A negative number is an operand.
#pragma once

#include <stdio.h>

#include "common/base/problem.h"

struct option_row;

// `text` points into the command line. It is NULL for a flag with no placeholder and no '='.
typedef bool option_reader(const struct option_row *option, const char *text,
                           struct problem *problem);

// One row of a table, which ends with {0}. A name is a "--flag", an "OPERAND", an "[OPERAND]" that
// may be left out, or an "[OPERAND]..." that takes all the rest.
struct option_row {
    const char *name;        // NULL in a heading
    const char *placeholder; // a flag's value in the help, like "FILE"; NULL if it needs none
    const char *help;
    const char *initial;        // the default, for the help; may be NULL
    option_reader *read;        // NULL in a row that is only there for the help
    void *value;                // what `read` fills; it stays as it was if the option is left out
    double least, most;         // of a number
    const char *const *choices; // `most` + 1 names
    bool *given;                // may be NULL
};

// Each macro makes a row. Its last arguments are the help and, if wanted, `.given = &flag`.
#define OPTION(name_, placeholder_, reader, type, pointer, ...)                                    \
    {                                                                                              \
        .name = (name_), .placeholder = (placeholder_), .read = (reader),                          \
        .value = (type *){pointer}, .help = __VA_ARGS__                                            \
    }
#define OPTION_HEADING(text)                                                                       \
    { .help = (text) }
#define OPTION_SWITCH(name, pointer, ...)                                                          \
    OPTION(name, NULL, option_read_switch, bool, pointer, __VA_ARGS__)

option_reader option_read_switch;

enum cmdline_outcome { CMDLINE_REFUSED, CMDLINE_READ, CMDLINE_WANTS_HELP };

// Calls the readers in the order of the words, up to a mistake, --help or -h. `words` are what
// follows `program`, which is like "wend find". Any number of threads may call it at once.
enum cmdline_outcome cmdline_read(const char *program, const struct option_row *table, size_t count,
                                  char *const *words, struct problem *problem);

// Prints " NAME" for each operand.
void cmdline_print_operands(FILE *out, const struct option_row *table);

// Prints the table, with the rows' help from `column` on, in lines of `width` characters at most.
void cmdline_print_help(FILE *out, const struct option_row *table, int column, int width);
