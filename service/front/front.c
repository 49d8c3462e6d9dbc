#include "service/front/front.h"

#include <sys/eventfd.h>

#include "service/front/intake.h"
#include "service/front/listen.h"
#include "service/front/socket.h"
#include "service/thread.h"

enum {
    TIDY_MS = 5000,    // between looks for departed peers in this process, and for unused memory
    RELIEVE_MS = 10,   // between looks at a congested connection, and at a queue that is draining
    GRACE_MS = 50,     // after the order to stop, for requests that were on their way
    STRAGGLE_MS = 500, // after that, for answering more of them, until there is a gap of GRACE_MS
    STUCK_MS = 10000,  // a round that takes this long fails the health check
    FLUSH_MS = 2000,   // that the last replies get to leave

    FRAMES_PER_PEER = 64, // that libzmq holds for us before it stops reading from a peer
    HANDSHAKE_MS = 10000,
    // A peer whose host has vanished is noticed after 10 + 3 * 5 s. Its kernel answers these, so
    // a game that is merely busy is never taken for gone.
    KEEPALIVE_IDLE_S = 10,
    KEEPALIVE_PROBES = 3,
    KEEPALIVE_INTERVAL_S = 5,
};

enum { WAIT_ROUTER, WAIT_MAIL, WAIT_GATE, WAIT_COUNT = WAIT_GATE + GATE_DESCRIPTORS };

struct front {
    struct connections connections;
    struct listeners listeners;
    struct workers *workers;
    char inproc_endpoint[64];
    struct pollfd waits[WAIT_COUNT];
    int64_t tidy_ns, relieve_ns; // when each is next due
    bool has_mail;
    pthread_t thread;
    bool is_running;

    // Between threads.
    _Atomic int64_t drain_ns, stop_ns; // when to refuse new queries, and when to give up on the old
    _Atomic int64_t busy_since_ns;     // NEVER while it sleeps
    atomic_bool wants_keys;
};

static void wake(struct front *front) {
    eventfd_write(queue_mail_descriptor(front->connections.queue), 1);
}

static void wait_until(struct front *front, int64_t due_ns) {
    struct connections *connections = &front->connections;
    bool has_work = !connections->router_is_empty || !list_is_empty(&connections->readers) ||
                    front->has_mail || (connections->gate && gate_has_work(connections->gate));
    int timeout_ms = has_work ? 0 : -1;
    if (!has_work && due_ns != NEVER)
        timeout_ms = (int)CLAMP((due_ns - now_ns()) / NS_PER_MS + 1, 0, INT32_MAX);
    front->busy_since_ns = NEVER;
    poll(front->waits, connections->gate ? WAIT_COUNT : WAIT_GATE, timeout_ms);
}

static void serve_gate(struct front *front) {
    struct gate *gate = front->connections.gate;
    if (!gate)
        return;
    if (front->wants_keys && atomic_exchange(&front->wants_keys, false))
        gate_reload_keys(gate);
    if (front->waits[WAIT_GATE].revents || front->waits[WAIT_GATE + 1].revents ||
        gate_has_work(gate))
        gate_serve(gate);
}

// Returns when it is next due. A service with nothing to tidy sleeps until it is spoken to.
static int64_t keep_house(struct front *front, int64_t now) {
    struct connections *connections = &front->connections;
    if (now >= front->tidy_ns) {
        connections_probe(connections);
        bool again = queue_trim(connections->queue) || connections->in_process.count;
        front->tidy_ns = again ? now + TIDY_MS * NS_PER_MS : NEVER;
    }
    if (list_is_empty(&connections->congested))
        return front->tidy_ns;
    if (now >= front->relieve_ns) {
        connections_relieve(connections);
        front->relieve_ns = now + RELIEVE_MS * NS_PER_MS;
    }
    return MIN(front->tidy_ns, front->relieve_ns);
}

// Does a bounded amount of all that can be done, and returns when more is due.
static int64_t serve_round(struct front *front, int64_t now) {
    struct connections *connections = &front->connections;
    eventfd_t signals;
    if (front->waits[WAIT_MAIL].revents)
        eventfd_read(front->waits[WAIT_MAIL].fd, &signals);
    // The router goes first, as only a receive makes it free a departed peer's routing id.
    if (front->waits[WAIT_ROUTER].revents || !connections->router_is_empty)
        intake_receive(connections);
    serve_gate(front);
    if (front->tidy_ns == NEVER && !list_is_empty(&connections->readers))
        front->tidy_ns = now + TIDY_MS * NS_PER_MS;
    intake_read(connections);
    int64_t deadline_ns = queue_expire(connections->queue, now);
    front->has_mail = connections_deliver(connections);
    int64_t chores_ns = keep_house(front, now);
    if (!connections->router_is_empty && list_is_empty(&connections->readers))
        intake_receive(connections); // to be sure of a signal, and save a round
    return MIN(deadline_ns, chores_ns);
}

static void answer_the_rest(struct front *front) {
    struct connections *connections = &front->connections;
    workers_stop(front->workers);
    intake_receive(connections);
    while (!list_is_empty(&connections->readers))
        intake_read(connections);
    for (struct list_node *link = list_first(&connections->all); link;
         link = list_after(&connections->all, link))
        account_end_jobs(CONTAINER_OF(link, struct connection, in_all)->account, STATUS_BUSY);
    while (connections_deliver(connections))
        continue;
}

static bool is_drained(struct front *front, int64_t now) {
    struct connections *connections = &front->connections;
    if (now < front->drain_ns)
        return false;
    queue_drain(connections->queue);
    bool is_quiet = !connections->gate || now >= connections->heard_ns + GRACE_MS * NS_PER_MS ||
                    now >= front->drain_ns + STRAGGLE_MS * NS_PER_MS;
    return now >= front->stop_ns ||
           (is_quiet && list_is_empty(&connections->readers) && queue_is_empty(connections->queue));
}

