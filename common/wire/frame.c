#include "common/wire/frame.h"

#include <assert.h>

#include "common/base/array.h"
#include "common/base/text.h"

static_assert(sizeof(msgpack_object_kv) == 2 * sizeof(msgpack_object), "a map is keys and values");

// What MessagePack's type bytes from 0xc0 to 0xdf announce.
static const struct format {
    uint8_t type;  // a msgpack_object_type
    uint8_t width; // bytes in the number or length that follows
    uint8_t extra; // bytes of an extension that its length leaves out
} FORMATS[32] = {
    [0x00] = {MSGPACK_OBJECT_NIL, 0, 0},
    [0x02] = {MSGPACK_OBJECT_BOOLEAN, 0, 0},
    {MSGPACK_OBJECT_BOOLEAN, 0, 0},
    {MSGPACK_OBJECT_BIN, 1, 0},
    {MSGPACK_OBJECT_BIN, 2, 0},
    {MSGPACK_OBJECT_BIN, 4, 0},
    {MSGPACK_OBJECT_EXT, 1, 1},
    {MSGPACK_OBJECT_EXT, 2, 1},
    {MSGPACK_OBJECT_EXT, 4, 1},
    {MSGPACK_OBJECT_FLOAT32, 4, 0},
    {MSGPACK_OBJECT_FLOAT64, 8, 0},
    {MSGPACK_OBJECT_POSITIVE_INTEGER, 1, 0},
    {MSGPACK_OBJECT_POSITIVE_INTEGER, 2, 0},
    {MSGPACK_OBJECT_POSITIVE_INTEGER, 4, 0},
    {MSGPACK_OBJECT_POSITIVE_INTEGER, 8, 0},
    {MSGPACK_OBJECT_NEGATIVE_INTEGER, 1, 0},
    {MSGPACK_OBJECT_NEGATIVE_INTEGER, 2, 0},
    {MSGPACK_OBJECT_NEGATIVE_INTEGER, 4, 0},
    {MSGPACK_OBJECT_NEGATIVE_INTEGER, 8, 0},
    {MSGPACK_OBJECT_EXT, 0, 2},
    {MSGPACK_OBJECT_EXT, 0, 3},
    {MSGPACK_OBJECT_EXT, 0, 5},
    {MSGPACK_OBJECT_EXT, 0, 9},
    {MSGPACK_OBJECT_EXT, 0, 17},
    {MSGPACK_OBJECT_STR, 1, 0},
    {MSGPACK_OBJECT_STR, 2, 0},
    {MSGPACK_OBJECT_STR, 4, 0},
    {MSGPACK_OBJECT_ARRAY, 2, 0},
    {MSGPACK_OBJECT_ARRAY, 4, 0},
    {MSGPACK_OBJECT_MAP, 2, 0},
    {MSGPACK_OBJECT_MAP, 4, 0},
};

enum { PAIR_BYTE = 0x92, UNUSED_TYPE_BYTE = 0xc1, UINT8_BYTE = 0xcc, UINT16_BYTE = 0xcd };

// The front of one value. That of an array or a map is followed by its elements.
struct token {
    msgpack_object_type type;
    unsigned width;  // of `number` on the wire, in bytes
    uint64_t number; // the bits of a scalar, or a length in bytes, or a count of elements
};

static bool has_bytes(msgpack_object_type type) {
    return type == MSGPACK_OBJECT_STR || type == MSGPACK_OBJECT_BIN || type == MSGPACK_OBJECT_EXT;
}

static uint64_t count_inside(struct token token) {
    if (token.type == MSGPACK_OBJECT_MAP)
        return 2 * token.number;
    return token.type == MSGPACK_OBJECT_ARRAY ? token.number : 0;
}

// Returns what follows the token and its bytes, or NULL if they are not all there.
static inline const uint8_t *read_token(const uint8_t *at, const uint8_t *end,
                                        struct token *token) {
    if (at == end)
        return NULL;
    uint8_t first = *at++;
    if (first < 0x80) {
        *token = (struct token){MSGPACK_OBJECT_POSITIVE_INTEGER, 1, first};
    } else if (first < 0xa0) {
        *token = (struct token){first < 0x90 ? MSGPACK_OBJECT_MAP : MSGPACK_OBJECT_ARRAY, 1,
                                first & 0x0f};
    } else if (first < 0xc0) {
        *token = (struct token){MSGPACK_OBJECT_STR, 1, first & 0x1f};
    } else if (first >= 0xe0) {
        *token = (struct token){MSGPACK_OBJECT_NEGATIVE_INTEGER, 1, first};
    } else {
        struct format format = FORMATS[first - 0xc0];
        if (first == UNUSED_TYPE_BYTE || end - at < format.width)
            return NULL;
        uint64_t number = first == 0xc3; // true
        for (int i = 0; i < format.width; i++)
            number = number << 8 | *at++;
        *token = (struct token){format.type, format.width, number + format.extra};
    }
    if (has_bytes(token->type))
        return token->number <= (size_t)(end - at) ? at + token->number : NULL;
    return count_inside(*token) <= (size_t)(end - at) ? at : NULL;
}

