// Splits a frame into its messages, and unpacks them.
//
// msgpack-c allocates whatever a count declares, before any element arrives. So each request is
// first walked here, which allocates nothing and trusts no count. The same reader of tokens then
// unpacks it into msgpack-c's objects, in about half the time that msgpack_unpack() takes.
#pragma once

#include <msgpack.h>

#include "common/base/problem.h"
#include "common/base/progress.h"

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
    bool is_paused;     // inside a message
};

// How far the walk through one message has come.
struct message_walk {
    const uint8_t *at;
    uint64_t values;  // passed so far
    uint64_t members; // keys and values of its top level that are still to come
    uint64_t count;   // values still to come at `depth`
    int depth, least_depth;
    bool too_deep;
    uint64_t count_outside[MAX_NESTING]; // likewise, by depth
};

// A request or a reply. It points into its frame.
struct message {
    const char *bytes;
    size_t size;

    // A shallow parse: its top level, as far as that was readable, even in a message that was
    // refused. The arrays and maps inside it have no elements. Enough to find an id without
    // unpacking.
    msgpack_object shallow;
    msgpack_object_kv
        shallow_fields[MAX_SHALLOW_FIELDS + 1];          // the last is for those past the limit
    const uint8_t *field_starts[MAX_SHALLOW_FIELDS + 1]; // and where the last field ends

    struct message_walk walk;
};

struct frame_reader frame_open(const void *bytes, size_t size, size_t most_values);

// Call it while `left` is not 0. False for a message that is too large or too deep, after which
// the batch goes on; and for a broken one, or bytes past the last, after which `left` is 0.
bool frame_next(struct frame_reader *reader, struct message *message, struct problem *problem);

// Only for bytes that frame_next() has passed. Arrays and maps are put in the zone, while strings
// and binaries point into `bytes`. An extension, which no message has, keeps only its type.
bool message_unpack(const char *bytes, size_t size, msgpack_zone *zone, msgpack_object *value,
                    struct problem *problem);

// Both in one pass, for a reader that needs nothing of a frame after a bad message: `left` is then
// 0. The zone may be asked for room for `most_values` before that shows.
bool frame_unpack_next(struct frame_reader *reader, msgpack_zone *zone, msgpack_object *value,
                       struct problem *problem);

// The rest reads a large message in slices.

// frame_next() that counts the values that it passes off `*budget`. After a pause, call it with the
// same message or a copy of it.
enum progress frame_next_within(struct frame_reader *reader, struct message *message,
                                int64_t *budget, struct problem *problem);

// Where a value lies, in bytes from the start of its message. All zero is nowhere.
struct value_span {
    uint32_t start, end;
};

// That of the field of this name, if it is an array. The message has been passed.
struct value_span message_array_span(const struct message *message, const char *name);

struct unpacker {
    msgpack_zone *zone;
    size_t most_values; // that it may put there; more are too_large
    size_t values;      // that it has
};

// message_unpack(), but that the arrays at `spans` get their sizes and no elements.
bool message_unpack_except(const char *bytes, size_t size, const struct value_span *spans,
                           size_t span_count, struct unpacker *unpacker, msgpack_object *value,
                           struct problem *problem);

// Gives the elements of such an array one at a time. All zero has none.
struct array_reader {
    const uint8_t *next, *end;
    uint32_t index, size; // `index` is that of the next
};

struct array_reader array_open(const char *message_bytes, struct value_span span);
bool array_next(struct array_reader *array, struct unpacker *unpacker, msgpack_object *value,
                struct problem *problem);
