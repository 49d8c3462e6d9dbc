#include "service/front/connection.h"

#include "common/wire/handover.h"
#include "service/front/socket.h"

// What a frame costs beside its bytes, about: a reply's place in libzmq's pipe, or a request's
// share of the buffer that it was read into.
enum { FRAME_OVERHEAD_BYTES = 256 };

enum { MAIL_PER_ROUND = 256 };

bool connections_init(struct connections *connections, const struct service_options *options,
                      struct queue *queue) {
    connections->queue = queue;
    connections->settings = options->settings;
    connections->log = options->log;
    list_init(&connections->all);
    list_init(&connections->readers);
    list_init(&connections->congested);
    replies_init(&connections->replies);
    connections->unread = quota_new(SIZE_MAX, "unread replies", NULL);
    return connections->unread;
}

void connections_free(struct connections *connections) {
    for (struct list_node *link; (link = list_take(&connections->all));)
        connection_close(CONTAINER_OF(link, struct connection, in_all));
    hash_table_free(&connections->in_process);
    replies_free(&connections->replies);
    quota_release(connections->unread);
}

static struct connection *open_connection(struct connections *connections, zmq_msg_t *routing_id,
                                          const struct peer *peer) {
    size_t id_size = zmq_msg_size(routing_id);
    struct connection *connection = malloc(sizeof *connection + id_size);
    if (!connection)
        return NULL;
    *connection =
        (struct connection){.connections = connections,
                            .account = account_open(connections->queue, connection, peer->is_local),
                            .descriptor = peer->descriptor,
                            .unread = quota_new(SIZE_MAX, "unread replies", connections->unread),
                            .id_size = id_size};
    memcpy(connection->routing_id, zmq_msg_data(routing_id), id_size);
    list_init(&connection->frames);
    list_init(&connection->gathers);
    list_append(&connections->all, &connection->in_all);
    if (connection->account && connection->unread)
        return connection;
    connection_close(connection);
    return NULL;
}

static struct connection *in_process_connection(struct connections *connections,
                                                zmq_msg_t *routing_id, const struct peer *peer) {
    size_t size = zmq_msg_size(routing_id);
    uint64_t hash = hash_bytes(zmq_msg_data(routing_id), size).low;
    for (struct hash_node *entry = hash_table_find(&connections->in_process, hash); entry;
         entry = hash_table_find_next(entry)) {
        struct connection *known = CONTAINER_OF(entry, struct connection, in_process);
        if (known->id_size == size &&
            memcmp(known->routing_id, zmq_msg_data(routing_id), size) == 0)
            return known;
    }
    struct connection *connection = open_connection(connections, routing_id, peer);
    if (!connection || hash_table_add(&connections->in_process, &connection->in_process, hash))
        return connection;
    connection_close(connection);
    return NULL;
}

struct connection *connection_of(struct connections *connections, zmq_msg_t *routing_id,
                                 const zmq_msg_t *message) {
    struct peer peer = {.descriptor = -1, .is_local = true};
    if (connections->gate && !gate_identify(connections->gate, message, &peer))
        return NULL;
    if (!peer.occupant)
        return in_process_connection(connections, routing_id, &peer);
    if (!*peer.occupant)
        *peer.occupant = open_connection(connections, routing_id, &peer);
    if (!*peer.occupant)
        gate_hang_up(connections->gate, peer.descriptor);
    return *peer.occupant;
}

static void free_gather(struct gather *gather) {
    list_remove(&gather->link);
    ARRAY_FREE(&gather->packer);
    free(gather);
}

void connection_close(struct connection *connection) {
    struct connections *connections = connection->connections;
    if (connection->descriptor >= 0)
        gate_hang_up(connections->gate, connection->descriptor);
    if (connection->account)
        account_close(connection->account);
    for (struct list_node *link; (link = list_take(&connection->frames));)
        connection_drop_frame(connection, CONTAINER_OF(link, struct frame, link));
    for (struct list_node *link; (link = list_take(&connection->gathers));)
        free_gather(CONTAINER_OF(link, struct gather, link));
    list_remove(&connection->in_all);
    list_remove(&connection->in_readers);
    list_remove(&connection->in_congested);
    hash_table_remove(&connections->in_process, &connection->in_process);
    quota_release(connection->unread);
    free(connection);
}

