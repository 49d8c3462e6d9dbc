#include "client/lib/shared_map.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/map/image_header.h"

enum {
    MAX_UNUSED_MAPS = 4,
    PIECE_TILES = 1 << 19, // asked for at once
    TURN_MS = 500,         // how long a fetcher may be silent
};

static void map_free(struct shared_map *map) {
    if (map->image)
        munmap(map->image, map->image_size);
    else
        tiles_free(&map->tiles);
    shared_flags_free(&map->flags);
    pthread_mutex_destroy(&map->lock);
    free(map);
}

void shared_maps_init(struct shared_maps *maps) {
    pthread_mutex_init(&maps->lock, NULL);
    TAILQ_INIT(&maps->all);
}

void shared_maps_free(struct shared_maps *maps) {
    for (struct shared_map *map = TAILQ_FIRST(&maps->all), *next; map; map = next) {
        next = TAILQ_NEXT(map, link);
        map_free(map);
    }
    pthread_mutex_destroy(&maps->lock);
}

static struct shared_map *get_map(struct shared_maps *maps, struct hash hash) {
    pthread_mutex_lock(&maps->lock);
    struct shared_map *map = TAILQ_FIRST(&maps->all);
    while (map && !hash_equal(map->hash, hash))
        map = TAILQ_NEXT(map, link);
    if (!map && (map = calloc(1, sizeof *map))) {
        map->maps = maps;
        map->hash = hash;
        pthread_mutex_init(&map->lock, NULL);
        TAILQ_INSERT_HEAD(&maps->all, map, link);
    }
    if (map)
        map->owners++;
    pthread_mutex_unlock(&maps->lock);
    return map;
}

// Unlinks the unused map that is one too many, if there is one.
static struct shared_map *take_surplus(struct shared_maps *maps) {
    int unused = 0;
    for (struct shared_map *map = TAILQ_FIRST(&maps->all); map; map = TAILQ_NEXT(map, link)) {
        if (!map->owners && ++unused > MAX_UNUSED_MAPS) {
            TAILQ_REMOVE(&maps->all, map, link);
            return map;
        }
    }
    return NULL;
}

void shared_map_release(struct shared_map *map) {
    if (!map)
        return;
    struct shared_maps *maps = map->maps;
    pthread_mutex_lock(&maps->lock);
    TAILQ_REMOVE(&maps->all, map, link);
    TAILQ_INSERT_HEAD(&maps->all, map, link);
    struct shared_map *surplus = --map->owners ? NULL : take_surplus(maps);
    pthread_mutex_unlock(&maps->lock);
    if (surplus)
        map_free(surplus);
}

bool shared_map_follow(struct shared_maps *maps, struct hash hash, struct shared_map **map) {
    if (!*map || !hash_equal((*map)->hash, hash)) {
        shared_map_release(*map);
        *map = get_map(maps, hash);
    }
    return *map != NULL;
}

bool shared_map_take_turn(struct shared_map *map, const void *fetcher, int64_t now) {
    if (fetcher != map->fetcher && now < map->turn_ends_at)
        return false;
    map->fetcher = fetcher;
    map->turn_ends_at = now + TURN_MS * NS_PER_MS;
    return true;
}

static bool is_whole(const struct shared_map *map) {
    return map->tiles.cells && map->rows_done == map->tiles.bounds.height;
}

static struct map_need need_of(struct shared_map *map, const void *fetcher, int64_t now) {
    struct rect bounds = map->tiles.bounds;
    if (is_whole(map))
        return (struct map_need){.kind = NEED_NOTHING, .tiles = &map->tiles};
    if (!shared_map_take_turn(map, fetcher, now))
        return (struct map_need){.kind = NEED_PATIENCE};
    if (!map->tiles.cells)
        return (struct map_need){.kind = NEED_OUTLINE};
    return (struct map_need){.kind = NEED_ROWS,
                             .first_row = map->rows_done,
                             .row_count =
                                 MIN(PIECE_TILES / bounds.width, bounds.height - map->rows_done)};
}

struct map_need shared_map_need(struct shared_map *map, const void *fetcher, int64_t now) {
    // Another thread may be checking the whole map, and a poll must not wait for that.
    if (pthread_mutex_trylock(&map->lock) != 0)
        return (struct map_need){.kind = NEED_PATIENCE};
    struct map_need need = need_of(map, fetcher, now);
    pthread_mutex_unlock(&map->lock);
    return need;
}

void *map_image_file(const char *path, size_t *size) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    void *bytes = MAP_FAILED;
    if (fstat(file, &status) == 0) {
        *size = (size_t)status.st_size;
        bytes = mmap(NULL, *size, PROT_READ, MAP_SHARED, file, 0);
    }
    close(file);
    return bytes == MAP_FAILED ? NULL : bytes;
}

static bool adopt_image(struct shared_map *map, const char *path) {
    size_t size;
    void *image = map_image_file(path, &size);
    if (!image)
        return false;
    struct hash content;
    struct problem ignored;
    if (!image_read_tiles(image, size, &map->tiles, &content, &ignored) ||
        !hash_equal(content, map->hash)) {
        map->tiles.cells = NULL;
        munmap(image, size);
        return false;
    }
    map->image = image;
    map->image_size = size;
    map->rows_done = map->tiles.bounds.height;
    return true;
}

bool shared_map_set_outline(struct shared_map *map, struct rect bounds,
                            const struct terrain_table *terrains, const char *image_path,
                            struct problem *problem) {
    pthread_mutex_lock(&map->lock);
    bool done = map->tiles.cells || (image_path && adopt_image(map, image_path)) ||
                tiles_init(&map->tiles, bounds, terrains, problem);
    pthread_mutex_unlock(&map->lock);
    return done;
}

static bool add_rows(struct shared_map *map, const void *cells, size_t size,
                     struct problem *problem) {
    struct tiles *tiles = &map->tiles;
    size_t width = (size_t)tiles->bounds.width, done = (size_t)map->rows_done * width;
    if (size == 0 || size % width != 0 || size > tiles_count(tiles) - done)
        return FAIL(problem, PROBLEM_INVALID, "tiles: %zu bytes are not whole rows of the map",
                    size);
    memcpy(tiles->cells + done, cells, size);
    map->rows_done += (int32_t)(size / width);
    if (!is_whole(map))
        return true;
    return tiles_check(tiles, problem) &&
           (hash_equal(tiles_hash(tiles), map->hash) ||
            FAIL(problem, PROBLEM_INVALID, "tiles: they don't have the map's hash"));
}

bool shared_map_add_rows(struct shared_map *map, int32_t first_row, const void *cells, size_t size,
                         struct problem *problem) {
    pthread_mutex_lock(&map->lock);
    bool wanted = map->tiles.cells && !is_whole(map) && first_row == map->rows_done;
    bool done = !wanted || add_rows(map, cells, size, problem);
    if (!done) { // none of it can be trusted, so the next fetcher starts again
        tiles_free(&map->tiles);
        map->rows_done = 0;
    }
    pthread_mutex_unlock(&map->lock);
    return done;
}
