// Units that walk their routes. The game ticks a `wend_motion`, which has no sockets, threads or
// clock. It counts in integers alone, so the same calls give the same bits on every machine.
//
//     wend_motion_tick(motion);
//     while ((event = wend_motion_poll(motion)))
//         if (event->kind == WEND_MOTION_ROUTE)
//             wend_submit(client, event->query);
//     while ((result = wend_poll(client)))
//         wend_motion_take(motion, result);
//
// A `wend_walker`, at the end of this file, is for games that only play back paths of tiles.
// One thread at a time may use either. docs/movement.md has the rules.
#ifndef WEND_MOTION_H
#define WEND_MOTION_H

#include <wend/wend.h>

struct wend_motion;
struct wend_walker;

// These are never 0 and never used again. A call with one that is gone does nothing, or fails.
typedef uint64_t wend_unit;
typedef uint64_t wend_pickup;

// Lengths are fixed-point numbers, in which this is the side of a tile. Speeds are so much a
// second.
#define WEND_TILE 65536

// A point of the map, where tile 0, 0 reaches from 0, 0 to WEND_TILE, WEND_TILE; or a direction.
struct wend_vector {
    int64_t x, y;
};

// ---- A game's units on one map ------------------------------------------------------------------

// How a motion reads the game's own map. It asks only about tiles within `bounds`.
struct wend_ground {
    size_t struct_size;
    struct wend_rect bounds;
    void *context;
    // The name must stay in place, unchanged, for as long as the motion lives.
    const char *(*terrain_at)(void *context, struct wend_point at);
    enum wend_obstacle (*obstacle_at)(void *context, struct wend_point at); // NULL: none anywhere

    // For the units with `has_team`. Where one is NULL, they see what the others do.
    const char *(*team_terrain_at)(void *context, struct wend_point at, uint32_t team);
    enum wend_obstacle (*team_obstacle_at)(void *context, struct wend_point at, uint32_t team);

    // Whether a fence stops the step from a tile to one that shares a side with it. `team` is -1
    // for a unit without `has_team`. NULL: none anywhere.
    bool (*is_fenced)(void *context, struct wend_point from, struct wend_point to, int32_t team);
};

struct wend_motion_options {
    size_t struct_size;
    uint32_t ticks_per_second; // up to 1,000. Default 30
    uint32_t grab_range;       // a length, up to 256 tiles. Default 13.75 tiles
    uint32_t push_limit;       // the push multiplier, in thousandths. Default: no limit
    bool hug_roads;            // take the cheapest route even where the straight line is clear
    bool long_bodies;          // elongated bodies meet as rectangles, not as circles
    bool no_overlap;           // bodies keep their whole radii apart
    bool reserved;             // leave it zero
    bool reroute;              // a unit whose route is cut asks for another, and doesn't give up
    bool minions_collide;      // what stops other units stops minions too
    bool reserved_2[6];        // leave them zero
};

// `options` may be NULL. The motion copies both structs.
WEND_API struct wend_motion *wend_motion_new(const struct wend_ground *ground,
                                             const struct wend_motion_options *options,
                                             struct wend_error *error);

// Likewise on a world's local copy, which must be there already. The motion follows its edits, and
// names it in each query. Free the motion before closing the world, and make a new one if the world
// moves to a map with other bounds.
WEND_API struct wend_motion *wend_motion_new_on_world(struct wend_world *world,
                                                      const struct wend_motion_options *options,
                                                      struct wend_error *error);

// Accepts NULL.
WEND_API void wend_motion_free(struct wend_motion *motion);

// On the game's own ground, tells the option `reroute` that these tiles, or fences beside them,
// have changed. A motion on a world notices by itself.
WEND_API void wend_motion_changed(struct wend_motion *motion, struct wend_rect tiles);

// Moves every unit on by one tick. It allocates nothing of its own, and drops the events not yet
// taken.
WEND_API void wend_motion_tick(struct wend_motion *motion);

