// A command's way to a map: a service that runs elsewhere, or one inside this process that serves
// one file. Either way the command is an ordinary user of libwend.
#pragma once

#include <wend/embed.h>

#include "client/cli/draw/picture.h"
#include "common/grid/tiles.h"
#include "common/keys/key_file.h"

// What the user asked for. Any may be NULL, but not both `map` and `endpoint`.
struct source {
    const char *map;   // a file, or with `endpoint` a name
    const char *world; // a world file to lay over it
    const char *config, *level, *blocked_layer;
    const char *endpoint, *server_key_file, *secret_key_file;
};

#define MAP_FILE_OPTIONS(source)                                                                   \
    OPTION_TEXT("--config", "FILE", &(source)->config, "terrains, profiles and legends (INI)"),    \
        OPTION_TEXT("--level", "NAME", &(source)->level, "the level of an LDtk project"),          \
        OPTION_TEXT("--blocked-layer", "NAME", &(source)->blocked_layer,                           \
                    "make this layer's non-empty cells the only walls")

#define CONNECT_OPTIONS(source)                                                                    \
    OPTION_TEXT("--connect", "ENDPOINT", &(source)->endpoint,                                      \
                "a running service: ipc://PATH, tcp://HOST:PORT, or 'default' for the socket "     \
                "that wendd opens by itself"),                                                     \
        OPTION_TEXT("--server-key", "FILE", &(source)->server_key_file,                            \
                    "the public key of a service that uses CURVE"),                                \
        OPTION_TEXT("--secret-key", "FILE", &(source)->secret_key_file,                            \
                    "this client's secret key, from 'wend keygen'")

#define WORLD_OPTION(source)                                                                       \
    OPTION_TEXT("--world", "FILE", &(source)->world, "a world that was saved on the map")

#define MAP_OPERAND(source)                                                                        \
    OPTION_TEXT("MAP", NULL, &(source)->map,                                                       \
                "a map file or a query file, or with --connect a map's name")

#define SOURCE_OPTIONS(source)                                                                     \
    OPTION_HEADING("For a map file"), MAP_FILE_OPTIONS(source),                                    \
        OPTION_HEADING("For a running service"), CONNECT_OPTIONS(source)

// Refuses a world file that was given in place of its map, and says how to open it.
bool check_is_no_world_file(const char *path, struct problem *problem);

struct saved_query;

// Whether its world is a query file. One that was given as the map becomes the world too.
bool source_has_query(struct source *source);

// Then this reads it into an empty `saved`, and warns if it may give another answer here.
bool source_read_query(const struct source *source, struct saved_query *saved,
                       struct problem *problem);

enum { PATIENCE_S = 5 }; // with a service that can't be reached

struct backend {
    struct wend_service *service; // NULL if it runs elsewhere
    struct wend_context *context; // NULL if it runs here
    struct wend_client *client;   // keeps replies
    const char *world_file;       // or NULL
    char *map;                    // its name there. If the source has none: the only map, or NULL
    const char *endpoint;
    struct key server_key, secret_key;
};

// Returns once the service has answered. `flags` are wendd's, for a service that it starts, and end
// with NULL. With none at all it has one worker and indexes nothing, as suits a single query. Close
// the backend even if this fails.
bool backend_open(struct backend *backend, const struct source *source, const char *const *flags,
                  struct problem *problem);
void backend_close(struct backend *backend);

// For a command that connects by itself. The first takes the endpoint and the keys of a running
// service into a zeroed backend, which then needs no closing. The second adds those to the options.
bool backend_prepare(struct backend *backend, const struct source *source, struct problem *problem);
struct wend_options backend_options(const struct backend *backend, struct wend_options options);

// One more client of the same service, which the caller frees first. `options` needs no endpoint,
// context or keys.
struct wend_client *backend_connect(const struct backend *backend, struct wend_options options,
                                    struct problem *problem);

// Waits for a result of the backend's own client. NULL unless it is an answer. It gives up
// on a service that has been out of reach for a few seconds.
const struct wend_result *backend_wait(struct backend *backend, wend_ticket ticket,
                                       struct problem *problem);

static inline const struct wend_result *
backend_ask(struct backend *backend, const struct wend_query *query, struct problem *problem) {
    return backend_wait(backend, wend_submit(backend->client, query), problem);
}

// A world over the backend's map, with its local copy there: the source's, or else a new one. It
// goes with the backend.
struct wend_world *backend_open_world(struct backend *backend, struct problem *problem);

static inline bool result_is_answer(const struct wend_result *result) {
    return result->status == WEND_OK || result->status == WEND_PARTIAL ||
           result->status == WEND_NO_PATH;
}

// Fails unless the result is an answer. NULL counts as out of memory.
bool result_check(const struct wend_result *result, struct problem *problem);

// Copies a world's tiles as they are now, with a table of the terrains on them. Free the tiles
// even if this fails.
bool world_copy_tiles(const struct wend_world *world, struct tiles *tiles, struct problem *problem);

// Moves `*edit`, which is all zero at first, on to the world's next object, but for its terrain.
// False after the last.
bool world_next_object(const struct wend_world *world, struct edit *edit);

// For picture_fill(), with a `struct wend_world` as the map.
struct cell style_of_world_tile(const void *world, struct point at);

// Between libwend's types and ours.

static inline struct wend_point point_to_wend(struct point point) {
    return (struct wend_point){point.x, point.y};
}

static inline struct point point_from_wend(struct wend_point point) {
    return (struct point){point.x, point.y};
}

static inline struct wend_rect rect_to_wend(struct rect rect) {
    return (struct wend_rect){rect.x, rect.y, rect.width, rect.height};
}

static inline struct rect rect_from_wend(struct wend_rect rect) {
    return (struct rect){rect.x, rect.y, rect.width, rect.height};
}
