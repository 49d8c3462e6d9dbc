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
    struct connections *connections;
    pthread_t thread;
    bool is_running;

    // Between threads.
    _Atomic int64_t drain_ns, stop_ns; // when to refuse new queries, and when to give up on the old
    _Atomic int64_t busy_since_ns;     // NEVER_NS while it sleeps
};

// Does a bounded amount of all that can be done, and returns when more is due.
static int64_t serve_round(struct front *front, int64_t now) {
    struct queue *queue = front->options.queue;
    front->options.transport->serve(front->options.transport, now);
    connections_read(front->connections);
    bool goes_on = workers_stand_in(front->options.workers);
    if (!goes_on)
        queue_wake(queue);
    int64_t deadline_ns = queue_expire(queue, now);
    bool holds_replies = goes_on && !queue_is_announced(queue); // as a worker that goes on would
    int64_t delivery_ns = connections_deliver(front->connections, holds_replies, now);
    if (goes_on)
        return now;
    queue_wake(queue); // a connection may be congested no more, or closed
    // A worker that has slept through this thread's searches knows nothing of their memory.
    int64_t trim_ns = workspace_pool_trim(front->options.resources->workspaces, now);
    return MIN(MIN(deadline_ns, delivery_ns), trim_ns);
}

// Sleeps until the transport or the queue has something, but not past `due_ns`.
static void wait_until(struct front *front, int64_t due_ns) {
    struct transport *transport = front->options.transport;
    int64_t now = now_ns();
    if (due_ns > now && !connections_have_frames(front->connections)) {
        int64_t transport_ns = transport->prepare_to_wait(transport, now);
        due_ns = MIN(due_ns, transport_ns);
    }
    int64_t left_ns = connections_have_frames(front->connections) ? 0 : MAX(due_ns - now, 0);
    struct timespec left = {left_ns / NS_PER_S, left_ns % NS_PER_S};

    struct pollfd waits[1 + MAX_TRANSPORT_DESCRIPTORS] = {
        {queue_descriptor(front->options.queue), POLLIN, 0}};
    memcpy(&waits[1], transport->descriptors, sizeof transport->descriptors);
    front->busy_since_ns = NEVER_NS;
    ppoll(waits, COUNT_OF(waits), &left, NULL);
    memcpy(transport->descriptors, &waits[1], sizeof transport->descriptors);
    eventfd_t signals;
    if (waits[0].revents)
        eventfd_read(waits[0].fd, &signals);
}

static bool is_drained(struct front *front, int64_t now) {
    if (now < front->drain_ns)
        return false;
    queue_drain(front->options.queue);
    bool is_quiet = !front->options.transport->reaches_other_processes ||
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
    front->options.transport->serve(front->options.transport, now_ns());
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
    options->transport->receiver = connections_receiver(connections);
    front->is_running = thread_start(&front->thread, "wend-front", run, front, problem);
    if (front->is_running)
        return front;
    front_free(front);
    return NULL;
}

void front_stop(struct front *front, int64_t patience_ms) {
    if (!front->is_running)
        return;
    int64_t grace_ms = front->options.transport->reaches_other_processes ? GRACE_MS : 0;
    int64_t drain_ns = now_ns() + grace_ms * NS_PER_MS;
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
