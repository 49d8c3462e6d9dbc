// wend-embed: the service inside your own process, for tests, tools and single-player games. Link
// it beside libwend. Its clients are ordinary ones: all of <wend/wend.h> works on them.
//
//     const char *maps[] = {"maps/"};
//     struct wend_service_options options = {sizeof options, .maps = maps, .map_count = 1};
//     struct wend_service *service = wend_service_start(&options, NULL);
//     struct wend_client *client = wend_service_connect(service, NULL, NULL);
#ifndef WEND_EMBED_H
#define WEND_EMBED_H

#include <wend/wend.h>

struct wend_service;

struct wend_service_options {
    size_t struct_size;
    const char *const *maps; // files and folders, in any format that wendd reads
    size_t map_count;
    const char *config; // a configuration file
    size_t workers;     // search threads. Default: the cores that the process may use

    // Any of wendd's flags, a word at a time, such as "--index", "robot". Unless they say so, the
    // service opens no socket that another process could reach, keeps no cache, and logs only
    // warnings and errors. It never touches signals.
    const char *const *flags;
    size_t flag_count;

    const char *level;         // of LDtk projects, read only this one
    const char *blocked_layer; // of editors' maps, this layer's non-empty cells are the only walls
};

// Blocks until every map is ready. `options` may be NULL, for a service that has only uploads.
WEND_API struct wend_service *wend_service_start(const struct wend_service_options *options,
                                                 struct wend_error *error);

// As wend_client_new(), with the service's own endpoint, context and no keys. Any thread may call
// it.
WEND_API struct wend_client *wend_service_connect(struct wend_service *service,
                                                  const struct wend_options *options,
                                                  struct wend_error *error);

// Answers what is in flight, ends the service's threads and frees it. Accepts NULL. Its clients
// may be freed before or after. In a child of fork() it does nothing.
WEND_API void wend_service_stop(struct wend_service *service);

#endif
