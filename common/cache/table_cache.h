// Holds all that search derives from tiles, for every map and world of a service. Routes depend on
// the tiles alone, so anything here may be dropped at any time, and that costs only speed.
//
// Its entries are layers, which a query can't do without, and indexes, which only make it quicker.
// A layer counts against the quota of whoever asked for it, and an index against the cache's own.
// The composites of a world with objects are kept as layers are.
//
// Any thread may call these. The cache's lock is taken before a set's.
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "common/base/list.h"
#include "common/base/quota.h"
#include "common/base/refcount.h"

struct table_cache;

// With a limit of 0 no index is ever built. NULL when memory is short.
struct table_cache *table_cache_new(size_t limit_bytes);
void table_cache_free(struct table_cache *cache); // after all of its sets

// ---- Entries

enum cache_kind { CACHE_LAYERS, CACHE_INDEXES, CACHE_KIND_COUNT };

// The first member of whatever is cached. Its maker fills in the members down to `quota`.
struct cache_entry {
    refcount owners; // a set is one, and the entry may be evicted while that is the only one
    void (*free)(struct cache_entry *entry);
    const void *key;
    size_t key_size;
    const struct quota *quota; // that it counts against

    struct cache_set *set;
    struct list_node in_set, in_cache;
    int64_t used_ns;
};

void cache_entry_release(struct cache_entry *entry);

// Past this, the one that went unused for longest goes, unless that is an index still in use.
enum { MAX_SET_ENTRIES = 256 };

// The entries of one kind that belong to one map, or to the versions of one world.
struct cache_set {
    struct table_cache *cache;
    enum cache_kind kind;
    pthread_mutex_t lock; // guards what follows, and the entries' `used_ns`
    struct list entries;  // the most recently used first
    size_t count;
};

void cache_set_init(struct cache_set *set, struct table_cache *cache, enum cache_kind kind);
void cache_set_destroy(struct cache_set *set);

// Gives the caller a reference to the entry with this key, or NULL.
struct cache_entry *cache_set_find(struct cache_set *set, const void *key, size_t key_size);

// Likewise to the most recently used entry whose key differs from this one, but only past its first
// `shared_size` bytes.
struct cache_entry *cache_set_find_sibling(struct cache_set *set, const void *key, size_t key_size,
                                           size_t shared_size);

// Retains an entry that is in no set, in place of any with its key. A full set may leave it out.
void cache_set_put(struct cache_set *set, struct cache_entry *entry);

// Harmless if the entry has left the set already.
void cache_set_remove(struct cache_set *set, struct cache_entry *entry);

// Removes the entries that `is_unwanted` picks. That is called under the locks.
void cache_set_remove_if(struct cache_set *set,
                         bool (*is_unwanted)(const struct cache_entry *entry, const void *context),
                         const void *context);

// Evicts a layer that no query is using, to make room in `quota`. False if there is none.
bool table_cache_evict_layer(struct table_cache *cache, const struct quota *quota);

// ---- The memory of indexes

// Aligned to a cache line, and not zeroed. If the cache is full it evicts indexes that have been
// idle for some seconds, and failing that gives NULL. So indexes in use never displace each other.
// With a NULL cache the memory is not counted.
void *table_alloc(struct table_cache *cache, size_t bytes);
void table_free(struct table_cache *cache, void *table, size_t bytes);

// Whether over a quarter of the limit is unused, if need be after evicting an idle index.
bool table_cache_has_room(struct table_cache *cache);

// Tables that are a function of their own first `key_size` bytes, the key, exist only once. These
// give the caller a reference to the one with that key: the first if there is one, and the second
// unless memory is short.
const void *shared_table_find(struct table_cache *cache, const void *key, size_t key_size);
const void *shared_table_add(struct table_cache *cache, const void *table, size_t size,
                             size_t key_size);
void shared_table_release(struct table_cache *cache, const void *table);

// ---- Figures, and testing

enum table_event { TABLE_BUILD, TABLE_REPAIR, TABLE_EVICTION, TABLE_EVENT_COUNT };

struct table_stats {
    size_t bytes, limit_bytes;          // of indexes
    uint64_t events[TABLE_EVENT_COUNT]; // so far
};

struct table_stats table_cache_stats(const struct table_cache *cache);
void table_cache_count(struct table_cache *cache, enum table_event event);

// For tests, and before any other call: from here on it evicts and refuses memory at random, and
// indexes are built and repaired at random times.
void table_cache_randomize(struct table_cache *cache, uint64_t seed);

// What `usual` says, or in a randomized cache, true once in `odds` calls.
bool table_cache_decide(struct table_cache *cache, bool usual, uint32_t odds);
