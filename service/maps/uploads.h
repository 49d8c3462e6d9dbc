// Compiles the maps that clients send, in the background and at low priority. Connections take
// turns, and a small map never waits for a much larger one. Identical maps share one image.
#pragma once

#include "service/maps/compiler.h"
#include "service/maps/served_map.h"

struct uploads; // see catalog_uploads()
struct upload;  // one client's map, on its way

enum { UPLOAD_SIZE_CLASSES = 5 };

// Called on a compiling thread when an upload is done. It must only wake the upload's owner, and
// call nothing in this file.
typedef void upload_callback(void *context);

// One connection. It outlives its uploads, but need not outlive their results.
struct uploader {
    struct quota *quota; // with no parent, as `struct uploads` keeps the limit over all connections
    upload_callback *on_done;
    void *context;
    int64_t used[UPLOAD_SIZE_CLASSES]; // of the compiling threads' work; zero at first
};

// One whose tiles, of bounds that have been checked, are yet to be filled in. They count against
// the limits from now on, and then its image does, until the result's last release.
struct upload *upload_new(struct uploads *uploads, struct uploader *uploader, struct rect bounds,
                          const struct terrain_table *terrains, struct problem *problem);
struct tiles *upload_tiles(struct upload *upload);

// Makes room for its links and fences, which count likewise and are to be filled in too.
bool upload_reserve_passages(struct upload *upload, size_t count, struct problem *problem);
struct passage *upload_passages(struct upload *upload);

// With a NULL `index` it precomputes nothing, and earns its tables by use. The profiles of one
// outlive the uploads.
bool upload_submit(struct upload *upload, const struct indexed_profiles *index,
                   struct problem *problem);

bool upload_is_done(struct upload *upload);

// Once it is done: the map, retained; or NULL if it could not be compiled.
struct served_map *upload_result(struct upload *upload, struct problem *problem);

// At any time, and without waiting. The callback is not called after it, and a compilation in
// progress is abandoned.
void upload_free(struct upload *upload);

// For the catalog, which owns them.

struct uploads *uploads_new(const struct settings *settings, struct compiler *compiler,
                            struct table_cache *tables);
void uploads_free(struct uploads *uploads);
size_t uploads_memory(const struct uploads *uploads);
size_t uploads_unfinished(struct uploads *uploads);