// Returns what follows a number from 0 to 65,535, or NULL for anything else. Three bytes are there.
static inline const uint8_t *read_short(const uint8_t *at, uint64_t *number) {
    if (at[0] < 0x80) {
        *number = at[0];
        return at + 1;
    }
    if (at[0] == UINT8_BYTE) {
        *number = at[1];
        return at + 2;
    }
    *number = (unsigned)at[1] << 8 | at[2];
    return at[0] == UINT16_BYTE ? at + 3 : NULL;
}

// A short cut for [X, Y], of which long messages are mostly made. Returns what follows it, or NULL
// if the value must be read a token at a time.
static inline const uint8_t *read_pair(const uint8_t *at, const uint8_t *end, uint64_t pair[2]) {
    if (end - at < 7 || *at != PAIR_BYTE)
        return NULL;
    at = read_short(at + 1, &pair[0]);
    return at ? read_short(at, &pair[1]) : NULL;
}

static double float_of(struct token token) {
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)token.number};
    union {
        uint64_t bits;
        double value;
    } wide = {token.number};
    return token.type == MSGPACK_OBJECT_FLOAT32 ? narrow.value : wide.value;
}

// As msgpack-c would give it, but that arrays, maps and extensions are empty.
static inline void object_of_token(struct token token, const uint8_t *after,
                                   msgpack_object *value) {
    *value = (msgpack_object){.type = token.type};
    if (token.type == MSGPACK_OBJECT_STR || token.type == MSGPACK_OBJECT_BIN) {
        value->via.str.size = (uint32_t)token.number;
        value->via.str.ptr = (const char *)after - token.number;
    } else if (token.type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        value->via.u64 = token.number;
    } else if (token.type == MSGPACK_OBJECT_NEGATIVE_INTEGER) {
        unsigned spare = 64 - 8 * token.width;
        value->via.i64 = (int64_t)(token.number << spare) >> spare;
        if (value->via.i64 >= 0)
            value->type = MSGPACK_OBJECT_POSITIVE_INTEGER;
    } else if (token.type == MSGPACK_OBJECT_BOOLEAN) {
        value->via.boolean = token.number;
    } else if (token.type == MSGPACK_OBJECT_FLOAT32 || token.type == MSGPACK_OBJECT_FLOAT64) {
        value->via.f64 = float_of(token);
    }
}

// Passes over the values that lie inside a member of the top level, until the walk has had `stop`.
static enum progress skip_values(struct message_walk *walk, const uint8_t *end, uint64_t stop) {
    uint64_t values = walk->values, count = walk->count;
    const uint8_t *at = walk->at;
    int depth = walk->depth;
    enum progress progress = PROGRESS_DONE;
    while (count > 0 || depth > walk->least_depth) {
        if (count == 0) {
            count = walk->count_outside[--depth];
            continue;
        }
        if (values >= stop) {
            progress = PROGRESS_PAUSED;
            break;
        }
        const uint8_t *after = depth < MAX_NESTING ? read_pair(at, end, (uint64_t[2]){0}) : NULL;
        if (after) {
            at = after;
            values += 3;
            count--;
            continue;
        }
        struct token token;
        if (!(after = read_token(at, end, &token))) {
            progress = PROGRESS_FAILED;
            break;
        }
        at = after;
        values++;
        count--;
        uint64_t inside = count_inside(token);
        if (inside && depth == MAX_NESTING) {
            walk->too_deep = true;
            count += inside;
        } else if (inside) {
            walk->count_outside[depth++] = count;
            count = inside;
        }
    }
    walk->at = at;
    walk->values = values;
    walk->count = count;
    walk->depth = depth;
    return progress;
}