enum wend_motion_event_kind {
    WEND_MOTION_ROUTE,   // the unit, which is at `at`, needs the answer to `query`
    WEND_MOTION_ARRIVED, // `at` is the end of its route, or where it has caught its target
    WEND_MOTION_NO_PATH, // it gave up its order, at `at`, for `reason`
    WEND_MOTION_BLOCKED, // likewise, because something has come in its way
    WEND_MOTION_ATTACK,  // it waits until the game removes the breakable obstacle on `at`
    WEND_MOTION_GRAB,    // it took `pickup`, which lay at `at` and is now gone
    WEND_MOTION_FAILED,  // it gave up its order, at `at`, because of `error`
    WEND_MOTION_LINK     // it has gone through `link`, from `at` to `to`
};

struct wend_motion_event {
    enum wend_motion_event_kind kind;
    wend_unit unit;
    uint64_t tag; // the unit's
    struct wend_point at;
    wend_pickup pickup;
    // Ready for wend_submit(); on the game's own ground, set `map` or `world` first. You may change
    // it, but for its `tag`. That and its `key` have the top bit set, to stay clear of your own.
    // Two motions use the same ones, so on one client give each a world, which its results name.
    struct wend_query *query;

    enum wend_reason reason;
    const struct wend_error *error; // NULL if there was none
    uint64_t link;
    struct wend_point to;
};

// The tick's next event, or NULL. It lasts until the next poll. Any call may come between polls.
WEND_API const struct wend_motion_event *wend_motion_poll(struct wend_motion *motion);

// Hands a result of libwend to the units that wait for it. They ask again where that can help.
// False, and harmless, if none waits for it.
WEND_API bool wend_motion_take(struct wend_motion *motion, const struct wend_result *result);

// The same for a search of the game's own, whose path is copied. Only on a world may that take
// links. An error that persists ends the order as WEND_MOTION_NO_PATH, with an `error`.
WEND_API bool wend_motion_answer(struct wend_motion *motion, uint64_t tag, enum wend_status status,
                                 const struct wend_point *path, size_t count);

// Of where every unit is and what it does. Lockstep peers compare it to find that they have parted.
WEND_API uint64_t wend_motion_hash(const struct wend_motion *motion);

// ---- Unit types ---------------------------------------------------------------------------------

struct wend_terrain_speed {
    const char *terrain;
    uint32_t factor; // in thousandths, from 1 to 10,000
};

// The rectangle with which a unit meets other units, in tiles: up to 64. Zero is no body.
struct wend_body {
    uint32_t width, length; // across and along its heading
};

struct wend_unit_type {
    size_t struct_size;
    const char *name; // up to 31 bytes

    // Its footprint, and where it may stand: one of the two, or neither for "walker".
    const char *profile; // a built-in one, or on a world any that the service has
    const struct wend_profile *inline_profile;

    const struct wend_terrain_speed *terrain_speeds; // the factor of any other terrain is 1
    size_t terrain_speed_count;
    uint32_t speed;      // up to 64 tiles. With 0 it never moves
    uint32_t stamina_ms; // of running. With less than 300 it never runs
    uint32_t turn_rate;  // degrees a second. Default 90
    uint32_t squad_size; // for the game to read

    struct wend_body body;
    uint32_t mass;       // up to 100,000. Default 100
    uint32_t separation; // the gap that it keeps to others: a length, up to 64 tiles

    bool explosive;      // blasts its way through breakable obstacles
    bool boards;         // turns aside for empty vehicles
    bool boardable;      // is such a vehicle
    bool push_resistant; // others don't shove it
    bool reserved[4];    // leave them zero
};

// Fills `type`, whose `struct_size` is set, with one of Z's, such as "grunt" or "light_tank", as a
// start for a type of your own. False if there is none of that name, or the size is not set.
WEND_API bool wend_unit_type_preset(const char *name, struct wend_unit_type *type);

