// Plays the input to libwend as a service's frames, each after a length of two bytes. Whatever they
// say, every request must end exactly once, with a result that can be read to its end.
#include <stdlib.h>
#include <string.h>
#include <wend/wend.h>
#include <zmq.h>

#include "tests/fuzz/fuzz.h"

#define ENDPOINT "inproc://fuzz"

static void submit_everything(struct wend_client *client) {
    static const char *const ROWS[] = {"...."};
    static const struct wend_rect TARGETS[2] = {{0}};
    wend_map_put(
        client,
        &(struct wend_map){sizeof(struct wend_map), .name = "u", .rows = ROWS, .row_count = 1}, 0);
    struct wend_world *world = wend_world_open(client, "m", 0, NULL);
    struct wend_query query = {sizeof query,       .map = "m",
                               .targets = TARGETS, .target_count = 2,
                               .source_count = 1,  .sources = &(struct wend_point){0}};
    for (query.kind = WEND_FIND; query.kind <= WEND_STATS; query.kind++)
        wend_submit(client, &query);
    for (int32_t x = 0; x < 2; x++) {
        wend_submit(client, &(struct wend_query){sizeof query, .world = world});
        wend_world_edit(world, &(struct wend_edit){{x, 0, 1, 1}, "wall", 0}, 1, 0);
    }
    for (query.kind = WEND_FIND_ANY; query.kind <= WEND_REACHABLE; query.kind++)
        wend_submit(client, &query);
}

// Has the sanitizer look at all of it.
static void touch(const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        (void)((const volatile uint8_t *)bytes)[i];
}

static void take_results(struct wend_client *client, uint64_t *ended) {
    for (const struct wend_result *result; (result = wend_poll(client));) {
        if (result->ticket && *ended >> (result->ticket - 1) & 1)
            abort();
        *ended |= UINT64_C(1) << result->ticket >> 1;
        touch(result->message, strlen(result->message));
        touch(result->path, result->path_count * sizeof *result->path);
        touch(result->obstacles, result->obstacle_count * sizeof *result->obstacles);
        touch(result->reached, result->reached_count * sizeof *result->reached);
        touch(result->costs, result->cost_count * sizeof *result->costs);
        touch(result->field.directions,
              (size_t)result->field.rect.width * (size_t)result->field.rect.height);
        touch(result->reply, result->reply_size);
        for (size_t i = 0; i < result->map_count; i++)
            touch(result->maps[i], strlen(result->maps[i]));
        for (size_t i = 0; i < result->stat_count; i++)
            touch(result->stats[i].name, strlen(result->stats[i].name));
        wend_can_stand(wend_world_view(result->world, "boat", NULL, false, NULL),
                       (struct wend_point){0, 0});
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct wend_context *context = wend_context_new(NULL); // a kept one would remember maps
    void *service = zmq_socket(wend_context_zmq(context), ZMQ_DEALER);
    zmq_bind(service, ENDPOINT);
    struct wend_options options = {sizeof options, ENDPOINT, context, .keep_replies = size % 2,
                                   .download_maps = true}; // so that the input opens no file
    struct wend_client *client = wend_client_new(&options, NULL);
    submit_everything(client);
    uint64_t ended = 0, all = (UINT64_C(1) << wend_flush(client)) - 1;
    for (size_t length; size >= 2; data += 2 + length, size -= 2 + length) {
        length = (size_t)(data[0] << 8 | data[1]);
        length = length < size - 2 ? length : size - 2;
        while (zmq_recv(service, NULL, 0, ZMQ_DONTWAIT) >= 0)
            continue;
        zmq_send(service, data + 2, length, ZMQ_DONTWAIT);
        take_results(client, &ended);
    }
    wend_close(client);
    take_results(client, &ended);
    if (ended != all)
        abort();
    wend_client_free(client);
    zmq_close(service);
    wend_context_free(context);
    return 0;
}