// Parses one value shallowly, and leaves the values inside it to skip_values().
static inline bool parse_shallow(struct message_walk *walk, const uint8_t *end,
                                 msgpack_object *value) {
    const uint8_t *after = read_pair(walk->at, end, (uint64_t[2]){0});
    if (after) {
        *value = (msgpack_object){.type = MSGPACK_OBJECT_ARRAY};
        walk->at = after;
        walk->values += 3;
        return true;
    }
    struct token token;
    if (!(after = read_token(walk->at, end, &token)))
        return false;
    object_of_token(token, after, value);
    walk->at = after;
    walk->values++;
    walk->count = count_inside(token);
    return true;
}

static bool is_id(const msgpack_object *key) {
    return key->type == MSGPACK_OBJECT_STR && text_is(key->via.str.ptr, key->via.str.size, "id");
}

static bool begin_walk(struct message *message, const uint8_t *at, const uint8_t *end) {
    struct message_walk *walk = &message->walk;
    walk->at = at;
    walk->values = walk->members = walk->count = 0;
    walk->too_deep = false;
    if (!parse_shallow(walk, end, &message->shallow))
        return false;
    bool is_map = message->shallow.type == MSGPACK_OBJECT_MAP;
    walk->depth = walk->least_depth = is_map ? 2 : 1;
    if (is_map) {
        walk->members = walk->count;
        walk->count = 0;
    }
    return true;
}

static inline bool parse_member(struct message *message, const uint8_t *end) {
    struct message_walk *walk = &message->walk;
    uint32_t *size = &message->shallow.via.map.size;
    msgpack_object_kv *field = &message->shallow_fields[*size];
    if (walk->members-- % 2 == 0) {
        message->field_starts[*size] = walk->at;
        return parse_shallow(walk, end, &field->key);
    }
    if (!parse_shallow(walk, end, &field->val))
        return false;
    if (*size < MAX_SHALLOW_FIELDS)
        ++*size;
    else if (is_id(&field->key)) // whatever else is lost, the message can be answered
        field[-1] = *field;
    return true;
}

static enum progress walk_message(struct message *message, const uint8_t *end, uint64_t stop) {
    struct message_walk *walk = &message->walk;
    if (message->shallow.type != MSGPACK_OBJECT_MAP)
        return skip_values(walk, end, stop);
    message->shallow.via.map.ptr = message->shallow_fields;
    for (;;) {
        enum progress progress = walk->count ? skip_values(walk, end, stop) : PROGRESS_DONE;
        if (progress != PROGRESS_DONE)
            return progress;
        if (walk->members == 0)
            break;
        if (walk->values >= stop)
            return PROGRESS_PAUSED;
        if (!parse_member(message, end))
            return PROGRESS_FAILED;
    }
    message->field_starts[message->shallow.via.map.size] = walk->at;
    return PROGRESS_DONE;
}

struct frame_reader frame_open(const void *bytes, size_t size, size_t most_values) {
    const uint8_t *start = bytes;
    struct frame_reader reader = {start, size ? start + size : start, most_values, .left = 1};
    struct token token;
    const uint8_t *after = read_token(reader.next, reader.end, &token);
    if (after && token.type == MSGPACK_OBJECT_ARRAY) {
        reader.is_batch = true;
        reader.next = after;
        reader.overruns = token.number == 0 && after != reader.end;
        reader.left = (uint32_t)token.number + reader.overruns;
    }
    return reader;
}

static void describe_fault(const char *cause, const uint8_t *at, const uint8_t *end,
                           struct problem *problem) {
    problem_set(problem, PROBLEM_INVALID, "malformed MessagePack: %s, %td bytes before its end",
                cause, end - at);
}

// Of a token that can't be read.
static void describe_break(const uint8_t *at, const uint8_t *end, struct problem *problem) {
    describe_fault(at != end && *at == UNUSED_TYPE_BYTE
                       ? "the frame has the unused type byte 0xc1"
                       : "the frame is cut short, or declares a length past its end",
                   at, end, problem);
}

static bool refuse_rest(struct frame_reader *reader, const char *cause, struct problem *problem) {
    reader->left = 0;
    describe_fault(cause, reader->next, reader->end, problem);
    return false;
}

static bool check_no_overrun(struct frame_reader *reader, struct problem *problem) {
    return !reader->overruns || refuse_rest(reader, "the frame goes on after its array", problem);
}

static bool check_nesting(bool is_too_deep, struct problem *problem) {
    return !is_too_deep || FAIL(problem, PROBLEM_INVALID,
                                "arrays and maps are nested more than %d deep", MAX_NESTING);
}

