// The front end's connections, and the sending of their replies.
#pragma once

#include "service/front/gate.h"
#include "service/queue/queue.h"

// What all connections share. Only the front end's thread uses it.
struct connections {
    void *router;
    bool router_is_empty; // a receive has failed since it was last used, so it is safe to wait
    struct gate *gate;    // NULL if only peers in this process can connect
    struct queue *queue;
    const struct settings *settings;
    struct log *log;
    struct quota *unread; // counts the replies in libzmq's hands

    struct list all;
    struct hash_table in_process; // by routing id
    struct list readers;          // those with frames that are not yet read through
    size_t backlog_bytes;         // of those frames
    int64_t heard_ns;             // when the last frame came
    struct list congested;

    struct replies replies; // the front end's own
    struct tally tally;
};

struct connection {
    struct connections *connections;
    struct account *account;
    int descriptor; // -1 for a peer in this process
    struct quota *unread;
    bool must_close; // see connection_settle()
    struct list frames, gathers;
    size_t gathered_bytes; // in those
    struct list_node in_all, in_readers, in_congested;
    struct hash_node in_process;
    size_t id_size;
    char routing_id[];
};

enum { REQ_NUMBER_BYTES = 4 };

// A REQ socket puts an empty part in front of its frame, and maybe a number in front of that. They
// must come back in front of one frame with all of the replies.
struct gather {
    struct list_node link;
    bool has_number;
    char number[REQ_NUMBER_BYTES];
    size_t awaited; // replies, and one more until its frame is read through
    size_t bytes;   // of the replies so far
    struct packer packer;
    struct sequence array; // `packer` is NULL unless the frame was a batch
};

// A frame that has been received, and not yet read through.
struct frame {
    struct list_node link;
    zmq_msg_t message;
    struct frame_reader reader;
    struct destination destination;
    int64_t arrived_ns;
    bool has_extra_parts;
};

// `connections` starts as all zero. False when memory is short.
bool connections_init(struct connections *connections, const struct service_options *options,
                      struct queue *queue);

// Closes them all. It leaves the router and the gate to the caller.
void connections_free(struct connections *connections);

// That of a message's sender, new if need be. NULL if the message is to be dropped.
struct connection *connection_of(struct connections *connections, zmq_msg_t *routing_id,
                                 const zmq_msg_t *message);

// Ends it, with its jobs and its worlds, and hangs up if the peer is still there.
void connection_close(struct connection *connection);

// Nothing else closes a connection under its caller. They set `must_close`, and leave it to this.
void connection_settle(struct connection *connection);

void connection_add_frame(struct connection *connection, struct frame *frame);
void connection_drop_frame(struct connection *connection, struct frame *frame);

// Counts off one thing that the gather awaits, and sends it after the last.
void connection_count_off(struct connection *connection, struct gather *gather);

// Where the front end packs replies of its own, for connection_send_own() to send.
struct desk connection_desk(struct connection *connection);
void connection_send_own(struct connection *connection);

// Sends what the queue has for any connection. Returns whether there may be more.
bool connections_deliver(struct connections *connections);

// Lets the connections that have caught up with their reading be served again.
void connections_relieve(struct connections *connections);

// Closes those in this process whose peer has gone, which only a send can tell.
void connections_probe(struct connections *connections);
