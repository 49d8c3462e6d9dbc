// Everything that can be configured. One table, in settings.c, gives each setting its name,
// default, range and help. Flags, the configuration file and the embedded service all go through
// it.
//
// Settings don't change once a service runs on them, so any thread may read them.
#pragma once

#include "common/base/array.h"
#include "common/grid/profile.h"
#include "common/map/compile.h"

struct texts {
    ARRAY_OF(char *);
};

enum viewer_mode { VIEWER_AUTO, VIEWER_ON, VIEWER_OFF };

// The settings own their texts. One that was not given is NULL.
struct settings {
    struct texts maps;  // files and folders
    struct texts index; // profile names, or "none"; see settings_indexed_profiles()
    char *cache;        // a folder, "none", or NULL for the user's own
    int64_t cache_bytes;

    struct texts listen; // if empty, the default socket
    char *socket_group;
    char *secret_key;  // the path of the service's CURVE key
    char *client_keys; // the path of the list of allowed public keys
    bool insecure;
    char *http;     // HOST:PORT
    int64_t viewer; // an enum viewer_mode
    struct texts viewer_hosts;

    int64_t workers;   // never 0 after settings_finish()
    int64_t cpu_limit; // percent of one core; 0 for none

    // Neither this nor the sizes that follow from it have their defaults before settings_finish().
    int64_t memory_bytes;
    int64_t queue, queue_bytes, search_bytes;

    int64_t connections;
    int64_t frame_bytes, unread_bytes, total_unread_bytes, ring_bytes;
    int64_t commands_per_connection, edits_per_request;
    int64_t worlds, worlds_per_connection;
    int64_t world_bytes, world_bytes_per_connection;
    int64_t uploads, uploads_per_connection;
    int64_t upload_bytes, upload_bytes_per_connection;
    int64_t profile_bytes, profile_bytes_per_connection;
    int64_t table_bytes; // see settings_table_bytes()

    int64_t log_level; // an enum log_level
    char *slow_log;    // a folder
    int64_t slow_ms, slow_log_bytes;
    int64_t drain_ms, stop_ms;

    // From the configuration file.
    struct {
        ARRAY_OF(struct profile);
    } profiles;
    struct terrain_table terrains; // the built-in ones, and then the game's own
    struct texts given, places;    // each text that it gave a setting, and "FILE: line N" for each
    struct legend *legend;         // NULL if no configuration was read

    // For tools that serve one file. See struct map_options.
    char *level, *blocked_layer;
    char *viewer_edits; // JSON: those that the page begins with, or NULL
    char *viewer_query; // likewise, the query
};

// Every default. It allocates nothing.
void settings_init(struct settings *settings);
void settings_free(struct settings *settings);

// Puts back the default of every flag. Configured terrains, profiles and legends stay.
void settings_reset_table(struct settings *settings);

// `name` is a flag without its dashes, in which '_' may stand for '-'. A list gains the value. A
// relative path is taken from `folder`, unless that is NULL. On failure nothing changes.
bool settings_set(struct settings *settings, const char *name, const char *value,
                  const char *folder, struct problem *problem);

// For a problem with a setting's text: if the configuration file gave that text, puts its file and
// line in front. Returns false.
bool settings_blame(const struct settings *settings, const char *text, struct problem *problem);

// Records for settings_blame() where the setting has just got its value.
bool settings_note_place(struct settings *settings, const char *name, const char *file, size_t line,
                         struct problem *problem);

// Call it last. Checks what depends on several settings, and fills in what depends on the host.
bool settings_finish(struct settings *settings, struct problem *problem);

// However low --search-memory is, searches may have enough to run in.
static inline int64_t settings_search_bytes(const struct settings *settings) {
    return MAX(settings->search_bytes, 64 << 20);
}

// A configured profile or a built-in one, or NULL. `name` needs no terminator.
const struct profile *settings_profile(const struct settings *settings, const char *name,
                                       size_t length);

struct indexed_profiles {
    const struct profile *items[MAX_INDEXED_PROFILES];
    size_t count;
};

// What --index names. Only after settings_finish().
struct indexed_profiles settings_indexed_profiles(const struct settings *settings);

// For the tables that are earned by use. With `--index none` there are none.
static inline int64_t settings_table_bytes(const struct settings *settings) {
    return settings_indexed_profiles(settings).count ? settings->table_bytes : 0;
}

// The table, for the flag parser and its help.

enum setting_kind {
    SETTING_SWITCH, // bool
    SETTING_NUMBER, // int64_t
    SETTING_BYTES,  // int64_t, written with an optional K, M or G
    SETTING_CHOICE, // int64_t: the place of a word in `value_name`, which is like "a|b|c"
    SETTING_TEXT,   // char *
    SETTING_PATH,   // char *
    SETTING_TEXTS,  // struct texts; the kinds from here on are lists
    SETTING_PATHS,  // struct texts
    SETTING_NAMES,  // struct texts, written with commas between
};

struct setting {
    const char *name, *value_name;
    enum setting_kind kind;
    size_t offset;       // in struct settings
    const char *initial; // for a number, bytes or a choice; else the help tells of the default
    int64_t least, most;
    const char *help;
    int64_t share, most_share; // unless 0, the default is --memory over the first, up to the second
};

extern const struct setting SETTINGS[]; // ends with a NULL name

// NULL if there is none. `name` needs no terminator.
const struct setting *setting_find(const char *name, size_t length);

// Empties the setting if it is a list.
void setting_clear(const struct setting *setting, struct settings *settings);
