#include "service/settings/settings.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/formats/legend.h"
#include "service/settings/host.h"

enum { MAX_WORKERS = 1024, LEAST_MEMORY_MIB = 64, UNSET = -1 };
#define KIB (INT64_C(1) << 10)
#define MIB (INT64_C(1) << 20)
#define GIB (INT64_C(1) << 30)
#define TIB (INT64_C(1) << 40)

#define AT(member) offsetof(struct settings, member)
#define NUMBER(name, value_name, member, initial, least, most, help)                               \
    { name, value_name, SETTING_NUMBER, AT(member), initial, least, most, help, 0, 0 }
#define BYTES(name, member, initial, least, most, help)                                            \
    { name, "SIZE", SETTING_BYTES, AT(member), initial, least, most, help, 0, 0 }
// A size that follows from --memory unless it is set. The shares of the limits over all connections
// add up to no more than 1, with those of --queue-memory and --max-frame counted twice.
#define SHARE(name, member, share, least, most, help)                                              \
    {                                                                                              \
        name, "SIZE", SETTING_BYTES, AT(member), "1/" #share " of --memory", least, most, help,    \
            share, TIB                                                                             \
    }
#define SHARE_UP_TO(name, member, share, mib, least, most, help)                                   \
    {                                                                                              \
        name, "SIZE", SETTING_BYTES, AT(member), "1/" #share " of --memory, up to " #mib "M",      \
            least, most, help, share, (int64_t)(mib) << 20                                         \
    }
#define CHOICE(name, words, member, initial, help)                                                 \
    { name, words, SETTING_CHOICE, AT(member), initial, 0, 0, help, 0, 0 }
