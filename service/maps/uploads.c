// Maps queue by size class. Each class has a thread, which starts when it is first needed and
// compiles one map at a time. So a map waits only for others within a few times its size.
#include "service/maps/uploads.h"

#include <assert.h>
#include <string.h>

#include "common/base/list.h"
#include "service/thread.h"

enum { CLASS_COUNT = 5, FIRST_CLASS_BYTES = 1 << 20, CLASS_GROWTH = 8 };

enum content_state { QUEUED, COMPILING, READY, FAILED };

// What identical uploads share. It lives while it has users or is being compiled.
struct content {
    struct hash key;
    size_t bytes; // as estimated, and as counted against the limits
    enum content_state state;
    atomic_bool abandoned;
    struct tiles tiles; // until it is compiled
    struct indexed_profiles index;
    struct served_map *compiled; // if it is ready
    struct problem problem;      // if it failed
    struct list users;
    struct list_node in_all, in_class;
};

struct upload {
    struct served_map served;
    struct uploads *uploads;
    struct content *content;
    struct quota *quota;
    upload_callback *on_done; // NULL after upload_free()
    void *context;
    struct list_node among_users;
};

struct size_class {
    struct uploads *uploads;
    struct list queue;
    pthread_t thread;
    bool started;
};

struct uploads {
    struct indexed_profiles default_index;
    struct compiler *compiler;
    struct layer_pool *layers;
    struct quota *quota;

    pthread_mutex_t lock; // guards the rest, and every content and callback
    pthread_cond_t work;
    struct list contents;
    struct size_class classes[CLASS_COUNT];
    size_t unfinished;
    bool closing;
};

struct uploads *uploads_new(const struct settings *settings, struct compiler *compiler,
                            struct layer_pool *layers) {
    struct uploads *uploads = malloc(sizeof *uploads);
    struct quota *quota =
        quota_new((size_t)settings->upload_bytes, "uploaded maps (--upload-memory)", NULL);
    if (!uploads || !quota) {
        free(uploads);
        quota_release(quota);
        return NULL;
    }
    *uploads = (struct uploads){.default_index = settings_indexed_profiles(settings),
                                .compiler = compiler,
                                .quota = quota,
                                .layers = layers,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .work = PTHREAD_COND_INITIALIZER};
    list_init(&uploads->contents);
    for (struct size_class *class = uploads->classes; class < uploads->classes + CLASS_COUNT;
         class ++) {
        class->uploads = uploads;
        list_init(&class->queue);
    }
    return uploads;
}

