#include "client/cli/reply.h"

#include "common/wire/json.h"

bool reply_print(const struct wend_result *result, struct problem *problem) {
    msgpack_unpacked reply;
    msgpack_unpacked_init(&reply);
    bool read = msgpack_unpack_next(&reply, result->reply, result->reply_size, &(size_t){0}) ==
                MSGPACK_UNPACK_SUCCESS;
    if (read) {
        print_as_json(stdout, &reply.data);
        putchar('\n');
    }
    msgpack_unpacked_destroy(&reply);
    return read || FAIL(problem, PROBLEM_INVALID, "the service's reply can't be read");
}
