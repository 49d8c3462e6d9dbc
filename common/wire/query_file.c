#include "common/wire/query_file.h"

#include <stdio.h>

#include "common/grid/map_passages.h"
#include "common/search/query_spec.h"
#include "common/wire/codecs.h"
#include "common/wire/field_set.h"
#include "common/wire/frame.h"

enum { LONGEST_RUN = UINT8_MAX, ZONE_BYTES = 4096, MAX_PASSAGE_VALUES = 64 };

// ---- Writing

void pack_query(struct record record, const struct query *query) {
    field_mask given = 0;
    for (int row = 0; row < QUERY_ROW_COUNT; row++)
        if (*((const bool *)query + QUERY_SPECS[row].given_offset))
            given |= FIELD_BIT(row);
    pack_text(record_key(record, "op"), QUERY_KIND_NAMES[query->kind]);
    pack_members(record, QUERY_SPECS, given, query);
}

// Two bytes for each run of equal tiles: its length, and the tile.
static void pack_runs(struct packer *runs, const struct tiles *map) {
    const uint8_t *next = map->cells, *end = next + tiles_count(map);
    while (next < end && runs->count <= MAX_WORLD_FILE_BYTES) {
        uint8_t run[2] = {0, *next};
        for (; next < end && *next == run[1] && run[0] < LONGEST_RUN; next++)
            run[0]++;
        pack_raw(runs, run, sizeof run);
    }
}

// As binary, which a reader of world files passes over at no cost. It empties `part`.
static void add_part(struct record body, const char *name, struct packer *part) {
    pack_binary(record_key(body, name), part->items, part->count);
    body.packer->failed |= part->failed;
    ARRAY_FREE(part);
    *part = (struct packer){0};
}

bool query_file_encode(const struct grid *grid, const struct world_label *label,
                       const struct query *query, const char *note, struct packer *file,
                       struct problem *problem) {
    if (!world_file_encode(grid, label, file, problem))
        return false;
    struct record body = {file, WORLD_FILE_HEADER_BYTES};
    struct packer part = {0};
    struct record request = pack_record(&part);
    pack_query(request, query);
    pack_profile(record_key(request, "profile"), query->profile);
    add_part(body, "query", &part);
    pack_runs(&part, grid->base);
    add_part(body, "tiles", &part);
    const struct map_passages *own = grid->base->passages;
    if (own)
        pack_passages(record_key(body, "passages"), own->items, own->count);
    pack_int(record_key(body, "routes"), ROUTES_REVISION);
    if (query->profile->name[0])
        pack_text(record_key(body, "profile_name"), query->profile->name);
    if (note)
        pack_text(record_key(body, "note"), note);
    if (file->failed)
        return FAIL_NO_MEMORY(problem);
    if (file->count > MAX_WORLD_FILE_BYTES)
        return FAIL(problem, PROBLEM_TOO_LARGE, "a query file may have %d bytes, and this has more",
                    MAX_WORLD_FILE_BYTES);
    world_file_seal(file->items, file->count);
    return true;
}

// ---- Reading

static bool read_runs(msgpack_object_str runs, const struct saved_world *world, struct tiles *map,
                      struct problem *problem) {
    const uint8_t *bytes = (const uint8_t *)runs.ptr;
    size_t count = 0;
    for (size_t i = 0; i < runs.size; i += 2)
        count += bytes[i];
    if (runs.size % 2 || count != tiles_count(&world->layout))
        return FAIL(problem, PROBLEM_INVALID, "the runs don't add up to the map");
    if (!tiles_init(map, world->layout.bounds, &world->layout.terrains, problem))
        return false;
    for (size_t i = 0, done = 0; i < runs.size; done += bytes[i], i += 2)
        memset(map->cells + done, bytes[i + 1], bytes[i]);
    return tiles_check(map, problem);
}

static bool read_passages(const struct message *body, struct tiles *map, struct problem *problem) {
    struct value_span span = message_array_span(body, "passages");
    if (!span.end)
        return true;
    struct array_reader array = array_open(body->bytes, span);
    struct passage_list list = {0};
    msgpack_zone *zone = msgpack_zone_new(ZONE_BYTES);
    bool is_read = check_passage_count(array.size, problem) &&
                   ((zone && ARRAY_RESERVE(&list, array.size)) || FAIL_NO_MEMORY(problem));
    for (msgpack_object value; is_read && list.count < array.size; list.count++) {
        msgpack_zone_clear(zone);
        is_read =
            array_next(&array, &(struct unpacker){zone, MAX_PASSAGE_VALUES, 0}, &value, problem) &&
            read_passage(&value, &list.items[list.count], problem);
        if (!is_read)
            problem_locate(problem, "passages[%zu]", list.count);
    }
    is_read = is_read && tiles_set_passages(map, list.items, list.count, problem);
    msgpack_zone_free(zone);
    ARRAY_FREE(&list);
    return is_read;
}