void connection_settle(struct connection *connection) {
    if (connection->must_close)
        connection_close(connection);
}

void connection_add_frame(struct connection *connection, struct frame *frame) {
    struct connections *connections = connection->connections;
    list_append(&connection->frames, &frame->link);
    connections->backlog_bytes += zmq_msg_size(&frame->message) + FRAME_OVERHEAD_BYTES;
    if (!list_is_linked(&connection->in_readers))
        list_append(&connections->readers, &connection->in_readers);
}

void connection_drop_frame(struct connection *connection, struct frame *frame) {
    connection->connections->backlog_bytes -= zmq_msg_size(&frame->message) + FRAME_OVERHEAD_BYTES;
    list_remove(&frame->link);
    zmq_msg_close(&frame->message);
    free(frame);
}

static void expel(struct connection *connection, const char *reason) {
    struct connections *connections = connection->connections;
    if (connection->must_close)
        return;
    log_write(connections->log, LOG_WARNING, "ended a connection: %s", reason);
    counter_add(&connections->tally.expelled, 1);
    connection->must_close = true;
}

// Addresses a message to the peer. False if it has gone.
static bool send_address(struct connection *connection) {
    struct connections *connections = connection->connections;
    if (connection->must_close)
        return false;
    connections->router_is_empty = false;
    connection->must_close =
        !socket_send_part(connections->router, connection->routing_id, connection->id_size, true);
    return !connection->must_close;
}

// libzmq calls it, on any thread, once the parcel has left for the peer or been thrown away.
static void forget_parcel(void *bytes, void *context) {
    struct parcel *parcel = context;
    TAKE_OVER(bytes);
    quota_give(parcel->unread, parcel->size + FRAME_OVERHEAD_BYTES);
    quota_release(parcel->unread);
    free(parcel);
}

// A peer in this process can't be hung up on. Its unread replies are its own program's memory.
static void hold_to_unread_limit(struct connection *connection) {
    struct connections *connections = connection->connections;
    size_t unread = quota_used(connection->unread);
    if (unread > (size_t)connections->settings->unread_bytes && connection->descriptor >= 0) {
        expel(connection, "it left more replies unread than --max-unread");
    } else if (unread > congestion_bytes(connections->settings) &&
               !list_is_linked(&connection->in_congested)) {
        list_append(&connections->congested, &connection->in_congested);
        account_set_congested(connection->account, true);
    }
}

// Takes over the parcel. `gather` is NULL unless the parcel is the whole of one.
static void send_frame(struct connection *connection, struct parcel *parcel,
                       const struct gather *gather) {
    void *router = connection->connections->router;
    struct problem cannot_happen;
    zmq_msg_t message;
    hold_to_unread_limit(connection);
    parcel->unread = quota_retain(connection->unread);
    quota_take(parcel->unread, parcel->size + FRAME_OVERHEAD_BYTES, &cannot_happen);
    if (zmq_msg_init_data(&message, parcel->bytes, parcel->size, forget_parcel, parcel) != 0) {
        forget_parcel(NULL, parcel);
        expel(connection, OUT_OF_MEMORY.message);
        return;
    }
    HAND_OVER(parcel->bytes);
    if (send_address(connection)) {
        if (gather && gather->has_number)
            socket_send_part(router, gather->number, sizeof gather->number, true);
        if (gather)
            socket_send_part(router, "", 0, true);
        zmq_msg_send(&message, router, ZMQ_DONTWAIT);
    }
    zmq_msg_close(&message);
}

void connection_count_off(struct connection *connection, struct gather *gather) {
    if (--gather->awaited > 0)
        return;
    struct parcel *whole = parcel_new(&gather->packer, NULL);
    if (whole)
        send_frame(connection, whole, gather);
    else
        expel(connection, OUT_OF_MEMORY.message);
    connection->gathered_bytes -= gather->bytes;
    free_gather(gather);
}

