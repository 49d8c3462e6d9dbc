#include "service/http/exchange.h"

#include <stdarg.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/problem.h"

// The page may load and ask only its own origin, and no other may frame or read anything here.
static const char *const COMMON_HEADERS[][2] = {
    {"Cache-Control", "no-store"},
    {"Content-Security-Policy",
     "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
};

const char *exchange_header(const struct exchange *exchange, const char *name) {
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const char *exchange_parameter(const struct exchange *exchange, const char *name) {
    return MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool respond(const struct exchange *exchange, unsigned status, const char *type,
             struct MHD_Response *response) {
    if (!response)
        return false;
    bool sent = MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    for (size_t i = 0; sent && i < COUNT_OF(COMMON_HEADERS); i++)
        sent = MHD_add_response_header(response, COMMON_HEADERS[i][0], COMMON_HEADERS[i][1]);
    sent = sent && MHD_queue_response(exchange->connection, status, response);
    MHD_destroy_response(response);
    return sent;
}

bool respond_text(const struct exchange *exchange, unsigned status, const char *format, ...) {
    char line[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    make_printable(line);
    size_t length = strlen(line);
    line[length++] = '\n';
    return respond(exchange, status, "text/plain; charset=utf-8",
                   MHD_create_response_from_buffer(length, line, MHD_RESPMEM_MUST_COPY));
}

static void print_json(FILE *out, const void *value) {
    json_dumpf(value, out, JSON_COMPACT);
}

bool respond_json(const struct exchange *exchange, json_t *value) {
    bool sent = value && respond_printed(exchange, "application/json", print_json, value);
    json_decref(value);
    return sent;
}

bool respond_printed(const struct exchange *exchange, const char *type,
                     void (*print)(FILE *out, const void *subject), const void *subject) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return false;
    print(out, subject);
    bool whole = !ferror(out);
    struct MHD_Response *response = NULL;
    if (fclose(out) == 0 && whole)
        response = MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_FREE);
    if (!response)
        free(text);
    return respond(exchange, MHD_HTTP_OK, type, response);
}
