// How an op is written. op_list.h has them all.
#pragma once

#include "common/wire/codecs.h"
#include "common/wire/frame.h"
#include "common/wire/protocol.h"
#include "service/ops/op_list.h"
#include "service/session/session.h"
#include "service/session/workspace.h"

enum op_kind {
    OP_IMMEDIATE, // answered by the front end, which shows it only the request's top level
    OP_COMMAND,   // run in order, one at a time for each connection; it may change the session
    OP_QUERY,     // run on any worker, on the snapshot that it was bound to; it may only read the
                  // session's constant members
};

// Which of `map` and `world` a request names.
enum subject {
    SUBJECT_NONE,
    SUBJECT_MAP_NAME,     // `map`, which need not exist
    SUBJECT_NEW_WORLD,    // `world`, which need not exist, and maybe `map`
    SUBJECT_WORLD,        // an existing world, which becomes the call's snapshot
    SUBJECT_MAP_OR_WORLD, // likewise, or a bare map
};

enum { MAX_LIST_FIELDS = 2 };

// What a command that takes more than one slice keeps in between, inside a struct of its own.
struct continuation {
    bool (*resume)(struct call *call); // runs in place of the handler, with no fields
    void (*destroy)(struct continuation *continuation); // once the command is over, however it went
};

// A request in the hands of its op. Already read from `fields`: id, op, map, world, version,
// deadline_ms, priority and key. Added to the reply afterwards: status, and a world's version.
struct call {
    const struct op *op;
    struct session *session;
    struct workspace *workspace; // the worker's, for this call alone
    struct fields fields;
    const char *bytes;                   // the request's, which last until it is over
    const struct value_span *list_spans; // of the op's `lists`
    msgpack_object_str map, world;       // `ptr` is NULL if the request has none
    struct snapshot *snapshot;           // borrowed
    int64_t budget;                      // of a command's work in this call; see progress.h
    struct record reply;
    struct problem *problem;

    // How it went, if not simply `ok`.
    bool searches; // the workspace's solver has begun, and its answer will be the reply
    bool pauses;   // the command's continuation has more work to do
    bool waits;    // it is to be resumed once an upload is done
    struct continuation *continuation;
    bool cancels; // the front end is to cancel the query `cancelled_id`
    uint64_t cancelled_id;
};

// Reads its fields, calls fields_finish(), does the work and packs the fields of the reply. Or it
// returns false with the problem set, having changed nothing.
typedef bool op_handler(struct call *call);

struct op {
    const char *name;
    op_handler *run;
    enum op_kind kind;
    enum subject subject;
    const struct world_type *world_type; // that its subject must have; NULL for any
    const char *lists[MAX_LIST_FIELDS];  // its arrays that may be too long to unpack in one slice
};

extern const struct op OPS[];                        // ends with a NULL name
extern const struct world_type *const WORLD_TYPES[]; // the default first; ends with NULL
extern const struct world_type GRID_WORLD, FLAG_WORLD;

// One of the op's `lists`, which is read an item at a time, also in later slices.
struct list_field {
    const char *name;
    struct array_reader items;
};

// Like field_array(). One that is absent has no items.
struct list_field field_list(struct call *call, const char *name, enum presence presence);

static inline bool list_field_has_next(const struct list_field *list) {
    return list->items.index < list->items.size;
}

// The item takes the place of the last one, and of the call's fields, which must be finished.
bool list_field_next(struct call *call, struct list_field *list, msgpack_object *value);

// Returns false, after putting the last item's place in front of the problem.
bool list_field_fail(struct call *call, const struct list_field *list);

// The profile that a string names, or NULL with the problem set.
const struct profile *call_named_profile(struct call *call, const msgpack_object *value);

// Finishes the fields of a grid query. It may point to `inline_profile` and into the zone.
bool fields_read_query(struct fields *fields, const struct op *op,
                       const struct resources *resources, struct query *query,
                       struct profile *inline_profile, msgpack_zone *zone);

// Adds `image` to the reply, if the snapshot's map has a file and the peer could open it.
void call_pack_image(struct call *call);

// The type's of_map(), with a problem for a map of another type.
void *map_state(struct served_map *map, msgpack_object_str name, const struct world_type *type,
                struct problem *problem);

#define DECLARE_HANDLER(name, handler, ...) op_handler handler;
EACH_OP(DECLARE_HANDLER)