// Copies a type. The presets need no defining, and a name that is in use can't be defined again.
WEND_API bool wend_motion_define(struct wend_motion *motion, const struct wend_unit_type *type,
                                 struct wend_error *error);

// ---- Units --------------------------------------------------------------------------------------

struct wend_unit_options {
    size_t struct_size;
    const char *type;
    struct wend_point at;
    struct wend_point facing; // a direction of any length. Default: east
    uint64_t team;            // it leaves this team's flags alone, unless that is 0
    uint64_t tag;             // yours; its events carry it

    uint32_t break_cost; // as in a query, for its routes with explosives
    bool has_team;       // it meets only the objects that exist for `team`, which is then 0 to 63
    bool reserved[3];    // leave them zero
};

// A healthy, rested unit with no order; or 0. A motion holds up to 1,048,576.
WEND_API wend_unit wend_unit_add(struct wend_motion *motion,
                                 const struct wend_unit_options *options, struct wend_error *error);

// Its minions keep their orders, and are minions no more.
WEND_API void wend_unit_remove(struct wend_motion *motion, wend_unit unit);

// These two replace the order of the unit and of its minions, and any request for a route. A move
// begins at a walk. It is refused for a goal off the map, and for a unit that never moves.
WEND_API bool wend_unit_move(struct wend_motion *motion, wend_unit unit, struct wend_point goal,
                             struct wend_error *error);
WEND_API void wend_unit_stop(struct wend_motion *motion, wend_unit unit);

struct wend_order {
    size_t struct_size;
    struct wend_point goal; // round which each unit gets a place of its own
    wend_unit target;       // in place of a goal: a unit to chase
    uint32_t range;         // how near to get to it, as in a query. Up to 16,384. Default 1
    bool follow;            // stay within that range of it, and never arrive
    bool by_field;          // go to the goal by one flow field for each kind of unit
    bool reserved[2];       // leave them zero
};

// Replaces the order of all these units and their minions, or if it is refused of none. Those that
// are gone or never move are left out, and the target stops.
WEND_API bool wend_units_order(struct wend_motion *motion, const wend_unit *units, size_t count,
                               const struct wend_order *order, struct wend_error *error);

// Starts or ends a run, and returns whether the unit now runs. It can't without an order, when
// damaged or out of breath, or as a minion: those run when their leader does.
WEND_API bool wend_unit_run(struct wend_motion *motion, wend_unit unit, bool run);

// Below 70% of `full` a unit is slower. Below 40% it is slower still, and can't run.
WEND_API void wend_unit_set_health(struct wend_motion *motion, wend_unit unit, uint32_t health,
                                   uint32_t full);

// While it holds any, the unit and its minions have explosives. The game uses them up.
WEND_API void wend_unit_set_grenades(struct wend_motion *motion, wend_unit unit, uint32_t count);

// An unfinished unit resists pushes.
WEND_API void wend_unit_set_unfinished(struct wend_motion *motion, wend_unit unit, bool unfinished);

// Makes the unit a minion, or with a `leader` of 0 sets it free. A minion can't lead.
WEND_API bool wend_unit_set_leader(struct wend_motion *motion, wend_unit unit, wend_unit leader,
                                   struct wend_error *error);

// Overrides the side of its footprint, up to 16, and its body. Zero means the type's own.
WEND_API bool wend_unit_set_shape(struct wend_motion *motion, wend_unit unit, uint32_t size,
                                  struct wend_body body, struct wend_error *error);

enum wend_activity {
    WEND_ACTIVITY_IDLE,    // it has no order, or is near enough to the unit that it follows
    WEND_ACTIVITY_WAITING, // it stands until its route comes
    WEND_ACTIVITY_MOVING,
    WEND_ACTIVITY_ATTACKING
};

