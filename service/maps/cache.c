// An image is written as KEY.wendmap.XXXXXX and then renamed to KEY.wendmap. Whoever writes or maps
// a file holds a shared flock() on it, which lasts as long as the mapping and ends with the
// process. Nobody ever waits for one: it only shows which files are in use.
#include "service/maps/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/flags/file.h"
#include "common/map/image_header.h"

#define IMAGE_SUFFIX ".wendmap"
#define TEMPORARY_SUFFIX ".XXXXXX"

enum {
    KEY_DIGITS = HASH_TEXT_SIZE - 1,
    IMAGE_NAME_SIZE = KEY_DIGITS + sizeof IMAGE_SUFFIX,
    TEMPORARY_NAME_SIZE = KEY_DIGITS + sizeof IMAGE_SUFFIX TEMPORARY_SUFFIX,
    PATH_SIZE = PATH_MAX + TEMPORARY_NAME_SIZE,
};

struct cached_file {
    char name[TEMPORARY_NAME_SIZE];
    int64_t size, last_used_ns;
};

struct cached_files {
    ARRAY_OF(struct cached_file);
};

struct cache {
    char folder[PATH_MAX]; // absolute
    uid_t owner;           // of the folder
    int64_t limit_bytes;
    struct log *log;

    // The folder is listed once for all the images of a load.
    bool is_listed;
    struct cached_files deletable; // what it had then, less what was tried since; the oldest last
    int64_t room_bytes;
};

static bool name_users_folder(char path[PATH_MAX]) {
    const char *caches = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (caches && caches[0] == '/')
        return snprintf(path, PATH_MAX, "%s/wend", caches) < PATH_MAX;
    return home && home[0] == '/' && snprintf(path, PATH_MAX, "%s/.cache/wend", home) < PATH_MAX;
}

// Like mkdir -p. False, with errno set, if there is no such folder afterwards.
static bool make_folders(char *path, mode_t mode) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, mode);
        *slash = '/';
    }
    return mkdir(path, mode) == 0 || errno == EEXIST;
}

struct cache *cache_open(const struct settings *settings, struct log *log) {
    char path[PATH_MAX];
    if (settings->cache && strcmp(settings->cache, "none") == 0)
        return NULL;
    if (settings->cache) {
        snprintf(path, sizeof path, "%s", settings->cache);
    } else if (!name_users_folder(path)) {
        log_write(log, LOG_WARNING, "no cache: set HOME or XDG_CACHE_HOME, or give --cache");
        return NULL;
    }
    struct stat status;
    struct cache *cache = calloc(1, sizeof *cache);
    if (!cache || !make_folders(path, settings->cache ? 0755 : 0700) ||
        !realpath(path, cache->folder) || stat(cache->folder, &status) != 0) {
        log_write(log, LOG_WARNING, "no cache: can't use %s: %s", path, strerror(errno));
        free(cache);
        return NULL;
    }
    cache->owner = status.st_uid;
    cache->limit_bytes = settings->cache_bytes;
    cache->log = log;
    return cache;
}

void cache_close(struct cache *cache) {
    if (cache)
        ARRAY_FREE(&cache->deletable);
    free(cache);
}

static void name_file(const struct cache *cache, struct hash key, const char *suffix,
                      char path[PATH_SIZE]) {
    char digits[HASH_TEXT_SIZE];
    hash_to_text(key, digits);
    snprintf(path, PATH_SIZE, "%s/%s%s", cache->folder, digits, suffix);
}

