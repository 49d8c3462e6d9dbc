#include "service/front/intake.h"

#include <inttypes.h>

#include "service/front/socket.h"

enum {
    MESSAGES_PER_ROUND = 256,
    REQUESTS_PER_TURN = 1024,
    BYTES_PER_TURN = 1 << 20,
    MOST_PARTS = 4, // the routing id, a REQ socket's number and empty part, and the frame
};

// Which of the parts is the frame: the one after the routing id, or after a REQ socket's envelope.
static size_t place_of_frame(zmq_msg_t *parts, size_t count) {
    if (count > 2 && zmq_msg_size(&parts[1]) == 0)
        return 2;
    if (count > 3 && zmq_msg_size(&parts[1]) == REQ_NUMBER_BYTES && zmq_msg_size(&parts[2]) == 0)
        return 3;
    return 1;
}

static struct gather *open_gather(struct connection *connection, zmq_msg_t *number, bool is_batch) {
    struct gather *gather = malloc(sizeof *gather);
    if (!gather)
        return NULL;
    *gather = (struct gather){.has_number = number, .awaited = 1};
    if (number)
        memcpy(gather->number, zmq_msg_data(number), sizeof gather->number);
    if (is_batch)
        gather->array = pack_sequence(&gather->packer);
    list_append(&connection->gathers, &gather->link);
    return gather;
}

static bool keep_frame(struct connection *connection, zmq_msg_t *parts, size_t count, int64_t now) {
    struct frame *frame = malloc(sizeof *frame);
    if (!frame)
        return false;
    size_t place = place_of_frame(parts, count);
    *frame = (struct frame){.arrived_ns = now, .has_extra_parts = count > place + 1};
    zmq_msg_init(&frame->message);
    if (!frame->has_extra_parts)
        zmq_msg_move(&frame->message, &parts[place]);
    frame->reader = frame_open(zmq_msg_data(&frame->message), zmq_msg_size(&frame->message),
                               MAX_REQUEST_VALUES);
    connection_add_frame(connection, frame);
    if (place == 1) {
        frame->destination.in_array = frame->reader.is_batch;
        return true;
    }
    frame->destination.gather =
        open_gather(connection, place == 3 ? &parts[1] : NULL, frame->reader.is_batch);
    return frame->destination.gather;
}

void intake_receive(struct connections *connections) {
    size_t most_backlog = 2 * (size_t)connections->settings->frame_bytes;
    int64_t now = now_ns();
    for (int i = 0; i < MESSAGES_PER_ROUND && connections->backlog_bytes < most_backlog; i++) {
        zmq_msg_t parts[MOST_PARTS];
        size_t count = socket_receive(connections->router, parts, MOST_PARTS);
        connections->router_is_empty = count == 0;
        if (count == 0)
            return;
        connections->heard_ns = now;
        struct connection *connection =
            count > 1 ? connection_of(connections, &parts[0], &parts[1]) : NULL;
        if (connection && !keep_frame(connection, parts, count, now))
            connection_close(connection);
        parts_close(parts, count, MOST_PARTS);
    }
}

// One connection's turn.
struct reading {
    struct connection *connection;
    struct desk desk;
    struct list jobs; // read, and not yet admitted
    size_t requests, bytes;
};

static bool read_request(struct reading *reading, struct frame *frame, struct message *message,
                         struct request *request, struct problem *problem) {
    int64_t most_bytes = reading->connection->connections->settings->queue_bytes;
    bool is_good = request_read(&frame->reader, message, request, problem);
    if (frame->has_extra_parts)
        return FAIL(problem, PROBLEM_INVALID, "a message must be one frame, and this has more");
    // Else it would be busy for ever.
    return is_good &&
           (request->op->kind != OP_QUERY || request->size <= (size_t)most_bytes / 4 ||
            FAIL(problem, PROBLEM_TOO_LARGE, "a query may have %" PRId64 " bytes", most_bytes / 4));
}

static void answer_at_once(struct reading *reading, const struct request *request,
                           const struct message *message) {
    uint64_t cancelled_id;
    if (!request_answer_at_once(&reading->desk, request, message, &cancelled_id))
        return;
    account_admit(reading->connection->account, &reading->jobs); // it may be one of these
    account_cancel(reading->connection->account, cancelled_id);
}

static void take_request(struct reading *reading, struct frame *frame) {
    struct replies *replies = &reading->connection->connections->replies;
    struct message message;
    struct request request;
    struct problem problem;
    bool is_good = read_request(reading, frame, &message, &request, &problem);
    reading->requests++;
    reading->bytes += request.size;
    if (frame->destination.gather)
        frame->destination.gather->awaited++;
    if (is_good && request.op->kind != OP_IMMEDIATE) {
        struct job *job = job_new(&request, &frame->message, frame->destination, frame->arrived_ns);
        if (job) {
            list_append(&reading->jobs, &job->link);
            return;
        }
        is_good = FAIL_NO_MEMORY(&problem);
    }
    replies_aim(replies, frame->destination);
    if (is_good)
        answer_at_once(reading, &request, &message);
    else
        request_refuse(&reading->desk, &request, &problem);
    replies_count(replies);
}

static void read_turn(struct connection *connection) {
    struct reading reading = {.connection = connection, .desk = connection_desk(connection)};
    list_init(&reading.jobs);
    for (struct list_node *link; (link = list_first(&connection->frames));) {
        struct frame *frame = CONTAINER_OF(link, struct frame, link);
        while (frame->reader.left && reading.requests < REQUESTS_PER_TURN &&
               reading.bytes < BYTES_PER_TURN)
            take_request(&reading, frame);
        if (frame->reader.left)
            break;
        if (frame->destination.gather)
            connection_count_off(connection, frame->destination.gather);
        connection_drop_frame(connection, frame);
    }
    account_admit(connection->account, &reading.jobs);
    connection_send_own(connection);
}

void intake_read(struct connections *connections) {
    struct list round;
    list_init(&round);
    list_append_all(&round, &connections->readers);
    for (struct list_node *link; (link = list_take(&round));) {
        struct connection *connection = CONTAINER_OF(link, struct connection, in_readers);
        read_turn(connection);
        if (!list_is_empty(&connection->frames))
            list_append(&connections->readers, link);
        connection_settle(connection);
    }
}
