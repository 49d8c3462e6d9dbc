#include "service/session/workspace.h"

#include <pthread.h>

#include "common/base/clock.h"
#include "common/base/quota.h"

enum {
    SPARE_SHARE = 4,      // spare workspaces hold at most a quarter of the limit
    INHERITED_SHARE = 64, // more than this from earlier searches may be why one is refused
    UNUSED_S = 10,
    SMALL_BYTES = 16 << 20, // the last one used is kept for good, if it is no larger than this
};

struct workspace_pool {
    struct quota *quota;
    size_t limit_bytes;

    pthread_mutex_t lock; // guards the rest
    struct list spares;   // the last one used is first
    size_t spare_bytes;
};

static void workspace_free(struct workspace *workspace) {
    flag_answer_free(&workspace->flag_answer);
    solver_free(workspace->solver);
    msgpack_zone_free(workspace->zone);
    quota_give(workspace->pool->quota, workspace->counted_bytes);
    free(workspace);
}

static struct workspace *workspace_new(struct workspace_pool *pool) {
    struct workspace *workspace = calloc(1, sizeof *workspace);
    if (!workspace)
        return NULL;
    workspace->pool = pool;
    workspace->zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    workspace->solver = solver_new();
    if (workspace->zone && workspace->solver)
        return workspace;
    workspace_free(workspace);
    return NULL;
}

void workspace_clear(struct workspace *workspace) {
    solver_end(workspace->solver);
    msgpack_zone_clear(workspace->zone);
    workspace->zone_bytes = 0;
}

struct workspace_pool *workspace_pool_new(size_t limit_bytes) {
    struct workspace_pool *pool = malloc(sizeof *pool);
    struct quota *quota = quota_new_shared(limit_bytes, "searches (--search-memory)");
    if (!pool || !quota) {
        free(pool);
        quota_release(quota);
        return NULL;
    }
    *pool = (struct workspace_pool){
        .quota = quota, .limit_bytes = limit_bytes, .lock = PTHREAD_MUTEX_INITIALIZER};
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
        pool->spare_bytes -= spare->counted_bytes;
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

static bool recount(struct workspace *workspace, struct problem *problem) {
    struct quota *quota = workspace->pool->quota;
    size_t before = workspace->counted_bytes;
    size_t now = sizeof *workspace + workspace->zone_bytes + solver_memory(workspace->solver);
    if (now < before)
        quota_give(quota, before - now);
    else if (now > before && !quota_take_for(quota, now - before, now, problem))
        return false;
    workspace->counted_bytes = now;
    return true;
}

bool workspace_count_memory(struct workspace *workspace, struct problem *problem) {
    if (recount(workspace, problem))
        return true;
    free_spares(workspace->pool);
    workspace->was_refused = !recount(workspace, problem);
    if (workspace->was_refused &&
        workspace->inherited_bytes > workspace->pool->limit_bytes / INHERITED_SHARE)
        problem->code = PROBLEM_BUSY;
    return !workspace->was_refused;
}

static bool add_spare(struct workspace_pool *pool, struct workspace *workspace, int64_t now) {
    workspace->inherited_bytes = workspace->counted_bytes;
    workspace->used_ns = now;
    pthread_mutex_lock(&pool->lock);
    bool has_room = pool->spare_bytes + workspace->counted_bytes <= pool->limit_bytes / SPARE_SHARE;
    if (has_room) {
        list_prepend(&pool->spares, &workspace->node);
        pool->spare_bytes += workspace->counted_bytes;
    }
    pthread_mutex_unlock(&pool->lock);
    return has_room;
}

void workspace_pool_put(struct workspace *workspace, int64_t now) {
    struct problem ignored;
    if (workspace && (workspace->was_refused || !recount(workspace, &ignored) ||
                      !add_spare(workspace->pool, workspace, now)))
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
