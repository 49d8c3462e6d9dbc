#include "client/cli/output.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/wire/fields.h"
#include "common/wire/json.h"

bool output_json(json_t *value, struct problem *problem) {
    if (!value)
        return FAIL_NO_MEMORY(problem);
    json_dumpf(value, stdout, JSON_REAL_PRECISION(10));
    putchar('\n');
    json_decref(value);
    return true;
}

// A field's costs travel as bytes, four to each. False when memory is short.
static bool spell_out_costs(msgpack_unpacked *reply, const struct wend_result *result) {
    msgpack_object_map fields = reply->data.via.map;
    for (uint32_t i = 0; result->field_costs && i < fields.size; i++) {
        if (!key_is(&fields.ptr[i].key, "costs"))
            continue;
        uint32_t count = (uint32_t)(result->field.rect.width * result->field.rect.height);
        msgpack_object *costs = msgpack_zone_malloc(reply->zone, count * sizeof *costs);
        if (!costs)
            return false;
        for (uint32_t j = 0; j < count; j++)
            costs[j] =
                (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = result->field_costs[j]}};
        fields.ptr[i].val = (msgpack_object){MSGPACK_OBJECT_ARRAY, {.array = {count, costs}}};
    }
    return true;
}

bool output_reply(const struct wend_result *result, struct problem *problem) {
    msgpack_unpacked reply;
    msgpack_unpacked_init(&reply);
    bool read = msgpack_unpack_next(&reply, result->reply, result->reply_size, &(size_t){0}) ==
                    MSGPACK_UNPACK_SUCCESS &&
                spell_out_costs(&reply, result);
    if (read) {
        print_as_json(stdout, &reply.data);
        putchar('\n');
    }
    msgpack_unpacked_destroy(&reply);
    return read || FAIL(problem, PROBLEM_INVALID, "the service's reply can't be read");
}

void output_warning(const char *format, ...) {
    char text[1200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    make_printable(text);
    fflush(stdout);
    fprintf(stderr, "wend: warning: %s\n", text);
}

bool progress_line_is_due(struct progress_line *progress) {
    int64_t now = now_ns();
    if (now < progress->next_ns)
        return false;
    bool is_first = progress->next_ns == 0;
    progress->next_ns = now + (isatty(STDERR_FILENO) ? NS_PER_S / 5 : NS_PER_S);
    return !is_first;
}

void progress_line_show(struct progress_line *progress, const char *format, ...) {
    char text[80]; // a line that wraps can't be rewritten
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    progress->on_screen = isatty(STDERR_FILENO);
    fprintf(stderr, progress->on_screen ? "\r%s\033[K" : "%s\n", text);
}

void progress_line_clear(struct progress_line *progress) {
    if (progress->on_screen)
        fputs("\r\033[K", stderr);
    progress->on_screen = false;
}
