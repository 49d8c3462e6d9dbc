#include "common/wire/frame.h"

#include <assert.h>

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

struct walk {
    const uint8_t *at, *end;
    uint64_t values;
    bool too_deep;
};

// Passes over `count` values that lie inside `depth` arrays or maps.
static bool skip_values(struct walk *walk, uint64_t count, int depth) {
    uint64_t left_outside[MAX_NESTING]; // by depth: the values still to come there
    uint64_t values = walk->values;
    const uint8_t *at = walk->at, *end = walk->end;
    for (int start = depth; count > 0 || depth > start;) {
        if (count == 0) {
            count = left_outside[--depth];
            continue;
        }
        const uint8_t *after = depth < MAX_NESTING ? read_pair(at, end, (uint64_t[2]){0}) : NULL;
        if (after) {
            at = after;
            values += 3;
            count--;
            continue;
        }
        struct token token;
        if (!(after = read_token(at, end, &token)))
            break;
        at = after;
        values++;
        count--;
        uint64_t inside = count_inside(token);
        if (inside && depth == MAX_NESTING) {
            walk->too_deep = true;
            count += inside;
        } else if (inside) {
            left_outside[depth++] = count;
            count = inside;
        }
    }
    walk->at = at;
    walk->values = values;
    return count == 0;
}

// Parses one value shallowly. It gives the number of values inside it, and leaves those unread.
static inline bool parse_shallow(struct walk *walk, msgpack_object *value, uint64_t *inside) {
    struct token token;
    const uint8_t *after = read_token(walk->at, walk->end, &token);
    if (!after)
        return false;
    object_of_token(token, after, value);
    walk->at = after;
    walk->values++;
    *inside = count_inside(token);
    return true;
}

static inline bool parse_member(struct walk *walk, msgpack_object *value) {
    const uint8_t *after = read_pair(walk->at, walk->end, (uint64_t[2]){0});
    if (after) {
        *value = (msgpack_object){.type = MSGPACK_OBJECT_ARRAY};
        walk->at = after;
        walk->values += 3;
        return true;
    }
    uint64_t inside;
    return parse_shallow(walk, value, &inside) && (!inside || skip_values(walk, inside, 2));
}

static bool is_id(const msgpack_object *key) {
    return key->type == MSGPACK_OBJECT_STR && text_is(key->via.str.ptr, key->via.str.size, "id");
}

static bool walk_message(struct walk *walk, struct message *message) {
    uint64_t inside;
    if (!parse_shallow(walk, &message->shallow, &inside))
        return false;
    if (message->shallow.type != MSGPACK_OBJECT_MAP)
        return skip_values(walk, inside, 1);

    msgpack_object_map *map = &message->shallow.via.map;
    map->ptr = message->shallow_fields;
    for (; inside > 0; inside -= 2) {
        msgpack_object_kv surplus;
        msgpack_object_kv *field = map->size < MAX_SHALLOW_FIELDS ? &map->ptr[map->size] : &surplus;
        if (!parse_member(walk, &field->key) || !parse_member(walk, &field->val))
            return false;
        if (field != &surplus)
            map->size++;
        else if (is_id(&surplus.key)) // whatever else is lost, the message can be answered
            map->ptr[map->size - 1] = surplus;
    }
    return true;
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

static bool refuse_rest(struct frame_reader *reader, const char *cause, const uint8_t *at,
                        struct problem *problem) {
    reader->left = 0;
    return FAIL(problem, PROBLEM_INVALID, "malformed MessagePack: %s, %td bytes before its end",
                cause, reader->end - at);
}

bool frame_next(struct frame_reader *reader, struct message *message, struct problem *problem) {
    struct walk walk = {.at = reader->next, .end = reader->end};
    message->shallow.type = MSGPACK_OBJECT_NIL;
    message->bytes = (const char *)reader->next;
    message->size = 0;
    if (reader->overruns)
        return refuse_rest(reader, "the frame goes on after its array", walk.at, problem);
    if (!walk_message(&walk, message)) {
        bool unused = walk.at != walk.end && *walk.at == UNUSED_TYPE_BYTE;
        return refuse_rest(reader,
                           unused ? "the frame has the unused type byte 0xc1"
                                  : "the frame is cut short, or declares a length past its end",
                           walk.at, problem);
    }
    message->size = (size_t)(walk.at - reader->next);
    reader->next = walk.at;
    if (--reader->left == 0 && walk.at != walk.end) {
        if (!reader->is_batch)
            return refuse_rest(reader, "the frame goes on after its value", walk.at, problem);
        reader->overruns = true;
        reader->left = 1;
    }
    if (walk.too_deep)
        return FAIL(problem, PROBLEM_INVALID, "arrays and maps are nested more than %d deep",
                    MAX_NESTING);
    if (walk.values > reader->most_values)
        return FAIL(problem, PROBLEM_TOO_LARGE, "a message may hold %zu values, and no more",
                    reader->most_values);
    return true;
}

// Unpacks `count` values, and returns what follows them; or NULL when memory is short.
static const uint8_t *unpack_values(const uint8_t *at, const uint8_t *end, msgpack_object *values,
                                    uint64_t count, msgpack_zone *zone) {
    for (msgpack_object *value = values; value < values + count; value++) {
        uint64_t pair[2];
        const uint8_t *after = read_pair(at, end, pair);
        if (after) {
            msgpack_object *items = msgpack_zone_malloc(zone, 2 * sizeof *items);
            if (!items)
                return NULL;
            items[0] = (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = pair[0]};
            items[1] = (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = pair[1]};
            *value = (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {2, items}};
            at = after;
            continue;
        }
        struct token token = {0};
        at = read_token(at, end, &token);
        assert(at); // frame_next() has read it
        object_of_token(token, at, value);
        if (token.type != MSGPACK_OBJECT_ARRAY && token.type != MSGPACK_OBJECT_MAP)
            continue;
        void *items = msgpack_zone_malloc(zone, count_inside(token) * sizeof *value);
        if (!items || !(at = unpack_values(at, end, items, count_inside(token), zone)))
            return NULL;
        if (token.type == MSGPACK_OBJECT_ARRAY)
            value->via.array = (msgpack_object_array){(uint32_t)token.number, items};
        else
            value->via.map = (msgpack_object_map){(uint32_t)token.number, items};
    }
    return at;
}

bool message_unpack(const char *bytes, size_t size, msgpack_zone *zone, msgpack_object *value,
                    struct problem *problem) {
    const uint8_t *start = (const uint8_t *)bytes;
    return unpack_values(start, start + size, value, 1, zone) || FAIL_NO_MEMORY(problem);
}
