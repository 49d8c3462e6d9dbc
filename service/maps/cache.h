// A folder of compiled maps, which any number of services on a host share by mapping its files.
// Trouble with the cache is never an error: it is logged, and the caller does without.
// One thread uses it at a time. A NULL cache holds nothing.
#pragma once

#include "service/log.h"
#include "service/maps/served_map.h"
#include "service/settings/settings.h"

struct cache;

// Makes the folder if need be. NULL if the settings want no cache, or if it can't be had.
struct cache *cache_open(const struct settings *settings, struct log *log);
void cache_close(struct cache *cache);

// The map with that served_map_key(), or NULL. An image that is not sound is deleted.
struct served_map *cache_find(struct cache *cache, struct hash key, struct table_cache *tables);

// Whether the cache now has an image for the key: this one, or that of a service that was quicker.
bool cache_store(struct cache *cache, struct hash key, struct image image);

// Deletes what is past the size limit, and what crashed services left half-written.
void cache_trim(struct cache *cache);
