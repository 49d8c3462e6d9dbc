// Eviction is by CLOCK: it looks at the head of a list, and sends what must stay to the tail.
#include "common/cache/table_cache.h"

#include <assert.h>
#include <stdalign.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/hash_table.h"
#include "common/base/prefetch.h"
#include "common/base/random.h"

#define INDEX_IDLE_NS (5 * NS_PER_S)
#define LAYER_IDLE_NS NS_PER_S // others go only if no such layer comes up
enum { EVICTION_LOOKS = 32 };

struct table_cache {
    struct quota *quota;
    size_t limit;
    _Atomic uint64_t events[TABLE_EVENT_COUNT];
    _Atomic uint64_t random; // 0 unless it is randomized

    pthread_mutex_t lock; // guards what follows, and the owners of shared tables
    struct list entries[CACHE_KIND_COUNT];
    size_t entry_counts[CACHE_KIND_COUNT];
    struct hash_table shared;
};

struct table_cache *table_cache_new(size_t limit_bytes) {
    struct table_cache *cache = calloc(1, sizeof *cache);
    if (!cache || !(cache->quota = quota_new(limit_bytes, "search tables", NULL))) {
        free(cache);
        return NULL;
    }
    cache->limit = limit_bytes;
    pthread_mutex_init(&cache->lock, NULL);
    for (int kind = 0; kind < CACHE_KIND_COUNT; kind++)
        list_init(&cache->entries[kind]);
    return cache;
}

void table_cache_free(struct table_cache *cache) {
    if (!cache)
        return;
    assert(!cache->entry_counts[CACHE_LAYERS] && !cache->entry_counts[CACHE_INDEXES]);
    assert(!cache->shared.count && !quota_used(cache->quota));
    hash_table_free(&cache->shared);
    pthread_mutex_destroy(&cache->lock);
    quota_release(cache->quota);
    free(cache);
}

void cache_entry_release(struct cache_entry *entry) {
    if (entry && refcount_release(&entry->owners))
        entry->free(entry);
}

void cache_set_init(struct cache_set *set, struct table_cache *cache, enum cache_kind kind) {
    *set = (struct cache_set){.cache = cache, .kind = kind};
    pthread_mutex_init(&set->lock, NULL);
    list_init(&set->entries);
}

static struct cache_entry *entry_in_set(struct list_node *node) {
    return node ? CONTAINER_OF(node, struct cache_entry, in_set) : NULL;
}

// Under both locks. The caller releases the entry after them, since freeing it may take either.
static void unlist(struct cache_entry *entry) {
    list_remove(&entry->in_set);
    list_remove(&entry->in_cache);
    entry->set->count--;
    entry->set->cache->entry_counts[entry->set->kind]--;
}

void cache_set_remove_if(struct cache_set *set,
                         bool (*is_unwanted)(const struct cache_entry *entry, const void *context),
                         const void *context) {
    struct cache_entry *removed[MAX_SET_ENTRIES];
    size_t count = 0;
    pthread_mutex_lock(&set->cache->lock);
    pthread_mutex_lock(&set->lock);
    for (struct cache_entry *entry = entry_in_set(list_first(&set->entries)), *next; entry;
         entry = next) {
        next = entry_in_set(list_after(&set->entries, &entry->in_set));
        if (is_unwanted(entry, context))
            unlist(removed[count++] = entry);
    }
    pthread_mutex_unlock(&set->lock);
    pthread_mutex_unlock(&set->cache->lock);
    while (count)
        cache_entry_release(removed[--count]);
}

static bool is_any(const struct cache_entry *entry, const void *context) {
    (void)entry, (void)context;
    return true;
}

void cache_set_destroy(struct cache_set *set) {
    cache_set_remove_if(set, is_any, NULL);
    pthread_mutex_destroy(&set->lock);
}

static struct cache_entry *find_locked(struct cache_set *set, const void *key, size_t key_size) {
    struct cache_entry *entry = entry_in_set(list_first(&set->entries));
    while (entry && (entry->key_size != key_size || memcmp(entry->key, key, key_size) != 0))
        entry = entry_in_set(list_after(&set->entries, &entry->in_set));
    return entry;
}

static void use_locked(struct cache_set *set, struct cache_entry *entry) {
    refcount_retain(&entry->owners);
    entry->used_ns = clock_ns(CLOCK_MONOTONIC_COARSE);
    list_remove(&entry->in_set);
    list_prepend(&set->entries, &entry->in_set);
}

