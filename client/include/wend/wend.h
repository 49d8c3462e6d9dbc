// libwend: asks a Wend service for routes, and never makes the game wait for them.
//
//     struct wend_client *client = wend_client_new(NULL, NULL);
//     struct wend_query query = {sizeof query, .map = "valley", .from = {1, 1}, .to = {30, 9}};
//     wend_submit(client, &query);
//     ...
//     const struct wend_result *result;
//     while ((result = wend_poll(client))) // on each later tick
//         use(result->tag, result->status, result->path, result->path_count);
//
// Requests.  A call that returns a ticket starts a request, copies all that it needs from its
//     arguments, and returns at once. Each ticket ends in exactly one result, whatever happens: a
//     mistake in the request, a time-out, a cancel or wend_close(). Take every result, those of
//     edits too, for each holds memory until it is taken.
//
// Lifetimes.  A result, and all that it points to, belongs to the library. It lasts until the next
//     wend_poll(), wend_wait(), wend_wait_in_order() or wend_client_free() on its client.
//
// Threads.  One thread at a time may use a client with its worlds, views and results. That holds
//     for calls that take them as const too. Different clients are independent, also on one
//     context, and so are offline worlds. The library never calls back, and only the two wend_wait
//     calls and wend_query_save() wait for the service. A child of fork() must make a context and
//     clients of its own. It may free those that it inherited, whose requests end as errors.
//
// Failures.  A client connects, reconnects, restores its uploads and worlds, and sends again what
//     was unanswered, all by itself, as long as it is polled. The game sees only a delay.
#ifndef WEND_WEND_H
#define WEND_WEND_H

#include <wend/types.h>

struct wend_context; // what a process's clients share: one I/O thread, and one copy of each map
struct wend_client;  // one connection to a service
struct wend_world;   // one game instance's edits over a map
struct wend_view;    // a world as one kind of unit sees it

// Names a request. A client's tickets count up from 1 and are never used again. In place of a
// ticket, 0 means that memory ran out or the client is closed, and that no result will come.
typedef uint64_t wend_ticket;

#define WEND_FOREVER (-1) // as a time-out

// The library's release, such as "1.0.0".
WEND_API const char *wend_release(void);

// ---- Clients ------------------------------------------------------------------------------------

struct wend_options {
    size_t struct_size;
    const char *endpoint;         // "ipc://PATH" or "tcp://HOST:PORT". Default: wendd's own default
    struct wend_context *context; // Default: one for this client alone

    // These two count only time in which the client is polled: a pause counts as a second at most.
    int32_t timeout_ms; // a request with no deadline expires after this. Default 30,000
    int32_t silence_ms; // a service that answers nothing for this long is hung. Default 10,000

    uint32_t max_in_flight; // requests sent and unanswered; more wait their turn. Default 1,024
    uint32_t max_pending;   // requests not yet ended; more queries end as busy. Default 65,536

    bool keep_replies;  // fill each result's `reply`
    bool never_retry;   // end a query as busy, where the default is to send it again
    bool download_maps; // fetch the tiles even where the service's image could be mapped

    // For a service that uses CURVE, each as 40 characters of Z85.
    const char *server_key; // the service's public key
    const char *secret_key; // this client's own

    const char *name; // for `wend top` and the service's log: up to 255 bytes of printable UTF-8

    bool no_rings;       // use ZeroMQ alone, even where shared memory could carry the requests
    bool report_changes; // give the events WEND_MAP_RELOADED and WEND_RULES_CHANGED
    bool reserved[6];    // leave them zero
};

enum wend_state {
    WEND_CONNECTING,   // no service has answered yet
    WEND_CONNECTED,    //
    WEND_RECONNECTING, // the service went away or hung. Requests wait for the next one
    WEND_DENIED,       // the keys don't fit. Queries end as errors while the client keeps trying
    WEND_CLOSED        // by wend_close()
};

// Any thread may use a context. It lives on until its last client is freed.
WEND_API struct wend_context *wend_context_new(struct wend_error *error);
WEND_API void wend_context_free(struct wend_context *context);

// The ZeroMQ context inside, for a program that binds an "inproc://" endpoint.
WEND_API void *wend_context_zmq(struct wend_context *context);