static void add_to_gather(struct connection *connection, struct parcel *parcel) {
    struct gather *gather = parcel->gather;
    if (connection->gathered_bytes > (size_t)connection->connections->settings->unread_bytes)
        expel(connection, "the replies that wait for the rest of their frames passed --max-unread");
    gather->bytes += parcel->size;
    connection->gathered_bytes += parcel->size;
    if (gather->array.packer)
        sequence_add(gather->array, 1);
    if (!connection->must_close)
        pack_raw(&gather->packer, parcel->bytes, parcel->size);
    free(parcel);
    connection_count_off(connection, gather);
}

static void send_parcels(struct connection *connection, struct list *parcels, bool any_lost) {
    if (any_lost)
        expel(connection, OUT_OF_MEMORY.message);
    for (struct list_node *link; (link = list_take(parcels));) {
        struct parcel *parcel = CONTAINER_OF(link, struct parcel, link);
        if (parcel->gather)
            add_to_gather(connection, parcel);
        else
            send_frame(connection, parcel, NULL);
    }
}

struct desk connection_desk(struct connection *connection) {
    return (struct desk){.session = account_session(connection->account),
                         .replies = &connection->connections->replies.packer,
                         .tally = &connection->connections->tally};
}

void connection_send_own(struct connection *connection) {
    struct replies *replies = &connection->connections->replies;
    replies_seal(replies);
    send_parcels(connection, &replies->parcels, replies->lost);
    replies->lost = false;
}

static void deliver(struct connection *connection, struct mail *mail) {
    struct replies *replies = &connection->connections->replies;
    struct desk desk = connection_desk(connection);
    send_parcels(connection, &mail->parcels, mail->lost);
    for (struct job *job; (job = job_of(list_take(&mail->ended))); job_free(job)) {
        replies_aim(replies, job->destination);
        request_end(&desk, &job->request, job_ending(job), mail->retry_after_ms);
        replies_count(replies);
    }
    connection_send_own(connection);
    connection_settle(connection);
}

// The count of all unread replies lags behind connections that were just closed, so this adds up
// the open ones.
static void hold_to_total_unread_limit(struct connections *connections) {
    size_t most = (size_t)connections->settings->total_unread_bytes, total = 0;
    struct connection *worst = NULL;
    if (quota_used(connections->unread) <= most)
        return;
    for (struct list_node *link = list_first(&connections->all); link;
         link = list_after(&connections->all, link)) {
        struct connection *connection = CONTAINER_OF(link, struct connection, in_all);
        if (connection->descriptor < 0)
            continue;
        total += quota_used(connection->unread);
        if (!worst || quota_used(connection->unread) > quota_used(worst->unread))
            worst = connection;
    }
    if (worst && total > most) {
        expel(worst, "it had the most unread replies when they passed --unread-memory");
        connection_settle(worst);
    }
}

bool connections_deliver(struct connections *connections) {
    struct mail mail;
    int count = 0;
    for (; count < MAIL_PER_ROUND && queue_collect(connections->queue, &mail); count++)
        deliver(mail.owner, &mail);
    hold_to_total_unread_limit(connections);
    return count == MAIL_PER_ROUND;
}

void connections_relieve(struct connections *connections) {
    for (struct list_node *link = list_first(&connections->congested), *next; link; link = next) {
        next = list_after(&connections->congested, link);
        struct connection *connection = CONTAINER_OF(link, struct connection, in_congested);
        if (quota_used(connection->unread) <= congestion_bytes(connections->settings)) {
            list_remove(link);
            account_set_congested(connection->account, false);
        }
    }
}

void connections_probe(struct connections *connections) {
    struct hash_table *table = &connections->in_process;
    for (struct hash_node *entry = hash_table_next(table, NULL), *next; entry; entry = next) {
        next = hash_table_next(table, entry);
        struct connection *connection = CONTAINER_OF(entry, struct connection, in_process);
        if (send_address(connection))
            socket_send_part(connections->router, "", 0, false);
        connection_settle(connection);
    }
}
