#include "common/flags/file.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>

#include "common/base/file.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "flag files are used in place");

static const char MAGIC[8] = {'W', 'E', 'N', 'D', 'F', 'L', 'A', 'G'};
enum { VERSION = 1 };

// The header is followed by a record for each zone, and those by the flags of the stored zones.
struct header {
    char magic[8];
    uint64_t version;
    struct hash checksum; // of every byte after this field
    uint32_t zone_count, stored_count;
};

struct zone_record {
    uint16_t x, z, level;
    uint16_t stored; // 0 for open ground
};

static_assert(sizeof(struct header) == 40 && sizeof(struct zone_record) == 8, "no padding");

static size_t size_of_file(const struct header *header) {
    return sizeof *header + header->zone_count * sizeof(struct zone_record) +
           header->stored_count * sizeof(struct zone);
}

static struct hash checksum_of(const struct header *header) {
    size_t skipped = offsetof(struct header, zone_count);
    return hash_bytes((const char *)header + skipped, size_of_file(header) - skipped);
}

static bool has_flags(const struct zone *zone) {
    return zone_having(zone, UINT32_MAX);
}

static bool count_zone(void *context, int32_t level, struct point corner, const struct zone *zone) {
    (void)level, (void)corner;
    struct header *header = context;
    header->zone_count++;
    header->stored_count += has_flags(zone);
    return true;
}

struct cursor {
    struct zone_record *record;
    struct zone *zone;
};

static bool write_zone(void *context, int32_t level, struct point corner, const struct zone *zone) {
    struct cursor *cursor = context;
    bool stored = has_flags(zone);
    *cursor->record++ =
        (struct zone_record){(uint16_t)corner.x, (uint16_t)corner.y, (uint16_t)level, stored};
    if (stored)
        *cursor->zone++ = *zone;
    return true;
}

void *flag_file_encode(const struct flag_map *map, size_t *size, struct problem *problem) {
    struct header counted = {.version = VERSION};
    memcpy(counted.magic, MAGIC, sizeof MAGIC);
    flag_map_visit(map, NULL, count_zone, &counted);
    *size = size_of_file(&counted);
    struct header *header = malloc(*size);
    if (!header) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    *header = counted;
    struct zone_record *records = (struct zone_record *)(header + 1);
    struct cursor cursor = {records, (struct zone *)(records + header->zone_count)};
    flag_map_visit(map, NULL, write_zone, &cursor);
    assert((char *)cursor.zone == (char *)header + *size);
    header->checksum = checksum_of(header);
    return header;
}

bool flag_file_write(const struct flag_map *map, const char *path, struct problem *problem) {
    size_t size;
    void *bytes = flag_file_encode(map, &size, problem);
    bool written = bytes && file_replace(path, bytes, size, problem);
    free(bytes);
    return written;
}

bool flag_file_is_named(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, FLAG_FILE_EXTENSION) == 0;
}

bool flag_file_has_magic(const void *bytes, size_t size) {
    return size >= sizeof MAGIC && memcmp(bytes, MAGIC, sizeof MAGIC) == 0;
}

// `size` is that of the whole file.
static bool check_header(const struct header *header, size_t size, struct problem *problem) {
    if (!flag_file_has_magic(header, size))
        return FAIL(problem, PROBLEM_INVALID, "not a flag file: it doesn't begin with WENDFLAG");
    if (size < sizeof *header)
        return FAIL(problem, PROBLEM_INVALID, "the file is cut off in its header");
    if (header->version != VERSION)
        return FAIL(problem, PROBLEM_UNSUPPORTED,
                    "a flag file of version %llu, but this release reads version %d",
                    (unsigned long long)header->version, VERSION);
    return size == size_of_file(header) ||
           FAIL(problem, PROBLEM_INVALID, "the file has %zu bytes, but its header says %zu", size,
                size_of_file(header));
}

// Adds the zone of the cursor's record to the map, and moves on. `end` is that of the file.
static bool read_zone(struct flag_map *map, struct cursor *cursor, const struct zone *end,
                      struct problem *problem) {
    struct zone_record record = *cursor->record++;
    struct point corner = {record.x, record.z};
    if (!flag_map_contains(corner) || (record.x | record.z) % ZONE_SIDE ||
        record.level >= FLAG_LEVELS)
        return FAIL(problem, PROBLEM_INVALID, "%d, %d on level %d is not the corner of a zone",
                    record.x, record.z, record.level);
    if (flag_map_zone(map, record.level, corner) != &VOID_ZONE)
        return FAIL(problem, PROBLEM_INVALID, "%d, %d on level %d is listed twice", record.x,
                    record.z, record.level);
    if (record.stored > 1)
        return FAIL(problem, PROBLEM_INVALID, "`stored` is %d, not 0 or 1", record.stored);
    if (record.stored && cursor->zone == end)
        return FAIL(problem, PROBLEM_INVALID, "more zones are stored than the header says");
    const struct zone *zone = record.stored ? cursor->zone++ : &EMPTY_ZONE;
    return flag_map_lend(map, record.level, corner, zone, problem);
}

static bool read_zones(struct flag_map *map, struct problem *problem) {
    struct header *header = map->mapping;
    if (!hash_equal(header->checksum, checksum_of(header)))
        return FAIL(problem, PROBLEM_INVALID, "the file is damaged: its checksum is wrong");
    struct zone_record *records = (struct zone_record *)(header + 1);
    struct cursor cursor = {records, (struct zone *)(records + header->zone_count)};
    const struct zone *end = cursor.zone + header->stored_count;
    for (uint32_t i = 0; i < header->zone_count; i++)
        if (!read_zone(map, &cursor, end, problem)) {
            problem_locate(problem, "zone %u", i);
            return false;
        }
    return cursor.zone == end ||
           FAIL(problem, PROBLEM_INVALID, "fewer zones are stored than the header says");
}

struct flag_map *flag_file_open(void *mapping, size_t size, struct problem *problem) {
    struct flag_map *map = flag_map_new(NULL, NULL, problem);
    if (!map) {
        munmap(mapping, size);
        return NULL;
    }
    map->mapping = mapping;
    map->mapping_size = size;
    if (check_header(mapping, size, problem) && read_zones(map, problem))
        return map;
    flag_map_release(map);
    return NULL;
}

// The header comes first, so that a large file of another kind is refused at once.
static struct flag_map *read_file(FILE *file, size_t size, struct problem *problem) {
    struct header header;
    if (!file_read_start(file, &header, MIN(size, sizeof header), problem) ||
        !check_header(&header, size, problem))
        return NULL;
    void *copy =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (copy == MAP_FAILED) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    if (file_read_start(file, copy, size, problem))
        return flag_file_open(copy, size, problem);
    munmap(copy, size);
    return NULL;
}

struct flag_map *flag_file_read(const char *path, struct problem *problem) {
    size_t size;
    FILE *file = file_open_regular(path, &size, problem);
    struct flag_map *map = file ? read_file(file, size, problem) : NULL;
    if (file)
        fclose(file);
    if (!map)
        problem_locate(problem, "%s", path);
    return map;
}

struct hash flag_file_hash(const struct flag_map *map) {
    assert(map->mapping);
    return ((const struct header *)map->mapping)->checksum;
}
