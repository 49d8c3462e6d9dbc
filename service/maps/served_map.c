#include "service/maps/served_map.h"

static void destroy(struct served_map *served) {
    world_release(served->bare);
    map_release(served->map);
    free(served->image_path);
    free(served);
}

struct served_map *served_map_new(struct map *map, char *image_path, struct problem *problem) {
    struct world *bare = map ? world_new(map, NULL, problem) : NULL;
    struct served_map *served = bare ? malloc(sizeof *served) : NULL;
    if (served) {
        *served = (struct served_map){
            .map = map, .bare = bare, .image_path = image_path, .owners = 1, .destroy = destroy};
        return served;
    }
    if (bare)
        (void)FAIL_NO_MEMORY(problem);
    world_release(bare);
    map_release(map);
    free(image_path);
    return NULL;
}

struct served_map *served_map_retain(struct served_map *served) {
    refcount_retain(&served->owners);
    return served;
}

void served_map_release(struct served_map *served) {
    if (served && refcount_release(&served->owners))
        served->destroy(served);
}
