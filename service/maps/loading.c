#include "service/maps/loading.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/flags/file.h"
#include "common/formats/legend.h"
#include "service/settings/config.h"

// One pass over the files.
struct load {
    const struct loader *loader;
    enum load_purpose purpose;
    const struct map_table *old;
    struct map_table *table;
    const char *source; // the file or folder in hand
    size_t errors;
    struct problem *problem;
};

static struct served_map *compile_and_cache(const struct loader *loader, const char *name,
                                            const struct compile_input *input, struct hash key,
                                            struct problem *problem) {
    struct image image;
    if (!compiler_run(loader->compiler, input, name, &loader->stopped, &image, problem))
        return NULL;
    struct served_map *shared = cache_store(loader->cache, key, image)
                                    ? cache_find(loader->cache, key, loader->tables)
                                    : NULL;
    if (!shared)
        return served_map_new(map_open(image, loader->tables, problem), NULL, problem);
    munmap(image.bytes, image.size);
    return shared;
}

// The cheapest way to the map: it is open already, or it is in the cache, or it is compiled.
static struct served_map *serve_tiles(const struct load *load, const struct named_map *map) {
    const struct loader *loader = load->loader;
    struct indexed_profiles index = settings_indexed_profiles(loader->settings);
    struct compile_input input = {&map->tiles, index.items, index.count};
    struct hash key = compile_key(&input);
    struct served_map *served = map_table_find_key(load->old, key);
    if (served)
        return served;
    int64_t began = now_ns();
    served = map_table_find_key(load->table, key);
    if (!served)
        served = cache_find(loader->cache, key, loader->tables);
    const char *how = served ? "opened" : "compiled";
    if (!served)
        served = compile_and_cache(loader, map->name, &input, key, load->problem);
    if (served)
        log_unlimited(loader->log, LOG_INFO, "map %s: %dx%d, %zu KiB, %s in %.3f s", map->name,
                      map->tiles.bounds.width, map->tiles.bounds.height,
                      map_image_size(served->map) >> 10, how,
                      (double)(now_ns() - began) / NS_PER_S);
    return served;
}

// The map of another file that has this name, or NULL. On a reload, a name stays with the file that
// had it, for as long as that file exists.
static const struct listed_map *find_rival(const struct load *load, const char *name,
                                           const char *file) {
    const struct listed_map *rival = map_table_find(load->table, name, strlen(name));
    if (rival)
        return rival;
    rival = map_table_find(load->old, name, strlen(name));
    return rival && strcmp(rival->file, file) != 0 && access(rival->file, F_OK) == 0 ? rival : NULL;
}

// Such as a source file and its export, which are served once.
static bool accept_as_twin(const struct load *load, const struct listed_map *rival,
                           const char *file, struct hash content) {
    if (!hash_equal(rival->content, content))
        return refuse_shared_name(rival->name, rival->file, file, load->problem);
    log_unlimited(load->loader->log, LOG_INFO, "map %s: %s holds the same map as %s", rival->name,
                  file, rival->file);
    return true;
}

static void log_diagnostics(struct log *log, const char *name,
                            const struct diagnostics *diagnostics) {
    for (size_t i = 0; i < diagnostics->count; i++)
        log_unlimited(log,
                      diagnostics->items[i].severity == SEVERITY_WARNING ? LOG_WARNING : LOG_INFO,
                      "%s: %s", name, diagnostics->items[i].text);
}

static bool load_map(struct load *load, const char *file, struct named_map *map) {
    make_printable(map->name);
    struct hash content = tiles_hash(&map->tiles);
    const struct listed_map *rival = find_rival(load, map->name, file);
    if (rival)
        return accept_as_twin(load, rival, file, content);
    log_diagnostics(load->loader->log, map->name, &map->diagnostics);
    struct served_map *served = NULL;
    if (load->purpose != LOAD_TO_CHECK && !(served = serve_tiles(load, map))) {
        problem_locate(load->problem, "%s", file);
        return false;
    }
    tiles_free(&map->tiles);
    return map_table_add(load->table, map->name, file, load->source, content, served,
                         load->problem);
}

// Takes over `flags`, a private copy of a flag file. It is served from the cache if it can be, and
// never from the file itself, which somebody might overwrite in place.
static struct served_map *serve_flags(const struct load *load, const char *name,
                                      struct flag_map *flags) {
    const struct loader *loader = load->loader;
    struct hash key = flag_file_hash(flags);
    struct served_map *served = map_table_find_key(load->old, key);
    if (!served) {
        log_unlimited(loader->log, LOG_INFO, "map %s: tile flags, %zu KiB", name,
                      flags->mapping_size >> 10);
        served = cache_find(loader->cache, key, NULL);
    }
    if (!served &&
        cache_store(loader->cache, key, (struct image){flags->mapping, flags->mapping_size}))
        served = cache_find(loader->cache, key, NULL);
    if (!served)
        return served_flags_new(flags, NULL, load->problem);
    flag_map_release(flags);
    return served;
}

static bool load_flag_file(struct load *load, const char *file) {
    char name[NAME_MAX + 1];
    const char *start = path_file_name(file);
    snprintf(name, sizeof name, "%.*s", (int)(path_extension(file) - start), start);
    make_printable(name);
    struct flag_map *flags = flag_file_read(file, load->problem);
    if (!flags)
        return false;
    struct hash content = flag_file_hash(flags);
    const struct listed_map *rival = find_rival(load, name, file);
    if (rival) {
        flag_map_release(flags);
        return accept_as_twin(load, rival, file, content);
    }
    struct served_map *served = NULL;
    if (load->purpose == LOAD_TO_CHECK)
        flag_map_release(flags);
    else if (!(served = serve_flags(load, name, flags)))
        return false;
    return map_table_add(load->table, name, file, load->source, content, served, load->problem);
}