// How far a unit has shrunk in order to get free of others.
enum wend_collapse {
    WEND_COLLAPSE_NONE,
    WEND_COLLAPSE_SQUARE, // to its footprint
    WEND_COLLAPSE_THROUGH // to nothing, where even footprints can't pass each other
};

struct wend_unit_state {
    struct wend_vector centre;
    struct wend_vector heading; // of length WEND_TILE
    struct wend_point at;       // the nearest position
    uint32_t size;              // of its footprint
    struct wend_body body;
    enum wend_activity activity;
    enum wend_collapse collapse;
    uint32_t speed; // at which it walked in the last tick
    uint32_t stamina_ms;
    bool running;
    bool explosives;
    struct wend_point goal; // of its latest order: its place, or where it last sought its target
};

// NULL if the unit is gone. It lasts until the next call of this function on the motion.
WEND_API const struct wend_unit_state *wend_unit_get(struct wend_motion *motion, wend_unit unit);

// ---- Things to grab -----------------------------------------------------------------------------

struct wend_pickup_options {
    size_t struct_size;
    struct wend_point at;
    const char *vehicle; // the type of an empty vehicle. Default: it is a flag
    uint64_t team;       // whose flag it is
};

// Units under way turn aside for it, until one takes it or it is removed. 0 if it is refused.
WEND_API wend_pickup wend_pickup_add(struct wend_motion *motion,
                                     const struct wend_pickup_options *options,
                                     struct wend_error *error);
WEND_API void wend_pickup_remove(struct wend_motion *motion, wend_pickup pickup);

// ---- The tile walker ----------------------------------------------------------------------------
//
// Where a walker is follows from its path and the time alone, so a server and its onlookers agree
// however seldom they look. Times are in milliseconds, on any clock of the game's.

// `speed` is up to 64 tiles. 0 means 5 tiles a second.
WEND_API struct wend_walker *wend_walker_new(struct wend_point at, uint32_t speed,
                                             struct wend_error *error);
WEND_API void wend_walker_free(struct wend_walker *walker);

// The last tile that it has stepped on by then.
WEND_API struct wend_point wend_walker_tile(const struct wend_walker *walker, int64_t time_ms);

// The tile that it is entering, or stands on: where a new path starts.
WEND_API struct wend_point wend_walker_next_tile(const struct wend_walker *walker, int64_t time_ms);

// Its centre, for drawing.
WEND_API struct wend_vector wend_walker_centre(const struct wend_walker *walker, int64_t time_ms);

// Replaces the path, once the step in progress has ended. `path` lists every tile, up to 65,536,
// from wend_walker_next_tile() on. `action` is yours, and 0 is none.
WEND_API bool wend_walker_walk(struct wend_walker *walker, int64_t time_ms,
                               const struct wend_point *path, size_t count, uint32_t action,
                               struct wend_error *error);

// Ends the walk on the tile being entered, without its action.
WEND_API void wend_walker_stop(struct wend_walker *walker, int64_t time_ms);

// Puts it on a tile at once, and drops its walk.
WEND_API void wend_walker_place(struct wend_walker *walker, struct wend_point at);

enum wend_walk_end {
    WEND_WALK_ARRIVED, // at the end of its path
    WEND_WALK_STOPPED, // by wend_walker_stop()
    WEND_WALK_BATTLE   // it stepped into a battle area, or its path ended in one
};

struct wend_walk_event {
    enum wend_walk_end end;
    struct wend_point at;
    uint32_t action; // to fire now: 0 unless it arrived
    int64_t time_ms; // at which the walk ended
};

// Holds the tiles stepped on since the last update against the battle areas. Returns the end of
// the walk, once, or NULL. The event lasts until the next update.
WEND_API const struct wend_walk_event *wend_walker_update(struct wend_walker *walker,
                                                          int64_t time_ms,
                                                          const struct wend_rect *battles,
                                                          size_t battle_count);

#endif
