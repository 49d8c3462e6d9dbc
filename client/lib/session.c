#include "client/lib/session.h"

#include <errno.h>
#include <inttypes.h>

#include "client/lib/client.h"
#include "client/lib/expiry.h"
#include "common/wire/frame.h"
#include "common/wire/protocol.h"

enum {
    FIRST_RETRY_MS = 10, // it doubles with each failed attempt
    MAX_RETRY_DOUBLINGS = 5,
    PINGS_PER_SILENCE = 4,
    CUTS_BEFORE_SCOUT = 2,
    CUTS_BEFORE_DENIAL = 5, // a scout that is let be counts as one
    SCOUT_MS = 250,         // by then a full service has turned it out
    LEAST_FRAME_BYTES = 256,
};

static void explain(struct wend_client *client, const char *cause) {
    struct session *session = &client->session;
    snprintf(session->why, sizeof session->why, "%s: %.250s", client->link.endpoint, cause);
    make_printable(session->why);
}

bool session_connect(struct wend_client *client, struct problem *problem) {
    struct session *session = &client->session;
    bool as_scout = session->cut_handshakes == CUTS_BEFORE_SCOUT;
    if (!link_open(&client->link, as_scout, problem))
        return false;
    if (!wakeup_watch(&client->wakeup, &client->link))
        return FAIL(problem, PROBLEM_TOO_LARGE, "can't watch a socket: %s", strerror(errno));
    outbox_reset(client);
    if (!as_scout)
        outbox_order(client, "hello");
    session->probed_at = client->now;
    session->scout_ends_at = NEVER;
    if (!session->why[0])
        explain(client, "no service has answered yet");
    return true;
}

static void free_chores(struct request_list *queue) {
    for (struct client_request *request = TAILQ_FIRST(queue), *next; request; request = next) {
        next = TAILQ_NEXT(request, in_queue);
        if (request->role == ROLE_CHORE)
            chore_free(request);
    }
}

// The next service knows nothing, so whatever is unanswered lines up again in its first order.
static void forget_service(struct wend_client *client) {
    struct ledger *ledger = &client->ledger;
    for (struct upload *upload = TAILQ_FIRST(&client->uploads); upload;
         upload = TAILQ_NEXT(upload, link))
        upload->on_service = upload->is_sent = false;
    for (struct wend_world *world = TAILQ_FIRST(&client->worlds); world;
         world = TAILQ_NEXT(world, link)) {
        world->on_service = false;
        world->chore = NULL;
    }
    free_chores(&ledger->urgent);
    free_chores(&ledger->sent);
    for (struct client_request *request = TAILQ_FIRST(&ledger->untaken); request;
         request = TAILQ_NEXT(request, in_ledger)) {
        if (request_has_ended(request))
            continue;
        if (request->role != ROLE_WAITER)
            request_move(request, &ledger->unsent);
        if (request->role != ROLE_QUERY)
            request_expire_at(request, client->now + duration_of(client->options.timeout_ms));
    }
}

static void disconnect(struct wend_client *client, enum wend_state state) {
    if (client_is_connected(client))
        forget_service(client);
    wakeup_unwatch(&client->wakeup, &client->link);
    link_close(&client->link);
    outbox_reset(client);
    client->session.state = state;
    client->session.probed_at = 0;
}

void session_close(struct wend_client *client) {
    disconnect(client, WEND_CLOSED);
    client->session.why[0] = '\0';
}

void session_fail(struct wend_client *client, const char *cause) {
    struct session *session = &client->session;
    disconnect(client, session->has_connected ? WEND_RECONNECTING : WEND_CONNECTING);
    explain(client, cause);
    int64_t wait = (FIRST_RETRY_MS * NS_PER_MS) << session->failed_attempts;
    session->retry_at = client->now + client_jitter(client, wait);
    session->failed_attempts = MIN(session->failed_attempts + 1, MAX_RETRY_DOUBLINGS);
}

// Waiting would not mend this, so the game hears of it at once.
static void deny(struct wend_client *client, const char *cause) {
    session_fail(client, cause);
    client->session.state = WEND_DENIED;
    struct failure denial = failure_new(WEND_ERROR, WEND_CODE_DENIED, "%s", client->session.why);
    expiry_give_up_all(client, &denial, false);
}

// A service cuts the handshake when it has another key, or expects one. But so does one that is
// dying or full, and a balancer with no service behind it. Those also cut a connection that has not
// shown a key yet, so a scout tells them apart.
static void take_cut_handshake(struct wend_client *client) {
    struct session *session = &client->session;
    if (!session->has_connected && session->cut_handshakes < CUTS_BEFORE_DENIAL)
        session->cut_handshakes++;
    if (session->cut_handshakes < CUTS_BEFORE_DENIAL)
        session_fail(client, "the handshake was cut short: the service is away or full, or the "
                             "keys don't fit");
    else if (client->link.server_key[0])
        deny(client,
             "every handshake is cut short: the server key is not the service's public key");
    else
        deny(client, "every handshake is cut short: the service wants CURVE keys, and the client "
                     "has none");
}

static void run_scout(struct wend_client *client) {
    struct session *session = &client->session;
    if (link_has_input(&client->link))
        session->scout_ends_at = MIN(session->scout_ends_at, client->now + SCOUT_MS * NS_PER_MS);
    bool is_cut = link_check(&client->link) != LINK_QUIET;
    if (!is_cut && client->now < session_due(client))
        return;
    if (is_cut || session->scout_ends_at == NEVER) {
        session->cut_handshakes = 0;
        session_fail(client, "the service is full, or a balancer has none behind it");
    } else {
        take_cut_handshake(client);
    }
}