// Moves on to what follows a message.
static bool pass_message(struct frame_reader *reader, const uint8_t *after,
                         struct problem *problem) {
    reader->next = after;
    if (--reader->left > 0 || after == reader->end)
        return true;
    if (!reader->is_batch)
        return refuse_rest(reader, "the frame goes on after its value", problem);
    reader->overruns = true;
    reader->left = 1;
    return true;
}

static bool end_message(struct frame_reader *reader, struct message *message,
                        struct problem *problem) {
    const struct message_walk *walk = &message->walk;
    message->size = (size_t)(walk->at - reader->next);
    if (!pass_message(reader, walk->at, problem) || !check_nesting(walk->too_deep, problem))
        return false;
    if (walk->values > reader->most_values)
        return FAIL(problem, PROBLEM_TOO_LARGE, "a message may hold %zu values, and no more",
                    reader->most_values);
    return true;
}

enum progress frame_next_within(struct frame_reader *reader, struct message *message,
                                int64_t *budget, struct problem *problem) {
    struct message_walk *walk = &message->walk;
    uint64_t before = reader->is_paused ? walk->values : 0;
    if (!reader->is_paused) {
        message->shallow.type = MSGPACK_OBJECT_NIL;
        message->bytes = (const char *)reader->next;
        message->size = 0;
        if (!check_no_overrun(reader, problem))
            return PROGRESS_FAILED;
    }
    enum progress progress = PROGRESS_FAILED;
    if (reader->is_paused || begin_walk(message, reader->next, reader->end))
        progress =
            walk_message(message, reader->end, before + (uint64_t)(*budget > 0 ? *budget : 1));
    *budget -= (int64_t)(walk->values - before);
    reader->is_paused = progress == PROGRESS_PAUSED;
    if (reader->is_paused)
        return PROGRESS_PAUSED;
    if (progress == PROGRESS_DONE)
        return PROGRESS_IF(end_message(reader, message, problem));
    reader->left = 0;
    describe_break(walk->at, reader->end, problem);
    return PROGRESS_FAILED;
}

bool frame_next(struct frame_reader *reader, struct message *message, struct problem *problem) {
    assert(reader->left > 0 && reader->next <= reader->end);
    return frame_next_within(reader, message, &(int64_t){INT64_MAX}, problem) == PROGRESS_DONE;
}

struct value_span message_array_span(const struct message *message, const char *name) {
    const uint8_t *start = (const uint8_t *)message->bytes;
    // Where the last field that there is room for ends, is not known.
    for (uint32_t i = 0; i < message->shallow.via.map.size && i < MAX_SHALLOW_FIELDS - 1; i++) {
        const msgpack_object_kv *field = &message->shallow_fields[i];
        msgpack_object_str key = field->key.via.str;
        if (field->key.type != MSGPACK_OBJECT_STR || !text_is(key.ptr, key.size, name))
            continue;
        if (field->val.type != MSGPACK_OBJECT_ARRAY)
            break;
        return (struct value_span){(uint32_t)(key.ptr + key.size - message->bytes),
                                   (uint32_t)(message->field_starts[i + 1] - start)};
    }
    return (struct value_span){0};
}

// One call's work.
struct unpacking {
    struct unpacker *unpacker;
    const uint8_t *start, *end;
    const struct value_span *spans; // of the arrays to leave packed
    size_t span_count;
    struct problem *problem;
};

static bool count_values(const struct unpacking *unpacking, uint64_t count) {
    struct unpacker *unpacker = unpacking->unpacker;
    if (count > unpacker->most_values - unpacker->values)
        return FAIL(unpacking->problem, PROBLEM_TOO_LARGE, "it may hold %zu values, and no more",
                    unpacker->most_values);
    unpacker->values += count;
    return true;
}

static void *allocate_values(const struct unpacking *unpacking, uint64_t count) {
    void *values = msgpack_zone_malloc(unpacking->unpacker->zone, count * sizeof(msgpack_object));
    if (!values)
        (void)FAIL_NO_MEMORY(unpacking->problem);
    return values;
}

// Room for the numbers of one array's pairs. It comes in pieces that double, so that a long list of
// positions takes few allocations, and no more is wasted than is used.
struct pair_pool {
    msgpack_object *next, *end;
    uint64_t taken; // pairs
};

// `left` counts the array's values from this pair on.
static msgpack_object *take_pair(const struct unpacking *unpacking, struct pair_pool *pool,
                                 uint64_t left) {
    if (pool->next == pool->end) {
        uint64_t count = 2 * CLAMP(pool->taken, 1, left);
        if (!(pool->next = allocate_values(unpacking, count)))
            return NULL;
        pool->end = pool->next + count;
    }
    pool->taken++;
    pool->next += 2;
    return count_values(unpacking, 2) ? pool->next - 2 : NULL;
}