// Starts to connect, and doesn't need the service to be up. `options` may be NULL.
WEND_API struct wend_client *wend_client_new(const struct wend_options *options,
                                             struct wend_error *error);

// Frees the client with its worlds, and with any results that were not taken. Accepts NULL.
WEND_API void wend_client_free(struct wend_client *client);

// Disconnects, and ends each unfinished request as cancelled. wend_poll() still hands those out.
WEND_API void wend_close(struct wend_client *client);

// As of the last poll. Unless `why` is NULL it gets the cause of the state, in words, or "". That
// text lasts until the client's next poll, wait or flush.
WEND_API enum wend_state wend_client_state(const struct wend_client *client, const char **why);

// ---- Queries ------------------------------------------------------------------------------------

// What a request asks for, and so which fields of its result are filled.
enum wend_kind {
    WEND_FIND,  // the cheapest route from `from` to `to`
    WEND_FLEE,  // the cheapest route from `from` to beyond `range` of all `threats`
    WEND_LINE,  // whether the unit can slide straight from `from` to `to`
    WEND_REACH, // every position within `max_cost` of `from`
    WEND_COSTS, // the cost from each of `sources` to each of `targets`
    WEND_FIELD, // the next step toward `targets`, from every position
    WEND_HELLO, // the service's maps and limits
    WEND_STATS, // the service's counters

    WEND_FIND_ANY,  // the cheapest route from `from` to any of `targets`. With none it is no_path
    WEND_REACHABLE, // whether any route leads from `from` to `to`

    // These come from calls other than wend_submit().
    WEND_MAP_PUT = 100,
    WEND_MAP_DROP,
    WEND_WORLD_OPEN,
    WEND_WORLD_EDIT,

    // An event, with no ticket and with the world's tag: the world could not be restored after a
    // reconnect, and `code` says why. Its requests end with that error. Move it or close it.
    WEND_WORLD_LOST,

    WEND_WORLD_MOVE, // from wend_world_move()

    // Events that come only with the option `report_changes`. The first has a world and its tag:
    // the service now has other content under the name of that world's map, or with an error none.
    WEND_MAP_RELOADED,
    // After a reconnect, the service has another routes revision or other profile definitions, as
    // `message` says. It comes before any of that service's answers.
    WEND_RULES_CHANGED,

    WEND_TILE_QUERY = 200 // see <wend/tile.h>
};

enum wend_shape {
    WEND_SHAPE_CORNERS, // the turning points
    WEND_SHAPE_TILES,   // every position
    WEND_SHAPE_SMOOTH   // segments at any angle
};

enum wend_direct {
    WEND_DIRECT_CHEAPEST, // a straight line only where no route is cheaper
    WEND_DIRECT_ALWAYS,   // any clear line
    WEND_DIRECT_NEVER
};

// Order among one client's queries, while they wait at the service.
enum wend_priority { WEND_PRIORITY_NORMAL, WEND_PRIORITY_LOW, WEND_PRIORITY_HIGH };

// Of a step into a terrain, from 1 to 65,535. A diagonal of 0 means straight times the root of 2.
struct wend_cost {
    const char *terrain;
    uint32_t straight, diagonal;
};

// A kind of unit that the service has no name for. A terrain without a cost is impassable.
struct wend_profile {
    size_t struct_size;
    uint32_t size;  // of the square footprint, up to 16. Default 1
    uint32_t moves; // 4 or 8. Default 8
    const struct wend_cost *costs;
    size_t cost_count;
};

// docs/queries.md has the exact meaning of each field.
struct wend_query {
    size_t struct_size;
    enum wend_kind kind;
    uint64_t tag; // yours; the result carries it

    // Where: one of the two. A query on a world sees exactly the edits made before it.
    const char *map;
    struct wend_world *world;

    // Who: one of the two, or neither for "walker".
    const char *profile;
    const struct wend_profile *inline_profile;
    bool explosives; // breakable obstacles don't block

    struct wend_point from, to;

