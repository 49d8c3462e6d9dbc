// The kinds of value that the options of wend's commands have.
#pragma once

#include <stdint.h>

#include "common/cmdline/cmdline.h"
#include "common/grid/geometry.h"

struct command;

// What follows the command's name.
struct arguments {
    const struct command *command;
    int count;
    char **words;
};

#define OPTION_TEXT(name, placeholder, pointer, ...)                                               \
    OPTION(name, placeholder, option_read_text, const char *, pointer, __VA_ARGS__)
#define OPTION_INTEGER(name, placeholder, pointer, low, high, ...)                                 \
    OPTION(name, placeholder, option_read_integer, int64_t, pointer, __VA_ARGS__, .least = (low),  \
           .most = (high))
#define OPTION_REAL(name, placeholder, pointer, low, high, ...)                                    \
    OPTION(name, placeholder, option_read_real, double, pointer, __VA_ARGS__, .least = (low),      \
           .most = (high))
#define OPTION_CHOICE(name, placeholder, pointer, names, ...)                                      \
    OPTION(name, placeholder, option_read_choice, int, pointer, __VA_ARGS__, .choices = (names),   \
           .most = (int)COUNT_OF(names) - 1)
#define OPTION_POINT(name, pointer, ...)                                                           \
    OPTION(name, "X,Y", option_read_point, struct point, pointer, __VA_ARGS__)
#define OPTION_RECT(name, pointer, ...)                                                            \
    OPTION(name, "X,Y,W,H", option_read_rect, struct rect, pointer, __VA_ARGS__)

// These two may be repeated, and append to an array that the caller frees.
#define OPTION_POINTS(name, pointer, ...)                                                          \
    OPTION(name, "X,Y", option_read_points, struct points, pointer, __VA_ARGS__)
#define OPTION_RECTS(name, pointer, ...)                                                           \
    OPTION(name, "X,Y[,W,H]", option_read_rects, struct rects, pointer, __VA_ARGS__)

option_reader option_read_text, option_read_integer, option_read_real, option_read_choice,
    option_read_point, option_read_rect, option_read_points, option_read_rects;

// Fills the table's values. On --help it prints the help and ends the program.
bool options_read(const struct arguments *arguments, const struct option_row *table,
                  struct problem *problem);

// For readers of other values. Takes up to `most` integers with commas between them, and gives
// their count, or 0 if the text is anything else.
size_t parse_integers(const char *text, int32_t *values, size_t most);

// "X,Y,W,H", or "X,Y" for one tile.
bool parse_rect(const char *text, struct rect *rect, struct problem *problem);