// What follows the array at `at` if it is to be left packed, and else NULL.
static const uint8_t *skip_span(const struct unpacking *unpacking, const uint8_t *at) {
    for (size_t i = 0; i < unpacking->span_count; i++)
        if (unpacking->spans[i].end && at == unpacking->start + unpacking->spans[i].start)
            return unpacking->start + unpacking->spans[i].end;
    return NULL;
}

// Unpacks `count` values that lie inside `depth` arrays and maps, and returns what follows them; or
// NULL, with the problem set.
static const uint8_t *unpack_values(const struct unpacking *unpacking, const uint8_t *at,
                                    msgpack_object *values, uint64_t count, int depth) {
    struct pair_pool pool = {0};
    for (msgpack_object *value = values; value < values + count; value++) {
        uint64_t pair[2];
        const uint8_t *after = depth < MAX_NESTING ? read_pair(at, unpacking->end, pair) : NULL;
        if (after) {
            msgpack_object *items = take_pair(unpacking, &pool, (uint64_t)(values + count - value));
            if (!items)
                return NULL;
            items[0] = (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = pair[0]};
            items[1] = (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = pair[1]};
            *value = (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {2, items}};
            at = after;
            continue;
        }
        struct token token = {0};
        const uint8_t *front = at;
        if (!(at = read_token(at, unpacking->end, &token))) {
            describe_break(front, unpacking->end, unpacking->problem);
            return NULL;
        }
        object_of_token(token, at, value);
        if (token.type != MSGPACK_OBJECT_ARRAY && token.type != MSGPACK_OBJECT_MAP)
            continue;
        void *items = NULL;
        if ((after = skip_span(unpacking, front)))
            at = after;
        else if (!check_nesting(token.number && depth == MAX_NESTING, unpacking->problem) ||
                 !count_values(unpacking, count_inside(token)) ||
                 !(items = allocate_values(unpacking, count_inside(token))) ||
                 !(at = unpack_values(unpacking, at, items, count_inside(token), depth + 1)))
            return NULL;
        if (token.type == MSGPACK_OBJECT_ARRAY)
            value->via.array = (msgpack_object_array){(uint32_t)token.number, items};
        else
            value->via.map = (msgpack_object_map){(uint32_t)token.number, items};
    }
    return at;
}

bool message_unpack_except(const char *bytes, size_t size, const struct value_span *spans,
                           size_t span_count, struct unpacker *unpacker, msgpack_object *value,
                           struct problem *problem) {
    const uint8_t *start = (const uint8_t *)bytes;
    struct unpacking unpacking = {unpacker, start, start + size, spans, span_count, problem};
    return unpack_values(&unpacking, start, value, 1, 0);
}

bool message_unpack(const char *bytes, size_t size, msgpack_zone *zone, msgpack_object *value,
                    struct problem *problem) {
    struct unpacker unpacker = {zone, SIZE_MAX, 0};
    return message_unpack_except(bytes, size, NULL, 0, &unpacker, value, problem);
}

bool frame_unpack_next(struct frame_reader *reader, msgpack_zone *zone, msgpack_object *value,
                       struct problem *problem) {
    assert(reader->left > 0 && !reader->is_paused);
    struct unpacker unpacker = {zone, reader->most_values, 1};
    struct unpacking unpacking = {&unpacker, reader->next, reader->end, NULL, 0, problem};
    const uint8_t *after = check_no_overrun(reader, problem)
                               ? unpack_values(&unpacking, reader->next, value, 1, 0)
                               : NULL;
    if (!after)
        reader->left = 0;
    return after && pass_message(reader, after, problem);
}

struct array_reader array_open(const char *message_bytes, struct value_span span) {
    const uint8_t *start = (const uint8_t *)message_bytes;
    struct token token = {0};
    const uint8_t *first = read_token(start + span.start, start + span.end, &token);
    return (struct array_reader){first, start + span.end, 0, (uint32_t)token.number};
}

bool array_next(struct array_reader *array, struct unpacker *unpacker, msgpack_object *value,
                struct problem *problem) {
    assert(array->next && array->index < array->size);
    struct unpacking unpacking = {unpacker, array->next, array->end, NULL, 0, problem};
    array->index++;
    array->next = unpack_values(&unpacking, array->next, value, 1, 0);
    return array->next;
}