    // One with no size is a single tile. WEND_FIND takes them in place of `to`, but goes to `to` if
    // this is NULL, as an empty vector's data is. So use WEND_FIND_ANY.
    const struct wend_rect *targets;
    size_t target_count;
    const struct wend_point *sources;
    size_t source_count;
    const struct wend_point *threats;
    size_t threat_count;

    // The goal.
    uint32_t range; // stop within this many tiles of a target
    bool sight;     // and only where it can be seen
    bool next_to;   // stop beside a target
    bool nearest;   // if no goal can be reached, go as near as possible
    bool unstick;   // if `from` is blocked, start at the closest free position

    // The route.
    enum wend_shape shape;
    enum wend_direct direct;
    uint32_t max_steps;            // a longer route is too far. Default: no limit
    bool seek;                     // but give its first `max_steps` steps
    bool drop_last;                // leave out the last step
    const struct wend_rect *avoid; // blocked for this query alone
    size_t avoid_count;
    const struct wend_rect *stop_at; // the route ends where it enters one
    size_t stop_at_count;

    uint64_t max_cost;     // of WEND_REACH
    struct wend_rect rect; // the part of the map that WEND_FIELD covers. Default: all

    // The turn.
    enum wend_priority priority;
    uint32_t deadline_ms; // from now, by the clock. Default: the client's time-out
    uint64_t key;         // if not 0, cancels the untaken query of this key, kind and place

    bool with_work;      // fill the result's `work`
    bool with_costs;     // of WEND_FIELD: give the cost from each position too
    bool strict_unstick; // as `unstick`, but across only what lies on top of the unit

    // Objects.
    bool has_team;       // without it, the objects of all teams count
    uint32_t team;       // 0 to 63
    uint32_t break_cost; // with `explosives`: a breakable tile costs this much more

    bool has_range, has_max_steps; // a 0 in that member counts, and doesn't mean none
    bool reserved[2];              // leave them zero
};

// Adds a query to the next frame.
WEND_API wend_ticket wend_submit(struct wend_client *client, const struct wend_query *query);

// Sends all that was submitted, as one frame. Call it at the end of a tick, or the frame leaves
// with the next poll or wait. Returns the latest ticket, for wend_wait_in_order().
WEND_API wend_ticket wend_flush(struct wend_client *client);

// Makes a query end as cancelled, even if its answer has arrived. False, and harmless, if its
// result has been taken or the ticket is not a query's.
WEND_API bool wend_cancel(struct wend_client *client, wend_ticket ticket);

// ---- Results ------------------------------------------------------------------------------------

enum wend_status {
    WEND_OK,
    WEND_PARTIAL,   // a route that ends short of the goal: see `reason`
    WEND_NO_PATH,   // see `reason`
    WEND_BUSY,      // refused under load, with no time left to try again
    WEND_EXPIRED,   // its deadline or the client's time-out passed
    WEND_CANCELLED, // by wend_cancel(), a newer query with its key, or a close
    WEND_ERROR      // see `code` and `message`
};

enum wend_reason {
    WEND_REASON_NONE,
    WEND_REASON_OTHER, // one that a newer service knows and this library doesn't
    WEND_REASON_NEAREST,
    WEND_REASON_SEEK,
    WEND_REASON_STOPPED,
    WEND_REASON_BLOCKED_START,
    WEND_REASON_BLOCKED_GOAL,
    WEND_REASON_UNREACHABLE,
    WEND_REASON_TOO_FAR
};

// What settled a route.
enum wend_stage {
    WEND_STAGE_NONE,
    WEND_STAGE_OTHER,
    WEND_STAGE_REGION,
    WEND_STAGE_DIRECT,
    WEND_STAGE_SEARCH
};

struct wend_reached {
    struct wend_point at;
    uint64_t cost;
};

#define WEND_NO_ROUTE UINT64_MAX // as a cost

// In place of a cost among `field_costs`.
#define WEND_FIELD_NO_ROUTE UINT32_MAX
#define WEND_FIELD_TOO_DEAR (UINT32_MAX - 1) // it doesn't fit

// A flow field. To keep one, copy this struct and the bytes.
struct wend_field {
    struct wend_rect rect;
    const uint8_t *directions; // a byte for each tile of `rect`, row by row
};

