// Writes a query, with its world and its map, as a query file.
#include "client/lib/base/convert.h"
#include "client/lib/client.h"
#include "client/lib/local_query.h"
#include "common/base/file.h"
#include "common/search/check.h"
#include "common/wire/query_file.h"

static bool save_on_world(const struct wend_query *query, const char *path,
                          struct wend_error *error) {
    struct problem problem;
    const struct grid *grid = client_world_content(core_of(query->world), &GRID_WORLD, &problem);
    if (!grid)
        return report(error, &problem);
    struct world_label label = label_of(query->world);
    struct local_query local = {0};
    struct packer file = {0};
    bool is_saved = local_query_read(&local, query, &problem) &&
                    query_check(&local.query, grid->base, &problem) &&
                    query_file_encode(grid, &label, &local.query, NULL, &file, &problem) &&
                    file_replace(path, file.items, file.count, &problem);
    ARRAY_FREE(&local.places);
    ARRAY_FREE(&file);
    return is_saved || report(error, &problem);
}

// A world of its own brings the map's tiles. The game may still be reading its latest result.
static bool save_on_map(struct wend_client *client, struct wend_query query, const char *path,
                        struct wend_error *error) {
    struct client_request *games = client->requests.taken;
    client->requests.taken = NULL;
    wend_ticket opening;
    query.world = wend_world_open(client, query.map, 0, &opening);
    query.map = NULL;
    const struct wend_result *opened =
        query.world ? wend_wait(client, opening, WEND_FOREVER) : NULL;
    bool is_open = opened && opened->status == WEND_OK;
    if (!is_open && error) {
        error->code = opened && opened->code ? opened->code : WEND_CODE_INVALID;
        snprintf(error->message, sizeof error->message, "map: %s",
                 opened ? opened->message : "the client is closed, or out of memory");
    }
    bool is_saved = is_open && save_on_world(&query, path, error);
    request_table_free_taken(&client->requests);
    client->requests.taken = games;
    wend_world_close(query.world);
    return is_saved;
}

bool wend_query_save(struct wend_client *client, const struct wend_query *query, const char *path,
                     struct wend_error *error) {
    struct problem problem;
    struct wend_query copy;
    if (!COPY_SIZED_UP_TO(reserved, wend_query, &copy, query, &problem) ||
        !(path || FAIL(&problem, PROBLEM_INVALID, "path: it is NULL")) ||
        !(copy.world || (copy.map && client) ||
          FAIL(&problem, PROBLEM_INVALID, "give a query on a world, or a client and one on a map")))
        return report(error, &problem);
    return copy.world ? save_on_world(&copy, path, error) : save_on_map(client, copy, path, error);
}
