#include "common/world/cached_composite.h"

#include <sched.h>

enum { LEAST_LIFETIME = 256, OBJECTS_PER_LIFETIME = 32 };

static void free_entry(struct cache_entry *entry) {
    struct cached_composite *cached = CONTAINER_OF(entry, struct cached_composite, entry);
    composite_clear(&cached->composite);
    quota_free(cached);
}

struct cached_composite *cached_composite_new(struct grid *source, struct composite_key key,
                                              const struct cached_composite *earlier,
                                              const struct cached_composite *sibling,
                                              struct quota *quota, struct problem *problem) {
    struct cached_composite *cached = quota_alloc(quota, sizeof *cached, problem);
    if (!cached || !composite_begin(&cached->composite, source, key.team, key.aspect,
                                    earlier ? &earlier->composite : NULL,
                                    sibling ? &sibling->composite : NULL, quota, problem)) {
        quota_free(cached);
        return NULL;
    }
    cached->entry = (struct cache_entry){1, free_entry, &cached->key, sizeof key, .quota = quota};
    cached->key = key;
    atomic_flag_clear(&cached->is_taken);
    return cached;
}

void cached_composite_release(struct cached_composite *cached) {
    if (cached)
        cache_entry_release(&cached->entry);
}

enum progress cached_composite_build(struct cached_composite *cached, int64_t *budget,
                                     struct problem *problem) {
    if (atomic_load_explicit(&cached->is_built, memory_order_acquire))
        return PROGRESS_DONE;
    if (atomic_flag_test_and_set_explicit(&cached->is_taken, memory_order_acquire)) {
        sched_yield();
        return PROGRESS_PAUSED;
    }
    enum progress progress = composite_build(&cached->composite, budget, problem);
    atomic_store_explicit(&cached->is_built, progress == PROGRESS_DONE, memory_order_release);
    atomic_flag_clear_explicit(&cached->is_taken, memory_order_release);
    return progress;
}

// In edits. A power of two, so that it seldom changes.
static uint64_t lifetime_among(const struct objects *objects) {
    uint64_t lifetime = LEAST_LIFETIME;
    while (lifetime * OBJECTS_PER_LIFETIME < objects_count(objects))
        lifetime *= 2;
    return lifetime;
}

static bool is_outdated(const struct cache_entry *entry, const void *objects) {
    if (entry->free != free_entry)
        return false;
    const struct grid *source =
        CONTAINER_OF(entry, struct cached_composite, entry)->composite.source;
    return !objects ||
           objects_age(objects) - objects_age(source->objects) > lifetime_among(objects);
}

// It looks once in a lifetime.
void cached_composites_drop_outdated(struct cache_set *set, const struct objects *before,
                                     const struct objects *after) {
    uint64_t lifetime = lifetime_among(after);
    if (after ? objects_age(before) / lifetime != objects_age(after) / lifetime : before != NULL)
        cache_set_remove_if(set, is_outdated, after);
}
