// Contexts and clients, and the calls that run a client and hand out its results.
#include "client/lib/client.h"

#include <inttypes.h>
#include <unistd.h>

#include "client/lib/base/convert.h"
#include "client/lib/view.h"
#include "client/lib/worlds/move.h"
#include "client/lib/worlds/world_setup.h"
#include "common/base/prefetch.h"

enum {
    DEFAULT_TIMEOUT_MS = 30000,
    DEFAULT_SILENCE_MS = 10000,
    DEFAULT_MAX_IN_FLIGHT = 1024,
    DEFAULT_MAX_PENDING = 65536,
};

// ---- Contexts

struct wend_context {
    refcount owners; // the game, and each client
    struct transport_context *transports;
    struct map_cache maps;
};

struct wend_context *wend_context_new(struct wend_error *error) {
    struct wend_context *context = calloc(1, sizeof *context);
    if (!context)
        return report_no_memory(error);
    struct problem problem;
    if (!(context->transports = transport_context_new(&problem))) {
        free(context);
        return report(error, &problem);
    }
    context->owners = 1;
    map_cache_init(&context->maps);
    return context;
}

void wend_context_free(struct wend_context *context) {
    // An inherited one would wait for threads that the child doesn't have.
    if (!context || !refcount_release(&context->owners) ||
        transport_context_is_inherited(context->transports))
        return;
    transport_context_free(context->transports);
    map_cache_free(&context->maps);
    free(context);
}

void *wend_context_zmq(struct wend_context *context) {
    return transport_context_zmq(context->transports);
}

// ---- Running

// The next service knows nothing, so all begins again: uploads, then worlds, then requests.
static void forget_service(struct wend_client *client) {
    upload_set_reset(&client->uploads);
    world_set_reset(&client->worlds);
    world_set_restart_moves(&client->worlds);
    reload_watch_reset(&client->reloads);
    request_table_requeue(&client->requests);
    dispatcher_reset(&client->dispatcher);
}

static void report_rules(struct wend_client *client, const struct failure *news) {
    if (client->reports_changes)
        request_new_event(&client->requests, WEND_RULES_CHANGED, 0, news);
}

// Holds a new service's rules to those of the last.
static void meet_service(struct wend_client *client) {
    const struct greeting *greeting = &client->channel.greeting;
    if (client->has_connected && greeting->profiles_hash != client->profiles_hash) {
        for (struct client_world *world = world_set_first(&client->worlds); world;
             world = world_set_next(world))
            views_refresh(world->handle);
        struct failure news =
            failure_new(WEND_OK, WEND_CODE_NONE, "the service has other profile definitions");
        report_rules(client, &news);
    }
    if (client->has_connected && greeting->routes != client->routes) {
        struct failure news = failure_new(WEND_OK, WEND_CODE_NONE,
                                          "the service has the routes revision %" PRIu64
                                          ", and the last one had %" PRIu64,
                                          greeting->routes, client->routes);
        report_rules(client, &news);
    }
    client->has_connected = true;
    client->routes = greeting->routes;
    client->profiles_hash = greeting->profiles_hash;
}

static void receive(struct wend_client *client) {
    struct channel *channel = &client->channel;
    bool was_connected = channel_is_connected(channel);
    bool is_allowed = channel_run(channel, dispatcher_receive, &client->dispatcher);
    if (was_connected && !channel_is_connected(channel))
        forget_service(client);
    else if (!was_connected && channel_is_connected(channel))
        meet_service(client);
    if (!is_allowed) {
        struct failure denial = failure_new(WEND_ERROR, WEND_CODE_DENIED, "%s", channel->why);
        request_table_give_up(&client->requests, &denial, channel_is_inherited(channel));
    }
}

static void send_queued(struct wend_client *client) {
    if (!channel_is_connected(&client->channel))
        return;
    if (!dispatcher_send(&client->dispatcher)) {
        channel_fail(&client->channel, "the connection broke");
        forget_service(client);
        return;
    }
    // Replies are wanted by the game's next tick, or by the first deadline.
    int64_t tick = poll_clock_tick(&client->clock);
    int64_t until_deadline = request_table_first_deadline(&client->requests) - client->clock.now;
    channel_flush(&client->channel, MIN(tick, until_deadline));
}

