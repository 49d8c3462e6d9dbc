#include "service/maps/served_map.h"

#include "common/flags/file.h"

static void release_parts(struct served_map *served) {
    world_release(served->bare);
    map_release(served->map);
    flag_map_release(served->flags);
    free(served->image_path);
}

static void destroy(struct served_map *served) {
    release_parts(served);
    free(served);
}

// Parts with neither a bare world nor flags are a failure that `problem` describes already.
static struct served_map *serve(struct served_map parts, struct problem *problem) {
    bool is_whole = parts.bare || parts.flags;
    struct served_map *served = is_whole ? malloc(sizeof *served) : NULL;
    if (served) {
        *served = parts;
        served->owners = 1;
        served->destroy = destroy;
        return served;
    }
    if (is_whole)
        (void)FAIL_NO_MEMORY(problem);
    release_parts(&parts);
    return NULL;
}

struct served_map *served_map_new(struct map *map, char *image_path, struct problem *problem) {
    struct world *bare = map ? world_new(map, NULL, problem) : NULL;
    return serve((struct served_map){.map = map, .bare = bare, .image_path = image_path}, problem);
}

struct served_map *served_flags_new(struct flag_map *flags, char *image_path,
                                    struct problem *problem) {
    return serve((struct served_map){.flags = flags, .image_path = image_path}, problem);
}

struct hash served_map_key(const struct served_map *served) {
    return served->flags ? flag_file_hash(served->flags) : map_key(served->map);
}

size_t served_map_size(const struct served_map *served) {
    return served->flags ? served->flags->mapping_size : map_image_size(served->map);
}

struct served_map *served_map_retain(struct served_map *served) {
    refcount_retain(&served->owners);
    return served;
}

void served_map_release(struct served_map *served) {
    if (served && refcount_release(&served->owners))
        served->destroy(served);
}