// A link that a route or a flow field takes. wend_world_object() tells the rest about it.
struct wend_link {
    size_t index; // in `path`, of the point that it leads from; or in the field's `directions`
    uint64_t id;
};

// One of the service's figures. The names of nested ones are joined with dots.
struct wend_stat {
    const char *name;
    double value;
};

struct wend_result {
    wend_ticket ticket;
    uint64_t tag;
    enum wend_kind kind;
    enum wend_status status;
    enum wend_code code;
    const char *message;      // why it failed, or ""
    struct wend_world *world; // NULL if the request had none, or it has been closed
    uint64_t version;         // of the world: the one asked on, or the one that an edit made

    // WEND_FIND, WEND_FIND_ANY and WEND_FLEE
    enum wend_reason reason;
    enum wend_stage stage;
    const struct wend_point *path; // from the start to the end, both included
    size_t path_count;
    uint64_t cost;
    const struct wend_point *obstacles; // with explosives: the breakable tiles met, in order
    size_t obstacle_count;
    int32_t target; // the index in `targets` of the one reached, or -1
    bool moved;     // `unstick` moved the start

    bool clear; // WEND_LINE

    const struct wend_reached *reached; // WEND_REACH
    size_t reached_count;

    const uint64_t *costs; // WEND_COSTS: [source * target_count + target], or WEND_NO_ROUTE
    size_t cost_count;

    struct wend_field field; // WEND_FIELD

    const char *const *maps; // WEND_HELLO
    size_t map_count;
    const struct wend_stat *stats; // WEND_HELLO and WEND_STATS: every number in the reply
    size_t stat_count;

    const struct wend_tile_answer *tile; // WEND_TILE_QUERY

    const void *reply; // with `keep_replies`: the service's reply, if any, as MessagePack
    size_t reply_size;

    uint64_t work; // with `with_work`: what the search took, in tiles' worth of plain search

    bool reachable; // WEND_REACHABLE

    const uint32_t *field_costs; // WEND_FIELD with `with_costs`: one for each of its directions

    const struct wend_link *links; // of a route or a field, by ascending index
    size_t link_count;
};

// The next result, in the order of ending, or NULL. When none is at hand it first sends, receives
// and keeps the connection alive, so call it until it gives NULL, each tick.
WEND_API const struct wend_result *wend_poll(struct wend_client *client);

// Blocks for the result of `ticket`, or for any result if that is 0. NULL once `timeout_ms` has
// passed, and at once if there is no such result to wait for.
WEND_API const struct wend_result *wend_wait(struct wend_client *client, wend_ticket ticket,
                                             int32_t timeout_ms);

// For lockstep games. Blocks for the result of the oldest ticket that has not been taken, or gives
// NULL if all up to `last` have been. Events come first.
WEND_API const struct wend_result *wend_wait_in_order(struct wend_client *client, wend_ticket last);

// How many results are still to be taken, ended or not.
WEND_API size_t wend_pending(const struct wend_client *client);

// For event loops: a descriptor that turns readable whenever wend_poll() has work, timers
// included. It stays the same across reconnects. Never read or close it. -1 sets errno.
WEND_API int wend_fd(struct wend_client *client);

// Names as on the wire, such as "no_path". That of a NONE value is "".
WEND_API const char *wend_status_name(enum wend_status status);
WEND_API const char *wend_reason_name(enum wend_reason reason);
WEND_API const char *wend_stage_name(enum wend_stage stage);
WEND_API const char *wend_code_name(enum wend_code code);

enum wend_step {
    WEND_STEP_NO_ROUTE,
    WEND_STEP_MOVE,
    WEND_STEP_ARRIVED,
    WEND_STEP_LINK // the unit takes the link that the result's `links` have for this position
};

// Where a unit at `at` goes next. `next` gets that position, or `at` unless it is a move.
WEND_API enum wend_step wend_field_step(const struct wend_field *field, struct wend_point at,
                                        struct wend_point *next);

// ---- Maps and worlds ----------------------------------------------------------------------------
//
// These requests change what the service holds. They take effect in order, so there is no need to
// wait for one. They expire only while no service can be reached: an upload or an open has then
// failed, while an edit stands, and the next service gets it with the rest of its world. One that a
// service has had no room for during the whole time-out is refused, as WEND_BUSY.

