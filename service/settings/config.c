#include "service/settings/config.h"

#include <string.h>

#include "common/formats/legend.h"
#include "service/settings/ini_file.h"

enum { MAX_PROFILES = 256, MAX_LEGEND_LINES = 10000 };

// Words that would be unclear as terrains, in a legend or a profile.
static const char RESERVED_NAMES[] = "cost ignore none breakable solid like size moves";

// In the order in which they are read, so that each can name what those before it define.
enum section { SECTION_TERRAINS, SECTION_PROFILE, SECTION_MAP, SECTION_WENDD, SECTION_COUNT };
static const char *const SECTION_WORDS[SECTION_COUNT] = {"terrains", "profile", "map", "wendd"};

struct config {
    struct settings *settings;
    struct problem *problem;
    const char *path;
    char *folder;                  // the file's, or NULL for the working one
    const struct ini_entry *entry; // that is being read
    enum section section;
    const char *subject; // the rest of the section's heading: a profile's name or a map's
};

#define CONFIG_FAIL(config, ...) FAIL((config)->problem, PROBLEM_INVALID, __VA_ARGS__)

static bool read_heading(struct config *config) {
    struct text rest = text_of(config->entry->key), word = text_cut_word(&rest);
    config->subject = text_trim(rest).start;
    for (config->section = 0; config->section < SECTION_COUNT; config->section++) {
        bool has_subject = config->section == SECTION_PROFILE || config->section == SECTION_MAP;
        if (text_is_like(word, SECTION_WORDS[config->section]) && has_subject == (rest.length > 0))
            return true;
    }
    return CONFIG_FAIL(config, "[%s] is none of [wendd], [terrains], [profile NAME] and [map NAME]",
                       config->entry->key);
}

// Takes the next item of a list with commas or spaces between. Empty at the end.
static struct text next_item(const char **list) {
    static const char SEPARATORS[] = ", \t";
    *list += strspn(*list, SEPARATORS);
    struct text item = {*list, strcspn(*list, SEPARATORS)};
    *list += item.length;
    return item;
}

static bool read_terrains(struct config *config) {
    if (!text_is_like(text_of(config->entry->key), "names"))
        return CONFIG_FAIL(config, "[terrains] has no '%s': write names = NAME, NAME",
                           config->entry->key);
    const char *list = config->entry->value;
    for (struct text name; (name = next_item(&list)).length;) {
        if (text_is_among(name, RESERVED_NAMES))
            return CONFIG_FAIL(config, "'%.*s' is a keyword, and can't name a terrain",
                               QUOTED(name));
        if (terrain_add(&config->settings->terrains, name.start, name.length, config->problem) < 0)
            return false;
    }
    return true;
}

static bool start_profile(struct config *config) {
    struct settings *settings = config->settings;
    const char *name = config->subject;
    size_t length = strlen(name);
    if (length >= PROFILE_NAME_SIZE || !terrain_check_name(name, length, config->problem) ||
        strcmp(name, "none") == 0)
        return CONFIG_FAIL(config,
                           "'%s' can't name a profile: use 1 to %d letters, digits, '_', '-' or "
                           "'.', other than 'none'",
                           name, PROFILE_NAME_SIZE - 1);
    for (size_t i = 0; i < settings->profiles.count; i++)
        if (strcmp(settings->profiles.items[i].name, name) == 0)
            return CONFIG_FAIL(config, "there is a [profile %s] already", name);
    if (settings->profiles.count == MAX_PROFILES)
        return CONFIG_FAIL(config, "more than %d profiles", MAX_PROFILES);
    if (!config->entry[1].value)
        return CONFIG_FAIL(config, "[profile %s] has no costs, so it could go nowhere", name);
    struct profile profile;
    profile_init(&profile);
    memcpy(profile.name, name, length + 1);
    return ARRAY_PUSH(&settings->profiles, profile) || FAIL_NO_MEMORY(config->problem);
}

// The model is a built-in profile or one from higher up, which may be of the same name.
static bool copy_profile(struct config *config, struct profile *profile) {
    const struct settings *settings = config->settings;
    const char *name = config->entry->value;
    const struct profile *model =
        profile_find(settings->profiles.items, settings->profiles.count - 1, name, strlen(name));
    if (config->entry[-1].value)
        return CONFIG_FAIL(config, "'like' must be the first line of its profile");
    if (!model)
        return CONFIG_FAIL(config, "like: there is no profile '%s' before this one", name);
    struct profile copy = *model;
    memcpy(copy.name, profile->name, sizeof copy.name);
    *profile = copy;
    return true;
}

// How many whole numbers the value lists, or 0 if it is anything but one or two.
static int read_numbers(const char *list, int64_t numbers[2]) {
    int count = 0;
    for (struct text item; (item = next_item(&list)).length;) {
        int32_t number;
        if (count == 2 || !text_to_int32(item, &number))
            return 0;
        numbers[count++] = number;
    }
    return count;
}

