// A request from its start until the game takes its result, and the ledger of all of a client's.
#pragma once

#include <sys/queue.h>
#include <wend/wend.h>

#include "common/base/hash_table.h"
#include "common/wire/codecs.h"

// A time or a duration in nanoseconds that never comes, and to which another can still be added.
#define NEVER (INT64_MAX / 4)

// How a request ends, other than by its answer.
struct failure {
    enum wend_status status;
    struct wend_error error;
};

static inline bool has_failed(const struct failure *failure) {
    return failure->status != WEND_OK;
}

struct failure failure_of(const struct problem *problem);
struct failure failure_no_memory(void);
struct failure failure_new(enum wend_status status, enum wend_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

struct version {
    uint64_t number;
    void *snapshot; // see struct world_kind
};

enum role {
    ROLE_QUERY,  // may be cancelled, and sent again at any time
    ROLE_EDIT,   // takes a world to its next version
    ROLE_WAITER, // is never sent: its world or upload ends it
    ROLE_CHORE,  // the library's own, with no ticket and no result. It goes with its connection
};

struct client_request;
TAILQ_HEAD(request_list, client_request);

// Reads a reply whose status is ok, partial or no_path. False, with the reply's problem set, if it
// is malformed.
typedef bool reply_reader(struct client_request *request, struct fields *reply);

struct client_request {
    struct wend_result result;
    struct wend_client *client;
    enum role role;
    reply_reader *read;
    const char *op;
    struct packer body; // a record that lacks `id`, `world`, `version` and `deadline_ms`

    struct request_list *queue; // the one of the ledger's that it is in
    TAILQ_ENTRY(client_request) in_queue, in_ledger, in_world;

    struct hash_node by_ticket;
    struct hash_node by_id;  // its id on the wire, while its reply is awaited; else 0
    struct hash_node by_key; // a hash of its key, op and place; or 0

    int64_t expires_at;
    bool has_deadline;   // and so the client's time-out doesn't apply
    bool on_copy;        // sent to a copy of an old version of its world
    uint8_t lost_copies; // how often the service had no such copy

    size_t source_count, target_count; // which its answer is held to

    struct wend_world *world;
    struct upload *upload;
    struct version asked_on;
    struct version made; // by an edit
    void *edits;         // its copies of the game's, until they are applied
    size_t edit_count;
    bool refused; // an edit that counts among its world's `refusals`

    struct allocation *allocations; // what the result points to
};

struct ledger {
    struct request_list untaken; // all that have a ticket, by ticket

    // Each request is in one of these.
    struct request_list held;   // waiters, and whatever is still being put together
    struct request_list urgent; // to be sent first
    struct request_list unsent;
    struct request_list parked; // until a world or an upload is ready
    struct request_list sent;
    struct request_list ended;

    struct client_request *taken; // whose result the game may be reading
    struct hash_table by_ticket, by_id, by_key;
    wend_ticket last_ticket;
    size_t unfinished_count, ended_count; // chores don't count
    int64_t next_expiry;                  // no request expires before this
};

void ledger_init(struct ledger *ledger);

// After every world and upload is gone.
void ledger_free(struct ledger *ledger);

// Each gives NULL if there is no such request.
struct client_request *ledger_find_ticket(const struct ledger *ledger, wend_ticket ticket);
struct client_request *ledger_find_id(const struct ledger *ledger, uint64_t id);
struct client_request *ledger_find_key(const struct ledger *ledger, uint64_t key);

// Gives the parked requests another turn, ahead of the unsent ones.
void ledger_unpark(struct ledger *ledger);

// Hands out the result of a request that has ended.
const struct wend_result *ledger_take(struct ledger *ledger, struct client_request *request);

// Frees the result that was handed out last.
void ledger_forget_taken(struct ledger *ledger);

// With the next ticket, and `op` in its body unless that is NULL. `op` must be a constant. NULL if
// memory is short or the client is closed.
struct client_request *request_new(struct wend_client *client, enum role role, enum wend_kind kind,
                                   const char *op, uint64_t tag);

// Queued at once, so fill its body before anything is sent. NULL if memory is short.
struct client_request *chore_new(struct wend_client *client, const char *op, reply_reader *read);

// Has the service forget the world or the map of this name. `field` says which.
void chore_drop(struct wend_client *client, const char *op, const char *field, const char *name);

// Its world or upload must have let go of it. Accepts NULL.
void chore_free(struct client_request *chore);

// A result with no ticket, which goes ahead of the others. NULL if memory is short.
struct client_request *notice_new(struct wend_client *client, enum wend_kind kind, uint64_t tag,
                                  const struct failure *failure);

static inline struct record request_record(struct client_request *request) {
    return (struct record){&request->body, 0};
}

// Room for `count` items that lasts as long as the result. NULL, with the problem set, if memory is
// short.
void *request_alloc(struct client_request *request, size_t count, size_t size,
                    struct problem *problem);

// Moves it to the end of a queue, or with NULL out of all. A reply that it was awaiting will be
// ignored.
void request_move(struct client_request *request, struct request_list *queue);

void request_expire_at(struct client_request *request, int64_t time);

bool request_has_ended(const struct client_request *request);

// Ends it with the result that it has.
void request_end(struct client_request *request);

// Ends it with this result instead, even if it has ended before.
void request_fail(struct client_request *request, const struct failure *failure);

// Ends a request that the game got wrong, and returns its ticket.
wend_ticket request_refuse(struct client_request *request, const struct problem *problem);

// Returns its ticket, once it is queued or has ended.
wend_ticket request_issue(struct client_request *request);
