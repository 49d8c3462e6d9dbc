#include "client/lib/tile/shared_flags.h"

#include <string.h>
#include <sys/mman.h>

#include "client/lib/shared_map.h"
#include "common/flags/file.h"

void shared_flags_free(struct shared_flags *shared) {
    flag_map_release(shared->flags);
    if (shared->download)
        munmap(shared->download, shared->size);
}

struct flags_need shared_flags_need(struct shared_map *map, const void *fetcher, int64_t now) {
    // Another thread may be checking the whole file, and a poll must not wait for that.
    if (pthread_mutex_trylock(&map->lock) != 0)
        return (struct flags_need){0};
    const struct shared_flags *shared = &map->flags;
    struct flags_need need = {shared->flags, shared_map_take_turn(map, fetcher, now), shared->done,
                              shared->size - shared->done};
    pthread_mutex_unlock(&map->lock);
    return need;
}

// Takes over the mapping, also on failure.
static bool adopt(struct shared_map *map, void *mapping, size_t size, struct problem *problem) {
    struct flag_map *flags = flag_file_open(mapping, size, problem);
    if (flags && hash_equal(flag_file_hash(flags), map->hash))
        map->flags.flags = flags;
    else if (flags)
        problem_set(problem, PROBLEM_INVALID, "the file doesn't have the map's hash");
    if (!map->flags.flags)
        flag_map_release(flags);
    return map->flags.flags;
}

static bool begin(struct shared_map *map, const struct file_piece *piece, struct problem *problem) {
    size_t size;
    void *bytes = piece->image_path ? map_image_file(piece->image_path, &size) : NULL;
    if (bytes && adopt(map, bytes, size, problem))
        return true;
    bytes =
        mmap(NULL, piece->file_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return FAIL_NO_MEMORY(problem);
    map->flags = (struct shared_flags){.download = bytes, .size = piece->file_size};
    return true;
}

static bool go_on(struct shared_map *map, const struct file_piece *piece, struct problem *problem) {
    struct shared_flags *shared = &map->flags;
    if (piece->count > shared->size - shared->done)
        return FAIL(problem, PROBLEM_INVALID, "bytes: they go past the end of the file");
    memcpy(shared->download + shared->done, piece->bytes, piece->count);
    shared->done += piece->count;
    if (shared->done < shared->size)
        return true;
    struct shared_flags whole = *shared;
    *shared = (struct shared_flags){0};
    return adopt(map, whole.download, whole.size, problem);
}

bool shared_flags_add(struct shared_map *map, const struct file_piece *piece,
                      struct problem *problem) {
    pthread_mutex_lock(&map->lock);
    const struct shared_flags *shared = &map->flags;
    bool wanted = !shared->flags && piece->offset == shared->done;
    bool done = !wanted || (shared->download ? go_on : begin)(map, piece, problem);
    pthread_mutex_unlock(&map->lock);
    return done;
}