static void clear_cost(struct profile *profile, int terrain, const char *name) {
    if (terrain < TERRAIN_BUILT_IN_COUNT)
        profile->built_in[terrain] = (struct step_cost){0};
    for (uint32_t i = 0; i < profile->own_count; i++)
        if (strcmp(profile->own[i].terrain, name) == 0)
            profile->own[i].cost = (struct step_cost){0};
}

static bool read_cost(struct config *config, struct profile *profile) {
    const char *key = config->entry->key, *value = config->entry->value;
    const struct terrain_table *terrains = &config->settings->terrains;
    int terrain = terrain_find_like(terrains, text_of(key));
    if (terrain < 0)
        return CONFIG_FAIL(config,
                           "'%s' is not like, size, moves or a terrain; list a terrain of your own "
                           "under [terrains]",
                           key);
    const char *name = terrains->terrains[terrain].name;
    if (text_is_like(text_of(value), "none")) {
        clear_cost(profile, terrain, name);
        return true;
    }
    int64_t costs[2];
    int count = read_numbers(value, costs);
    if (!count)
        return CONFIG_FAIL(config, "%s: '%s' is not one or two whole numbers, or none", key, value);
    return profile_set_cost(profile, name, strlen(name), costs[0], count == 2 ? &costs[1] : NULL,
                            config->problem);
}

static bool read_profile(struct config *config) {
    struct settings *settings = config->settings;
    struct profile *profile = &settings->profiles.items[settings->profiles.count - 1];
    struct text key = text_of(config->entry->key);
    if (text_is_like(key, "like"))
        return copy_profile(config, profile);
    if (!text_is_among(key, "size moves"))
        return read_cost(config, profile);
    int32_t number;
    if (!text_to_int32(text_of(config->entry->value), &number))
        return CONFIG_FAIL(config, "%s: '%s' is not a whole number", key.start,
                           config->entry->value);
    return text_is_like(key, "size") ? profile_set_size(profile, number, config->problem)
                                     : profile_set_moves(profile, number, config->problem);
}

static bool read_legend(struct config *config) {
    struct settings *settings = config->settings;
    if (settings->legend->count == MAX_LEGEND_LINES)
        return CONFIG_FAIL(config, "more than %d lines of legend", MAX_LEGEND_LINES);
    return legend_add(settings->legend, config->subject, config->entry->key, config->entry->value,
                      &settings->terrains, config->problem);
}

// settings_finish() would refuse an unknown profile too, but it knows no line.
static bool check_index(struct config *config) {
    const char *list = config->entry->value;
    for (struct text name; (name = next_item(&list)).length;)
        if (!settings_profile(config->settings, name.start, name.length) &&
            !text_is_like(name, "none"))
            return CONFIG_FAIL(config, "index: there is no profile '%.*s'", QUOTED(name));
    return true;
}

static bool read_setting(struct config *config) {
    const char *key = config->entry->key;
    key += strspn(key, "-"); // pasted from a command line
    return settings_set(config->settings, key, config->entry->value, config->folder,
                        config->problem) &&
           settings_note_place(config->settings, key, config->path, config->entry->line,
                               config->problem) &&
           (!text_is_like(text_of(key), "index") || check_index(config));
}

static bool read_entry(struct config *config, enum section wanted) {
    static bool (*const READERS[SECTION_COUNT])(struct config *) = {read_terrains, read_profile,
                                                                    read_legend, read_setting};
    if (config->entry->value)
        return config->section != wanted || READERS[wanted](config);
    return read_heading(config) &&
           (config->section != wanted || wanted != SECTION_PROFILE || start_profile(config));
}

// `entries` ends with one that has no key.
static bool read_sections(struct config *config, const struct ini_entry *entries) {
    for (enum section wanted = 0; wanted < SECTION_COUNT; wanted++) {
        config->section = SECTION_WENDD; // until the first heading
        for (config->entry = entries; config->entry->key; config->entry++)
            if (!read_entry(config, wanted))
                return false;
    }
    return true;
}

// False when memory is short.
static bool prepare(struct config *config, struct ini_entries *entries) {
    const char *slash = strrchr(config->path, '/');
    config->folder = slash ? strndup(config->path, (size_t)(slash - config->path)) : NULL;
    if (!config->settings->legend)
        config->settings->legend = legend_new();
    return (config->folder || !slash) && config->settings->legend &&
           ARRAY_PUSH(entries, (struct ini_entry){0});
}

bool config_read(const char *path, struct settings *settings, struct problem *problem) {
    struct config config = {.settings = settings, .problem = problem, .path = path};
    struct ini_entries entries = {0};
    bool ok = ini_file_read(path, &entries, problem) &&
              (prepare(&config, &entries) || FAIL_NO_MEMORY(problem));
    if (ok && !read_sections(&config, entries.items)) {
        problem_locate(problem, "%s: line %zu", path, config.entry->line);
        ok = false;
    }
    free(config.folder);
    ini_entries_free(&entries);
    return ok;
}

struct map_options config_map_options(const struct settings *settings) {
    return (struct map_options){&settings->terrains, settings->legend, settings->level,
                                settings->blocked_layer};
}