// All of the file's maps, or none.
static bool load_file(struct load *load, const char *file) {
    if (flag_file_is_named(file))
        return load_flag_file(load, file);
    struct map_options options = config_map_options(load->loader->settings);
    struct named_maps maps = {0};
    size_t before = load->table->count;
    struct diagnostics skipped = {0};
    bool loaded =
        map_file_read_listed(load->source, file, &options, &maps, &skipped, load->problem);
    log_diagnostics(load->loader->log, load->source, &skipped);
    diagnostics_free(&skipped);
    for (size_t i = 0; loaded && i < maps.count; i++)
        loaded = load_map(load, file, &maps.items[i]);
    if (!loaded)
        map_table_shorten(load->table, before);
    named_maps_free(&maps);
    return loaded;
}

static void count_error(struct load *load) {
    load->errors++;
    if (load->purpose != LOAD_TO_START && !load->loader->stopped)
        log_unlimited(load->loader->log, LOG_ERROR, "%s", load->problem->message);
}

static bool may_go_on(const struct load *load) {
    return !load->loader->stopped && !(load->errors && load->purpose == LOAD_TO_START);
}

static void load_path(struct load *load, const char *path) {
    load->source = path;
    struct map_options options = config_map_options(load->loader->settings);
    struct paths files = {0};
    struct diagnostics skipped = {0};
    bool listed = map_files_list(path, &options, &files, &skipped, load->problem) ||
                  settings_blame(load->loader->settings, path, load->problem);
    if (!listed)
        count_error(load);
    else if (!files.count)
        log_unlimited(load->loader->log, LOG_WARNING, "%s: there is no map in this folder", path);
    log_diagnostics(load->loader->log, path, &skipped);
    // The files that have names go first, so that a twin is held against what they hold now.
    for (int had_name = 1; listed && had_name >= 0; had_name--)
        for (size_t i = 0; i < files.count && may_go_on(load); i++)
            if (map_table_has_file(load->old, files.items[i]) == had_name &&
                !map_table_has_file(load->table, files.items[i]) &&
                !load_file(load, files.items[i]))
                count_error(load);
    paths_free(&files);
    diagnostics_free(&skipped);
}

// A map goes only when its file was read without it, or has left a folder that is still there.
static bool is_removed(const struct load *load, const struct listed_map *old) {
    return map_table_has_file(load->table, old->file) ||
           (access(old->file, F_OK) != 0 && errno == ENOENT && access(old->source, R_OK) == 0);
}

static void keep_unread_maps(struct load *load) {
    struct {
        ARRAY_OF(const struct listed_map *);
    } unread = {0};
    for (size_t i = 0; i < load->old->count; i++) {
        const struct listed_map *old = load->old->items[i];
        if (map_table_find(load->table, old->name, strlen(old->name)))
            continue;
        if (is_removed(load, old))
            log_unlimited(load->loader->log, LOG_INFO, "map %s: removed", old->name);
        else if (!ARRAY_PUSH(&unread, old) && !FAIL_NO_MEMORY(load->problem))
            count_error(load);
    }
    // Only now, or the first map that is kept would make its file seem to have been read.
    for (size_t i = 0; i < unread.count; i++) {
        const struct listed_map *old = unread.items[i];
        log_unlimited(load->loader->log, LOG_WARNING, "map %s: kept as it was, as %s can't be read",
                      old->name, old->file);
        if (!map_table_add(load->table, old->name, old->file, old->source, old->content,
                           served_map_retain(old->served), load->problem))
            count_error(load);
    }
    ARRAY_FREE(&unread);
}

// Such a section is most likely a typo, and the map that it meant goes without its legend.
static void warn_of_stray_sections(const struct load *load) {
    const struct legend *legend = load->loader->settings->legend;
    for (size_t i = 0; legend && i < legend->count; i++) {
        const struct legend_line *line = &legend->items[i];
        bool is_fine = line->kind == MARK_FILE || (i && strcmp(line[-1].maps, line->maps) == 0);
        for (size_t j = 0; !is_fine && j < load->table->count; j++)
            is_fine =
                legend_line_is_for(line, load->table->items[j]->name, load->table->items[j]->file);
        if (!is_fine)
            log_unlimited(load->loader->log, LOG_WARNING, "the section [map %s] is for no map",
                          line->maps);
    }
}

size_t load_maps(const struct loader *loader, enum load_purpose purpose,
                 const struct map_table *old, struct map_table *table, struct problem *problem) {
    struct load load = {loader, purpose, old, table, NULL, 0, problem};
    const struct texts *paths = &loader->settings->maps;
    for (size_t i = 0; i < paths->count && may_go_on(&load); i++)
        load_path(&load, paths->items[i]);
    if (loader->stopped) {
        problem_set(problem, PROBLEM_INVALID, "loading was stopped");
        return load.errors + 1;
    }
    keep_unread_maps(&load);
    if (!load.errors && purpose == LOAD_TO_CHECK)
        warn_of_stray_sections(&load);
    map_table_sort(table);
    return load.errors;
}