enum wend_obstacle {
    WEND_OBSTACLE_KEEP, // in an edit: as it was
    WEND_OBSTACLE_NONE,
    WEND_OBSTACLE_BREAKABLE,
    WEND_OBSTACLE_SOLID
};

// What a letter of a map stands for, besides or in place of the usual ones.
struct wend_letter {
    char letter;
    const char *terrain; // built in, or a name of the game's own. Default "open"
    enum wend_obstacle obstacle;
};

struct wend_map {
    size_t struct_size;
    const char *name;
    const char *const *rows; // of equal length, a letter a tile
    size_t row_count;
    struct wend_point origin; // of the top-left tile
    const struct wend_letter *legend;
    size_t legend_count;
    const char *const *index; // profiles to precompute for. NULL: tables are earned by use
    size_t index_count;

    // Links and fences of its own, with no `id` and no teams. The first gets the id 2^53 - 1, and
    // each of the others one less than the one before.
    const struct wend_change *passages;
    size_t passage_count;
};

// Uploads a map that only this client can name. Worlds over a dropped map live on.
WEND_API wend_ticket wend_map_put(struct wend_client *client, const struct wend_map *map,
                                  uint64_t tag);
WEND_API wend_ticket wend_map_drop(struct wend_client *client, const char *name, uint64_t tag);

// Opens a world over a map, ready for edits and queries at once. The request ends when the local
// copy is there, and `ticket`, unless NULL, gets its ticket. If it fails, so does each request on
// the world. NULL only where a ticket would be 0.
WEND_API struct wend_world *wend_world_open(struct wend_client *client, const char *map,
                                            uint64_t tag, wend_ticket *ticket);

// A world with no service behind it, for edits and local questions. It knows the built-in
// profiles and inline ones.
WEND_API struct wend_world *wend_world_open_offline(const struct wend_map *map,
                                                    struct wend_error *error);

// Frees the world and its views, and ends its unfinished requests as cancelled. Accepts NULL.
WEND_API void wend_world_close(struct wend_world *world);

struct wend_edit {
    struct wend_rect rect;
    const char *terrain; // NULL: as it was
    enum wend_obstacle obstacle;
};

// Applies all of the edits in order, or none, to the local copy now and to the service's in turn.
//
// If they are refused, here or there, the local copy and the version go back to what they were.
// Every request on the world that was made after this one, and before its result is taken, then
// ends as WEND_CODE_VERSION_MISMATCH: none is answered on tiles that the game did not expect.
//
// An offline world gives no results: this returns its new version, or 0 if it refuses.
WEND_API wend_ticket wend_world_edit(struct wend_world *world, const struct wend_edit *edits,
                                     size_t count, uint64_t tag);

// The same for an offline world, with the cause if it refuses.
WEND_API bool wend_world_edit_offline(struct wend_world *world, const struct wend_edit *edits,
                                      size_t count, struct wend_error *error);

enum wend_change_kind {
    WEND_PAINT,    // gives the tiles of `rect` a terrain, an obstacle or both, as a wend_edit does
    WEND_RESET,    // makes the tiles of `rect` as they are in the map. Objects stay
    WEND_PUT_AREA, // lays the object `id` over `rect`, in place of any that had that id
    WEND_REMOVE,   // takes the object `id` away, if there is one
    WEND_PUT_LINK, // as an area, but a move of one step between the positions `from` and `to`
    WEND_PUT_FENCE // as an area, but a thin wall along one `side` of `rect`
};

enum wend_side { WEND_SIDE_NORTH, WEND_SIDE_EAST, WEND_SIDE_SOUTH, WEND_SIDE_WEST };

// Which ways across a fence are stopped, as seen from its rectangle.
enum wend_stops { WEND_STOPS_BOTH, WEND_STOPS_ENTERING, WEND_STOPS_LEAVING };

#define WEND_TEAM(number) ((uint64_t)1 << (number)) // as one of `teams`, from 0 to 63

