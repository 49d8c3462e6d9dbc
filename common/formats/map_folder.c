// Tells the maps in a folder from all that lies beside them. A file that is meant as a map is
// listed even if it is broken, so that reading it says what is wrong.
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/formats/document.h"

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

// Under "image" in Tiled's files and under "relPath" or "bgRelPath" in LDtk's. A map may well name
// its own mask in a property, so no other text counts. The cap on nesting bounds the recursion.
static void collect_images(json_t *value, json_t *images) {
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member) {
        const char *name = json_string_value(member);
        if (!name) {
            collect_images(member, images);
        } else if (text_is_among(text_of(key), "image relPath bgRelPath")) {
            for (size_t length; name[length = strcspn(name, "/\\")];)
                name += length + 1;
            json_object_set_new(images, name, json_true());
        }
    }
    for (size_t i = 0; (member = json_array_get(value, i)); i++)
        collect_images(member, images);
}

// A file that can't be read names none.
static void find_images_in(struct folder *folder, const char *path) {
    struct file file;
    struct problem ignored;
    if (!has_extension(path, DOCUMENT_EXTENSIONS) ||
        !file_read(path, MAX_MAP_FILE_BYTES, &file, &ignored))
        return;
    json_t *root = document_parse(&file, &ignored);
    collect_images(root, folder->images);
    json_decref(root);
    file_free(&file);
}

static bool holds(struct text text, const char *part) {
    return memmem(text.start, text.length, part, strlen(part));
}

// Of a file that doesn't parse, neither the extension nor the parser can tell. Yet a map that is
// half written must be an error, or a reload would drop it, and another program's file must not be.
static bool is_broken_map(struct text text) {
    return (holds(text, "<map") && holds(text, "tilewidth")) ||
           (holds(text, "\"layers\"") &&
            (holds(text, "\"tilewidth\"") || holds(text, "\"tilelayer\""))) ||
           (holds(text, "\"jsonVersion\"") && holds(text, "\"defs\""));
}

static bool is_editor_map(struct reader *reader, const struct file *file) {
    json_t *root = document_parse(file, reader->problem);
    if (!root)
        return is_broken_map(file->text);
    // Other programs have "defs" and "layers" too, so each needs a second member of its editor's.
    enum document_kind kind = document_kind_of(root);
    bool is_map = (kind == DOCUMENT_LDTK_PROJECT && json_object_get(root, "jsonVersion")) ||
                  (kind == DOCUMENT_TILED_MAP && json_object_get(root, "tilewidth"));
    json_decref(root);
    return is_map || READER_FAIL(reader, "it is no Tiled map or LDtk project");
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

static bool has_map_content(const struct folder *folder, struct reader *reader,
                            const struct file *file) {
    struct text text = file->text;
    switch (format_of(reader->path, text)) {
    case FORMAT_PNG:
        return is_mask(folder, reader, text);
    case FORMAT_DOCUMENT:
        return is_editor_map(reader, file);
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
                 has_map_content(folder, reader, &file);
    file_free(&file);
    return found;
}

static bool list_or_skip(const struct folder *folder, const char *path, struct paths *files,
                         struct diagnostics *skipped, struct problem *problem) {
    struct reader reader;
    bool ok =
        reader_init(&reader, path, folder->options, problem) && reader_start_map(&reader, NULL);
    if (ok && is_map(folder, &reader))
        ok = add_path(files, strdup(path)) || FAIL_NO_MEMORY(problem);
    else if (ok)
        diagnostics_add(skipped, SEVERITY_INFO, "skipped %s: %s", path_file_name(path),
                        problem->message);
    reader_free(&reader);
    return ok;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

// Unlike alphasort(), the same in every locale.
static int compare_names(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

// Frees the entries. False when memory is short.
static bool add_entries(const char *path, struct dirent **entries, int count, struct paths *paths) {
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *joined;
        ok = ok && asprintf(&joined, "%s%s%s", path, slash, entries[i]->d_name) >= 0 &&
             add_path(paths, joined);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool map_files_list(const char *path, const struct map_options *options, struct paths *files,
                    struct diagnostics *skipped, struct problem *problem) {
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, compare_names);
    if (count < 0 && errno != ENOTDIR)
        return FAIL(problem, PROBLEM_INVALID, "%s: %s", path, strerror(errno));
    if (count < 0)
        return add_path(files, strdup(path)) || FAIL_NO_MEMORY(problem);
    struct folder folder = {.options = options, .images = json_object()};
    bool ok = add_entries(path, entries, count, &folder.files) || FAIL_NO_MEMORY(problem);
    bool has_pictures = false;
    for (size_t i = 0; i < folder.files.count; i++)
        has_pictures |= has_extension(folder.files.items[i], ".png");
    for (size_t i = 0; has_pictures && i < folder.files.count; i++)
        find_images_in(&folder, folder.files.items[i]);
    for (size_t i = 0; ok && i < folder.files.count; i++)
        ok = list_or_skip(&folder, folder.files.items[i], files, skipped, problem);
    json_decref(folder.images);
    paths_free(&folder.files);
    return ok;
}

bool map_file_read_listed(const char *source, const char *path, const struct map_options *options,
                          struct named_maps *maps, struct diagnostics *skipped,
                          struct problem *problem) {
    if (map_file_read(path, options, maps, problem))
        return true;
    if (problem->code != PROBLEM_UNSUPPORTED || strcmp(source, path) == 0)
        return false;
    diagnostics_add(skipped, SEVERITY_WARNING, "skipped %s", problem->message);
    return true;
}

bool refuse_shared_name(const char *name, const char *first, const char *second,
                        struct problem *problem) {
    // Tiled exports to any format but its own XML, so the other file is more likely the stale one.
    const char *export = has_extension(second, ".tmx .ldtk") ? first : second;
    return FAIL(problem, PROBLEM_EXISTS,
                "two different maps are named '%s': %s and %s; export the map again, rename one, "
                "or leave one out of its folder with \"file = ignore\" under [map %s] in the "
                "configuration",
                name, first, second, path_file_name(export));
}

void paths_free(struct paths *paths) {
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    ARRAY_FREE(paths);
}
