#include "common/formats/map_file.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/formats/readers.h"

enum { MAX_FILE_BYTES = 512 << 20 };

bool map_file_read_one(const char *path, const struct map_options *options, struct named_map *map,
                       struct problem *problem) {
    struct file file;
    if (!file_read(path, MAX_FILE_BYTES, &file, problem))
        return false;
    struct letters letters;
    letters_init(&letters, options ? options->terrains : NULL);
    const char *name = path_file_name(path);
    *map = (struct named_map){.name = strndup(name, (size_t)(path_extension(path) - name))};
    bool ok = (map->name || FAIL_NO_MEMORY(problem)) &&
              text_map_read(file.text, &letters, &map->tiles, problem);
    file_free(&file);
    if (!ok) {
        named_map_free(map);
        problem_locate(problem, "%s", path);
    }
    return ok;
}

bool map_file_read(const char *path, const struct map_options *options, struct named_maps *maps,
                   struct problem *problem) {
    if (!ARRAY_RESERVE(maps, maps->count + 1))
        return FAIL_NO_MEMORY(problem);
    if (!map_file_read_one(path, options, &maps->items[maps->count], problem))
        return false;
    maps->count++;
    return true;
}

void named_map_free(struct named_map *map) {
    free(map->name);
    tiles_free(&map->tiles);
    notes_free(&map->notes);
    *map = (struct named_map){0};
}

void named_maps_free(struct named_maps *maps) {
    for (size_t i = 0; i < maps->count; i++)
        named_map_free(&maps->items[i]);
    ARRAY_FREE(maps);
}

static bool add_path(struct paths *paths, const char *folder, const char *name) {
    char *path;
    if (asprintf(&path, "%s%s%s", folder, *name ? "/" : "", name) < 0)
        return false;
    return ARRAY_PUSH(paths, path) || (free(path), false);
}

bool map_files_list(const char *path, const struct map_options *options, struct paths *files,
                    struct notes *skipped, struct problem *problem) {
    (void)options;
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0 && errno != ENOTDIR)
        return FAIL(problem, PROBLEM_INVALID, "%s: %s", path, strerror(errno));
    if (count < 0)
        return add_path(files, path, "") || FAIL_NO_MEMORY(problem);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (text_is_like(text_of(path_extension(name)), ".map"))
            ok = ok && add_path(files, path, name);
        else if (name[0] != '.')
            notes_add(skipped, NOTE_INFO, "%s/%s: not a map", path, name);
        free(entries[i]);
    }
    free(entries);
    return ok || FAIL_NO_MEMORY(problem);
}

void paths_free(struct paths *paths) {
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    ARRAY_FREE(paths);
}
