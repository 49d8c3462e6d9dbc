#include "common/wire/world_file.h"

#include <inttypes.h>

#include "common/base/file.h"
#include "common/wire/codecs.h"
#include "common/wire/frame.h"

enum { VERSION = 1, VERSION_AT = 8, BODY_SIZE_AT = 12, CHECKSUM_AT = 16 };

enum {
    MAX_ENTRY_VALUES = 1024, // MessagePack values in one entry of `edits`
    MAX_OTHER_VALUES = 4096, // and outside that list
    ZONE_BYTES = 4096,
};

static const char MAGIC[VERSION_AT] = {'W', 'E', 'N', 'D', 'W', 'R', 'L', 'D'};

// ---- The header

// As in zlib and PNG, which most languages have. libwend links neither.
static uint32_t crc32_of(const uint8_t *bytes, size_t size) {
    uint32_t table[256], crc = UINT32_MAX;
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320 : 0);
    }
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xFF];
    return ~crc;
}

static uint32_t get_word(const uint8_t *at) {
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static void put_word(uint8_t *at, uint32_t word) {
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(word >> 8 * i);
}

void world_file_seal(void *bytes, size_t size) {
    assert(size >= WORLD_FILE_HEADER_BYTES && size <= MAX_WORLD_FILE_BYTES);
    uint8_t *header = memcpy(bytes, MAGIC, sizeof MAGIC);
    size -= WORLD_FILE_HEADER_BYTES;
    put_word(header + VERSION_AT, VERSION);
    put_word(header + BODY_SIZE_AT, (uint32_t)size);
    put_word(header + CHECKSUM_AT, crc32_of(header + WORLD_FILE_HEADER_BYTES, size));
}

static bool check_size(uint64_t size, struct problem *problem) {
    return size <= MAX_WORLD_FILE_BYTES ||
           FAIL(problem, PROBLEM_TOO_LARGE, "a world file may have %d bytes, and this has more",
                MAX_WORLD_FILE_BYTES);
}

// `size` is that of the whole file, of which only the header need be there.
static bool check_header(const uint8_t *header, size_t size, struct problem *problem) {
    if (!size || memcmp(header, MAGIC, MIN(size, sizeof MAGIC)) != 0)
        return FAIL(problem, PROBLEM_INVALID, "not a world file: it doesn't begin with WENDWRLD");
    if (size < WORLD_FILE_HEADER_BYTES)
        return FAIL(problem, PROBLEM_INVALID, "the world file is cut off in its header");
    if (get_word(header + VERSION_AT) != VERSION)
        return FAIL(problem, PROBLEM_UNSUPPORTED,
                    "a world file of version %" PRIu32 ", but this release reads version %d",
                    get_word(header + VERSION_AT), VERSION);
    uint64_t stated = WORLD_FILE_HEADER_BYTES + (uint64_t)get_word(header + BODY_SIZE_AT);
    return check_size(stated, problem) &&
           (size == stated ||
            FAIL(problem, PROBLEM_INVALID, "the world file %s: it has %zu bytes, not %" PRIu64,
                 size < stated ? "is cut off" : "goes on past its end", size, stated));
}

// ---- Writing

// A patch at a time, so that a world which is too large is not listed whole.
static bool pack_differences(const struct grid *grid, struct sequence list) {
    const struct terrain_table *terrains = &grid->base->terrains;
    struct edits paints = {0};
    bool is_listed = true;
    for (uint32_t i = 0; is_listed && i < grid->patch_count; i++, paints.count = 0) {
        if (list.packer->count > MAX_WORLD_FILE_BYTES)
            break;
        is_listed = patch_differences(grid->base, grid->patches[i], &paints);
        for (size_t j = 0; j < paints.count; j++)
            pack_edit(sequence_add(list, 1), &paints.items[j], terrains);
    }
    ARRAY_FREE(&paints);
    for (struct edit edit = {0}; grid_object_difference(grid, edit.id, &edit);)
        pack_edit(sequence_add(list, 1), &edit, terrains);
    return is_listed && !list.packer->failed;
}

bool world_file_encode(const struct grid *grid, const struct world_label *label,
                       struct packer *file, struct problem *problem) {
    assert(!file->count);
    pack_raw(file, (char[WORLD_FILE_HEADER_BYTES]){0}, WORLD_FILE_HEADER_BYTES);
    struct record body = pack_record(file);
    if (label->map[0])
        pack_text(record_key(body, "map"), label->map);
    pack_hash(record_key(body, "hash"), label->hash);
    pack_layout(body, grid->base);
    pack_unsigned(record_key(body, "version"), label->version);
    if (!pack_differences(grid, pack_sequence(record_key(body, "edits"))))
        return FAIL_NO_MEMORY(problem);
    if (!check_size(file->count, problem))
        return false;
    world_file_seal(file->items, file->count);
    return true;
}

// ---- Reading

static bool read_label_and_layout(const msgpack_object *body, struct saved_world *saved,
                                  struct problem *problem) {
    struct fields fields = fields_open(body, problem);
    msgpack_object_str map = {0, ""};
    int64_t version = 0;
    field_string(&fields, "map", OPTIONAL, &map);
    field_hash(&fields, "hash", REQUIRED, &saved->label.hash);
    field_int(&fields, "version", REQUIRED, 0, MAX_OBJECT_ID, &version);
    if (!field_layout(&fields, &saved->layout))
        return false;
    if (map.size > MAX_NAME_BYTES)
        return FAIL(problem, PROBLEM_INVALID, "map: a name has at most %d bytes", MAX_NAME_BYTES);
    memcpy(saved->label.map, map.ptr, map.size);
    make_printable(saved->label.map);
    saved->label.version = (uint64_t)version;
    return tiles_check_bounds(saved->layout.bounds, problem);
}

// Paints may not add up to more than the map, which bounds the time that applying them takes.
static bool read_entry(const msgpack_object *value, struct saved_world *saved, int64_t *tiles_left,
                       struct problem *problem) {
    struct edit edit;
    if (!read_edit(value, &saved->layout.terrains, &edit, problem) ||
        !edit_check(&edit, &saved->layout, problem))
        return false;
    if (edit.kind == EDIT_RESET ||
        (edit.kind == EDIT_REMOVE && edit.id <= MAX_OBJECT_ID - MAX_MAP_PASSAGES))
        return FAIL(problem, PROBLEM_INVALID,
                    "a world file has no reset or remove, but of what a map brings");
    if (edit_is_of_tiles(&edit) && (*tiles_left -= (int64_t)edit.rect.width * edit.rect.height) < 0)
        return FAIL(problem, PROBLEM_INVALID, "the paints add up to more than the map");
    return ARRAY_PUSH(&saved->edits, edit) || FAIL_NO_MEMORY(problem);
}

static bool read_body(const struct message *body, msgpack_zone *zone, struct saved_world *saved,
                      struct problem *problem) {
    struct value_span span = message_array_span(body, "edits");
    if (!span.end)
        return FAIL(problem, PROBLEM_INVALID, "it has no list `edits` among its first %d fields",
                    MAX_SHALLOW_FIELDS - 1);
    msgpack_object value;
    if (!message_unpack_except(body->bytes, body->size, &span, 1,
                               &(struct unpacker){zone, MAX_OTHER_VALUES, 0}, &value, problem) ||
        !read_label_and_layout(&value, saved, problem))
        return false;
    int64_t tiles_left = (int64_t)tiles_count(&saved->layout);
    for (struct array_reader edits = array_open(body->bytes, span); edits.index < edits.size;) {
        msgpack_zone_clear(zone);
        if (!array_next(&edits, &(struct unpacker){zone, MAX_ENTRY_VALUES, 0}, &value, problem) ||
            !read_entry(&value, saved, &tiles_left, problem)) {
            problem_locate(problem, "edits[%zu]", saved->edits.count);
            return false;
        }
    }
    return true;
}

static bool find_body(const uint8_t *bytes, size_t size, struct message *body,
                      struct problem *problem) {
    struct frame_reader frame = frame_open(bytes, size, size);
    bool is_one_value = !frame.is_batch && frame.left;
    if (is_one_value && !frame_next(&frame, body, problem))
        return false;
    return (is_one_value && body->shallow.type == MSGPACK_OBJECT_MAP && body->size == size) ||
           FAIL(problem, PROBLEM_INVALID, "its body is not one MessagePack map");
}

bool world_file_decode(const void *bytes, size_t size, struct saved_world *saved,
                       struct problem *problem) {
    const uint8_t *header = bytes;
    if (!check_header(header, size, problem))
        return false;
    size -= WORLD_FILE_HEADER_BYTES;
    if (crc32_of(header + WORLD_FILE_HEADER_BYTES, size) != get_word(header + CHECKSUM_AT))
        return FAIL(problem, PROBLEM_INVALID, "the world file is damaged: its checksum is wrong");
    struct message body;
    msgpack_zone zone;
    if (!msgpack_zone_init(&zone, ZONE_BYTES))
        return FAIL_NO_MEMORY(problem);
    bool is_read = find_body(header + WORLD_FILE_HEADER_BYTES, size, &body, problem) &&
                   read_body(&body, &zone, saved, problem);
    msgpack_zone_destroy(&zone);
    if (!is_read) {
        problem_locate(problem, "the world file is malformed");
        saved_world_clear(saved);
    }
    return is_read;
}

// The header comes first, so that a large file of another kind is refused at once.
static void *read_file(FILE *file, size_t size, struct problem *problem) {
    uint8_t header[WORLD_FILE_HEADER_BYTES];
    if (!file_read_start(file, header, MIN(size, sizeof header), problem) ||
        !check_header(header, size, problem))
        return NULL;
    void *bytes = malloc(size);
    if ((bytes || FAIL_NO_MEMORY(problem)) && file_read_start(file, bytes, size, problem))
        return bytes;
    free(bytes);
    return NULL;
}

void *world_file_load(const char *path, size_t *size, struct problem *problem) {
    FILE *file = file_open_regular(path, size, problem);
    void *bytes = file ? read_file(file, *size, problem) : NULL;
    if (file)
        fclose(file);
    return bytes;
}

bool world_file_read(const char *path, struct saved_world *saved, struct problem *problem) {
    size_t size;
    void *bytes = world_file_load(path, &size, problem);
    bool is_read = bytes && world_file_decode(bytes, size, saved, problem);
    free(bytes);
    if (!is_read)
        problem_locate(problem, "%s", path);
    return is_read;
}

bool world_file_is_at(const char *path) {
    const char *dot = strrchr(path, '.');
    if (dot && strcasecmp(dot, ".wendworld") == 0)
        return true;
    struct problem ignored;
    char start[sizeof MAGIC];
    FILE *file = file_open_regular(path, &(size_t){0}, &ignored);
    bool is_read = file && file_read_start(file, start, sizeof start, &ignored);
    if (file)
        fclose(file);
    return is_read && memcmp(start, MAGIC, sizeof MAGIC) == 0;
}

void saved_world_clear(struct saved_world *saved) {
    free(saved->edits.items);
    *saved = (struct saved_world){0};
}

bool saved_world_check_map(const struct saved_world *saved, struct hash hash,
                           struct problem *problem) {
    char then[HASH_TEXT_SIZE], now[HASH_TEXT_SIZE];
    hash_to_text(saved->label.hash, then);
    hash_to_text(hash, now);
    return hash_equal(saved->label.hash, hash) ||
           FAIL(problem, PROBLEM_VERSION_MISMATCH,
                "the world was saved on a map with the hash %s, and this map has %s", then, now);
}