// Evicts one of the next `looks` entries that counts against `quota` and has been idle that long.
static bool evict(struct table_cache *cache, enum cache_kind kind, const struct quota *quota,
                  int64_t idle_ns, size_t looks) {
    int64_t latest_ns = clock_ns(CLOCK_MONOTONIC_COARSE) - idle_ns;
    struct cache_entry *evicted = NULL;
    pthread_mutex_lock(&cache->lock);
    for (looks = MIN(looks, cache->entry_counts[kind]); looks && !evicted; looks--) {
        struct list_node *node = list_take(&cache->entries[kind]);
        list_append(&cache->entries[kind], node);
        struct cache_entry *entry = CONTAINER_OF(node, struct cache_entry, in_cache);
        pthread_mutex_lock(&entry->set->lock);
        if (entry->owners == 1 && (!idle_ns || entry->used_ns <= latest_ns) &&
            quota_is_within(entry->quota, quota))
            unlist(evicted = entry);
        pthread_mutex_unlock(&entry->set->lock);
    }
    pthread_mutex_unlock(&cache->lock);
    if (!evicted)
        return false;
    table_cache_count(cache, TABLE_EVICTION);
    cache_entry_release(evicted);
    return true;
}

struct cache_entry *cache_set_find(struct cache_set *set, const void *key, size_t key_size) {
    if (table_cache_decide(set->cache, false, 50))
        evict(set->cache, set->kind, NULL, 0, EVICTION_LOOKS);
    pthread_mutex_lock(&set->lock);
    struct cache_entry *entry = find_locked(set, key, key_size);
    if (entry)
        use_locked(set, entry);
    pthread_mutex_unlock(&set->lock);
    return entry;
}

struct cache_entry *cache_set_find_sibling(struct cache_set *set, const void *key, size_t key_size,
                                           size_t shared_size) {
    pthread_mutex_lock(&set->lock);
    struct cache_entry *entry = entry_in_set(list_first(&set->entries));
    while (entry && (entry->key_size != key_size || memcmp(entry->key, key, shared_size) != 0 ||
                     memcmp(entry->key, key, key_size) == 0))
        entry = entry_in_set(list_after(&set->entries, &entry->in_set));
    if (entry)
        refcount_retain(&entry->owners);
    pthread_mutex_unlock(&set->lock);
    return entry;
}

// A query can do without an index, so one that is in use stays, and the newcomer is left out.
static bool may_displace(const struct cache_set *set, const struct cache_entry *entry) {
    return set->kind == CACHE_LAYERS ||
           entry->used_ns <= clock_ns(CLOCK_MONOTONIC_COARSE) - INDEX_IDLE_NS;
}

void cache_set_put(struct cache_set *set, struct cache_entry *entry) {
    assert(!entry->set);
    struct table_cache *cache = set->cache;
    pthread_mutex_lock(&cache->lock);
    pthread_mutex_lock(&set->lock);
    struct cache_entry *replaced = find_locked(set, entry->key, entry->key_size);
    struct cache_entry *oldest = entry_in_set(list_last(&set->entries));
    if (!replaced && set->count == MAX_SET_ENTRIES && may_displace(set, oldest)) {
        replaced = oldest;
        table_cache_count(cache, TABLE_EVICTION);
    }
    if (replaced)
        unlist(replaced);
    if (set->count < MAX_SET_ENTRIES) {
        entry->set = set;
        use_locked(set, entry);
        list_append(&cache->entries[set->kind], &entry->in_cache);
        set->count++;
        cache->entry_counts[set->kind]++;
    }
    pthread_mutex_unlock(&set->lock);
    pthread_mutex_unlock(&cache->lock);
    cache_entry_release(replaced);
}

void cache_set_remove(struct cache_set *set, struct cache_entry *entry) {
    pthread_mutex_lock(&set->cache->lock);
    pthread_mutex_lock(&set->lock);
    bool is_listed = list_is_linked(&entry->in_set);
    if (is_listed)
        unlist(entry);
    pthread_mutex_unlock(&set->lock);
    pthread_mutex_unlock(&set->cache->lock);
    if (is_listed)
        cache_entry_release(entry);
}

bool table_cache_evict_layer(struct table_cache *cache, const struct quota *quota) {
    const struct quota *full = quota_tightest(quota);
    return evict(cache, CACHE_LAYERS, full, LAYER_IDLE_NS, EVICTION_LOOKS) ||
           evict(cache, CACHE_LAYERS, full, 0, SIZE_MAX);
}

