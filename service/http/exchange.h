// One HTTP request, read in full, and the ways to answer it.
#pragma once

#include <jansson.h>
#include <microhttpd.h>
#include <stdbool.h>

struct exchange {
    struct MHD_Connection *connection;
    const char *method, *path;
    const char *body;
    size_t body_size;
};

// These give NULL for what the request lacks.
const char *exchange_header(const struct exchange *exchange, const char *name);
const char *exchange_parameter(const struct exchange *exchange, const char *name);

// Each of the rest returns false if the connection must close instead.

// Takes over `response`, which is NULL if memory was short.
bool respond(const struct exchange *exchange, unsigned status, const char *type,
             struct MHD_Response *response);

// One line of plain text, which may quote any input.
bool respond_text(const struct exchange *exchange, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Takes over `value`, which is NULL if memory was short.
bool respond_json(const struct exchange *exchange, json_t *value);

// Answers with what `print` writes.
bool respond_printed(const struct exchange *exchange, const char *type,
                     void (*print)(FILE *out, const void *subject), const void *subject);