static void *run(void *context) {
    struct front *front = context;
    for (;;) {
        int64_t now = now_ns();
        front->busy_since_ns = now;
        int64_t due_ns = serve_round(front, now);
        if (is_drained(front, now))
            break;
        if (front->drain_ns != NEVER)
            due_ns = MIN(due_ns, now + RELIEVE_MS * NS_PER_MS);
        wait_until(front, due_ns);
    }
    answer_the_rest(front);
    front->busy_since_ns = 0;
    return NULL;
}

static bool open_router(struct front *front, void *zmq, struct problem *problem) {
    static const int OPTIONS[][2] = {
        {ZMQ_ROUTER_MANDATORY, 1},
        {ZMQ_SNDHWM, 0}, // a high-water mark would drop replies; connection.c counts them instead
        {ZMQ_RCVHWM, FRAMES_PER_PEER},
        {ZMQ_LINGER, FLUSH_MS},
        {ZMQ_BACKLOG, 4096},
        {ZMQ_HANDSHAKE_IVL, HANDSHAKE_MS},
        {ZMQ_TCP_KEEPALIVE, 1},
        {ZMQ_TCP_KEEPALIVE_IDLE, KEEPALIVE_IDLE_S},
        {ZMQ_TCP_KEEPALIVE_CNT, KEEPALIVE_PROBES},
        {ZMQ_TCP_KEEPALIVE_INTVL, KEEPALIVE_INTERVAL_S},
    };
    void *router = front->connections.router = zmq_socket(zmq, ZMQ_ROUTER);
    int64_t frame_bytes = front->connections.settings->frame_bytes;
    uint64_t first_io_thread = 1; // the gate counts on one order of events
    bool is_set = router &&
                  zmq_setsockopt(router, ZMQ_MAXMSGSIZE, &frame_bytes, sizeof frame_bytes) == 0 &&
                  zmq_setsockopt(router, ZMQ_AFFINITY, &first_io_thread, sizeof(uint64_t)) == 0;
    for (size_t i = 0; is_set && i < COUNT_OF(OPTIONS); i++)
        is_set = socket_set(router, OPTIONS[i][0], OPTIONS[i][1]);
    if (!is_set || zmq_bind(router, front->inproc_endpoint) != 0)
        return FAIL_ZMQ(problem, "can't open the service's socket");
    front->waits[WAIT_ROUTER] = (struct pollfd){socket_descriptor(router), POLLIN, 0};
    return true;
}

static void close_departed(void *connection) {
    connection_close(connection);
}

static bool open_to_other_processes(struct front *front, const struct service_options *options,
                                    struct resources *resources, struct problem *problem) {
    struct connections *connections = &front->connections;
    resources->max_connections = gate_capacity(options->settings, options->log);
    struct gate_options gate = {options->zmq, connections->router,        options->settings,
                                options->log, resources->max_connections, close_departed};
    if (!(connections->gate = gate_new(&gate, problem)))
        return false;
    gate_descriptors(connections->gate, &front->waits[WAIT_GATE]);
    return listen_all(&front->listeners, connections->router, options->settings, options->log,
                      problem);
}

struct front *front_new(const struct service_options *options, struct resources *resources,
                        struct queue *queue, struct workers *workers, struct problem *problem) {
    struct front *front = calloc(1, sizeof *front);
    if (!front || !connections_init(&front->connections, options, queue)) {
        free(front);
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    front->workers = workers;
    front->tidy_ns = NEVER;
    front->drain_ns = NEVER;
    front->stop_ns = NEVER;
    front->busy_since_ns = NEVER;
    front->waits[WAIT_MAIL] = (struct pollfd){queue_mail_descriptor(queue), POLLIN, 0};
    snprintf(front->inproc_endpoint, sizeof front->inproc_endpoint, "inproc://wend-%s",
             resources->id);
    bool is_private = options->settings->listen.count == 0 && !options->default_socket;
    front->is_running =
        open_router(front, options->zmq, problem) &&
        (is_private || open_to_other_processes(front, options, resources, problem)) &&
        thread_start(&front->thread, "wend-front", run, front, problem);
    if (front->is_running)
        return front;
    front_free(front);
    return NULL;
}

void front_stop(struct front *front, int64_t patience_ms) {
    if (!front->is_running)
        return;
    int64_t drain_ns = now_ns() + (front->connections.gate ? GRACE_MS * NS_PER_MS : 0);
    front->stop_ns = drain_ns + patience_ms * NS_PER_MS;
    front->drain_ns = drain_ns;
    wake(front);
    pthread_join(front->thread, NULL);
    front->is_running = false;
}

void front_free(struct front *front) {
    if (!front)
        return;
    struct connections *connections = &front->connections;
    listeners_free(&front->listeners);
    connections_free(connections);
    gate_stop_watching(connections->gate);
    if (connections->router)
        zmq_close(connections->router);
    gate_free(connections->gate);
    free(front);
}

const char *front_inproc_endpoint(const struct front *front) {
    return front->inproc_endpoint;
}

void front_reload_keys(struct front *front) {
    front->wants_keys = true;
    wake(front);
}

bool front_is_alive(struct front *front) {
    return front->busy_since_ns > now_ns() - STUCK_MS * NS_PER_MS;
}

void front_stats(struct front *front, struct service_stats *stats) {
    stats->unread_bytes = quota_used(front->connections.unread);
    tally_add(&stats->tally, &front->connections.tally);
}
