// Making and freeing a client, and the calls that hand out its results.
#include "client/lib/client.h"

#include <limits.h>
#include <unistd.h>

#include "client/lib/base/convert.h"
#include "client/lib/expiry.h"
#include "common/base/random.h"

enum {
    DEFAULT_TIMEOUT_MS = 30000,
    DEFAULT_SILENCE_MS = 10000,
    DEFAULT_MAX_IN_FLIGHT = 1024,
    DEFAULT_MAX_PENDING = 65536,
    ZONE_BYTES = 4096,
};

// Of a longer gap between the game's calls, the rest is a pause, which no time-out counts.
#define LONGEST_GAP NS_PER_S

// After so long, a call leaves the restoring of further worlds to the next.
#define TENDING_SLICE (2 * NS_PER_MS)

void client_read_clock(struct wend_client *client) {
    int64_t now = now_ns(), pause = now - client->now - LONGEST_GAP;
    client->now = now;
    if (pause > 0) {
        session_postpone(client, pause);
        expiry_postpone(client, pause);
    }
}

int64_t client_jitter(struct wend_client *client, int64_t duration) {
    return duration + (int64_t)(random_next(&client->random) % (uint64_t)duration);
}

// When the client next has something to do, if no frame arrives before.
static int64_t next_due(const struct wend_client *client) {
    if (client->session.state == WEND_CLOSED)
        return NEVER;
    int64_t due = MIN(session_due(client), client->ledger.next_expiry);
    if (client_is_connected(client))
        due = MIN(due, MIN(client->tend_at, outbox_due(client)));
    // Sleeping must not pass for a pause.
    if (client->ledger.unfinished_count || client->session.probed_at)
        due = MIN(due, client->now + LONGEST_GAP / 2);
    return due;
}

// Whether a frame is waiting that the link's descriptors may not signal.
static bool has_unsignalled_input(struct wend_client *client) {
    client->outbox.has_sent = client->outbox.has_sent && link_has_input(&client->link);
    return client->outbox.has_sent;
}

void client_settle(struct wend_client *client) {
    if (!client->wakeup.is_open)
        return;
    bool has_work = client->ledger.ended_count || has_unsignalled_input(client);
    wakeup_arm(&client->wakeup, has_work ? 0 : next_due(client), client->now);
}

static void tend(struct wend_client *client) {
    client->tend_at = NEVER;
    for (struct upload *upload = TAILQ_FIRST(&client->uploads), *next; upload; upload = next) {
        next = TAILQ_NEXT(upload, link);
        upload_tend(upload);
    }
    for (struct wend_world *world = TAILQ_FIRST(&client->worlds); world;
         world = TAILQ_NEXT(world, link)) {
        if (world_tend(world) && now_ns() - client->now > TENDING_SLICE) {
            client_tend_soon(client);
            return;
        }
    }
}

static void send_all(struct wend_client *client) {
    if (client_is_connected(client)) {
        if (client->now >= client->tend_at)
            tend(client);
        outbox_fill(client);
    }
    if (!outbox_send(client))
        session_fail(client, "the connection broke");
}

// Replies come first: after a pause of the game's, an answer that is there beats its time-out.
static void exchange(struct wend_client *client) {
    client_read_clock(client);
    if (client->session.state == WEND_CLOSED)
        return;
    session_run(client);
    expiry_run(client);
    send_all(client);
}

static void fill_defaults(struct wend_options *options) {
    options->endpoint = options->server_key = options->secret_key = NULL;
    if (!options->timeout_ms)
        options->timeout_ms = DEFAULT_TIMEOUT_MS;
    if (!options->silence_ms)
        options->silence_ms = DEFAULT_SILENCE_MS;
    if (!options->max_in_flight)
        options->max_in_flight = DEFAULT_MAX_IN_FLIGHT;
    if (!options->max_pending)
        options->max_pending = DEFAULT_MAX_PENDING;
}

static bool start(struct wend_client *client, struct problem *problem) {
    if (!link_init(&client->link, client->context, &client->options, problem))
        return false;
    fill_defaults(&client->options);
    client->now = now_ns();
    client->random = (uint64_t)client->now ^ (uint64_t)getpid() << 32 ^ (uintptr_t)client;
    if (!session_connect(client, problem))
        return false;
    send_all(client);
    return true;
}

