// Maps queue by size class. Each class has a thread, which starts when it is first needed, and does
// all that takes time by a map's size: hashing, comparing, compiling and unmapping. It serves the
// connections by start-time fair queueing, as the workers do, and counts work in tiles.
#include "service/maps/uploads.h"

#include <assert.h>
#include <string.h>

#include "common/base/hash_table.h"
#include "common/base/heap.h"
#include "common/base/list.h"
#include "common/grid/map_passages.h"
#include "service/thread.h"

enum { FIRST_CLASS_TILES = 1 << 14, CLASS_GROWTH = 8, TILES_PER_PASSAGE = 64 };

enum upload_state { UPLOAD_FILLING, UPLOAD_QUEUED, UPLOAD_COMPILING, UPLOAD_DONE };

// A compiled map, which identical uploads share. They are in one class, so they never race.
struct content {
    struct served_map *compiled;
    struct size_class *size_class;
    size_t bytes; // as estimated, and as counted against the limit over all connections
    size_t users;
    struct hash_node by_key;
    struct list_node in_unused;
};

struct upload {
    struct served_map served;
    struct uploads *uploads;
    struct uploader *uploader;
    struct quota *quota;            // the uploader's
    size_t own_bytes, shared_bytes; // that it holds of that, and of the limit over all
    struct tiles tiles;             // until it is done
    struct passage_list passages;   // likewise
    struct indexed_profiles index;
    struct content *content; // once it is done, unless it has failed
    struct problem problem;

    enum upload_state state;
    struct size_class *size_class;
    struct heap_node by_start;
    atomic_bool is_abandoned;
};

struct size_class {
    struct uploads *uploads;
    struct heap queue;  // uploads, by their uploader's `used` before them
    int64_t last_start; // the key of the last one taken from there
    struct list unused; // contents to be freed
    pthread_t thread;
    bool has_thread;
};

struct uploads {
    bool builds_tables;
    struct compiler *compiler;
    struct table_cache *tables;
    struct quota *quota;

    pthread_mutex_t lock; // guards the rest, each upload's state and each content's users
    pthread_cond_t work_due;
    struct hash_table contents;
    struct size_class classes[UPLOAD_SIZE_CLASSES];
    size_t unfinished;
    bool is_closing;
};

// Memory.

static bool hold_own(struct upload *upload, size_t bytes, struct problem *problem) {
    assert(bytes >= upload->own_bytes);
    return quota_resize(upload->quota, &upload->own_bytes, bytes, problem);
}

// Call it after hold_own().
static bool hold_shared(struct upload *upload, size_t bytes, struct problem *problem) {
    if (!quota_take_for(upload->uploads->quota, bytes - upload->shared_bytes,
                        MAX(quota_used(upload->quota), bytes), problem))
        return false;
    upload->shared_bytes = bytes;
    return true;
}

static void free_tiles(struct upload *upload) {
    tiles_free(&upload->tiles);
    ARRAY_FREE(&upload->passages);
    quota_give(upload->uploads->quota, upload->shared_bytes);
    upload->shared_bytes = 0;
}

static void release_content(struct uploads *uploads, struct content *content) {
    pthread_mutex_lock(&uploads->lock);
    assert(content->users > 0);
    if (--content->users == 0) {
        quota_give(uploads->quota, content->bytes);
        hash_table_remove(&uploads->contents, &content->by_key);
        list_append(&content->size_class->unused, &content->in_unused);
        pthread_cond_broadcast(&uploads->work_due);
    }
    pthread_mutex_unlock(&uploads->lock);
}

static void destroy_upload(struct served_map *served) {
    struct upload *upload = CONTAINER_OF(served, struct upload, served);
    free_tiles(upload);
    quota_give(upload->quota, upload->own_bytes);
    quota_release(upload->quota);
    if (upload->content)
        release_content(upload->uploads, upload->content);
    free(upload);
}

// A class's thread.