// An edit of any kind. A member that its kind has no use for must be zero. docs/queries.md says how
// objects stack.
struct wend_change {
    size_t struct_size;
    enum wend_change_kind kind;
    enum wend_obstacle obstacle;
    uint64_t id;           // the game's own, from 1 to 2^53 - 1
    struct wend_rect rect; // an object's may leave the map
    const char *terrain;   // NULL: as it is beneath

    // Of an object.
    uint64_t teams;      // a bit for each team that it exists for. Default: all
    uint32_t extra_cost; // of each tile of an area, up to 65,535
    bool has_teams;      // with this, no bit in `teams` means no team, and not all

    // Of a link.
    bool one_way;      // it doesn't lead back
    uint16_t max_size; // the largest footprint that may take it. Default: any
    struct wend_point from, to;
    uint32_t cost; // 1 or more

    // Of a fence.
    enum wend_side side;
    enum wend_stops stops;

    bool reserved[4]; // leave them zero
};

// As the two calls above, with the same order, versions and results. Each change has its own
// `struct_size` set.
WEND_API wend_ticket wend_world_change(struct wend_world *world, const struct wend_change *changes,
                                       size_t count, uint64_t tag);
WEND_API bool wend_world_change_offline(struct wend_world *world, const struct wend_change *changes,
                                        size_t count, struct wend_error *error);

// Moves the world, with its edits and objects, onto the content that `map` has now. NULL is its own
// map's name. It needs its local copy, and may be a lost world. Until the request ends it plays on
// over the old map, where it stays if that fails. If the map is another, the version rises by one,
// and the views follow. An offline world gives 0.
WEND_API wend_ticket wend_world_move(struct wend_world *world, const char *map, uint64_t tag);

// The tag that it was opened with, which leads from any result's `world` to the game's match.
WEND_API uint64_t wend_world_tag(const struct wend_world *world);

// 0 at first, and one more for each call that edits or moves it, and stands.
WEND_API uint64_t wend_world_version(const struct wend_world *world);

// ---- Saving -------------------------------------------------------------------------------------
//
// A grid world's local copy, with every edit so far, its version and its map's hash, in the format
// of docs/world-files.md. These calls read and write on the calling thread.

// A crash leaves either the old file or the new.
WEND_API bool wend_world_save(const struct wend_world *world, const char *path,
                              struct wend_error *error);

// The same bytes, to be freed with free(); or NULL.
WEND_API void *wend_world_save_bytes(const struct wend_world *world, size_t *size,
                                     struct wend_error *error);

// Writes a query file, which `wend find` and `wend view` replay to the same answer. It holds the
// query, its profile, its map, and its world as that is now. For a query on a world `client` may be
// NULL. For one on a `map` this waits for the map's tiles, and leaves the game's results alone.
WEND_API bool wend_query_save(struct wend_client *client, const struct wend_query *query,
                              const char *path, struct wend_error *error);

struct wend_load_options {
    size_t struct_size;

    // From where: one of the two.
    const char *path;
    const void *bytes;
    size_t size;

    const char *map;        // the service's or an upload. Default: the name that was saved
    bool allow_changed_map; // as wend_world_move() would, in place of WEND_CODE_MAP_CHANGED
    bool reserved[7];       // leave them zero
};

// As wend_world_open(), with the saved edits, objects and version. NULL, with no ticket, if the
// file is refused. Whether it fits the map is told by the request's result.
WEND_API struct wend_world *wend_world_load(struct wend_client *client,
                                            const struct wend_load_options *options, uint64_t tag,
                                            wend_ticket *ticket, struct wend_error *error);

// As wend_world_open_offline(). The options' `map` has no effect.
WEND_API struct wend_world *wend_world_load_offline(const struct wend_map *map,
                                                    const struct wend_load_options *options,
                                                    struct wend_error *error);

// ---- Local questions ----------------------------------------------------------------------------
//
// Answered at once from the world's local copy, with every edit so far. Whatever is off the map is
// blocked, and so is everything before the copy is there, or through a NULL view.

// The map's origin and size; all zero until the local copy is there.
WEND_API struct wend_rect wend_world_bounds(const struct wend_world *world);

// The tile as the objects of all teams make it. A name lasts as long as the world, and is NULL off
// the map.
WEND_API const char *wend_terrain_at(const struct wend_world *world, struct wend_point at);
WEND_API enum wend_obstacle wend_obstacle_at(const struct wend_world *world, struct wend_point at);

