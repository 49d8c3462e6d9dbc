#include "client/lib/worlds/map_cache.h"

#include <assert.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/base/thread.h"
#include "common/base/clock.h"
#include "common/grid/map_passages.h"
#include "common/map/image_header.h"

enum {
    MAX_UNUSED_MAPS = 4,
    PIECE_BYTES = 1 << 19,       // asked for at once
    QUICK_CHECK_BYTES = 1 << 20, // so many need no thread
    LEASE_MS = 500,              // how long a fetcher may be silent
};

static void join_checker(struct shared_map *map) {
    if (map->has_thread)
        pthread_join(map->thread, NULL);
    map->has_thread = false;
}

static void forget_bytes(struct shared_map *map) {
    if (map->bytes)
        munmap(map->bytes, map->size);
    map->bytes = NULL;
    map->is_image = map->is_trusted = false;
    map->rows_done = 0;
    ARRAY_FREE(&map->passages);
}

static void map_free(struct shared_map *map) {
    assert(!map->owners);
    join_checker(map);
    search_map_close(&map->search);
    tiles_free_passages(&map->tiles);
    forget_bytes(map);
    flag_map_release(map->flags);
    pthread_mutex_destroy(&map->lock);
    free(map);
}

void map_cache_init(struct map_cache *cache) {
    pthread_mutex_init(&cache->lock, NULL);
    TAILQ_INIT(&cache->all);
}

void map_cache_free(struct map_cache *cache) {
    for (struct shared_map *map = TAILQ_FIRST(&cache->all), *next; map; map = next) {
        next = TAILQ_NEXT(map, in_cache);
        map_free(map);
    }
    pthread_mutex_destroy(&cache->lock);
}

static struct shared_map *get_map(struct map_cache *cache, struct hash hash, map_checker *check) {
    pthread_mutex_lock(&cache->lock);
    struct shared_map *map = TAILQ_FIRST(&cache->all);
    while (map && !(hash_equal(map->hash, hash) && map->check == check))
        map = TAILQ_NEXT(map, in_cache);
    if (!map && (map = calloc(1, sizeof *map))) {
        map->cache = cache;
        map->hash = hash;
        map->check = check;
        pthread_mutex_init(&map->lock, NULL);
        TAILQ_INSERT_HEAD(&cache->all, map, in_cache);
    }
    if (map)
        map->owners++;
    pthread_mutex_unlock(&cache->lock);
    return map;
}

// Takes out the unused map that is one too many, if there is one.
static struct shared_map *take_surplus(struct map_cache *cache) {
    int unused = 0;
    for (struct shared_map *map = TAILQ_FIRST(&cache->all); map; map = TAILQ_NEXT(map, in_cache)) {
        if (!map->owners && ++unused > MAX_UNUSED_MAPS) {
            TAILQ_REMOVE(&cache->all, map, in_cache);
            return map;
        }
    }
    return NULL;
}

void shared_map_release(struct shared_map *map) {
    if (!map)
        return;
    struct map_cache *cache = map->cache;
    pthread_mutex_lock(&cache->lock);
    assert(map->owners > 0);
    TAILQ_REMOVE(&cache->all, map, in_cache);
    TAILQ_INSERT_HEAD(&cache->all, map, in_cache);
    struct shared_map *surplus = --map->owners ? NULL : take_surplus(cache);
    pthread_mutex_unlock(&cache->lock);
    if (surplus)
        map_free(surplus);
}

bool map_cache_follow(struct map_cache *cache, struct hash hash, map_checker *check,
                      struct shared_map **map) {
    if (!*map || !hash_equal((*map)->hash, hash)) {
        shared_map_release(*map);
        *map = get_map(cache, hash, check);
    }
    return *map != NULL;
}

// Keeps `opened`, which may be closed, if the map has none yet. Returns the one that it has.
static struct map *offer_search_map(struct shared_map *map, struct search_map opened) {
    pthread_mutex_lock(&map->lock);
    bool is_spare = map->search.map;
    if (!is_spare)
        map->search = opened;
    struct map *kept = map->search.map;
    pthread_mutex_unlock(&map->lock);
    if (is_spare)
        search_map_close(&opened);
    return kept;
}

// It is opened without the lock, so that no other client's poll waits for that.
struct map *shared_map_for_search(struct shared_map *map, struct problem *problem) {
    struct search_map opened = {0};
    struct map *kept = offer_search_map(map, opened);
    struct image image = {map->is_trusted ? map->bytes : NULL, map->size};
    if (!kept && search_map_open(&opened, &map->tiles, image, problem))
        kept = offer_search_map(map, opened);
    return kept;
}

static struct map_need need_of(struct shared_map *map, const void *fetcher, int64_t now,
                               struct problem *problem) {
    if (map->state == MAP_CHECKING)
        return (struct map_need){.kind = NEED_TO_WAIT};
    join_checker(map);
    if (map->state == MAP_READY)
        return (struct map_need){.kind = NEED_NOTHING};
    if (fetcher != map->fetcher && now < map->lease_ends_at)
        return (struct map_need){.kind = NEED_TO_WAIT};
    map->fetcher = fetcher;
    map->lease_ends_at = now + LEASE_MS * NS_PER_MS;
    if (map->state == MAP_UNKNOWN)
        return (struct map_need){.kind = NEED_LAYOUT};
    if (map->state == MAP_FILLING && map->rows_done == map->row_count)
        return (struct map_need){NEED_PASSAGES, .first_passage = map->passages.count};
    if (map->state == MAP_FILLING)
        return (struct map_need){
            NEED_ROWS, map->rows_done,
            .row_count = MIN(PIECE_BYTES / map->row_size, map->row_count - map->rows_done)};
    *problem = map->problem;
    map->state = MAP_UNKNOWN;
    map->lease_ends_at = 0;
    return (struct map_need){.kind = NEED_TO_FAIL};
}

