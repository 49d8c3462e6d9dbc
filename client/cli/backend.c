#include "client/cli/backend.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/draw/tile_style.h"
#include "client/cli/output.h"
#include "client/lib/base/convert_change.h"
#include "common/wire/query_file.h"

enum {
    REQUEST_MS = 60 * 60000 // for a service that is at work; a person can interrupt sooner
};

static bool fail_as(const struct wend_error *error, struct problem *problem) {
    return FAIL(problem, PROBLEM_INVALID, "%s", error->message);
}

bool result_check(const struct wend_result *result, struct problem *problem) {
    if (!result)
        return FAIL_NO_MEMORY(problem);
    if (result_is_answer(result))
        return true;
    if (result->status == WEND_ERROR)
        return FAIL(problem, PROBLEM_INVALID, "%s", result->message);
    return FAIL(problem, PROBLEM_INVALID, "the request ended as %s%s%s",
                wend_status_name(result->status), *result->message ? ": " : "", result->message);
}

const struct wend_result *backend_wait(struct backend *backend, wend_ticket ticket,
                                       struct problem *problem) {
    const char *trouble = "";
    for (int seconds = 0; seconds < PATIENCE_S; seconds = *trouble ? seconds + 1 : 0) {
        const struct wend_result *result = ticket ? wend_wait(backend->client, ticket, 1000) : NULL;
        if (result || !ticket)
            return result_check(result, problem) ? result : NULL;
        wend_client_state(backend->client, &trouble);
    }
    problem_set(problem, PROBLEM_INVALID, "%s", trouble);
    return NULL;
}

// A damaged one may have been a query file, so the damage is told first.
bool check_is_no_world_file(const char *path, struct problem *problem) {
    if (!world_file_is_at(path) || query_file_is_at(path))
        return true;
    struct saved_world saved = {0};
    bool is_sound = world_file_read(path, &saved, problem);
    saved_world_clear(&saved);
    return is_sound &&
           FAIL(problem, PROBLEM_INVALID,
                "%s: a world file doesn't hold its map; give the map, and this file as --world",
                path);
}

bool source_has_query(struct source *source) {
    if (!source->world && !source->endpoint && query_file_is_at(source->map))
        source->world = source->map;
    return source->world && query_file_is_at(source->world);
}

bool source_read_query(const struct source *source, struct saved_query *saved,
                       struct problem *problem) {
    if (!query_file_read(source->world, saved, problem))
        return false;
    if (saved->routes != ROUTES_REVISION)
        output_warning("%s is from the routes revision %" PRIu64
                       ", and this release has %d, so the answer may differ",
                       source->world, saved->routes, ROUTES_REVISION);
    return true;
}

static bool start_service(struct backend *backend, const struct source *source,
                          const char *const *flags, struct problem *problem) {
    if (source->server_key_file || source->secret_key_file)
        return FAIL(problem, PROBLEM_INVALID, "--server-key and --secret-key need --connect");
    if (!check_is_no_world_file(source->map, problem))
        return false;
    static const char *const FOR_ONE_QUERY[] = {"--workers", "1", "--index", "none", NULL};
    flags = flags ? flags : FOR_ONE_QUERY;
    size_t count = 0;
    while (flags[count])
        count++;
    struct wend_service_options options = {.struct_size = sizeof options,
                                           .maps = &source->map,
                                           .map_count = 1,
                                           .config = source->config,
                                           .flags = flags,
                                           .flag_count = count,
                                           .level = source->level,
                                           .blocked_layer = source->blocked_layer};
    struct wend_error error;
    backend->service = wend_service_start(&options, &error);
    return backend->service || fail_as(&error, problem);
}

bool backend_prepare(struct backend *backend, const struct source *source,
                     struct problem *problem) {
    if (source->config || source->level || source->blocked_layer)
        return FAIL(problem, PROBLEM_INVALID,
                    "--config, --level and --blocked-layer are for a map file, not for --connect");
    if (!source->server_key_file != !source->secret_key_file)
        return FAIL(problem, PROBLEM_INVALID, "--server-key and --secret-key go together");
    if (source->server_key_file &&
        !(key_file_read(source->server_key_file, &backend->server_key, problem) &&
          key_file_read(source->secret_key_file, &backend->secret_key, problem)))
        return false;
    backend->endpoint = strcmp(source->endpoint, "default") != 0 ? source->endpoint : NULL;
    return true;
}

static bool prepare_connection(struct backend *backend, const struct source *source,
                               struct problem *problem) {
    if (!backend_prepare(backend, source, problem))
        return false;
    struct wend_error error;
    backend->context = wend_context_new(&error);
    return backend->context || fail_as(&error, problem);
}

struct wend_options backend_options(const struct backend *backend, struct wend_options options) {
    options.struct_size = sizeof options;
    options.endpoint = backend->endpoint;
    options.context = backend->context;
    if (backend->server_key.text[0]) {
        options.server_key = backend->server_key.text;
        options.secret_key = backend->secret_key.text;
    }
    return options;
}

