#include "service/session/session.h"

#include <assert.h>
#include <inttypes.h>

#include "common/base/list.h"
#include "common/wire/fields.h"

// An item of any of a session's tables.
struct named {
    struct hash_node node;
    union {
        struct snapshot *world;
        struct served_map *map;
    };
    uint32_t length;
    char name[]; // with a terminator
};

static uint64_t name_hash(msgpack_object_str name) {
    return hash_bytes(name.ptr, name.size).low;
}

static struct named *named_of(struct hash_node *node) {
    return node ? CONTAINER_OF(node, struct named, node) : NULL;
}

static struct named *find_name(const struct hash_table *table, msgpack_object_str name) {
    if (!name.ptr || table->count == 0)
        return NULL;
    struct named *named = named_of(hash_table_find(table, name_hash(name)));
    while (named && !string_equal(name, (msgpack_object_str){named->length, named->name}))
        named = named_of(hash_table_find_next(&named->node));
    return named;
}

static struct named *add_name(struct hash_table *table, msgpack_object_str name,
                              struct problem *problem) {
    struct named *named = calloc(1, sizeof *named + name.size + 1);
    if (!named || !hash_table_add(table, &named->node, name_hash(name))) {
        free(named);
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    named->length = name.size;
    memcpy(named->name, name.ptr, name.size);
    return named;
}

static void remove_name(struct hash_table *table, struct named *named) {
    hash_table_remove(table, &named->node);
    free(named);
}

static void remove_world(struct session *session, struct named *named) {
    assert(session->resources->worlds > 0);
    snapshot_release(named->world);
    remove_name(&session->worlds, named);
    session->resources->worlds--;
    counter_set(&session->counters.worlds, session->worlds.count);
}

static void remove_map(struct session *session, struct named *named) {
    served_map_release(named->map);
    remove_name(&session->maps, named);
    session->resources->uploads--;
}

static void clear_names(struct hash_table *table) {
    for (struct hash_node *node = hash_table_next(table, NULL), *next; node; node = next) {
        next = hash_table_next(table, node);
        free(named_of(node));
    }
    hash_table_free(table);
}

bool session_init(struct session *session, struct resources *resources, bool is_local,
                  upload_callback *on_upload, void *context) {
    const struct settings *settings = resources->settings;
    *session = (struct session){
        .resources = resources,
        .is_local = is_local,
        .world_quota = quota_new((size_t)settings->world_bytes_per_connection,
                                 "one connection's worlds", resources->world_quota),
        .profile_quota = quota_new((size_t)settings->profile_bytes_per_connection,
                                   "one connection's regions", resources->profile_quota),
        .uploader = {.quota = quota_new((size_t)settings->upload_bytes_per_connection,
                                        "one connection's uploads", NULL),
                     .on_done = on_upload,
                     .context = context}};
    garbage_init(&session->garbage);
    if (session->world_quota && session->uploader.quota && session->profile_quota)
        return true;
    session_free(session);
    return false;
}

bool session_drop_any(struct session *session) {
    if (session->worlds.count)
        remove_world(session, named_of(hash_table_next(&session->worlds, NULL)));
    else if (session->maps.count)
        remove_map(session, named_of(hash_table_next(&session->maps, NULL)));
    else
        return false;
    return true;
}

void session_free(struct session *session) {
    while (session_drop_any(session))
        continue;
    session_release_holds(session);
    hash_table_free(&session->worlds);
    hash_table_free(&session->maps);
    garbage_free(&session->garbage);
    quota_release(session->world_quota);
    quota_release(session->uploader.quota);
    quota_release(session->profile_quota);
}

// What worlds and uploads have in common: a new name, within two limits on their number.
struct name_limits {
    const char *field, *plural;
    atomic_int_fast64_t *existing;
    int64_t most, most_per_connection;
};

static struct named *claim_name(struct hash_table *table, msgpack_object_str name,
                                struct name_limits limits, struct problem *problem) {
    if (!check_printable_name(name.ptr, name.size, limits.field, problem))
        return NULL;
    struct named *named = NULL;
    int64_t existing = (*limits.existing)++;
    if (find_name(table, name))
        problem_set(problem, PROBLEM_EXISTS, "there is a %s named '%.*s' already", limits.field,
                    STRING_ARGUMENTS(name));
    else if ((int64_t)table->count >= limits.most_per_connection)
        problem_set(problem, PROBLEM_TOO_LARGE, "a connection may have %" PRId64 " %s, and no more",
                    limits.most_per_connection, limits.plural);
    else if (existing >= limits.most)
        problem_set(problem, (int64_t)table->count < limits.most ? PROBLEM_BUSY : PROBLEM_TOO_LARGE,
                    "the service may hold %" PRId64 " %s, and no more", limits.most, limits.plural);
    else
        named = add_name(table, name, problem);
    if (!named)
        (*limits.existing)--;
    return named;
}

struct snapshot **session_world(struct session *session, msgpack_object_str name,
                                struct problem *problem) {
    struct named *named = find_name(&session->worlds, name);
    if (named)
        return &named->world;
    problem_set(problem, PROBLEM_UNKNOWN_WORLD, "this connection has no world named '%.*s'",
                STRING_ARGUMENTS(name));
    return NULL;
}

struct snapshot **session_add_world(struct session *session, msgpack_object_str name,
                                    struct problem *problem) {
    struct resources *resources = session->resources;
    struct name_limits limits = {"world", "worlds", &resources->worlds, resources->settings->worlds,
                                 resources->settings->worlds_per_connection};
    struct named *named = claim_name(&session->worlds, name, limits, problem);
    counter_set(&session->counters.worlds, session->worlds.count);
    return named ? &named->world : NULL;
}

void session_drop_world(struct session *session, msgpack_object_str name) {
    struct named *named = find_name(&session->worlds, name);
    if (named)
        remove_world(session, named);
}

struct served_map *session_map(struct session *session, msgpack_object_str name,
                               struct problem *problem) {
    struct served_map **own = session_own_map(session, name);
    struct served_map *map = own && *own
                                 ? served_map_retain(*own)
                                 : catalog_find(session->resources->catalog, name.ptr, name.size);
    if (!map)
        problem_set(problem, PROBLEM_UNKNOWN_MAP, "there is no map named '%.*s'",
                    STRING_ARGUMENTS(name));
    return map;
}

struct served_map **session_own_map(struct session *session, msgpack_object_str name) {
    struct named *named = find_name(&session->maps, name);
    return named ? &named->map : NULL;
}

struct served_map **session_add_map(struct session *session, msgpack_object_str name,
                                    struct problem *problem) {
    struct resources *resources = session->resources;
    struct name_limits limits = {"map", "uploads", &resources->uploads,
                                 resources->settings->uploads,
                                 resources->settings->uploads_per_connection};
    struct named *named = claim_name(&session->maps, name, limits, problem);
    return named ? &named->map : NULL;
}

void session_drop_map(struct session *session, msgpack_object_str name) {
    struct named *named = find_name(&session->maps, name);
    if (named)
        remove_map(session, named);
}

void session_each_map(struct session *session,
                      void (*visit)(void *context, const char *name, struct served_map *map),
                      void *context) {
    for (struct hash_node *node = NULL; (node = hash_table_next(&session->maps, node));) {
        struct named *named = named_of(node);
        if (named->map)
            visit(context, named->name, named->map);
    }
}

static bool hold(struct hash_table *held, msgpack_object_str name) {
    struct problem ignored;
    return !name.ptr || find_name(held, name) || add_name(held, name, &ignored);
}

void session_hold(struct session *session, msgpack_object_str world, msgpack_object_str map) {
    session->holds_all |= !hold(&session->held_worlds, world) || !hold(&session->held_maps, map);
}

bool session_holds(const struct session *session, msgpack_object_str world,
                   msgpack_object_str map) {
    return session->holds_all || find_name(&session->held_worlds, world) ||
           find_name(&session->held_maps, map);
}

void session_release_holds(struct session *session) {
    session->holds_all = false;
    clear_names(&session->held_worlds);
    clear_names(&session->held_maps);
}