// The key alone is not enough: a client could forge one, to give another client the wrong map.
static bool has_tiles(const struct content *content, const struct tiles *tiles) {
    const struct tiles *own = map_tiles(content->compiled->map);
    const struct terrain_table *terrains = &tiles->terrains;
    return memcmp(&own->bounds, &tiles->bounds, sizeof own->bounds) == 0 &&
           own->terrains.count == terrains->count &&
           memcmp(own->terrains.terrains, terrains->terrains,
                  terrains->count * sizeof(struct terrain)) == 0 &&
           memcmp(own->cells, tiles->cells, tiles_count(tiles)) == 0 &&
           tiles_passage_count(own) == tiles_passage_count(tiles) &&
           (!own->passages || memcmp(own->passages->items, tiles->passages->items,
                                     own->passages->count * sizeof(struct passage)) == 0);
}

static struct content *share_content(const struct upload *upload, struct hash key) {
    struct uploads *uploads = upload->uploads;
    pthread_mutex_lock(&uploads->lock);
    struct hash_node *node = hash_table_find(&uploads->contents, key.low);
    struct content *content = node ? CONTAINER_OF(node, struct content, by_key) : NULL;
    if (content)
        content->users++;
    pthread_mutex_unlock(&uploads->lock);
    if (!content ||
        (hash_equal(served_map_key(content->compiled), key) && has_tiles(content, &upload->tiles)))
        return content;
    release_content(uploads, content);
    return NULL;
}

static struct content *compile_content(struct upload *upload, const struct compile_input *input,
                                       struct hash key) {
    struct uploads *uploads = upload->uploads;
    struct problem *problem = &upload->problem;
    struct image image;
    if (!hold_shared(upload, upload->own_bytes, problem) ||
        !compiler_run(uploads->compiler, input, "an upload", &upload->is_abandoned, &image,
                      problem))
        return NULL;
    struct served_map *compiled =
        served_map_new(map_open(image, uploads->tables, problem), NULL, problem);
    struct content *content = compiled ? malloc(sizeof *content) : NULL;
    if (!content) {
        if (compiled)
            (void)FAIL_NO_MEMORY(problem);
        served_map_release(compiled);
        return NULL;
    }
    *content = (struct content){.compiled = compiled,
                                .size_class = upload->size_class,
                                .bytes = upload->shared_bytes,
                                .users = 1};
    upload->shared_bytes = 0;
    pthread_mutex_lock(&uploads->lock);
    (void)hash_table_add(&uploads->contents, &content->by_key, key.low); // else it is not shared
    pthread_mutex_unlock(&uploads->lock);
    return content;
}

static void find_or_compile(struct upload *upload) {
    struct compile_input input = {&upload->tiles, upload->index.items, upload->index.count};
    bool has_passages = tiles_borrow_passages(&upload->tiles, upload->passages.items,
                                              upload->passages.count, &upload->problem);
    size_t bytes = compile_estimate_size(&input);
    if (has_passages && hold_own(upload, MAX(bytes, upload->own_bytes), &upload->problem)) {
        struct hash key = compile_key(&input);
        struct content *content = share_content(upload, key);
        upload->content = content ? content : compile_content(upload, &input, key);
    }
    if (upload->content) {
        upload->served.map = upload->content->compiled->map;
        upload->served.bare = upload->content->compiled->bare;
    }
    free_tiles(upload);
}

// These two are called and return with the lock held.

static void serve_next(struct size_class *size_class) {
    struct uploads *uploads = size_class->uploads;
    struct upload *upload = CONTAINER_OF(size_class->queue.items[0].node, struct upload, by_start);
    size_class->last_start = size_class->queue.items[0].key;
    heap_remove(&size_class->queue, &upload->by_start);
    upload->state = UPLOAD_COMPILING;
    pthread_mutex_unlock(&uploads->lock);
    find_or_compile(upload);
    pthread_mutex_lock(&uploads->lock);
    upload->state = UPLOAD_DONE;
    if (upload->is_abandoned) {
        pthread_mutex_unlock(&uploads->lock);
        served_map_release(&upload->served);
        pthread_mutex_lock(&uploads->lock);
    } else {
        upload->uploader->on_done(upload->uploader->context);
    }
    uploads->unfinished--;
}

