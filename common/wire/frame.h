// Splits a frame into its messages, and unpacks them.
//
// msgpack-c allocates whatever a count declares, before any element arrives. So each message is
// first walked here, which allocates nothing and trusts no count. The same reader of tokens then
// unpacks it into msgpack-c's objects, in about half the time that msgpack_unpack() takes.
#pragma once

#include <msgpack.h>

#include "common/base/problem.h"

enum {
    MAX_NESTING = 16,        // arrays and maps inside one another, in one message
    MAX_SHALLOW_FIELDS = 64, // a request with more has some that no op knows
};

struct frame_reader {
    const uint8_t *next, *end;
    size_t most_values; // in one message
    uint32_t left;      // how often frame_next() may still be called
    bool is_batch;      // the frame is an array of messages
    bool overruns;      // the batch is over, and the frame is not
};

// A request or a reply. It points into its frame.
struct message {
    const char *bytes;
    size_t size;

    // A shallow parse: its top level, as far as that was readable, even in a message that was
    // refused. The arrays and maps inside it have no elements. Enough to find an id without
    // unpacking.
    msgpack_object shallow;
    msgpack_object_kv shallow_fields[MAX_SHALLOW_FIELDS];
};

struct frame_reader frame_open(const void *bytes, size_t size, size_t most_values);

// Call it while `left` is not 0. False for a message that is too large or too deep, after which
// the batch goes on; and for a broken one, or bytes past the last, after which `left` is 0.
bool frame_next(struct frame_reader *reader, struct message *message, struct problem *problem);

// Only for bytes that frame_next() has passed. Arrays and maps are put in the zone, while strings
// and binaries point into `bytes`. An extension, which no message has, keeps only its type.
bool message_unpack(const char *bytes, size_t size, msgpack_zone *zone, msgpack_object *value,
                    struct problem *problem);