struct wend_client *wend_client_new(const struct wend_options *options, struct wend_error *error) {
    struct problem problem;
    struct wend_options copy;
    if (!copy_sized(&copy, sizeof copy, options, "wend_options", &problem))
        return report(error, &problem);
    struct wend_client *client = calloc(1, sizeof *client);
    if (!client || !msgpack_zone_init(&client->zone, ZONE_BYTES)) {
        free(client);
        return report_no_memory(error);
    }
    client->options = copy;
    ledger_init(&client->ledger);
    TAILQ_INIT(&client->worlds);
    TAILQ_INIT(&client->uploads);
    client->context = copy.context ? context_retain(copy.context) : wend_context_new(error);
    if (client->context && (start(client, &problem) || report(error, &problem)))
        return client;
    wend_client_free(client);
    return NULL;
}

void wend_close(struct wend_client *client) {
    struct failure closed = failure_new(WEND_CANCELLED, WEND_CODE_NONE, "the client was closed");
    session_close(client);
    expiry_give_up_all(client, &closed, true);
    client_settle(client);
}

void wend_client_free(struct wend_client *client) {
    if (!client)
        return;
    wend_close(client);
    wakeup_close(&client->wakeup);
    while (!TAILQ_EMPTY(&client->worlds))
        wend_world_close(TAILQ_FIRST(&client->worlds));
    while (!TAILQ_EMPTY(&client->uploads))
        upload_drop(TAILQ_FIRST(&client->uploads));
    ledger_free(&client->ledger);
    ARRAY_FREE(&client->session.profiles);
    msgpack_zone_destroy(&client->zone);
    wend_context_free(client->context);
    free(client);
}

enum wend_state wend_client_state(const struct wend_client *client, const char **why) {
    if (why)
        *why = client->session.why;
    return client->session.state;
}

wend_ticket wend_flush(struct wend_client *client) {
    if (client_is_connected(client)) {
        client_read_clock(client);
        send_all(client);
    } else {
        exchange(client); // the service's greeting may be waiting
    }
    client_settle(client);
    return client->ledger.last_ticket;
}

// The request with this ticket, or any if that is 0, once it has ended.
static struct client_request *find_ended(const struct ledger *ledger, wend_ticket ticket) {
    struct client_request *request =
        ticket ? ledger_find_ticket(ledger, ticket) : TAILQ_FIRST(&ledger->ended);
    return request && request_has_ended(request) ? request : NULL;
}

static void sleep_until(struct wend_client *client, int64_t time) {
    if (has_unsignalled_input(client))
        return;
    int64_t left = MIN(time, next_due(client)) - now_ns();
    link_wait(&client->link, (int)CLAMP((left + NS_PER_MS - 1) / NS_PER_MS, 0, INT_MAX));
}

const struct wend_result *wend_wait(struct wend_client *client, wend_ticket ticket,
                                    int32_t timeout_ms) {
    struct ledger *ledger = &client->ledger;
    ledger_forget_taken(ledger);
    struct client_request *request = find_ended(ledger, ticket);
    for (int64_t give_up_at = 0; !request;) {
        exchange(client);
        if (!give_up_at)
            give_up_at = client->now + duration_of(timeout_ms);
        request = find_ended(ledger, ticket);
        bool will_come =
            ticket ? ledger_find_ticket(ledger, ticket) != NULL : ledger->unfinished_count > 0;
        if (request || !will_come || client->now >= give_up_at)
            break;
        sleep_until(client, give_up_at);
    }
    const struct wend_result *result = request ? ledger_take(ledger, request) : NULL;
    client_settle(client);
    return result;
}

const struct wend_result *wend_poll(struct wend_client *client) {
    return wend_wait(client, 0, 0);
}

const struct wend_result *wend_wait_in_order(struct wend_client *client, wend_ticket last) {
    const struct client_request *ended = TAILQ_FIRST(&client->ledger.ended);
    if (ended && !ended->result.ticket)
        return wend_poll(client);
    const struct client_request *oldest = TAILQ_FIRST(&client->ledger.untaken);
    if (oldest && oldest->result.ticket <= last)
        return wend_wait(client, oldest->result.ticket, WEND_FOREVER);
    // A game that calls nothing else must still keep its connection alive.
    exchange(client);
    client_settle(client);
    return NULL;
}

size_t wend_pending(const struct wend_client *client) {
    return client->ledger.unfinished_count + client->ledger.ended_count;
}

int wend_fd(struct wend_client *client) {
    struct wakeup *wakeup = &client->wakeup;
    if (!wakeup->is_open && wakeup_open(wakeup)) {
        if (wakeup_watch(wakeup, &client->link))
            wakeup_arm(wakeup, 0, client->now); // ZeroMQ signals only after a first receive
        else
            wakeup_close(wakeup);
    }
    return wakeup->is_open ? wakeup->set : -1;
}
