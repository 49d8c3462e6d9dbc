// Compiles the maps that clients send, in the background and at low priority. Identical ones share
// one compilation and one image. A small map never waits for a much larger one.
#pragma once

#include "service/maps/compiler.h"
#include "service/maps/served_map.h"

struct uploads; // see catalog_uploads()
struct upload;  // one client's wait for its map

// Called once, when upload_result() is ready: on a compiling thread, or inside upload_start() if
// the map is there already. It must only wake the upload's owner, and call nothing in this file.
typedef void upload_callback(void *context);

// Takes over the tiles' cells, also on failure. A NULL `index` means that of the settings; its
// profiles outlive the uploads. The image counts against `quota`, the connection's own, until the
// result's last release. The limit over all connections is kept here: `quota` needs no parent.
struct upload *upload_start(struct uploads *uploads, struct tiles *tiles,
                            const struct indexed_profiles *index, struct quota *quota,
                            upload_callback *on_done, void *context, struct problem *problem);

bool upload_is_done(struct upload *upload);

// Once it is done: the map, retained; or NULL if it could not be compiled.
struct served_map *upload_result(struct upload *upload, struct problem *problem);

// At any time, and without waiting. The callback is not called after it. The compilation is
// abandoned if nobody else waits for it.
void upload_free(struct upload *upload);

// For the catalog, which owns them.

struct uploads *uploads_new(const struct settings *settings, struct compiler *compiler,
                            struct layer_pool *layers);
void uploads_free(struct uploads *uploads);
size_t uploads_memory(const struct uploads *uploads);
size_t uploads_unfinished(struct uploads *uploads);
