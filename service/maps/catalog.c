#include "service/maps/catalog.h"

#include <pthread.h>

#include "common/map/layer_cache.h"
#include "service/maps/loading.h"
#include "service/maps/uploads.h"

struct catalog {
    struct loader loader;
    struct layer_pool layers;
    struct uploads *uploads;
    _Atomic uint64_t reloads, reload_errors;
    pthread_mutex_t lock; // guards the shelf; the loading thread, its only writer, reads it freely
    struct shelf shelf;
};

struct catalog *catalog_new(const struct settings *settings, struct log *log,
                            struct problem *problem) {
    struct catalog *catalog = malloc(sizeof *catalog);
    if (catalog) {
        struct compiler *compiler = compiler_new(settings, log);
        *catalog = (struct catalog){.loader = {.settings = settings,
                                               .log = log,
                                               .compiler = compiler,
                                               .layers = &catalog->layers},
                                    .uploads = uploads_new(settings, compiler, &catalog->layers),
                                    .lock = PTHREAD_MUTEX_INITIALIZER};
        layer_pool_init(&catalog->layers);
        if (compiler && catalog->uploads)
            return catalog;
    }
    catalog_free(catalog);
    (void)FAIL_NO_MEMORY(problem);
    return NULL;
}

void catalog_free(struct catalog *catalog) {
    if (!catalog)
        return;
    uploads_free(catalog->uploads);
    shelf_free(&catalog->shelf);
    layer_pool_destroy(&catalog->layers);
    compiler_free(catalog->loader.compiler);
    pthread_mutex_destroy(&catalog->lock);
    free(catalog);
}

// Returns the number of errors.
static size_t restock(struct catalog *catalog, enum load_purpose purpose, struct problem *problem) {
    struct loader *loader = &catalog->loader;
    struct shelf shelf = {0};
    loader->cache = loader->settings->maps.count ? cache_open(loader->settings, loader->log) : NULL;
    size_t errors = load_shelf(loader, purpose, &catalog->shelf, &shelf, problem);
    if (!errors || (purpose == LOAD_TO_RELOAD && !loader->stopped)) {
        struct shelf old = catalog->shelf;
        pthread_mutex_lock(&catalog->lock);
        catalog->shelf = shelf;
        pthread_mutex_unlock(&catalog->lock);
        shelf = old;
    }
    shelf_free(&shelf);
    cache_trim(loader->cache);
    cache_close(loader->cache);
    loader->cache = NULL;
    return errors;
}

bool catalog_load(struct catalog *catalog, struct problem *problem) {
    size_t errors = restock(catalog, LOAD_TO_START, problem);
    compiler_begin_sharing(catalog->loader.compiler);
    return errors == 0;
}

void catalog_reload(struct catalog *catalog) {
    struct problem last;
    size_t errors = restock(catalog, LOAD_TO_RELOAD, &last);
    if (catalog->loader.stopped)
        return;
    catalog->reload_errors += errors;
    catalog->reloads++;
    log_unlimited(catalog->loader.log, errors ? LOG_WARNING : LOG_INFO,
                  "reloaded: maps %zu, errors %zu", catalog->shelf.count, errors);
}

bool catalog_check(struct catalog *catalog) {
    struct shelf none = {0}, shelf = {0};
    struct problem last;
    size_t errors = load_shelf(&catalog->loader, LOAD_TO_CHECK, &none, &shelf, &last);
    log_unlimited(catalog->loader.log, LOG_INFO, "checked: maps %zu, errors %zu", shelf.count,
                  errors);
    shelf_free(&shelf);
    return !errors;
}

void catalog_stop_loading(struct catalog *catalog) {
    catalog->loader.stopped = true;
}

struct served_map *catalog_find(struct catalog *catalog, const char *name, size_t length) {
    pthread_mutex_lock(&catalog->lock);
    const struct shelved_map *entry = shelf_find(&catalog->shelf, name, length);
    struct served_map *served = entry ? served_map_retain(entry->served) : NULL;
    pthread_mutex_unlock(&catalog->lock);
    return served;
}

void catalog_each(struct catalog *catalog,
                  void (*visit)(void *context, const char *name, struct served_map *map),
                  void *context) {
    pthread_mutex_lock(&catalog->lock);
    for (size_t i = 0; i < catalog->shelf.count; i++)
        visit(context, catalog->shelf.items[i].name, catalog->shelf.items[i].served);
    pthread_mutex_unlock(&catalog->lock);
}

static void count_map(void *context, const char *name, struct served_map *served) {
    (void)name;
    struct catalog_stats *stats = context;
    stats->maps++;
    stats->map_bytes += served_map_size(served);
}

struct catalog_stats catalog_stats(struct catalog *catalog) {
    struct catalog_stats stats = {.upload_bytes = uploads_memory(catalog->uploads),
                                  .compiling = uploads_unfinished(catalog->uploads),
                                  .reloads = catalog->reloads,
                                  .reload_errors = catalog->reload_errors};
    catalog_each(catalog, count_map, &stats);
    return stats;
}

bool catalog_is_compiling(const struct catalog *catalog) {
    return compiler_is_running(catalog->loader.compiler);
}

struct uploads *catalog_uploads(struct catalog *catalog) {
    return catalog->uploads;
}
