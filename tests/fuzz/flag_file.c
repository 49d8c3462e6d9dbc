// Opens a flag file. What opens is written again, edited and searched.
#include <string.h>
#include <sys/mman.h>

#include "common/flags/answer.h"
#include "common/flags/edit.h"
#include "common/flags/file.h"
#include "tests/fuzz/fuzz.h"

enum { CHECKSUM_AT = 16, SUMMED_FROM = 32, MOST_SEARCHES = 4 };

static void require(bool condition) {
    if (!condition)
        abort();
}

// It mends the checksum, or nearly every input would end there.
static struct flag_map *open_copy(const void *bytes, size_t size) {
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return NULL;
    memcpy(copy, bytes, size);
    if (size >= SUMMED_FROM) {
        struct hash checksum = hash_bytes(copy + SUMMED_FROM, size - SUMMED_FROM);
        memcpy(copy + CHECKSUM_AT, &checksum, sizeof checksum);
    }
    return flag_file_open(copy, size, &(struct problem){0});
}

struct zone_queries {
    const struct flag_map *world;
    struct flag_answer answer;
    int searches;
};

// The zone's flags choose the edit and the query.
static bool play_in(void *context, int32_t level, struct point corner, const struct zone *zone) {
    struct zone_queries *queries = context;
    struct problem problem;
    uint32_t choice = zone_word(zone, corner);
    struct flag_edit edit = flag_edit_of(choice % FLAG_EDIT_KIND_COUNT);
    edit.level = level;
    edit.area = rect_of_point(corner);
    edit.add = choice >> 8 & 1;
    struct flag_map *edited = flag_map_edit(queries->world, &edit, 1, &problem);
    struct flag_query query = flag_query_of(FLAG_QUERY_FIND);
    query.level = level;
    query.src = (struct rect){corner.x + 3, corner.y + 3, 1 + (int32_t)(choice >> 9 & 3), 1};
    query.dest = rect_of_point((struct point){corner.x ^ 15, corner.y ^ 5});
    query.collision = (int32_t)(choice >> 11) % COLLISION_COUNT;
    require(edited && flag_answer_fill(&queries->answer, edited, &query, &problem));
    flag_map_release(edited);
    return ++queries->searches < MOST_SEARCHES;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct flag_map *map = open_copy(data, size);
    if (!map)
        return 0;
    struct problem problem;
    void *bytes = flag_file_encode(map, &size, &problem);
    struct flag_map *rewritten = bytes ? open_copy(bytes, size) : NULL;
    struct flag_map *world = flag_map_new(map, NULL, &problem);
    require(rewritten && world && flag_map_equal(rewritten, map));
    struct zone_queries queries = {.world = world};
    flag_map_visit(map, NULL, play_in, &queries);
    flag_answer_free(&queries.answer);
    flag_map_release(world);
    flag_map_release(rewritten);
    flag_map_release(map);
    free(bytes);
    return 0;
}