void uploads_free(struct uploads *uploads) {
    if (!uploads)
        return;
    pthread_mutex_lock(&uploads->lock);
    uploads->closing = true;
    pthread_cond_broadcast(&uploads->work);
    pthread_mutex_unlock(&uploads->lock);
    for (int i = 0; i < CLASS_COUNT; i++)
        if (uploads->classes[i].started)
            pthread_join(uploads->classes[i].thread, NULL);
    assert(list_is_empty(&uploads->contents));
    pthread_cond_destroy(&uploads->work);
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

static struct size_class *class_for(struct uploads *uploads, size_t bytes) {
    int class = 0;
    for (; bytes > FIRST_CLASS_BYTES && class < CLASS_COUNT - 1; bytes /= CLASS_GROWTH)
        class ++;
    return &uploads->classes[class];
}

static void free_content(struct uploads *uploads, struct content *content) {
    quota_give(uploads->quota, content->bytes);
    served_map_release(content->compiled);
    tiles_free(&content->tiles);
    free(content);
}

static struct served_map *compile(struct uploads *uploads, struct content *content) {
    struct compile_input input = {&content->tiles, content->index.items, content->index.count};
    struct problem *problem = &content->problem;
    struct image image;
    if (!compiler_run(uploads->compiler, &input, "an upload", &content->abandoned, &image, problem))
        return NULL;
    return served_map_new(map_open(image, uploads->layers, problem), NULL, problem);
}

static void announce(struct upload *upload) {
    const struct served_map *compiled = upload->content->compiled;
    if (compiled) {
        upload->served.map = compiled->map;
        upload->served.bare = compiled->bare;
    }
    if (upload->on_done)
        upload->on_done(upload->context);
}

static void finish(struct uploads *uploads, struct content *content, struct served_map *compiled) {
    uploads->unfinished--;
    content->compiled = compiled;
    content->state = compiled ? READY : FAILED;
    tiles_free(&content->tiles);
    for (struct list_node *at = list_first(&content->users); at;
         at = list_after(&content->users, at))
        announce(CONTAINER_OF(at, struct upload, among_users));
    if (content->abandoned)
        free_content(uploads, content);
}

static void *run_class(void *argument) {
    struct size_class *class = argument;
    struct uploads *uploads = class->uploads;
    lower_thread_priority();
    pthread_mutex_lock(&uploads->lock);
    while (!uploads->closing) {
        struct list_node *next = list_take(&class->queue);
        if (!next) {
            pthread_cond_wait(&uploads->work, &uploads->lock);
            continue;
        }
        struct content *content = CONTAINER_OF(next, struct content, in_class);
        content->state = COMPILING;
        pthread_mutex_unlock(&uploads->lock);
        struct served_map *compiled = compile(uploads, content);
        pthread_mutex_lock(&uploads->lock);
        finish(uploads, content, compiled);
    }
    pthread_mutex_unlock(&uploads->lock);
    return NULL;
}

// The key alone is not enough: a client could forge one, to give another client the wrong map.
static bool has_tiles(const struct content *content, const struct tiles *tiles) {
    const struct tiles *own =
        content->compiled ? map_tiles(content->compiled->map) : &content->tiles;
    return memcmp(&own->bounds, &tiles->bounds, sizeof own->bounds) == 0 &&
           memcmp(own->cells, tiles->cells, tiles_count(tiles)) == 0;
}

static struct content *find_content(struct uploads *uploads, const struct content *wanted) {
    const struct list *all = &uploads->contents;
    for (struct list_node *at = list_first(all); at; at = list_after(all, at)) {
        struct content *content = CONTAINER_OF(at, struct content, in_all);
        if (hash_equal(content->key, wanted->key) && content->state != FAILED &&
            has_tiles(content, &wanted->tiles))
            return content;
    }
    return NULL;
}

// Queues a copy of `wanted`, which takes its cells.
static struct content *add_content(struct uploads *uploads, struct content *wanted,
                                   struct problem *problem) {
    struct size_class *class = class_for(uploads, wanted->bytes);
    if (!class->started)
        class->started = thread_start(&class->thread, "wend-compile", run_class, class, problem);
    if (!class->started || !quota_take(uploads->quota, wanted->bytes, problem))
        return NULL;
    struct content *content = malloc(sizeof *content);
    if (!content) {
        quota_give(uploads->quota, wanted->bytes);
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    *content = *wanted;
    wanted->tiles.cells = NULL;
    list_init(&content->users);
    list_prepend(&uploads->contents, &content->in_all);
    list_append(&class->queue, &content->in_class);
    uploads->unfinished++;
    pthread_cond_broadcast(&uploads->work);
    return content;
}

// Makes the upload a user of a content like `wanted`, and charges its quota.
static bool join(struct upload *upload, struct content *wanted, struct problem *problem) {
    struct uploads *uploads = upload->uploads;
    if (!quota_take(upload->quota, wanted->bytes, problem))
        return false;
    pthread_mutex_lock(&uploads->lock);
    struct content *content = find_content(uploads, wanted);
    if (content || (content = add_content(uploads, wanted, problem))) {
        upload->content = content;
        list_append(&content->users, &upload->among_users);
        if (content->state == READY)
            announce(upload);
    }
    pthread_mutex_unlock(&uploads->lock);
    if (content)
        quota_retain(upload->quota);
    else
        quota_give(upload->quota, wanted->bytes);
    return content;
}

// Returns whether the caller must free the content. One that is being compiled is left to its
// class.
static bool leave(struct upload *upload) {
    struct uploads *uploads = upload->uploads;
    struct content *content = upload->content;
    list_remove(&upload->among_users);
    if (!list_is_empty(&content->users))
        return false;
    list_remove(&content->in_all);
    content->abandoned = true;
    if (content->state == QUEUED) {
        list_remove(&content->in_class);
        uploads->unfinished--;
    }
    return content->state != COMPILING;
}

static void destroy_upload(struct served_map *served) {
    struct upload *upload = CONTAINER_OF(served, struct upload, served);
    quota_give(upload->quota, upload->content->bytes);
    quota_release(upload->quota);
    pthread_mutex_lock(&upload->uploads->lock);
    bool was_last = leave(upload);
    pthread_mutex_unlock(&upload->uploads->lock);
    if (was_last)
        free_content(upload->uploads, upload->content);
    free(upload);
}

struct upload *upload_start(struct uploads *uploads, struct tiles *tiles,
                            const struct indexed_profiles *index, struct quota *quota,
                            upload_callback *on_done, void *context, struct problem *problem) {
    index = index ? index : &uploads->default_index;
    struct compile_input input = {tiles, index->items, index->count};
    struct content wanted = {.key = compile_key(&input),
                             .bytes = compile_estimate_size(&input),
                             .tiles = *tiles,
                             .index = *index};
    tiles->cells = NULL;
    struct upload *upload = malloc(sizeof *upload);
    if (upload)
        *upload = (struct upload){.served = {.owners = 1, .destroy = destroy_upload},
                                  .uploads = uploads,
                                  .quota = quota,
                                  .on_done = on_done,
                                  .context = context};
    bool joined = upload ? join(upload, &wanted, problem) : FAIL_NO_MEMORY(problem);
    tiles_free(&wanted.tiles);
    if (joined)
        return upload;
    free(upload);
    return NULL;
}

bool upload_is_done(struct upload *upload) {
    pthread_mutex_lock(&upload->uploads->lock);
    bool done = upload->content->state >= READY;
    pthread_mutex_unlock(&upload->uploads->lock);
    return done;
}

struct served_map *upload_result(struct upload *upload, struct problem *problem) {
    if (upload->served.map)
        return served_map_retain(&upload->served);
    *problem = upload->content->problem;
    return NULL;
}

void upload_free(struct upload *upload) {
    if (!upload)
        return;
    pthread_mutex_lock(&upload->uploads->lock);
    upload->on_done = NULL;
    pthread_mutex_unlock(&upload->uploads->lock);
    served_map_release(&upload->served);
}
