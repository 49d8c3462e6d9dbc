// What libwend costs the game's own thread, beside a lone round trip over an ipc socket.
#include <stdio.h>
#include <stdlib.h>
#include <wend/embed.h>

#include "common/base/clock.h"
#include "tests/support/scratch.h"

enum { QUERIES = 20000, TICK = 100, QUESTIONS = 1000000 };

static double thread_ns(void) {
    return (double)clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static double time_queries(struct wend_client *client, struct wend_world *world, int a_tick) {
    struct wend_query query = {sizeof query, .world = world, .from = {20, 16}, .to = {24, 12}};
    double start = thread_ns();
    for (int sent = 0; sent < QUERIES; sent += a_tick) {
        for (int i = 0; i < a_tick; i++)
            wend_submit(client, &query);
        wend_ticket last = wend_flush(client);
        for (int i = 0; i < a_tick; i++)
            if (wend_wait_in_order(client, last)->status != WEND_OK)
                abort();
    }
    return (thread_ns() - start) / QUERIES;
}

static double time_empty_polls(struct wend_client *client) {
    double start = thread_ns();
    for (int i = 0; i < QUERIES; i++)
        wend_poll(client);
    return (thread_ns() - start) / QUERIES;
}

static double time_lines(struct wend_world *world, int32_t length) {
    const struct wend_view *view = wend_world_view(world, NULL, NULL, false, NULL);
    double start = thread_ns();
    for (int i = 0; i < QUESTIONS; i++)
        if (!wend_line_is_clear(view, (struct wend_point){10, 16},
                                (struct wend_point){10 + length, 16}))
            abort();
    return (thread_ns() - start) / QUESTIONS;
}

int main(void) {
    char endpoint[256];
    snprintf(endpoint, sizeof endpoint, "ipc://%s", scratch_path("bench.sock"));
    const char *flags[] = {"--listen", endpoint, "deploy/samples/valley.map"};
    struct wend_service_options setup = {sizeof setup, .flags = flags, .flag_count = 3};
    struct wend_options options = {sizeof options, .endpoint = endpoint};
    struct wend_error error;
    struct wend_service *service = wend_service_start(&setup, &error);
    struct wend_client *client = service ? wend_client_new(&options, &error) : NULL;
    if (!client) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    struct wend_world *world = wend_world_open(client, "valley", 0, NULL);
    wend_wait(client, 0, WEND_FOREVER);

    const struct {
        const char *name;
        double ns;
    } rows[] = {{"a query, alone", time_queries(client, world, 1)},
                {"a query, among 100 in a tick", time_queries(client, world, TICK)},
                {"a poll with nothing to do", time_empty_polls(client)},
                {"a local line of 10 tiles", time_lines(world, 9)},
                {"a local position", time_lines(world, 0)}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        printf("%-30s %8.0f ns %8.1fx\n", rows[i].name, rows[i].ns, rows[0].ns / rows[i].ns);
    wend_client_free(client);
    wend_service_stop(service);
    return 0;
}
