// wend pack: makes a flag file from edits in JSON, for games that have no C.
#include <stdio.h>

#include "client/cli/command.h"
#include "common/flags/file.h"
#include "common/formats/text.h"
#include "common/wire/flags.h"
#include "common/wire/frame.h"
#include "common/wire/json.h"

enum { MAX_INPUT_BYTES = INT32_MAX, ZONE_BYTES = 4096 };

typedef bool entry_reader(const msgpack_object *value, struct flag_edit *edit,
                          struct problem *problem);

static bool apply_list(struct fields *fields, const char *name, msgpack_object_array list,
                       entry_reader *read, struct flag_map *map) {
    for (uint32_t i = 0; i < list.size; i++) {
        struct flag_edit edit;
        if (!read(&list.ptr[i], &edit, fields->problem) ||
            !flag_map_apply(map, &edit, &(size_t){MAX_EDIT_ZONES}, fields->problem))
            return fields_fail_at(fields, name, i);
    }
    return true;
}

static bool apply_lists(const msgpack_object *value, struct flag_map *map,
                        struct problem *problem) {
    struct fields fields = fields_open(value, problem);
    msgpack_object_array zones = {0}, edits = {0};
    field_array(&fields, "zones", OPTIONAL, &zones);
    field_array(&fields, "edits", OPTIONAL, &edits);
    return fields_finish(&fields) && apply_list(&fields, "zones", zones, read_flag_zone, map) &&
           apply_list(&fields, "edits", edits, read_flag_edit, map);
}

// It goes through MessagePack, so that it is read exactly as the service reads tile.edit.
static bool apply_object(json_t *object, struct flag_map *map, struct problem *problem) {
    if (!json_is_object(object))
        return FAIL(problem, PROBLEM_INVALID, "expected an object with zones and edits");
    struct packer packed = {0};
    pack_json(&packed, object);
    struct frame_reader frame = frame_open(packed.items, packed.count, packed.count);
    msgpack_object value;
    msgpack_zone *zone = msgpack_zone_new(ZONE_BYTES);
    bool is_applied = ((zone && !packed.failed) || FAIL_NO_MEMORY(problem)) &&
                      frame_unpack_next(&frame, zone, &value, problem) &&
                      apply_lists(&value, map, problem);
    msgpack_zone_free(zone);
    ARRAY_FREE(&packed);
    return is_applied;
}

static size_t line_at(struct text text, const char *place) {
    size_t line = 1;
    for (const char *at = text.start; at < place; at++)
        line += *at == '\n';
    return line;
}

static bool apply_text(struct text text, struct flag_map *map, struct problem *problem) {
    struct text rest = text_trim(text);
    if (!rest.length)
        return FAIL(problem, PROBLEM_INVALID, "is empty");
    while (rest.length) {
        json_error_t error;
        json_t *object = json_loadb(rest.start, rest.length,
                                    JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
        if (!object)
            return FAIL(problem, PROBLEM_INVALID, "line %zu: %s",
                        line_at(text, rest.start + error.position), error.text);
        bool is_applied = apply_object(object, map, problem);
        json_decref(object);
        if (!is_applied) {
            problem_locate(problem, "line %zu", line_at(text, rest.start));
            return false;
        }
        rest = text_trim(text_after(rest, (size_t)error.position));
    }
    return true;
}

static bool pack(const char *input, const char *output, struct problem *problem) {
    struct file file;
    if (!file_read(input, MAX_INPUT_BYTES, &file, problem))
        return false;
    struct flag_map *map = flag_map_new(NULL, NULL, problem);
    bool is_applied = map && apply_text(file.text, map, problem);
    if (!is_applied)
        problem_locate(problem, "%s", input);
    bool is_written = is_applied && flag_file_write(map, output, problem);
    flag_map_release(map);
    file_free(&file);
    return is_written;
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    const char *input = NULL, *output = NULL;
    const struct option_row options[] = {
        OPTION_TEXT("FILE.json", NULL, &input,
                    "one or more JSON objects, each with the zones and edits of a tile.edit"),
        OPTION_TEXT("FILE.flags", NULL, &output, "the flag file to write"),
        {0},
    };
    bool done = options_read(arguments, options, problem) &&
                (flag_file_is_named(output) ||
                 FAIL(problem, PROBLEM_INVALID,
                      "%s: a flag file's name ends in " FLAG_FILE_EXTENSION, output)) &&
                pack(input, output, problem);
    return done ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command PACK_COMMAND = {
    .name = "pack",
    .summary = "Make a flag file from zones and edits in JSON",
    .examples = "  wend pack town.json town.flags\n",
    .run = run,
};