// Between two ticks the game pushes the client out of the processor's caches. Each round here needs
// pointers that the one before has asked for.
static void prefetch(const struct wend_client *client) {
    const struct client_world *world = world_set_first(&client->worlds);
    channel_prefetch(&client->channel);
    dispatcher_prefetch(&client->dispatcher);
    request_table_prefetch(&client->requests);
    prefetch_bytes(world, offsetof(struct client_world, failure) + 1);

    transport_prefetch_rings(client->channel.transport);
    request_table_prefetch_bodies(&client->requests);
    prefetch_bytes(world ? world->current.content : NULL, 1);
}

// Replies come first: after a pause of the game's, an answer that is there beats its time-out.
static void advance(struct wend_client *client) {
    poll_clock_read(&client->clock);
    if (client->channel.state == WEND_CLOSED)
        return;
    receive(client);
    request_table_expire(&client->requests);
    send_queued(client);
}

// When the client next has something to do, if no frame arrives before.
static int64_t next_due(const struct wend_client *client) {
    int64_t channel = channel_due(&client->channel), table = request_table_due(&client->requests);
    int64_t dispatcher =
        channel_is_connected(&client->channel) ? dispatcher_due(&client->dispatcher) : FAR_FUTURE;
    return MIN(MIN(channel, table), dispatcher);
}

#ifndef NDEBUG
// A small client is validated at every call, and a large one so seldom that each pays the same.
static void validate(struct wend_client *client) {
    enum { ITEMS_PER_CALL = 32 };
    if (++client->unvalidated_calls * ITEMS_PER_CALL < wend_pending(client) + client->worlds.count)
        return;
    client->unvalidated_calls = 0;
    request_table_validate(&client->requests);
    world_set_validate(&client->worlds);
}
#endif

void client_settle(struct wend_client *client) {
#ifndef NDEBUG
    validate(client);
#endif
    if (channel_has_fd(&client->channel))
        channel_arm_fd(&client->channel, client->requests.ended_count ? 0 : next_due(client));
}

// ---- Clients

static void fill_defaults(struct wend_options *options) {
    if (!options->timeout_ms)
        options->timeout_ms = DEFAULT_TIMEOUT_MS;
    if (!options->silence_ms)
        options->silence_ms = DEFAULT_SILENCE_MS;
    if (!options->max_in_flight)
        options->max_in_flight = DEFAULT_MAX_IN_FLIGHT;
    if (!options->max_pending)
        options->max_pending = DEFAULT_MAX_PENDING;
}

static bool init_layers(struct wend_client *client, const struct wend_options *options,
                        struct problem *problem) {
    struct poll_clock *clock = &client->clock;
    clock->now = now_ns();
    clock->random = (uint64_t)clock->now ^ (uint64_t)getpid() << 32 ^ (uintptr_t)client;
    if (!channel_init(&client->channel, client->context->transports, options, clock, problem))
        return false;
    if (!dispatcher_init(&client->dispatcher, &client->channel, options->max_in_flight))
        return FAIL_NO_MEMORY(problem);
    request_table_init(&client->requests, &client->dispatcher, options);
    upload_set_init(&client->uploads, &client->requests);
    world_set_init(&client->worlds, &client->requests, &client->uploads, &client->context->maps,
                   options->download_maps);
    client->max_pending = options->max_pending;
    client->reports_changes = options->report_changes;
    if (options->report_changes)
        reload_watch_start(&client->reloads, &client->worlds);
    return true;
}

struct wend_client *wend_client_new(const struct wend_options *options, struct wend_error *error) {
    struct problem problem;
    struct wend_options copy;
    if (!COPY_SIZED_UP_TO(reserved, wend_options, &copy, options, &problem))
        return report(error, &problem);
    fill_defaults(&copy);
    struct wend_client *client = calloc(1, sizeof *client);
    if (!client)
        return report_no_memory(error);
    if (copy.context)
        refcount_retain(&copy.context->owners);
    client->context = copy.context ? copy.context : wend_context_new(error);
    if (client->context && (init_layers(client, &copy, &problem) || report(error, &problem)))
        return client;
    channel_free(&client->channel);
    wend_context_free(client->context);
    free(client);
    return NULL;
}

