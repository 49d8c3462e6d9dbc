// What commands print beside their text: JSON, warnings and a line of progress.
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <wend/wend.h>

#include "common/base/problem.h"

// Prints the value as one line of standard output, and releases it. NULL counts as out of memory.
bool output_json(json_t *value, struct problem *problem);

// Prints a service's reply as JSON, in one line of standard output. Binary data becomes an array of
// numbers. The result comes from a client that keeps replies.
bool output_reply(const struct wend_result *result, struct problem *problem);

// One line of standard error.
void output_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

// A line of standard error that says how far a job is. A terminal has it rewritten in place, and a
// file gets a new one every second. All zero is a new one.
struct progress_line {
    int64_t next_ns;
    bool on_screen;
};

// Whether it is time for progress_line_show(). A job that ends quickly shows nothing.
bool progress_line_is_due(struct progress_line *progress);
void progress_line_show(struct progress_line *progress, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Wipes the line, before anything else is printed.
void progress_line_clear(struct progress_line *progress);
