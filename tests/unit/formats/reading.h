// Reads map files for a test, and compares their tiles with rows of letters.
#pragma once

#include "common/formats/map_file.h"
#include "tests/support/scratch.h"
#include "tests/support/testing.h"

// Each may be NULL. Every map knows the terrain "lava".
struct how {
    const char *legend; // lines of "KEY = MEANING"
    const char *level, *blocked_layer;
    const char *section; // of the legend; by default "*"
};

#define PLAINLY ((struct how){0})
#define BY_LEGEND(lines) ((struct how){.legend = (lines)})

// They last until the next call.
const struct map_options *options_for(struct how how);

// Writes a file in which ' stands for ", and returns its path.
const char *write_quoted(const char *name, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// The map lasts until the next is read.
const struct named_map *assert_read(const char *path, struct how how);

// `rows` has '/' between rows, and the standard letters, with '#' for a wall, 'L' for lava, 'X' for
// a solid obstacle and a digit for a cost, rounded down.
const struct named_map *assert_tiles(const char *path, struct how how, const char *rows);

// The message must hold the path and `cause`.
void assert_refused(const char *path, struct how how, const char *cause);

// These are about the map that was read last.
bool has_diagnostic(enum severity severity, const char *part);

// With "; " between them: a fence as "X,Y,W,H SIDE STOPS", and a link as "X,Y-X,Y COST", with '>'
// for '-' if it leads one way.
void assert_passages(const char *expected);

// With a space between them.
void assert_unused(enum mark_kind kind, const char *names);