struct wend_client *backend_connect(const struct backend *backend, struct wend_options options,
                                    struct problem *problem) {
    options = backend_options(backend, options);
    struct wend_error error;
    struct wend_client *client = backend->service
                                     ? wend_service_connect(backend->service, &options, &error)
                                     : wend_client_new(&options, &error);
    if (!client)
        fail_as(&error, problem);
    return client;
}

// A file must hold one map. A running service must have the one that was named, if any was.
static bool choose_map(struct backend *backend, const char *wanted, const struct wend_result *hello,
                       struct problem *problem) {
    char known[300] = "";
    for (size_t i = 0; i < hello->map_count; i++) {
        if (backend->service || !wanted ? hello->map_count == 1 : !strcmp(hello->maps[i], wanted))
            return (backend->map = strdup(hello->maps[i])) || FAIL_NO_MEMORY(problem);
        size_t used = strlen(known);
        const char *level = backend->service ? strchr(hello->maps[i], '/') : NULL;
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "",
                 level ? level + 1 : hello->maps[i]);
    }
    if (!wanted)
        return true;
    if (!backend->service)
        return FAIL(problem, PROBLEM_UNKNOWN_MAP, "the service has no map '%s'; it has %s", wanted,
                    *known ? known : "none");
    if (hello->map_count == 0)
        return FAIL(problem, PROBLEM_INVALID, "%s: holds no map", wanted);
    return FAIL(problem, PROBLEM_INVALID, "%s: holds %zu maps, so name one file or a --level: %s",
                wanted, hello->map_count, known);
}

bool backend_open(struct backend *backend, const struct source *source, const char *const *flags,
                  struct problem *problem) {
    *backend = (struct backend){.world_file = source->world};
    if (source->endpoint ? !prepare_connection(backend, source, problem)
                         : !start_service(backend, source, flags, problem))
        return false;
    struct wend_options options = {.keep_replies = true, .timeout_ms = REQUEST_MS};
    backend->client = backend_connect(backend, options, problem);
    struct wend_query query = {.struct_size = sizeof query, .kind = WEND_HELLO};
    const struct wend_result *hello =
        backend->client ? backend_ask(backend, &query, problem) : NULL;
    return hello && choose_map(backend, source->map, hello, problem);
}

void backend_close(struct backend *backend) {
    wend_client_free(backend->client);
    wend_service_stop(backend->service);
    wend_context_free(backend->context);
    free(backend->map);
}

struct wend_world *backend_open_world(struct backend *backend, struct problem *problem) {
    wend_ticket ticket = 0;
    struct wend_error error;
    struct wend_load_options saved = {sizeof saved, backend->world_file, .map = backend->map};
    struct wend_world *world = saved.path
                                   ? wend_world_load(backend->client, &saved, 0, &ticket, &error)
                                   : wend_world_open(backend->client, backend->map, 0, &ticket);
    if (saved.path && !world) {
        fail_as(&error, problem);
        return NULL;
    }
    if (backend_wait(backend, ticket, problem))
        return world;
    if (saved.path)
        problem_locate(problem, "%s", saved.path);
    return NULL;
}

static int obstacle_at(const struct wend_world *world, struct point at) {
    return (int)wend_obstacle_at(world, point_to_wend(at)) - WEND_OBSTACLE_NONE;
}

static int add_terrain(struct terrain_table *table, const char *name, struct problem *problem) {
    uint32_t factor = terrain_factor_of(name);
    return factor ? terrain_add_scaled(table, factor, problem)
                  : terrain_add(table, name, strlen(name), problem);
}

bool world_copy_tiles(const struct wend_world *world, struct tiles *tiles,
                      struct problem *problem) {
    if (!tiles_init(tiles, rect_from_wend(wend_world_bounds(world)), NULL, problem))
        return false;
    const char *last_name = NULL;
    int terrain = 0;
    uint8_t *cell = tiles->cells;
    for (int32_t y = 0; y < tiles->bounds.height; y++) {
        for (int32_t x = 0; x < tiles->bounds.width; x++) {
            struct point at = tiles_from_local(tiles, (struct point){x, y});
            const char *name = wend_terrain_at(world, point_to_wend(at));
            if (name != last_name)
                terrain = add_terrain(&tiles->terrains, name, problem);
            if (terrain < 0)
                return false;
            last_name = name;
            *cell++ = tile_make(terrain, obstacle_at(world, at));
        }
    }
    return true;
}

bool world_next_object(const struct wend_world *world, struct edit *edit) {
    struct wend_change object = {.struct_size = sizeof object};
    const char *terrain;
    return wend_world_object(world, edit->id + 1, &object) &&
           edit_from(&object, 0, edit, &terrain, &(struct problem){0});
}

struct cell style_of_world_tile(const void *world, struct point at) {
    return tile_style(wend_terrain_at(world, point_to_wend(at)), obstacle_at(world, at));
}