// Likewise with only the objects that exist for a team, from 0 to 63.
WEND_API const char *wend_team_terrain_at(const struct wend_world *world, struct wend_point at,
                                          uint32_t team);
WEND_API enum wend_obstacle wend_team_obstacle_at(const struct wend_world *world,
                                                  struct wend_point at, uint32_t team);

// Gives the object with the least id that is `id` or more, as the change that would put it. The
// map's own links and fences are among them. Set `struct_size` first. False if there is none,
// or without that.
WEND_API bool wend_world_object(const struct wend_world *world, uint64_t id,
                                struct wend_change *object);

// The arguments are as in a query. The view follows the world's edits and lasts as long as the
// world, and asking again gives the same one. NULL for a bad profile, or before the copy is there.
WEND_API const struct wend_view *wend_world_view(struct wend_world *world, const char *profile,
                                                 const struct wend_profile *inline_profile,
                                                 bool explosives, struct wend_error *error);

// Likewise for the unit that a query is about. It takes the `world`, the profile, `explosives`, the
// team and the `break_cost`.
WEND_API const struct wend_view *wend_query_view(const struct wend_query *query,
                                                 struct wend_error *error);

// The view's footprint and moves, and the cost of each of the map's terrains that it can cross.
WEND_API const struct wend_profile *wend_view_profile(const struct wend_view *view);

WEND_API bool wend_can_stand(const struct wend_view *view, struct wend_point at);
WEND_API bool wend_line_is_clear(const struct wend_view *view, struct wend_point from,
                                 struct wend_point to);

// Whether a route of any shape can still be walked: `count` if so, and else the index of the first
// waypoint that can't be reached. Here and below, a segment may be a link that the unit can take.
WEND_API size_t wend_route_walkable(const struct wend_view *view, const struct wend_point *path,
                                    size_t count);

// For a path that came from a player's machine. True if it has a point, each segment is a run of
// steps that the unit may take, and the steps number `max_steps` at most (0: any number). Segments
// at other angles pass only with WEND_SHAPE_SMOOTH, and segments of several steps never with
// WEND_SHAPE_TILES.
WEND_API bool wend_route_verify(const struct wend_view *view, const struct wend_point *path,
                                size_t count, enum wend_shape shape, uint32_t max_steps,
                                struct wend_error *error);

// ---- Local searches -----------------------------------------------------------------------------
//
// The service's own solver, on the world's local copy and on the calling thread, with the same
// answers. They work on offline worlds, and while the service is away.
//
// They share the regions of each kind of unit, which are made by the first call that needs them and
// brought up to date by the first after an edit. The first takes time in proportion to the map, so
// make it while the level loads, or in slices with wend_ask() and a `max_work`. Regions that the
// service's image lacks take about a byte a tile, and each world adds about 4 KiB for every 64x64
// chunk that it edits. Profiles that differ only in their prices share them.

// The result of a query on `world`, of any kind but WEND_HELLO and WEND_STATS. It is never NULL,
// has no ticket, and lasts until the world's next wend_ask() or its close. The query's priority,
// deadline and key have no effect.
//
// With a `max_work` other than 0 it gives up as WEND_BUSY after about that many tiles' worth of
// search. The work on regions and tables is kept, and the search is not. Whether it gives up
// depends on those tables, so a lockstep game must not act on that.
WEND_API const struct wend_result *wend_ask(const struct wend_query *query, uint32_t max_work);

// Whether any route leads from one position to the other. It looks up their regions, and searches
// nothing. False if either is blocked, and when memory is short.
WEND_API bool wend_reachable(const struct wend_view *view, struct wend_point from,
                             struct wend_point to);

// What a route of any shape costs now. A segment at an angle that the unit can't step in costs as
// much as the steps that keep closest to it, and one that a link spans more cheaply as much as that
// link. WEND_NO_ROUTE if the path has no point or can't be walked, and when memory is short.
WEND_API uint64_t wend_route_cost(const struct wend_view *view, const struct wend_point *path,
                                  size_t count);

#endif