struct map_need shared_map_need(struct shared_map *map, const void *fetcher, int64_t now,
                                struct problem *problem) {
    pthread_mutex_lock(&map->lock);
    struct map_need need = need_of(map, fetcher, now, problem);
    pthread_mutex_unlock(&map->lock);
    return need;
}

// A wrong image is downloaded instead. Of a wrong download, none can be trusted.
static void take_verdict(struct shared_map *map, bool is_sound) {
    map->state = is_sound ? MAP_READY : map->is_image ? MAP_FILLING : MAP_BROKEN;
    if (!is_sound)
        forget_bytes(map);
}

static void *run_checker(void *shared) {
    struct shared_map *map = shared;
    bool is_sound = map->check(map, &map->problem);
    pthread_mutex_lock(&map->lock);
    take_verdict(map, is_sound);
    pthread_mutex_unlock(&map->lock);
    return NULL;
}

static void start_check(struct shared_map *map) {
    assert(map->state == MAP_FILLING && map->bytes);
    join_checker(map);
    map->state = MAP_CHECKING;
    if (map->size + map->passage_count * MAP_PASSAGE_BYTES > QUICK_CHECK_BYTES)
        map->has_thread = thread_start_masked(&map->thread, run_checker, map) == 0;
    if (!map->has_thread)
        take_verdict(map, map->check(map, &map->problem));
}

// `file` is -1 for memory to write to.
static bool map_bytes(struct shared_map *map, int file, size_t size) {
    map->is_image = file >= 0;
    void *bytes = map->is_image ? mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0)
                                : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    map->bytes = bytes == MAP_FAILED ? NULL : bytes;
    map->size = size;
    return map->bytes != NULL;
}

static bool is_trusted(const char *path, const struct stat *file) {
    char copy[PATH_MAX];
    struct stat folder;
    snprintf(copy, sizeof copy, "%s", path);
    return stat(dirname(copy), &folder) == 0 && image_file_is_trusted(file, folder.st_uid);
}

// Opens nothing but a regular file.
static bool map_image(struct shared_map *map, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    bool is_mapped = fstat(file, &status) == 0 && map_bytes(map, file, (size_t)status.st_size);
    close(file);
    map->is_trusted = is_mapped && is_trusted(path, &status);
    return is_mapped;
}

void shared_map_set_layout(struct shared_map *map, const struct map_layout *layout) {
    pthread_mutex_lock(&map->lock);
    if (map->state == MAP_UNKNOWN) {
        map->state = MAP_FILLING;
        map->row_size = layout->row_size;
        map->row_count = layout->row_count;
        map->passage_count = layout->passage_count;
        map->tiles = layout->tiles;
        if (layout->image_path && map_image(map, layout->image_path))
            start_check(map);
    }
    pthread_mutex_unlock(&map->lock);
}

static bool add_rows(struct shared_map *map, const void *bytes, size_t size) {
    if (!map->bytes && !map_bytes(map, -1, map->row_count * map->row_size))
        return FAIL_NO_MEMORY(&map->problem);
    size_t done = map->rows_done * map->row_size;
    if (size == 0 || size % map->row_size != 0 || size > map->size - done)
        return FAIL(&map->problem, PROBLEM_INVALID, "%zu bytes are not the piece that is due",
                    size);
    memcpy(map->bytes + done, bytes, size);
    map->rows_done += size / map->row_size;
    return true;
}

void shared_map_add_rows(struct shared_map *map, size_t first_row, const void *bytes, size_t size) {
    pthread_mutex_lock(&map->lock);
    if (map->state == MAP_FILLING && first_row == map->rows_done) {
        if (!add_rows(map, bytes, size))
            take_verdict(map, false);
        else if (map->rows_done == map->row_count && !map->passage_count)
            start_check(map);
    }
    pthread_mutex_unlock(&map->lock);
}

static bool add_passages(struct shared_map *map, const struct passage_list *more) {
    if (!more->count || more->count > map->passage_count - map->passages.count)
        return FAIL(&map->problem, PROBLEM_INVALID, "%zu passages are not the piece that is due",
                    more->count);
    if (!ARRAY_RESERVE(&map->passages, map->passage_count))
        return FAIL_NO_MEMORY(&map->problem);
    for (size_t i = 0; i < more->count; i++)
        map->passages.items[map->passages.count++] = more->items[i];
    return true;
}

void shared_map_add_passages(struct shared_map *map, size_t first,
                             const struct passage_list *more) {
    pthread_mutex_lock(&map->lock);
    if (map->state == MAP_FILLING && map->rows_done == map->row_count &&
        first == map->passages.count) {
        if (!add_passages(map, more))
            take_verdict(map, false);
        else if (map->passages.count == map->passage_count)
            start_check(map);
    }
    pthread_mutex_unlock(&map->lock);
}
