// Tells the maps in a folder from all that lies beside them. A file that is meant as a map is
// listed even if it is broken, so that reading it says what is wrong.
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/formats/reader.h"

#define MAP_EXTENSIONS ".map .tmx .tmj .ldtk .flags"
#define DOUBTFUL_EXTENSIONS ".json .xml .png .csv .tsv .txt"

struct folder {
    const struct map_options *options;
    struct paths files;
    json_t *images; // the file names of those that its editors' files use, as keys
};

// Takes over `path`, which is NULL if memory was short.
static bool add_path(struct paths *paths, char *path) {
    if (path && ARRAY_PUSH(paths, path))
        return true;
    free(path);
    return false;
}

static bool has_extension(const char *path, const char *extensions) {
    return text_is_among(text_of(path_extension(path)), extensions);
}

static bool holds(struct text text, const char *part) {
    return memmem(text.start, text.length, part, strlen(part));
}

// Finds each "PATH/NAME.png" in an editor's file. A file that can't be read names none.
static void note_images(struct folder *folder, const char *path) {
    struct file file;
    struct problem ignored;
    if (!has_extension(path, DOCUMENT_EXTENSIONS) ||
        !file_read(path, MAX_MAP_FILE_BYTES, &file, &ignored))
        return;
    // A map may well name its own mask in a property, so only these count.
    static const char *const KEYS[] = {"<image ", "\"image\"", "elPath\""};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        for (const char *key = file.text.start; (key = strstr(key, KEYS[i])); key++) {
            struct text near = {key, strnlen(key, 1024)};
            const char *dot = memmem(near.start, near.length, ".png\"", 5), *name = dot;
            while (name && name > key && !strchr("\"/\\", name[-1]))
                name--;
            if (dot)
                json_object_setn_nocheck(folder->images, name, (size_t)(dot + 4 - name),
                                         json_true());
        }
    }
    file_free(&file);
}

static bool is_editor_map(struct text text) {
    bool is_tiled_xml = holds(text, "<map") && holds(text, "tilewidth");
    bool is_tiled_json =
        holds(text, "\"layers\"") && (holds(text, "\"tilewidth\"") || holds(text, "\"tilelayer\""));
    bool is_ldtk = holds(text, "\"jsonVersion\"") && holds(text, "\"defs\"");
    return is_tiled_xml || is_tiled_json || is_ldtk;
}

// A picture is a mask if the legend gives colours for it by name. Otherwise it is one if nothing
// uses it as a picture, and all of its colours have a meaning.
static bool is_mask(const struct folder *folder, struct reader *reader, struct text bytes) {
    const struct legend_line *line = reader_last_line(reader, MARK_COLOUR);
    if (line && legend_line_is_specific(line))
        return true;
    if (json_object_get(folder->images, path_file_name(reader->path)))
        return READER_FAIL(reader, "a tileset or a background uses it");
    return png_map_read(reader, bytes);
}

static bool has_map_content(const struct folder *folder, struct reader *reader, struct text text) {
    switch (format_of(reader->path, text)) {
    case FORMAT_PNG:
        return is_mask(folder, reader, text);
    case FORMAT_DOCUMENT:
        return is_editor_map(text) || READER_FAIL(reader, "it is no Tiled map or LDtk project");
    case FORMAT_CSV:
        return csv_map_is_likely(text) || READER_FAIL(reader, "its first row is not all numbers");
    case FORMAT_TEXT:
        break;
    }
    return text_map_is_likely(reader, text) || READER_FAIL(reader, "its letters are not a map's");
}

// If it is not, the reader's problem says why.
static bool is_map(const struct folder *folder, struct reader *reader) {
    struct stat status;
    if (stat(reader->path, &status) == 0 && S_ISDIR(status.st_mode))
        return READER_FAIL(reader, "it is a folder");
    if (reader_last_line(reader, MARK_FILE))
        return READER_FAIL(reader, "the legend says to ignore it");
    if (has_extension(reader->path, MAP_EXTENSIONS))
        return true;
    if (!has_extension(reader->path, DOUBTFUL_EXTENSIONS))
        return READER_FAIL(reader, "its extension is not a map's");
    struct file file;
    bool found = file_read(reader->path, MAX_MAP_FILE_BYTES, &file, reader->problem) &&
                 has_map_content(folder, reader, file.text);
    file_free(&file);
    return found;
}

static bool sort_out(const struct folder *folder, const char *path, struct paths *files,
                     struct notes *skipped, struct problem *problem) {
    struct reader reader;
    bool ok =
        reader_init(&reader, path, folder->options, problem) && reader_start_map(&reader, NULL);
    if (ok && is_map(folder, &reader))
        ok = add_path(files, strdup(path)) || FAIL_NO_MEMORY(problem);
    else if (ok)
        notes_add(skipped, NOTE_INFO, "skipped %s: %s", path_file_name(path), problem->message);
    reader_free(&reader);
    return ok;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool list_entries(DIR *directory, const char *path, struct paths *entries) {
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry; (entry = readdir(directory));) {
        char *joined;
        if (entry->d_name[0] != '.' &&
            (asprintf(&joined, "%s%s%s", path, slash, entry->d_name) < 0 ||
             !add_path(entries, joined)))
            return false;
    }
    if (entries->count)
        qsort(entries->items, entries->count, sizeof *entries->items, compare_paths);
    return true;
}

bool map_files_list(const char *path, const struct map_options *options, struct paths *files,
                    struct notes *skipped, struct problem *problem) {
    DIR *directory = opendir(path);
    if (!directory && errno != ENOTDIR)
        return FAIL(problem, PROBLEM_INVALID, "%s: %s", path, strerror(errno));
    if (!directory)
        return add_path(files, strdup(path)) || FAIL_NO_MEMORY(problem);
    struct folder folder = {.options = options, .images = json_object()};
    bool ok = list_entries(directory, path, &folder.files) || FAIL_NO_MEMORY(problem);
    closedir(directory);
    bool has_pictures = false;
    for (size_t i = 0; i < folder.files.count; i++)
        has_pictures |= has_extension(folder.files.items[i], ".png");
    for (size_t i = 0; has_pictures && i < folder.files.count; i++)
        note_images(&folder, folder.files.items[i]);
    for (size_t i = 0; ok && i < folder.files.count; i++)
        ok = sort_out(&folder, folder.files.items[i], files, skipped, problem);
    json_decref(folder.images);
    paths_free(&folder.files);
    return ok;
}

void paths_free(struct paths *paths) {
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    ARRAY_FREE(paths);
}