void wend_close(struct wend_client *client) {
    bool was_connected = channel_is_connected(&client->channel);
    channel_close(&client->channel);
    if (was_connected)
        forget_service(client);
    struct failure closed = failure_new(WEND_CANCELLED, WEND_CODE_NONE, "the client was closed");
    request_table_give_up(&client->requests, &closed, true);
    client_settle(client);
}

void wend_client_free(struct wend_client *client) {
    if (!client)
        return;
    wend_close(client);
    for (struct client_world *world; (world = world_set_first(&client->worlds));)
        wend_world_close(world->handle);
    upload_set_free(&client->uploads);
    request_table_free(&client->requests);
    dispatcher_free(&client->dispatcher);
    channel_free(&client->channel);
    wend_context_free(client->context);
    free(client);
}

enum wend_state wend_client_state(const struct wend_client *client, const char **why) {
    if (why)
        *why = client->channel.why;
    return client->channel.state;
}

wend_ticket wend_flush(struct wend_client *client) {
    if (channel_is_connected(&client->channel)) {
        poll_clock_read(&client->clock);
        send_queued(client);
    } else {
        advance(client); // the service's greeting may be waiting
    }
    client_settle(client);
    return client->requests.last_ticket;
}

// ---- Results

// The request with this ticket, or any if that is 0, once it has ended.
static struct client_request *find_ended(const struct request_table *requests, wend_ticket ticket,
                                         bool events_first) {
    struct client_request *request = !ticket || (events_first && request_table_has_event(requests))
                                         ? request_table_first_ended(requests)
                                         : request_table_find(requests, ticket);
    return request && request->has_ended ? request : NULL;
}

static const struct wend_result *wait_for(struct wend_client *client, wend_ticket ticket,
                                          bool events_first, int32_t timeout_ms) {
    struct request_table *requests = &client->requests;
    prefetch_bytes(client, sizeof *client);
    if (!requests->taken) // so it is likely the first call of a tick
        prefetch(client);
    request_table_free_taken(requests);
    struct client_request *request = find_ended(requests, ticket, events_first);
    for (int64_t give_up_at = 0; !request;) {
        advance(client);
        if ((request = find_ended(requests, ticket, events_first)))
            break;
        dispatcher_renew_budget(&client->dispatcher);
        if (!give_up_at)
            give_up_at = client->clock.now + duration_of(timeout_ms);
        bool will_come =
            ticket ? request_table_find(requests, ticket) != NULL : requests->open_count > 0;
        if (!will_come || client->clock.now >= give_up_at)
            break;
        int64_t due = next_due(client);
        channel_sleep(&client->channel, MIN(give_up_at, due));
    }
    const struct wend_result *result = request ? request_table_take(requests, request) : NULL;
    client_settle(client);
    return result;
}

const struct wend_result *wend_wait(struct wend_client *client, wend_ticket ticket,
                                    int32_t timeout_ms) {
    return wait_for(client, ticket, false, timeout_ms);
}

const struct wend_result *wend_poll(struct wend_client *client) {
    return wend_wait(client, 0, 0);
}

const struct wend_result *wend_wait_in_order(struct wend_client *client, wend_ticket last) {
    if (request_table_has_event(&client->requests))
        return wend_poll(client);
    const struct client_request *oldest = request_table_oldest(&client->requests);
    if (oldest && oldest->result.ticket <= last)
        return wait_for(client, oldest->result.ticket, true, WEND_FOREVER);
    // A game that calls nothing else must still keep its connection alive.
    advance(client);
    dispatcher_renew_budget(&client->dispatcher);
    client_settle(client);
    return NULL;
}

size_t wend_pending(const struct wend_client *client) {
    return client->requests.open_count + client->requests.ended_count;
}

int wend_fd(struct wend_client *client) {
    return channel_fd(&client->channel);
}