static void free_unused(struct size_class *size_class) {
    struct content *content =
        CONTAINER_OF(list_take(&size_class->unused), struct content, in_unused);
    pthread_mutex_unlock(&size_class->uploads->lock);
    served_map_release(content->compiled);
    free(content);
    pthread_mutex_lock(&size_class->uploads->lock);
}

static void *serve_class(void *argument) {
    struct size_class *size_class = argument;
    struct uploads *uploads = size_class->uploads;
    thread_lower_priority();
    pthread_mutex_lock(&uploads->lock);
    for (;;) {
        if (!list_is_empty(&size_class->unused))
            free_unused(size_class);
        else if (size_class->queue.count)
            serve_next(size_class);
        else if (!uploads->is_closing)
            pthread_cond_wait(&uploads->work_due, &uploads->lock);
        else
            break;
    }
    pthread_mutex_unlock(&uploads->lock);
    return NULL;
}

// One upload.

struct upload *upload_new(struct uploads *uploads, struct uploader *uploader, struct rect bounds,
                          const struct terrain_table *terrains, struct problem *problem) {
    struct upload *upload = malloc(sizeof *upload);
    if (!upload) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    *upload = (struct upload){.served = {.owners = 1, .destroy = destroy_upload},
                              .uploads = uploads,
                              .uploader = uploader,
                              .quota = quota_retain(uploader->quota)};
    upload->tiles = (struct tiles){.bounds = bounds, .terrains = *terrains};
    size_t bytes = tiles_count(&upload->tiles);
    // Not tiles_init(), as zeroing the cells would take the time of many slices.
    if (hold_own(upload, bytes, problem) && hold_shared(upload, bytes, problem) &&
        ((upload->tiles.cells = malloc(bytes)) || FAIL_NO_MEMORY(problem)))
        return upload;
    upload_free(upload);
    return NULL;
}

struct tiles *upload_tiles(struct upload *upload) {
    assert(upload->state == UPLOAD_FILLING);
    return &upload->tiles;
}

bool upload_reserve_passages(struct upload *upload, size_t count, struct problem *problem) {
    assert(upload->state == UPLOAD_FILLING && !upload->passages.count);
    size_t bytes = upload->own_bytes + count * MAP_PASSAGE_BYTES;
    if (!hold_own(upload, bytes, problem) || !hold_shared(upload, bytes, problem))
        return false;
    if (!ARRAY_RESERVE(&upload->passages, count))
        return FAIL_NO_MEMORY(problem);
    upload->passages.count = count;
    return true;
}

struct passage *upload_passages(struct upload *upload) {
    assert(upload->state == UPLOAD_FILLING);
    return upload->passages.items;
}

static int class_of(size_t work) {
    int size_class = 0;
    for (; work > FIRST_CLASS_TILES && size_class < UPLOAD_SIZE_CLASSES - 1; work /= CLASS_GROWTH)
        size_class++;
    return size_class;
}