static int open_file(int folder, const char *path) {
    return openat(folder, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

static struct served_map *map_file(const struct cache *cache, int file, const char *path,
                                   struct hash key, struct table_cache *tables,
                                   struct problem *problem) {
    struct stat status;
    if (fstat(file, &status) != 0 || !image_file_is_trusted(&status, cache->owner)) {
        problem_set(problem, PROBLEM_DENIED, "another user could have written it");
        return NULL;
    }
    struct image image = {.size = (size_t)status.st_size};
    image.bytes = mmap(NULL, image.size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
    if (image.bytes == MAP_FAILED) {
        problem_set(problem, PROBLEM_INVALID, "%s", image.size ? strerror(errno) : "it is empty");
        return NULL;
    }
    struct served_map *served =
        flag_file_has_magic(image.bytes, image.size)
            ? served_flags_new(flag_file_open(image.bytes, image.size, problem), strdup(path),
                               problem)
            : served_map_new(map_open(image, tables, problem), strdup(path), problem);
    if (!served || hash_equal(served_map_key(served), key))
        return served;
    problem_set(problem, PROBLEM_INVALID, "it is the image of another map");
    served_map_release(served);
    return NULL;
}

struct served_map *cache_find(struct cache *cache, struct hash key, struct table_cache *tables) {
    if (!cache)
        return NULL;
    char path[PATH_SIZE];
    name_file(cache, key, IMAGE_SUFFIX, path);
    int file = open_file(AT_FDCWD, path);
    if (file < 0 && (errno == ENOENT || errno == ENOTDIR))
        return NULL;
    struct problem problem;
    struct served_map *served = NULL;
    if (file < 0) {
        problem_set(&problem, PROBLEM_INVALID, "%s", strerror(errno));
    } else {
        flock(file, LOCK_SH | LOCK_NB);
        futimens(file, NULL);
        served = map_file(cache, file, path, key, tables, &problem);
        close(file);
    }
    if (served)
        return served;
    log_write(cache->log, LOG_WARNING, "cache: rebuilding %s: %s", path, problem.message);
    unlink(path);
    return NULL;
}

static bool is_our_name(const char *name) {
    size_t size = strlen(name) + 1;
    return (size == IMAGE_NAME_SIZE || size == TEMPORARY_NAME_SIZE) &&
           strspn(name, "0123456789abcdef") == KEY_DIGITS &&
           strncmp(name + KEY_DIGITS, IMAGE_SUFFIX, strlen(IMAGE_SUFFIX)) == 0;
}

static bool delete_unless_in_use(DIR *folder, const char *name) {
    int file = open_file(dirfd(folder), name);
    if (file < 0)
        return errno == ENOENT;
    bool in_use = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    bool deleted = !in_use && unlinkat(dirfd(folder), name, 0) == 0;
    close(file);
    return deleted;
}

// A new temporary file is empty until its writer has locked it.
static bool may_be_abandoned(const struct cached_file *file) {
    bool is_new = !file->size && clock_ns(CLOCK_REALTIME) - file->last_used_ns < 60 * NS_PER_S;
    return strlen(file->name) + 1 == TEMPORARY_NAME_SIZE && !is_new;
}

// Returns their bytes in all. Abandoned temporary files are deleted, not listed.
static int64_t list_files(DIR *folder, struct cached_files *files) {
    int64_t total = 0;
    for (const struct dirent *item; (item = readdir(folder));) {
        struct stat status;
        if (!is_our_name(item->d_name) ||
            fstatat(dirfd(folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        struct cached_file file = {"", status.st_size,
                                   status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec};
        memcpy(file.name, item->d_name, strlen(item->d_name));
        if (may_be_abandoned(&file) && delete_unless_in_use(folder, file.name))
            continue;
        total += file.size;
        (void)ARRAY_PUSH(files, file);
    }
    return total;
}

static int latest_first(const void *a, const void *b) {
    const struct cached_file *first = b, *second = a;
    return (first->last_used_ns > second->last_used_ns) -
           (first->last_used_ns < second->last_used_ns);
}

// Deleting an image that is in use would free nothing, and only stop others from sharing it.
static bool make_room(struct cache *cache, int64_t bytes, struct problem *problem) {
    DIR *folder = opendir(cache->folder);
    if (!folder)
        return FAIL(problem, PROBLEM_INVALID, "%s", strerror(errno));
    struct cached_files *files = &cache->deletable;
    if (!cache->is_listed) {
        files->count = 0;
        cache->room_bytes = cache->limit_bytes - list_files(folder, files);
        if (files->count)
            qsort(files->items, files->count, sizeof files->items[0], latest_first);
        cache->is_listed = true;
    }
    while (bytes > cache->room_bytes && bytes <= cache->limit_bytes && files->count) {
        const struct cached_file *oldest = &files->items[--files->count];
        if (oldest->size && delete_unless_in_use(folder, oldest->name))
            cache->room_bytes += oldest->size;
    }
    closedir(folder);
    return bytes <= cache->room_bytes ||
           FAIL(problem, PROBLEM_TOO_LARGE, "it would pass --cache-size");
}

void cache_trim(struct cache *cache) {
    struct problem ignored;
    if (!cache)
        return;
    cache->is_listed = false;
    make_room(cache, 0, &ignored);
}

static bool write_all(int file, struct image image) {
    for (size_t done = 0; done < image.size;) {
        ssize_t written = write(file, (const char *)image.bytes + done, image.size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

// If another service was quicker, its file stays, so that both map the same one.
static bool publish(const char *temporary, const char *path) {
    if (renameat2(AT_FDCWD, temporary, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return true;
    return errno == EEXIST ? unlink(temporary) == 0 : rename(temporary, path) == 0;
}

// There is no fsync(): the checksum catches what a power cut leaves.
static bool write_image(const struct cache *cache, struct hash key, struct image image,
                        struct problem *problem) {
    char temporary[PATH_SIZE], path[PATH_SIZE];
    name_file(cache, key, IMAGE_SUFFIX TEMPORARY_SUFFIX, temporary);
    name_file(cache, key, IMAGE_SUFFIX, path);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return FAIL(problem, PROBLEM_INVALID, "%s", strerror(errno));
    flock(file, LOCK_SH | LOCK_NB);
    bool stored = write_all(file, image) && fchmod(file, 0644) == 0 && publish(temporary, path);
    if (!stored) {
        problem_set(problem, PROBLEM_INVALID, "%s", strerror(errno));
        unlink(temporary);
    }
    close(file);
    return stored;
}

bool cache_store(struct cache *cache, struct hash key, struct image image) {
    if (!cache)
        return false;
    struct problem problem;
    int64_t bytes = (int64_t)image.size;
    if ((bytes <= cache->room_bytes || make_room(cache, bytes, &problem)) &&
        write_image(cache, key, image, &problem)) {
        cache->room_bytes -= bytes;
        return true;
    }
    log_write(cache->log, LOG_WARNING,
              "cache: can't store a map in %s, so it stays in private memory: %s", cache->folder,
              problem.message);
    return false;
}
