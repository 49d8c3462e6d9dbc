#include "service/session/workspace.h"

#include <pthread.h>

#include "common/base/clock.h"

enum {
    SPARE_SHARE = 4, // spare workspaces hold at most a quarter of the limit
    UNUSED_S = 10,
    SMALL_BYTES = 16 << 20, // the last one used is kept for good, if it is no larger than this
};

struct workspace_pool {
    struct quota *quota;
    size_t most_spare_bytes;

    pthread_mutex_t lock; // guards the rest
    struct list spares;   // the last one used is first
    size_t spare_bytes;
};

static void workspace_free(struct workspace *workspace) {
    flag_answer_free(&workspace->flag_answer);
    solver_free(workspace->solver);
    msgpack_zone_free(workspace->zone);
    quota_release(workspace->quota);
    free(workspace);
}

static struct workspace *workspace_new(struct workspace_pool *pool) {
    struct workspace *workspace = calloc(1, sizeof *workspace);
    if (!workspace)
        return NULL;
    workspace->pool = pool;
    workspace->quota = quota_new(SIZE_MAX, "one search", pool->quota);
    workspace->zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    workspace->solver = solver_new();
    if (workspace->quota && workspace->zone && workspace->solver)
        return workspace;
    workspace_free(workspace);
    return NULL;
}

bool workspace_count_zone(struct workspace *workspace, size_t bytes, struct problem *problem) {
    if (bytes <= MSGPACK_ZONE_CHUNK_SIZE) // which it has in any case
        return true;
    if (!quota_take(workspace->quota, bytes, problem))
        return false;
    workspace->zone_bytes += bytes;
    return true;
}

void workspace_clear(struct workspace *workspace) {
    solver_end(workspace->solver);
    msgpack_zone_clear(workspace->zone);
    if (workspace->zone_bytes)
        quota_give(workspace->quota, workspace->zone_bytes);
    workspace->zone_bytes = 0;
}

size_t workspace_memory(const struct workspace *workspace) {
    return sizeof *workspace + workspace->zone_bytes + solver_memory(workspace->solver);
}

struct workspace_pool *workspace_pool_new(size_t limit_bytes) {
    struct workspace_pool *pool = malloc(sizeof *pool);
    struct quota *quota = quota_new_shared(limit_bytes, "searches (--search-memory)");
    if (!pool || !quota) {
        free(pool);
        quota_release(quota);
        return NULL;
    }
    *pool = (struct workspace_pool){.quota = quota,
                                    .most_spare_bytes = limit_bytes / SPARE_SHARE,
                                    .lock = PTHREAD_MUTEX_INITIALIZER};
    list_init(&pool->spares);
    return pool;
}

static struct workspace *workspace_of(struct list_node *node) {
    return node ? CONTAINER_OF(node, struct workspace, node) : NULL;
}

// Under the lock. `spare` may be NULL.
static struct workspace *take_out(struct workspace_pool *pool, struct workspace *spare) {
    if (spare) {
        list_remove(&spare->node);
        pool->spare_bytes -= spare->spare_bytes;
    }
    return spare;
}

static struct workspace *take_spare(struct workspace_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    struct workspace *spare = take_out(pool, workspace_of(list_first(&pool->spares)));
    pthread_mutex_unlock(&pool->lock);
    return spare;
}

static void free_spares(struct workspace_pool *pool) {
    for (struct workspace *spare; (spare = take_spare(pool));)
        workspace_free(spare);
}

void workspace_pool_free(struct workspace_pool *pool) {
    if (!pool)
        return;
    free_spares(pool);
    quota_release(pool->quota);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

struct workspace *workspace_pool_take(struct workspace_pool *pool) {
    struct workspace *spare = take_spare(pool);
    return spare ? spare : workspace_new(pool);
}

void workspace_pool_put(struct workspace *workspace, int64_t now) {
    if (!workspace)
        return;
    struct workspace_pool *pool = workspace->pool;
    workspace->spare_bytes = workspace_memory(workspace);
    workspace->used_ns = now;
    pthread_mutex_lock(&pool->lock);
    bool is_kept = !workspace->was_refused &&
                   pool->spare_bytes + workspace->spare_bytes <= pool->most_spare_bytes;
    if (is_kept) {
        list_prepend(&pool->spares, &workspace->node);
        pool->spare_bytes += workspace->spare_bytes;
    }
    pthread_mutex_unlock(&pool->lock);
    if (is_kept)
        return;
    if (workspace->was_refused)
        free_spares(pool);
    workspace_free(workspace);
}

// Under the lock: when the one that has gone unused for longest is to be freed.
static int64_t next_trim_ns(const struct workspace_pool *pool) {
    const struct workspace *oldest = workspace_of(list_last(&pool->spares));
    if (!oldest || (&oldest->node == list_first(&pool->spares) && pool->spare_bytes <= SMALL_BYTES))
        return NEVER_NS;
    return oldest->used_ns + UNUSED_S * NS_PER_S;
}

int64_t workspace_pool_trim(struct workspace_pool *pool, int64_t now) {
    for (;;) {
        pthread_mutex_lock(&pool->lock);
        int64_t due_ns = next_trim_ns(pool);
        struct workspace *unused =
            due_ns <= now ? take_out(pool, workspace_of(list_last(&pool->spares))) : NULL;
        pthread_mutex_unlock(&pool->lock);
        if (!unused)
            return due_ns;
        workspace_free(unused);
    }
}