bool upload_submit(struct upload *upload, const struct indexed_profiles *index,
                   struct problem *problem) {
    struct uploads *uploads = upload->uploads;
    assert(upload->state == UPLOAD_FILLING);
    if (index && uploads->builds_tables)
        upload->index = *index;
    size_t work = tiles_count(&upload->tiles) * MAX(upload->index.count, 1) +
                  upload->passages.count * TILES_PER_PASSAGE;
    struct size_class *size_class = upload->size_class = &uploads->classes[class_of(work)];
    int64_t *used = &upload->uploader->used[class_of(work)];

    pthread_mutex_lock(&uploads->lock);
    if (!size_class->has_thread)
        size_class->has_thread =
            thread_start(&size_class->thread, "wend-compile", serve_class, size_class, problem);
    bool is_queued =
        size_class->has_thread &&
        (ARRAY_RESERVE(&size_class->queue, size_class->queue.count + 1) || FAIL_NO_MEMORY(problem));
    if (is_queued) {
        int64_t start = MAX(*used, size_class->last_start);
        *used = start + (int64_t)work;
        heap_set(&size_class->queue, &upload->by_start, start);
        upload->state = UPLOAD_QUEUED;
        uploads->unfinished++;
        pthread_cond_broadcast(&uploads->work_due);
    }
    pthread_mutex_unlock(&uploads->lock);
    return is_queued;
}

bool upload_is_done(struct upload *upload) {
    pthread_mutex_lock(&upload->uploads->lock);
    bool is_done = upload->state == UPLOAD_DONE;
    pthread_mutex_unlock(&upload->uploads->lock);
    return is_done;
}

struct served_map *upload_result(struct upload *upload, struct problem *problem) {
    if (upload->content)
        return served_map_retain(&upload->served);
    *problem = upload->problem;
    return NULL;
}

// One that is being compiled is left to its class's thread.
void upload_free(struct upload *upload) {
    if (!upload)
        return;
    struct uploads *uploads = upload->uploads;
    pthread_mutex_lock(&uploads->lock);
    bool is_compiling = upload->state == UPLOAD_COMPILING;
    upload->is_abandoned = true;
    if (upload->state == UPLOAD_QUEUED) {
        heap_remove(&upload->size_class->queue, &upload->by_start);
        uploads->unfinished--;
    }
    pthread_mutex_unlock(&uploads->lock);
    if (!is_compiling)
        served_map_release(&upload->served);
}

// All of them.

struct uploads *uploads_new(const struct settings *settings, struct compiler *compiler,
                            struct table_cache *tables) {
    struct uploads *uploads = malloc(sizeof *uploads);
    struct quota *quota =
        quota_new_shared((size_t)settings->upload_bytes, "uploaded maps (--upload-memory)");
    if (!uploads || !quota) {
        free(uploads);
        quota_release(quota);
        return NULL;
    }
    *uploads = (struct uploads){.builds_tables = settings_indexed_profiles(settings).count > 0,
                                .compiler = compiler,
                                .quota = quota,
                                .tables = tables,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .work_due = PTHREAD_COND_INITIALIZER};
    for (int i = 0; i < UPLOAD_SIZE_CLASSES; i++) {
        uploads->classes[i].uploads = uploads;
        list_init(&uploads->classes[i].unused);
    }
    return uploads;
}

void uploads_free(struct uploads *uploads) {
    if (!uploads)
        return;
    pthread_mutex_lock(&uploads->lock);
    uploads->is_closing = true;
    pthread_cond_broadcast(&uploads->work_due);
    pthread_mutex_unlock(&uploads->lock);
    for (int i = 0; i < UPLOAD_SIZE_CLASSES; i++) {
        if (uploads->classes[i].has_thread)
            pthread_join(uploads->classes[i].thread, NULL);
        ARRAY_FREE(&uploads->classes[i].queue);
    }
    assert(uploads->contents.count == 0 && uploads->unfinished == 0);
    hash_table_free(&uploads->contents);
    pthread_cond_destroy(&uploads->work_due);
    pthread_mutex_destroy(&uploads->lock);
    quota_release(uploads->quota);
    free(uploads);
}

size_t uploads_memory(const struct uploads *uploads) {
    return quota_used(uploads->quota);
}

size_t uploads_unfinished(struct uploads *uploads) {
    pthread_mutex_lock(&uploads->lock);
    size_t count = uploads->unfinished;
    pthread_mutex_unlock(&uploads->lock);
    return count;
}
