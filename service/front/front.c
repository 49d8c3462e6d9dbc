#include "service/front/front.h"

#include <assert.h>
#include <sys/eventfd.h>

#include "service/front/connections.h"
#include "service/thread.h"

enum {
    DRAIN_MS = 10,     // between looks at a queue that is draining
    GRACE_MS = 50,     // after the order to stop, for requests that were on their way
    STRAGGLE_MS = 500, // after that, for answering more of them, until there is a gap of GRACE_MS
    STUCK_MS = 10000,  // a round that takes this long fails the health check
};

struct front {
    struct front_options options;
    size_t transport_count;
    bool reaches_other_processes;
    struct connections *connections;
    pthread_t thread;
    bool is_running;

    // Between threads.
    _Atomic int64_t drain_ns, stop_ns; // when to refuse new queries, and when to give up on the old
    _Atomic int64_t busy_since_ns;     // NEVER_NS while it sleeps
};

static void serve_transports(struct front *front, int64_t now) {
    for (size_t i = 0; i < front->transport_count; i++)
        front->options.transports[i]->serve(front->options.transports[i], now);
}

// Does a bounded amount of all that can be done, and returns when more is due.
static int64_t serve_round(struct front *front, int64_t now) {
    struct queue *queue = front->options.queue;
    serve_transports(front, now);
    connections_read(front->connections);
    workers_stand_in(front->options.workers);
    queue_wake(queue);
    int64_t deadline_ns = queue_expire(queue, now);
    int64_t delivery_ns = connections_deliver(front->connections, now);
    queue_wake(queue); // a connection may be congested no more, or closed
    return MIN(deadline_ns, delivery_ns);
}

// Sleeps until a transport or the queue has something, but not past `due_ns`.
static void wait_until(struct front *front, int64_t due_ns) {
    struct transport **transports = front->options.transports;
    struct pollfd waits[1 + MAX_TRANSPORTS * MAX_TRANSPORT_DESCRIPTORS];
    struct pollfd *of_transports = &waits[1];
    int64_t now = now_ns();
    waits[0] = (struct pollfd){queue_descriptor(front->options.queue), POLLIN, 0};
    for (size_t i = 0; i < front->transport_count; i++) {
        if (due_ns > now && !connections_have_frames(front->connections)) {
            int64_t transport_ns = transports[i]->prepare_to_wait(transports[i], now);
            due_ns = MIN(due_ns, transport_ns);
        }
        memcpy(&of_transports[i * MAX_TRANSPORT_DESCRIPTORS], transports[i]->descriptors,
               sizeof transports[i]->descriptors);
    }

    int timeout_ms = -1;
    if (due_ns <= now || connections_have_frames(front->connections))
        timeout_ms = 0;
    else if (due_ns != NEVER_NS)
        timeout_ms = (int)MIN((due_ns - now) / NS_PER_MS + 1, INT32_MAX);
    front->busy_since_ns = NEVER_NS;
    poll(waits, 1 + front->transport_count * MAX_TRANSPORT_DESCRIPTORS, timeout_ms);

    eventfd_t signals;
    if (waits[0].revents)
        eventfd_read(waits[0].fd, &signals);
    for (size_t i = 0; i < front->transport_count; i++)
        memcpy(transports[i]->descriptors, &of_transports[i * MAX_TRANSPORT_DESCRIPTORS],
               sizeof transports[i]->descriptors);
}

static bool is_drained(struct front *front, int64_t now) {
    if (now < front->drain_ns)
        return false;
    queue_drain(front->options.queue);
    bool is_quiet = !front->reaches_other_processes ||
                    now >= connections_last_arrival_ns(front->connections) + GRACE_MS * NS_PER_MS ||
                    now >= front->drain_ns + STRAGGLE_MS * NS_PER_MS;
    return now >= front->stop_ns || (is_quiet && !connections_have_frames(front->connections) &&
                                     queue_is_empty(front->options.queue));
}

static void *run(void *context) {
    struct front *front = context;
    for (;;) {
        int64_t now = now_ns();
        front->busy_since_ns = now;
        int64_t due_ns = serve_round(front, now);
        if (is_drained(front, now))
            break;
        if (front->drain_ns != NEVER_NS)
            due_ns = MIN(due_ns, now + DRAIN_MS * NS_PER_MS);
        wait_until(front, due_ns);
    }
    workers_stop(front->options.workers);
    wait_until(front, 0); // only to see which descriptors are ready
    serve_transports(front, now_ns());
    connections_refuse_the_rest(front->connections);
    front->busy_since_ns = 0;
    return NULL;
}

struct front *front_new(const struct front_options *options, struct problem *problem) {
    struct front *front = malloc(sizeof *front);
    struct connections *connections =
        connections_new(options->resources, options->queue, options->log);
    if (!front || !connections) {
        free(front);
        connections_free(connections);
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    *front = (struct front){.options = *options,
                            .connections = connections,
                            .drain_ns = NEVER_NS,
                            .stop_ns = NEVER_NS,
                            .busy_since_ns = NEVER_NS};
    for (size_t i = 0; i < MAX_TRANSPORTS && options->transports[i]; i++) {
        options->transports[i]->receiver = connections_receiver(connections);
        front->reaches_other_processes |= options->transports[i]->reaches_other_processes;
        front->transport_count++;
    }
    front->is_running = thread_start(&front->thread, "wend-front", run, front, problem);
    if (front->is_running)
        return front;
    front_free(front);
    return NULL;
}

void front_stop(struct front *front, int64_t patience_ms) {
    if (!front->is_running)
        return;
    int64_t drain_ns = now_ns() + (front->reaches_other_processes ? GRACE_MS * NS_PER_MS : 0);
    front->stop_ns = drain_ns + patience_ms * NS_PER_MS;
    front->drain_ns = drain_ns;
    front_wake(front);
    pthread_join(front->thread, NULL);
    front->is_running = false;
}

void front_free(struct front *front) {
    if (!front)
        return;
    assert(!front->is_running);
    connections_free(front->connections);
    free(front);
}

void front_wake(struct front *front) {
    eventfd_write(queue_descriptor(front->options.queue), 1);
}

bool front_is_alive(struct front *front) {
    return front->busy_since_ns > now_ns() - STUCK_MS * NS_PER_MS;
}