static bool evict_index(struct table_cache *cache) {
    return evict(cache, CACHE_INDEXES, NULL, INDEX_IDLE_NS, EVICTION_LOOKS);
}

static size_t whole_lines(size_t bytes) {
    return (MAX(bytes, 1) + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
}

void *table_alloc(struct table_cache *cache, size_t bytes) {
    bytes = whole_lines(bytes);
    if (!cache)
        return aligned_alloc(CACHE_LINE_BYTES, bytes);
    if (table_cache_decide(cache, bytes > cache->limit, 2000))
        return NULL;
    while (!quota_take(cache->quota, bytes, &(struct problem){0}))
        if (!evict_index(cache))
            return NULL;
    void *table = aligned_alloc(CACHE_LINE_BYTES, bytes);
    if (!table)
        quota_give(cache->quota, bytes);
    return table;
}

void table_free(struct table_cache *cache, void *table, size_t bytes) {
    if (table && cache)
        quota_give(cache->quota, whole_lines(bytes));
    free(table);
}

bool table_cache_has_room(struct table_cache *cache) {
    return quota_used(cache->quota) < cache->limit - cache->limit / 4 || evict_index(cache);
}

struct shared_table {
    struct hash_node node;
    size_t owners, size, key_size;
    alignas(CACHE_LINE_BYTES) char table[];
};

// Under the cache's lock.
static const void *retain_shared(struct table_cache *cache, const void *key, size_t key_size,
                                 uint64_t hash) {
    for (struct hash_node *node = hash_table_find(&cache->shared, hash); node;
         node = hash_table_find_next(node)) {
        struct shared_table *shared = CONTAINER_OF(node, struct shared_table, node);
        if (shared->key_size == key_size && memcmp(shared->table, key, key_size) == 0) {
            shared->owners++;
            return shared->table;
        }
    }
    return NULL;
}

const void *shared_table_find(struct table_cache *cache, const void *key, size_t key_size) {
    uint64_t hash = hash_bytes(key, key_size).low;
    pthread_mutex_lock(&cache->lock);
    const void *table = retain_shared(cache, key, key_size, hash);
    pthread_mutex_unlock(&cache->lock);
    return table;
}

const void *shared_table_add(struct table_cache *cache, const void *table, size_t size,
                             size_t key_size) {
    struct shared_table *shared = table_alloc(cache, sizeof *shared + size);
    if (!shared)
        return NULL;
    *shared = (struct shared_table){.owners = 1, .size = size, .key_size = key_size};
    memcpy(shared->table, table, size);
    uint64_t hash = hash_bytes(table, key_size).low;
    pthread_mutex_lock(&cache->lock);
    const void *existing = retain_shared(cache, table, key_size, hash);
    bool is_added = !existing && hash_table_add(&cache->shared, &shared->node, hash);
    pthread_mutex_unlock(&cache->lock);
    if (is_added)
        return shared->table;
    table_free(cache, shared, sizeof *shared + size);
    return existing;
}

void shared_table_release(struct table_cache *cache, const void *table) {
    if (!table)
        return;
    struct shared_table *shared = CONTAINER_OF(table, struct shared_table, table);
    pthread_mutex_lock(&cache->lock);
    bool is_last = --shared->owners == 0;
    if (is_last)
        hash_table_remove(&cache->shared, &shared->node);
    pthread_mutex_unlock(&cache->lock);
    if (is_last)
        table_free(cache, shared, sizeof *shared + shared->size);
}

struct table_stats table_cache_stats(const struct table_cache *cache) {
    struct table_stats stats = {.bytes = quota_used(cache->quota), .limit_bytes = cache->limit};
    for (int event = 0; event < TABLE_EVENT_COUNT; event++)
        stats.events[event] = cache->events[event];
    return stats;
}

void table_cache_count(struct table_cache *cache, enum table_event event) {
    atomic_fetch_add_explicit(&cache->events[event], 1, memory_order_relaxed);
}

void table_cache_randomize(struct table_cache *cache, uint64_t seed) {
    cache->random = seed << 32 | 1;
}

bool table_cache_decide(struct table_cache *cache, bool usual, uint32_t odds) {
    if (!atomic_load_explicit(&cache->random, memory_order_relaxed))
        return usual;
    uint64_t state = atomic_fetch_add_explicit(&cache->random, 1, memory_order_relaxed);
    return random_next(&state) % odds == 0;
}