// A configured profile may price terrains that this map lacks, and an inline one may not.
static void drop_unknown_terrains(struct profile *profile, const struct terrain_table *terrains) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->own_count; i++)
        if (terrain_find(terrains, profile->own[i].terrain, strlen(profile->own[i].terrain)) >= 0)
            profile->own[kept++] = profile->own[i];
    profile->own_count = kept;
}

static bool read_query(msgpack_object_str packed, struct saved_query *saved,
                       struct problem *problem) {
    struct frame_reader frame = frame_open(packed.ptr, packed.size, MAX_UNPACKED_VALUES);
    msgpack_object value;
    if (frame.is_batch || !frame.left)
        return FAIL(problem, PROBLEM_INVALID, "it is not a MessagePack map");
    if (!((saved->zone = msgpack_zone_new(ZONE_BYTES)) || FAIL_NO_MEMORY(problem)) ||
        !frame_unpack_next(&frame, saved->zone, &value, problem))
        return false;
    struct fields fields = fields_open(&value, problem);
    int kind = 0;
    field_choice(&fields, "op", REQUIRED, QUERY_KIND_NAMES, QUERY_KIND_COUNT, &kind);
    const msgpack_object *profile = field_value(&fields, "profile", REQUIRED);
    if (!profile)
        return false;
    if (!read_profile(profile, &saved->profile, problem))
        return fields_fail(&fields, "profile");
    drop_unknown_terrains(&saved->profile, &saved->map.terrains);
    saved->query = (struct query){.kind = kind, .profile = &saved->profile};
    struct field_set set = query_field_set(kind);
    return fields_read_set(&fields, &set, &saved->query, saved->zone);
}

static void copy_printable(char *text, size_t size, msgpack_object_str string) {
    snprintf(text, size, "%.*s", (int)MIN(string.size, size), string.ptr);
    make_printable(text);
}

// The body has passed as that of a world file.
static bool read_body(const uint8_t *bytes, size_t size, struct saved_query *saved,
                      struct problem *problem) {
    struct frame_reader frame = frame_open(bytes, size, size);
    struct message body;
    if (!frame_next(&frame, &body, problem))
        return false;
    struct fields fields = fields_open(&body.shallow, problem);
    msgpack_object_str query = {0}, runs = {0}, name = {0, ""}, note = {0, ""};
    field_string(&fields, "query", REQUIRED, &query);
    field_string(&fields, "tiles", REQUIRED, &runs);
    field_unsigned(&fields, "routes", REQUIRED, &saved->routes);
    field_string(&fields, "profile_name", OPTIONAL, &name);
    field_string(&fields, "note", OPTIONAL, &note);
    if (fields.failed)
        return false;
    if (!read_runs(runs, &saved->world, &saved->map, problem))
        return fields_fail(&fields, "tiles");
    if (!read_passages(&body, &saved->map, problem))
        return false;
    if (!saved_world_check_map(&saved->world, tiles_hash(&saved->map), problem))
        return fields_fail(&fields, "tiles");
    if (!read_query(query, saved, problem))
        return fields_fail(&fields, "query");
    copy_printable(saved->profile.name, sizeof saved->profile.name, name);
    copy_printable(saved->note, sizeof saved->note, note);
    return true;
}

bool query_file_decode(const void *bytes, size_t size, struct saved_query *saved,
                       struct problem *problem) {
    if (!world_file_decode(bytes, size, &saved->world, problem))
        return false;
    if (read_body((const uint8_t *)bytes + WORLD_FILE_HEADER_BYTES, size - WORLD_FILE_HEADER_BYTES,
                  saved, problem))
        return true;
    problem_locate(problem, "the query file is malformed");
    saved_query_clear(saved);
    return false;
}

bool query_file_read(const char *path, struct saved_query *saved, struct problem *problem) {
    size_t size;
    void *bytes = world_file_load(path, &size, problem);
    bool is_read = bytes && query_file_decode(bytes, size, saved, problem);
    free(bytes);
    if (!is_read)
        problem_locate(problem, "%s", path);
    return is_read;
}

void saved_query_clear(struct saved_query *saved) {
    saved_world_clear(&saved->world);
    tiles_free(&saved->map);
    msgpack_zone_free(saved->zone);
    *saved = (struct saved_query){0};
}

bool query_file_is_at(const char *path) {
    const char *dot = strrchr(path, '.');
    if (dot && strcasecmp(dot, QUERY_FILE_EXTENSION) == 0)
        return true;
    struct problem ignored;
    struct saved_query saved = {0};
    bool is_read = query_file_read(path, &saved, &ignored);
    saved_query_clear(&saved);
    return is_read;
}