static void take_event(struct wend_client *client, enum link_event event) {
    if (event != LINK_HANDSHAKE_CUT)
        client->session.cut_handshakes = 0;
    if (event == LINK_UNREACHABLE)
        session_fail(client, "no service can be reached there");
    else if (event == LINK_HANDSHAKE_CUT)
        take_cut_handshake(client);
    else if (event == LINK_KEY_REFUSED)
        deny(client, "this client's key is not on the service's list");
    else if (event == LINK_HANDSHAKE_FAILED && client->link.server_key[0])
        deny(client, "the handshake failed: the service doesn't use keys, or not these");
    else if (event == LINK_HANDSHAKE_FAILED)
        deny(client, "the handshake failed: the service wants CURVE keys, and the client has none");
    else
        session_fail(client, "the connection was lost");
}

static int append(void *packer, const char *bytes, size_t size) {
    pack_raw(packer, bytes, size);
    return 0;
}

bool session_read_greeting(struct wend_client *client, struct fields *reply) {
    struct session *session = &client->session;
    msgpack_object_str refusal;
    if (field_string(reply, "message", OPTIONAL, &refusal))
        return FAIL(reply->problem, PROBLEM_DENIED, "%.*s", STRING_ARGUMENTS(refusal));
    int64_t protocol, max_frame_bytes = INT64_MAX;
    field_int(reply, "protocol", REQUIRED, PROTOCOL_VERSION, PROTOCOL_VERSION, &protocol);
    const msgpack_object *profiles = field_value(reply, "profiles", OPTIONAL);
    const msgpack_object *all_limits = field_value(reply, "limits", REQUIRED);
    if (!all_limits)
        return false;
    struct fields limits = fields_open(all_limits, reply->problem);
    if (!field_int(&limits, "max_frame_bytes", REQUIRED, LEAST_FRAME_BYTES, INT64_MAX,
                   &max_frame_bytes))
        return false;

    session->profiles.count = 0;
    session->profiles.failed = false;
    if (profiles)
        msgpack_pack_object(&(msgpack_packer){&session->profiles, append}, *profiles);
    if (session->profiles.failed)
        return FAIL_NO_MEMORY(reply->problem);
    client->outbox.max_frame_bytes = (size_t)max_frame_bytes;
    session->state = WEND_CONNECTED;
    session->has_connected = true;
    session->cut_handshakes = 0;
    session->why[0] = '\0';
    client_tend_soon(client);
    return true;
}

bool session_find_profile(struct wend_client *client, const char *name, struct profile *profile,
                          struct problem *problem) {
    const struct packer *packed = &client->session.profiles;
    msgpack_object all = {.type = MSGPACK_OBJECT_MAP};
    if (packed->count &&
        !message_unpack(packed->items, packed->count, &client->zone, &all, problem))
        return false;
    struct fields profiles = fields_open(&all, problem);
    const msgpack_object *definition = field_value(&profiles, name, OPTIONAL);
    bool found = definition ? read_profile(definition, profile, problem)
                            : FAIL(problem, PROBLEM_INVALID,
                                   "profile: the service has none named '%s'", name);
    snprintf(profile->name, sizeof profile->name, "%s", name);
    msgpack_zone_clear(&client->zone);
    return found;
}

static bool receive_all(struct wend_client *client, struct problem *problem) {
    struct session *session = &client->session;
    bool readable = true;
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    while (readable && link_receive(&client->link, &frame)) {
        // A service that greets and then drops each connection is not hammered.
        if (client_is_connected(client))
            session->failed_attempts = 0;
        readable = inbox_read(client, zmq_msg_data(&frame), zmq_msg_size(&frame), problem);
        if (client_is_connected(client)) {
            session->heard_at = client->now;
            session->probed_at = 0;
        }
    }
    zmq_msg_close(&frame);
    client->outbox.has_sent = false;
    return readable;
}

int64_t session_due(const struct wend_client *client) {
    const struct session *session = &client->session;
    int64_t silence = duration_of(client->options.silence_ms);
    int64_t quiet = silence / PINGS_PER_SILENCE;
    if (!client->link.socket)
        return session->retry_at;
    if (session->scout_ends_at != NEVER)
        return session->scout_ends_at;
    if (!session->probed_at)
        return session->heard_at + quiet;
    return MAX(session->probed_at, client->outbox.delivered_at) + silence - quiet;
}

void session_postpone(struct wend_client *client, int64_t pause) {
    if (client->session.probed_at)
        client->session.probed_at += pause;
}

static void break_silence(struct wend_client *client) {
    if (client->session.probed_at) {
        session_fail(client, client_is_connected(client) ? "the service has stopped answering"
                                                         : "no service answers there");
    } else {
        outbox_order(client, "ping");
        client->session.probed_at = client->now;
    }
}

void session_run(struct wend_client *client) {
    struct problem problem;
    if (!client->link.socket) {
        if (client->now < client->session.retry_at)
            return;
        if (!session_connect(client, &problem)) {
            session_fail(client, problem.message);
            return;
        }
    }
    if (client->link.is_scout) {
        run_scout(client);
        return;
    }
    // The event is read first, so that no reply that came before it is left behind.
    enum link_event event = link_check(&client->link);
    if (!receive_all(client, &problem)) {
        problem_locate(&problem, "can't use the service's reply");
        session_fail(client, problem.message);
    } else if (event != LINK_QUIET) {
        take_event(client, event);
    } else if (client->now >= session_due(client)) {
        break_silence(client);
    }
}
