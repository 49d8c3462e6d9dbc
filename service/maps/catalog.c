#include "service/maps/catalog.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "common/cache/table_cache.h"
#include "service/maps/loading.h"
#include "service/maps/uploads.h"
#include "service/stats.h"

struct catalog {
    struct loader loader;
    struct uploads *uploads;
    _Atomic uint64_t reloads, reload_errors;
    pthread_mutex_t lock; // guards the table; the loading thread, its only writer, reads it freely
    struct map_table table;

    // The names of the counters' rows, which are only ever added to.
    char row_names[MAX_MAP_ROWS][MAX_NAME_BYTES + 1];
    atomic_size_t row_count;
};

_Static_assert(UPLOADS_ROW == 0 && MAX_MAP_ROWS <= UINT8_MAX + 1, "a served map has its row");

struct catalog *catalog_new(const struct settings *settings, struct log *log,
                            struct problem *problem) {
    struct catalog *catalog = malloc(sizeof *catalog);
    if (catalog) {
        struct compiler *compiler = compiler_new(settings, log);
        struct table_cache *tables = table_cache_new((size_t)settings_table_bytes(settings));
        *catalog = (struct catalog){
            .loader = {.settings = settings, .log = log, .compiler = compiler, .tables = tables},
            .uploads = uploads_new(settings, compiler, tables),
            .lock = PTHREAD_MUTEX_INITIALIZER,
            .row_names = {[UPLOADS_ROW] = "(uploads)", [OTHER_MAPS_ROW] = "(other)"},
            .row_count = OTHER_MAPS_ROW + 1};
        if (compiler && tables && catalog->uploads)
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
    map_table_free(&catalog->table);
    table_cache_free(catalog->loader.tables);
    compiler_free(catalog->loader.compiler);
    pthread_mutex_destroy(&catalog->lock);
    free(catalog);
}

static uint8_t row_of(struct catalog *catalog, const char *name) {
    char printable[MAX_NAME_BYTES + 1];
    snprintf(printable, sizeof printable, "%s", name);
    make_printable(printable);
    size_t row = 0, count = catalog->row_count;
    while (row < count && strcmp(catalog->row_names[row], printable) != 0)
        row++;
    if (row == MAX_MAP_ROWS)
        return OTHER_MAPS_ROW;
    if (row == count) {
        memcpy(catalog->row_names[row], printable, sizeof printable);
        catalog->row_count++;
    }
    return (uint8_t)row;
}

// Names with the same content share one served map, which counts under the last of them.
static void assign_rows(struct catalog *catalog, const struct map_table *table) {
    for (size_t i = 0; i < table->count; i++)
        table->items[i]->served->row = row_of(catalog, table->items[i]->name);
}

// Returns the number of errors.
static size_t load_catalog(struct catalog *catalog, enum load_purpose purpose,
                           struct problem *problem) {
    struct loader *loader = &catalog->loader;
    struct map_table table = {0};
    loader->cache = loader->settings->maps.count ? cache_open(loader->settings, loader->log) : NULL;
    size_t errors = load_maps(loader, purpose, &catalog->table, &table, problem);
    if (!errors || (purpose == LOAD_TO_RELOAD && !loader->stopped)) {
        assign_rows(catalog, &table);
        struct map_table old = catalog->table;
        pthread_mutex_lock(&catalog->lock);
        catalog->table = table;
        pthread_mutex_unlock(&catalog->lock);
        table = old;
    }
    map_table_free(&table);
    cache_trim(loader->cache);
    cache_close(loader->cache);
    loader->cache = NULL;
    return errors;
}

bool catalog_load(struct catalog *catalog, struct problem *problem) {
    size_t errors = load_catalog(catalog, LOAD_TO_START, problem);
    compiler_begin_sharing(catalog->loader.compiler);
    return errors == 0;
}

void catalog_reload(struct catalog *catalog) {
    struct problem last;
    size_t errors = load_catalog(catalog, LOAD_TO_RELOAD, &last);
    if (catalog->loader.stopped)
        return;
    catalog->reload_errors += errors;
    catalog->reloads++;
    log_unlimited(catalog->loader.log, errors ? LOG_WARNING : LOG_INFO,
                  "reloaded: maps %zu, errors %zu", catalog->table.count, errors);
}

bool catalog_check(struct catalog *catalog) {
    struct map_table none = {0}, table = {0};
    struct problem last;
    size_t errors = load_maps(&catalog->loader, LOAD_TO_CHECK, &none, &table, &last);
    log_unlimited(catalog->loader.log, LOG_INFO, "checked: maps %zu, errors %zu", table.count,
                  errors);
    map_table_free(&table);
    return !errors;
}

uint64_t catalog_reloads(const struct catalog *catalog) {
    return catalog->reloads;
}

void catalog_stop_loading(struct catalog *catalog) {
    catalog->loader.stopped = true;
}

struct served_map *catalog_find(struct catalog *catalog, const char *name, size_t length) {
    pthread_mutex_lock(&catalog->lock);
    const struct listed_map *listed = map_table_find(&catalog->table, name, length);
    struct served_map *served = listed ? served_map_retain(listed->served) : NULL;
    pthread_mutex_unlock(&catalog->lock);
    return served;
}

void catalog_each(struct catalog *catalog,
                  void (*visit)(void *context, const char *name, struct served_map *map),
                  void *context) {
    pthread_mutex_lock(&catalog->lock);
    for (size_t i = 0; i < catalog->table.count; i++)
        visit(context, catalog->table.items[i]->name, catalog->table.items[i]->served);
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
                                  .reload_errors = catalog->reload_errors,
                                  .tables = table_cache_stats(catalog->loader.tables),
                                  .row_names = catalog->row_names,
                                  .row_count = catalog->row_count};
    catalog_each(catalog, count_map, &stats);
    return stats;
}

bool catalog_is_compiling(const struct catalog *catalog) {
    return compiler_is_running(catalog->loader.compiler);
}

struct uploads *catalog_uploads(struct catalog *catalog) {
    return catalog->uploads;
}