#define OTHER(kind, name, value_name, member, help)                                                \
    { name, value_name, SETTING_##kind, AT(member), NULL, 0, 0, help, 0, 0 }

// docs/limits.md has the defaults of the limits too, and a test keeps the two equal.
const struct setting SETTINGS[] = {
    OTHER(PATHS, "maps", "PATH", maps, "A map file or a folder of them, as after the flags."),
    OTHER(NAMES, "index", "PROFILE[,PROFILE]", index,
          "Profiles to precompute for; others earn their tables by use. With none, there are no "
          "tables at all. Changes speed, never an answer. By default, walker."),
    OTHER(PATH, "cache", "DIR", cache,
          "Where compiled maps are kept and shared, or none. By default, $XDG_CACHE_HOME/wend or "
          "~/.cache/wend."),
    BYTES("cache-size", cache_bytes, "4G", 0, 1024 * TIB,
          "Past this, the maps that have gone unused for longest leave the cache."),

    OTHER(TEXTS, "listen", "ENDPOINT", listen,
          "A ZeroMQ endpoint, ipc://PATH or tcp://HOST:PORT. By default, a socket that only this "
          "user can open."),
    OTHER(TEXT, "socket-group", "GROUP", socket_group, "Lets this group open the ipc sockets."),
    OTHER(PATH, "secret-key", "FILE", secret_key,
          "The service's key, from wend keygen. Turns on CURVE encryption for TCP."),
    OTHER(PATH, "client-keys", "FILE", client_keys,
          "The public keys of the clients that may connect, one a line."),
    OTHER(SWITCH, "insecure", NULL, insecure, "Allows TCP beyond loopback without keys."),
    OTHER(TEXT, "http", "HOST:PORT", http, "Serves /healthz, /metrics and the viewer."),
    CHOICE("viewer", "auto|on|off", viewer, "auto",
           "With auto, the viewer is served only if the HTTP address is loopback."),
    OTHER(NAMES, "viewer-host", "NAME[,NAME]", viewer_hosts,
          "More host names under which browsers may open the viewer, such as a proxy's."),

    NUMBER("workers", "N", workers, "0", 0, MAX_WORKERS,
           "Search threads. 0 means one for each core that the process may use."),
    NUMBER(
        "cpu-limit", "PERCENT", cpu_limit, "0", 0, 100 * MAX_WORKERS,
        "The most CPU that searching and compiling may take; 100 is one core, and 0 is no limit."),
    BYTES("memory", memory_bytes, "0", 0, TIB,
          "What the other limits on memory are shares of. 0 means half of what the host or the "
          "process's control group has."),
    NUMBER("queue", "N", queue, "65536", 1, 1 << 24, "Waiting requests, over all connections."),
    SHARE_UP_TO("queue-memory", queue_bytes, 32, 256, 64 * KIB, TIB, "Memory of waiting requests."),
    SHARE("search-memory", search_bytes, 8, 0, TIB,
          "Memory of all searches, running or paused. Below 64M it counts as 64M."),

    NUMBER("max-connections", "N", connections, "8192", 1, 1 << 20,
           "Connections past this many are closed."),
    SHARE_UP_TO("max-frame", frame_bytes, 16, 80, KIB, GIB, "A larger frame ends its connection."),
    SHARE_UP_TO("max-unread", unread_bytes, 32, 64, KIB, TIB,
                "More unread replies than this end their connection."),
    SHARE("unread-memory", total_unread_bytes, 32, KIB, TIB,
          "Past this much in unread replies, the connection with the most is ended."),
    SHARE("ring-memory", ring_bytes, 32, 0, TIB,
          "Shared memory for clients on this host, at 68K each. Further ones use ZeroMQ alone, as "
          "all do with 0."),
    NUMBER("max-connection-commands", "N", commands_per_connection, "16384", 1, 1 << 24,
           "Waiting edits and other commands of one connection."),
    NUMBER("max-edits", "N", edits_per_request, "65536", 1, 1 << 24, "Edits in one request."),
    NUMBER("max-worlds", "N", worlds, "65536", 0, 1 << 24, "Worlds, over all connections."),
    NUMBER("max-connection-worlds", "N", worlds_per_connection, "4096", 0, 1 << 24,
           "Worlds of one connection."),
    SHARE("world-memory", world_bytes, 4, 0, TIB, "Memory of worlds, over all connections."),
    SHARE("connection-world-memory", world_bytes_per_connection, 16, 0, TIB,
          "Memory of one connection's worlds."),
    NUMBER("max-uploads", "N", uploads, "16384", 0, 1 << 24,
           "Uploaded maps, over all connections."),
    NUMBER("max-connection-uploads", "N", uploads_per_connection, "1024", 0, 1 << 24,
           "Uploaded maps of one connection."),
    SHARE("upload-memory", upload_bytes, 5, 0, TIB,
          "Memory of compiled uploads, over all connections. Identical ones count once."),
    SHARE("connection-upload-memory", upload_bytes_per_connection, 8, 0, TIB,
          "Memory of one connection's compiled uploads."),
    SHARE("profile-memory", profile_bytes, 32, 0, TIB,
          "Memory for keeping the regions of edited worlds, and of profiles that are not indexed."),
    SHARE("connection-profile-memory", profile_bytes_per_connection, 64, 0, TIB,
          "Memory of those that one connection was the first to use."),
    SHARE("table-memory", table_bytes, 8, 0, TIB,
          "Memory of the search tables that worlds and profiles earn by use."),

    CHOICE("log-level", "debug|info|warning|error", log_level, "info",
           "The least serious events to log."),
    OTHER(PATH, "slow-log", "DIR", slow_log,
          "Where to write slow queries, as files that wend find replays. By default, nowhere."),
    NUMBER("slow-ms", "MS", slow_ms, "10", 0, 3600000, "A query that runs for this long is slow."),
    BYTES("slow-log-size", slow_log_bytes, "256M", KIB, TIB,
          "Past this, the oldest of those files are deleted."),
    NUMBER("drain-ms", "MS", drain_ms, "0", 0, 3600000,
           "After SIGTERM, how long to keep serving while /healthz fails."),
    NUMBER("stop-ms", "MS", stop_ms, "5000", 0, 3600000,
           "After that, how long the requests in flight get to finish."),
    {0},
};

static void *member_of(struct settings *settings, const struct setting *setting) {
    return (char *)settings + setting->offset;
}

static bool parse_switch(const char *value, bool *on, struct problem *problem) {
    static const char *const WORDS[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (strcasecmp(value, WORDS[i]) == 0) {
            *on = i % 2;
            return true;
        }
    }
    return FAIL(problem, PROBLEM_INVALID, "'%s' is neither true nor false", value);
}

// The bytes in a unit such as "M", "MB" or "MiB", or 0 if it is none.
static int64_t unit_size(const char *unit) {
    static const char PREFIXES[] = "KMGT";
    unit += *unit == ' ';
    const char *prefix = *unit ? strchr(PREFIXES, toupper((unsigned char)*unit)) : NULL;
    if (!prefix || (unit[1] && strcasecmp(unit + 1, "B") != 0 && strcasecmp(unit + 1, "iB") != 0))
        return 0;
    return KIB << 10 * (prefix - PREFIXES);
}

static bool parse_number(const struct setting *setting, const char *value, int64_t *number,
                         struct problem *problem) {
    bool is_size = setting->kind == SETTING_BYTES;
    char *end;
    int64_t parsed = strtoll(value, &end, 10);
    int64_t unit = !*end ? 1 : is_size ? unit_size(end) : 0;
    if (end == value || !unit)
        return FAIL(problem, PROBLEM_INVALID, "'%s' is not %s", value,
                    is_size ? "a size, such as 65536, 512K, 64M or 2G" : "a whole number");
    if (__builtin_mul_overflow(parsed, unit, &parsed) || parsed < setting->least ||
        parsed > setting->most)
        return FAIL(problem, PROBLEM_INVALID, "%s is not from %" PRId64 " to %" PRId64 "%s", value,
                    setting->least, setting->most, is_size ? " bytes" : "");
    *number = parsed;
    return true;
}

static bool parse_choice(const char *words, const char *value, int64_t *choice,
                         struct problem *problem) {
    const char *word = words;
    for (int64_t place = 0; *word; place++) {
        size_t length = strcspn(word, "|");
        if (length == strlen(value) && strncasecmp(word, value, length) == 0) {
            *choice = place;
            return true;
        }
        word += length + (word[length] == '|');
    }
    return FAIL(problem, PROBLEM_INVALID, "'%s' is not one of %s", value, words);
}

static bool is_none(const char *word) {
    return strcasecmp(word, "none") == 0;
}

static char *copy_path(const char *path, const char *folder) {
    if (!folder || path[0] == '/')
        return strdup(path);
    char *joined;
    return asprintf(&joined, "%s/%s", folder, path) < 0 ? NULL : joined;
}

// These two take over `text`, which is NULL if memory was short.

static bool replace_text(char **member, char *text, struct problem *problem) {
    if (!text)
        return FAIL_NO_MEMORY(problem);
    free(*member);
    *member = text;
    return true;
}

static bool add_text(struct texts *texts, char *text, struct problem *problem) {
    if (text && ARRAY_PUSH(texts, text))
        return true;
    free(text);
    return FAIL_NO_MEMORY(problem);
}

static void shorten_texts(struct texts *texts, size_t count) {
    while (texts->count > count)
        free(texts->items[--texts->count]);
}

static bool add_names(struct texts *names, const char *value, struct problem *problem) {
    static const char SEPARATORS[] = ", \t";
    size_t before = names->count;
    for (const char *name = value; *(name += strspn(name, SEPARATORS));) {
        size_t length = strcspn(name, SEPARATORS);
        if (!add_text(names, strndup(name, length), problem)) {
            shorten_texts(names, before);
            return false;
        }
        name += length;
    }
    return names->count > before || FAIL(problem, PROBLEM_INVALID, "'%s' names nothing", value);
}

static bool assign(const struct setting *setting, void *member, const char *value,
                   const char *folder, struct problem *problem) {
    if (!*value)
        return FAIL(problem, PROBLEM_INVALID, "the value is empty");
    switch (setting->kind) {
    case SETTING_SWITCH:
        return parse_switch(value, member, problem);
    case SETTING_NUMBER:
    case SETTING_BYTES:
        return parse_number(setting, value, member, problem);
    case SETTING_CHOICE:
        return parse_choice(setting->value_name, value, member, problem);
    case SETTING_TEXT:
        return replace_text(member, strdup(value), problem);
    case SETTING_PATH:
        if (setting->offset == AT(cache) && is_none(value))
            return replace_text(member, strdup("none"), problem);
        return replace_text(member, copy_path(value, folder), problem);
    case SETTING_TEXTS:
        return add_text(member, strdup(value), problem);
    case SETTING_PATHS:
        return add_text(member, copy_path(value, folder), problem);
    case SETTING_NAMES:
        break;
    }
    return add_names(member, value, problem);
}

const struct setting *setting_find(const char *name, size_t length) {
    for (const struct setting *setting = SETTINGS; setting->name; setting++) {
        size_t same = 0;
        while (same < length && setting->name[same] &&
               setting->name[same] == (name[same] == '_' ? '-' : tolower((uint8_t)name[same])))
            same++;
        if (same == length && !setting->name[same])
            return setting;
    }
    return NULL;
}

static void free_texts(struct texts *texts) {
    shorten_texts(texts, 0);
    ARRAY_FREE(texts);
}

void setting_clear(const struct setting *setting, struct settings *settings) {
    if (setting->kind >= SETTING_TEXTS)
        free_texts(member_of(settings, setting));
}

bool settings_set(struct settings *settings, const char *name, const char *value,
                  const char *folder, struct problem *problem) {
    const struct setting *setting = setting_find(name, strlen(name));
    if (!setting)
        return FAIL(problem, PROBLEM_UNSUPPORTED, "there is no setting '%s'", name);
    if (assign(setting, member_of(settings, setting), value, folder, problem))
        return true;
    problem_locate(problem, "%s", setting->name);
    return false;
}

void settings_reset_table(struct settings *settings) {
    for (const struct setting *setting = SETTINGS; setting->name; setting++) {
        void *member = member_of(settings, setting);
        struct problem problem;
        setting_clear(setting, settings);
        if (setting->kind == SETTING_TEXT || setting->kind == SETTING_PATH) {
            free(*(char **)member);
            *(char **)member = NULL;
        } else if (setting->kind == SETTING_SWITCH) {
            *(bool *)member = false;
        } else if (setting->share) {
            *(int64_t *)member = UNSET;
        } else if (setting->initial && !assign(setting, member, setting->initial, NULL, &problem)) {
            assert(!"a default is out of its own range");
        }
    }
}

bool settings_note_place(struct settings *settings, const char *name, const char *file, size_t line,
                         struct problem *problem) {
    const struct setting *setting = setting_find(name, strlen(name));
    if (setting->kind < SETTING_TEXT)
        return true;
    void *member = member_of(settings, setting);
    const struct texts *list = member;
    const char *text =
        setting->kind < SETTING_TEXTS ? *(char **)member : list->items[list->count - 1];
    char *place;
    return add_text(&settings->places,
                    asprintf(&place, "%s: line %zu", file, line) < 0 ? NULL : place, problem) &&
           add_text(&settings->given, strdup(text), problem);
}

bool settings_blame(const struct settings *settings, const char *text, struct problem *problem) {
    for (size_t i = settings->given.count; i-- > 0;) {
        if (strcmp(settings->given.items[i], text) == 0) {
            problem_locate(problem, "%s", settings->places.items[i]);
            break;
        }
    }
    return false;
}

void settings_init(struct settings *settings) {
    *settings = (struct settings){0};
    terrain_table_init(&settings->terrains);
    settings_reset_table(settings);
}

void settings_free(struct settings *settings) {
    if (!settings)
        return;
    settings_reset_table(settings);
    ARRAY_FREE(&settings->profiles);
    free_texts(&settings->given);
    free_texts(&settings->places);
    legend_free(settings->legend);
    free(settings->level);
    free(settings->blocked_layer);
    free(settings->viewer_edits);
    free(settings->viewer_query);
    *settings = (struct settings){0};
}

const struct profile *settings_profile(const struct settings *settings, const char *name,
                                       size_t length) {
    return profile_find(settings->profiles.items, settings->profiles.count, name, length);
}

static bool resolve_index(const struct settings *settings, struct indexed_profiles *profiles,
                          struct problem *problem) {
    const struct texts *names = &settings->index;
    profiles->count = 0;
    if (names->count > MAX_INDEXED_PROFILES)
        return FAIL(problem, PROBLEM_INVALID, "index: more than %d profiles", MAX_INDEXED_PROFILES);
    for (size_t i = 0; i < MAX(names->count, 1); i++) {
        const char *name = names->count ? names->items[i] : BUILT_IN_PROFILES[0].name;
        const struct profile *profile = settings_profile(settings, name, strlen(name));
        if (!profile && is_none(name))
            return names->count == 1 ||
                   FAIL(problem, PROBLEM_INVALID, "index: none can't go with other profiles");
        if (!profile)
            return FAIL(problem, PROBLEM_INVALID, "index: there is no profile '%s'", name);
        profiles->items[profiles->count++] = profile;
    }
    return true;
}

struct indexed_profiles settings_indexed_profiles(const struct settings *settings) {
    struct indexed_profiles profiles;
    struct problem none; // settings_finish() has seen to that
    resolve_index(settings, &profiles, &none);
    return profiles;
}

static void share_out_memory(struct settings *settings) {
    for (const struct setting *setting = SETTINGS; setting->name; setting++) {
        int64_t *bytes = setting->share ? member_of(settings, setting) : NULL;
        if (bytes && *bytes == UNSET)
            *bytes = MIN(settings->memory_bytes / setting->share, setting->most_share);
    }
}

bool settings_finish(struct settings *settings, struct problem *problem) {
    struct host_limits host = host_limits();
    if (!settings->workers)
        settings->workers = MIN(host.cores, MAX_WORKERS);
    if (!settings->memory_bytes)
        settings->memory_bytes = CLAMP(host.memory_bytes / 2, LEAST_MEMORY_MIB * MIB, TIB);
    if (settings->memory_bytes < LEAST_MEMORY_MIB * MIB)
        return FAIL(problem, PROBLEM_INVALID, "memory: %" PRId64 " bytes are less than %dM",
                    settings->memory_bytes, LEAST_MEMORY_MIB);
    share_out_memory(settings);
    struct indexed_profiles profiles;
    return resolve_index(settings, &profiles, problem);
}
