#include "service/http/viewer.h"

#include <string.h>

#include "common/grid/map_passages.h"
#include "common/wire/codecs.h"
#include "common/wire/json.h"
#include "service/http/page.h"

#define PREFIX "/viewer/"

static void add_name(void *names, const char *name, struct served_map *served) {
    if (served->map)
        json_array_append_new(names, json_string(name));
}

static bool respond_map_names(const struct viewer *viewer, const struct exchange *exchange) {
    json_t *names = json_array();
    catalog_each(viewer->catalog, add_name, names);
    return respond_json(exchange, names);
}

// Adds the profile as it applies to the map, unless a configured one has taken its name.
static void add_profile(json_t *profiles, const struct settings *settings,
                        const struct profile *profile, const struct tiles *tiles) {
    struct rules rules;
    struct problem problem;
    if (settings_profile(settings, profile->name, strlen(profile->name)) != profile ||
        !rules_init(&rules, profile, false, &tiles->terrains, &problem))
        return;
    json_t *costs = json_array();
    for (uint32_t i = 0; i < rules.terrain_count; i++)
        json_array_append_new(costs, json_integer(rules.costs[i].straight));
    json_array_append_new(profiles, json_pack("{ss si so}", "name", profile->name, "size",
                                              (int)rules.size, "costs", costs));
}

static json_t *list_passages(const struct tiles *tiles) {
    struct packer packed = {0};
    pack_passages(&packed, tiles->passages ? tiles->passages->items : NULL,
                  tiles_passage_count(tiles));
    char *text = packed_to_json(&packed);
    json_t *list = json_loads(text, 0, NULL);
    free(text);
    return list;
}

static json_t *describe(const struct settings *settings, const char *name, const char *hash,
                        const struct tiles *tiles) {
    json_t *terrains = json_array(), *profiles = json_array();
    for (uint32_t i = 0; i < tiles->terrains.count; i++)
        json_array_append_new(terrains, json_string(tiles->terrains.terrains[i].name));
    for (size_t i = 0; i < settings->profiles.count; i++)
        add_profile(profiles, settings, &settings->profiles.items[i], tiles);
    for (size_t i = 0; i < BUILT_IN_PROFILE_COUNT; i++)
        add_profile(profiles, settings, &BUILT_IN_PROFILES[i], tiles);
    struct rect bounds = tiles->bounds;
    const char *edits = settings->viewer_edits ? settings->viewer_edits : "[]";
    return json_pack("{ss ss s[iiii] so so so so so*}", "name", name, "hash", hash, "bounds",
                     bounds.x, bounds.y, bounds.width, bounds.height, "terrains", terrains,
                     "profiles", profiles, "passages", list_passages(tiles), "edits",
                     json_loads(edits, 0, NULL), "query",
                     json_loads(settings->viewer_query, 0, NULL));
}

static void release_map(void *served) {
    served_map_release(served);
}

// Sends the tiles straight from the map's image.
static bool respond_tiles(const struct exchange *exchange, struct served_map *served) {
    const struct tiles *tiles = map_tiles(served->map);
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        tiles_count(tiles), tiles->cells, release_map, served);
    if (response)
        served_map_retain(served);
    return respond(exchange, MHD_HTTP_OK, "application/octet-stream", response);
}

// A map's description; or, to a request that has its hash from that, its tiles.
static bool respond_map(const struct viewer *viewer, const struct exchange *exchange) {
    const char *name = exchange_parameter(exchange, "name");
    const char *known_hash = exchange_parameter(exchange, "hash");
    struct served_map *served = name ? catalog_find(viewer->catalog, name, strlen(name)) : NULL;
    char hash[HASH_TEXT_SIZE] = "";
    if (served && served->map)
        hash_to_text(map_content(served->map), hash);
    bool sent;
    if (!served || !served->map)
        sent = respond_text(exchange, MHD_HTTP_NOT_FOUND, "there is no map '%s'", name ? name : "");
    else if (!known_hash)
        sent =
            respond_json(exchange, describe(viewer->settings, name, hash, map_tiles(served->map)));
    else if (strcmp(known_hash, hash) != 0)
        sent = respond_text(exchange, MHD_HTTP_CONFLICT, "the map has changed; load it again");
    else
        sent = respond_tiles(exchange, served);
    served_map_release(served);
    return sent;
}

static const struct page_file *file_at(const char *path) {
    if (strcmp(path, "/") == 0)
        path = PREFIX "index.html";
    if (strncmp(path, PREFIX, strlen(PREFIX)) != 0)
        return NULL;
    for (const struct page_file *file = PAGE_FILES; file->name; file++)
        if (strcmp(file->name, path + strlen(PREFIX)) == 0)
            return file;
    return NULL;
}

bool viewer_respond(const struct viewer *viewer, const struct exchange *exchange, bool is_loading) {
    const char *path = exchange->path;
    const struct page_file *file = file_at(path);
    if (file)
        return respond(exchange, MHD_HTTP_OK, file->type,
                       MHD_create_response_from_buffer(file->size, (void *)file->bytes,
                                                       MHD_RESPMEM_PERSISTENT));
    if (is_loading)
        return respond_text(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the maps are still loading");
    if (strcmp(path, VIEWER_ROUTE_PATH) == 0)
        return relay_route(viewer->relay, exchange);
    if (strcmp(path, PREFIX "maps") == 0)
        return respond_map_names(viewer, exchange);
    if (strcmp(path, PREFIX "map") == 0)
        return respond_map(viewer, exchange);
    return respond_text(exchange, MHD_HTTP_NOT_FOUND, "there is nothing at %s", path);
}
