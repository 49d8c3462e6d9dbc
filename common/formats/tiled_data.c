#include "common/formats/tiled_data.h"

#include <endian.h>
#include <math.h>
#include <sodium/utils.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>
#define ZLIB_CONST
#include <zlib.h>

#include "common/formats/document.h"

struct ids {
    uint32_t *items;
    size_t wanted, found;
};

static bool add_id(struct ids *ids, double id, struct problem *problem) {
    // Some exporters write flipped tiles as negative numbers.
    if (id != floor(id) || id < INT32_MIN || id > UINT32_MAX)
        return FAIL(problem, PROBLEM_INVALID, "tile number %zu is not a tile id", ids->found + 1);
    if (ids->found < ids->wanted)
        ids->items[ids->found] = (uint32_t)(int64_t)id;
    ids->found++;
    return true;
}

static bool read_array(const json_t *array, struct ids *ids, struct problem *problem) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *id = json_array_get(array, i);
        if (!add_id(ids, json_is_number(id) ? json_number_value(id) : NAN, problem))
            return false;
    }
    return true;
}

static bool read_csv(struct text rest, struct ids *ids, struct problem *problem) {
    for (rest = text_trim(rest); rest.length;) {
        double id;
        if (!add_id(ids, text_to_number(text_trim(text_cut(&rest, ',')), &id) ? id : NAN, problem))
            return false;
    }
    return true;
}

// `bytes` has room for as many as the text has characters. Some exporters leave out the padding.
static bool decode_base64(struct text text, uint8_t *bytes, size_t *size, struct problem *problem) {
    return sodium_base642bin(bytes, text.length, text.start, text.length, "= \t\r\n", size, NULL,
                             sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0 ||
           FAIL(problem, PROBLEM_INVALID, "the data is not base64, or is cut short");
}

// These unpack `packed` into `room` bytes at `out`, and set `size`: past `room` if it doesn't fit.
typedef bool unpacker(const uint8_t *packed, size_t *size, void *out, size_t room,
                      struct problem *problem);

static bool unpack_plain(const uint8_t *packed, size_t *size, void *out, size_t room,
                         struct problem *problem) {
    (void)problem;
    memcpy(out, packed, MIN(*size, room));
    return true;
}

static bool unpack_zlib(const uint8_t *packed, size_t *size, void *out, size_t room,
                        struct problem *problem) {
    enum { ZLIB_OR_GZIP = MAX_WBITS + 32 };
    z_stream stream = {
        .next_in = packed, .avail_in = (uInt)*size, .next_out = out, .avail_out = (uInt)room};
    if (inflateInit2(&stream, ZLIB_OR_GZIP) != Z_OK)
        return FAIL_NO_MEMORY(problem);
    int status = inflate(&stream, Z_FINISH);
    bool overflows = status == Z_BUF_ERROR && !stream.avail_out && stream.avail_in;
    *size = stream.total_out + overflows;
    bool ok = status == Z_STREAM_END || overflows ||
              FAIL(problem, PROBLEM_INVALID, "the compressed data is broken: %s",
                   stream.msg ? stream.msg : "it ends too soon");
    inflateEnd(&stream);
    return ok;
}

static bool unpack_zstd(const uint8_t *packed, size_t *size, void *out, size_t room,
                        struct problem *problem) {
    size_t result = ZSTD_decompress(out, room, packed, *size);
    bool overflows = ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall;
    *size = overflows ? room + 1 : result;
    return overflows || !ZSTD_isError(result) ||
           FAIL(problem, PROBLEM_INVALID, "the compressed data is broken: %s",
                ZSTD_getErrorName(result));
}

static bool read_base64(struct text text, const char *compression, struct ids *ids,
                        struct problem *problem) {
    struct text method = text_of(compression);
    unpacker *unpack = !method.length                       ? unpack_plain
                       : text_is_among(method, "zlib gzip") ? unpack_zlib
                       : text_is_like(method, "zstd")       ? unpack_zstd
                                                            : NULL;
    if (!unpack)
        return FAIL(problem, PROBLEM_INVALID, "unknown compression \"%.*s\"", QUOTED(method));
    uint8_t *packed = malloc(text.length + 1);
    size_t size, room = ids->wanted * sizeof *ids->items;
    bool ok = (packed || FAIL_NO_MEMORY(problem)) && decode_base64(text, packed, &size, problem) &&
              unpack(packed, &size, ids->items, room, problem);
    free(packed);
    if (!ok)
        return false;
    if (size > room)
        return FAIL(problem, PROBLEM_TOO_LARGE, "the data unpacks to more than its %zu tiles",
                    ids->wanted);
    for (; ids->found < size / sizeof *ids->items; ids->found++)
        ids->items[ids->found] = le32toh(ids->items[ids->found]);
    return true;
}

static bool read_ids(const json_t *layer, const json_t *data, struct ids *ids,
                     struct problem *problem) {
    if (json_is_array(data))
        return read_array(data, ids, problem);
    if (!json_is_string(data))
        return FAIL(problem, PROBLEM_INVALID, "\"data\" is missing");
    struct text text = {json_string_value(data), json_string_length(data)};
    struct text encoding = text_of(member_string(layer, "encoding"));
    if (text_is_like(encoding, "base64"))
        return read_base64(text, member_string(layer, "compression"), ids, problem);
    if (text_is_like(encoding, "csv") || !encoding.length)
        return read_csv(text, ids, problem);
    return FAIL(problem, PROBLEM_INVALID, "unknown encoding \"%.*s\"", QUOTED(encoding));
}

uint32_t *tiled_decode(const json_t *layer, const json_t *chunk, size_t count,
                       struct problem *problem) {
    struct ids ids = {calloc(count, sizeof *ids.items), count, 0};
    bool ok = (ids.items || FAIL_NO_MEMORY(problem)) &&
              read_ids(layer, json_object_get(chunk, "data"), &ids, problem) &&
              (ids.found == count || FAIL(problem, PROBLEM_INVALID,
                                          "the data holds %zu tiles, not %zu", ids.found, count));
    if (!ok) {
        free(ids.items);
        return NULL;
    }
    return ids.items;
}
