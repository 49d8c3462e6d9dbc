// Tile-flag worlds: RuneScape-style collision flags, with walls on the edges of tiles.
// See docs/tile-flags.md, and <wend/wend.h> for the rules on requests, lifetimes and threads.
//
//     struct wend_world *world = wend_tile_world_open(client, "town", 0, NULL);
//     struct wend_tile_query query = {sizeof query, .world = world, .src = {3222, 3218},
//                                     .dest = {3230, 3225}};
//     wend_tile_submit(client, &query);
//     ...
//     use(result->tile->tiles, result->tile->tile_count); // if its status is WEND_OK
//
// Such a world is closed with wend_world_close(), and has a wend_world_version() like any other.
#ifndef WEND_TILE_H
#define WEND_TILE_H

#include <wend/wend.h>

// A tile's flags. The first nine stop feet: walls on its edges, posts on its corners, and scenery.
#define WEND_FLAG_NW 0x1U
#define WEND_FLAG_N 0x2U
#define WEND_FLAG_NE 0x4U
#define WEND_FLAG_E 0x8U
#define WEND_FLAG_SE 0x10U
#define WEND_FLAG_S 0x20U
#define WEND_FLAG_SW 0x40U
#define WEND_FLAG_W 0x80U
#define WEND_FLAG_LOC 0x100U
#define WEND_FLAG_SHOT(flags) ((flags) << 9)   // the same nine, for projectiles and sight
#define WEND_FLAG_ROUTE(flags) ((flags) << 22) // and once more, for a query's `extra` alone
#define WEND_FLAG_DECOR 0x40000U
#define WEND_FLAG_NPC 0x80000U
#define WEND_FLAG_PLAYER 0x100000U
#define WEND_FLAG_FLOOR 0x200000U
#define WEND_FLAG_ROOF 0x80000000U

// x grows eastward and z northward, from 0 to 16,383.
struct wend_tile {
    int32_t x, z;
};

// Where something stands: its south-west tile, on level 0 to 3, and its extent along x and z, up
// to 255 and by default 1. Whatever is square, such as a mover, has its size in `width` alone.
struct wend_tile_place {
    int32_t x, z, level;
    int32_t width, length;
};

// ---- Worlds -------------------------------------------------------------------------------------

// Like wend_world_open(), over one of the service's flag files. With a NULL `map` the world is all
// void, and its local copy is there at once.
WEND_API struct wend_world *wend_tile_world_open(struct wend_client *client, const char *map,
                                                 uint64_t tag, wend_ticket *ticket);

// A world with no service behind it: a copy of a flag file, or with a NULL `path` all void.
WEND_API struct wend_world *wend_tile_world_open_offline(const char *path,
                                                         struct wend_error *error);

// Writes the local copy as a flag file, whose name should end in ".flags". It replaces an older
// file in one step, and blocks until the new one is on the disk.
WEND_API bool wend_tile_world_save(const struct wend_world *world, const char *path,
                                   struct wend_error *error);

enum wend_tile_edit_kind {
    WEND_TILE_EDIT_FLOOR,  // one tile
    WEND_TILE_EDIT_ROOF,   // one tile
    WEND_TILE_EDIT_NPC,    // a square
    WEND_TILE_EDIT_PLAYER, // a square
    WEND_TILE_EDIT_LOC,    // a rectangle of scenery
    WEND_TILE_EDIT_WALL,   // by `shape` and `angle`, on a tile and its neighbours
    WEND_TILE_EDIT_FLAGS,  // the flags of `mask` on one tile
    WEND_TILE_EDIT_SET,    // `mask` replaces all of one tile's flags; it can't be removed
    WEND_TILE_EDIT_ZONE    // allocates the tile's zone, or to remove it, frees it
};

struct wend_tile_edit {
    enum wend_tile_edit_kind kind;
    struct wend_tile_place at;
    int32_t shape, angle;
    uint32_t mask;
    bool remove;
    bool block_range, break_route; // a loc or a wall gets its shot flags, or its route flags, too
};

// Like wend_world_edit(): all or none, here now and at the service in turn.
WEND_API wend_ticket wend_tile_world_edit(struct wend_world *world,
                                          const struct wend_tile_edit *edits, size_t count,
                                          uint64_t tag);

// The same for an offline world, with the cause if it refuses.
WEND_API bool wend_tile_world_edit_offline(struct wend_world *world,
                                           const struct wend_tile_edit *edits, size_t count,
                                           struct wend_error *error);

// ---- Queries ------------------------------------------------------------------------------------

// What a query asks, and after the colon the members of its answer.
enum wend_tile_kind {
    WEND_TILE_FIND,        // a route: tiles (its waypoints), outcome, cut
    WEND_TILE_NAIVE,       // where a chaser heads for: tiles (one)
    WEND_TILE_STEP,        // whether `src` may step by `dx`, `dz`: yes
    WEND_TILE_REACHED,     // whether `src` has reached `dest`: yes
    WEND_TILE_SIGHT,       // whether the line of sight is clear: yes
    WEND_TILE_WALK_LINE,   // whether the line of walk is clear: yes
    WEND_TILE_SIGHT_TILES, // the tiles that it enters, or none if it is blocked: tiles
    WEND_TILE_WALK_TILES,  // likewise: tiles
    WEND_TILE_CAN_OPERATE, // whether `src` is close enough to operate `dest`: yes
    WEND_TILE_IN_RANGE,    // whether it can act on it from `range` tiles: yes
    WEND_TILE_DISTANCE,    // between their closest tiles: number
    WEND_TILE_FLAGS_AT,    // the flags of the tile `src`: number, allocated
    WEND_TILE_FLAGGED      // whether it has any flag of `mask`, which void hasn't: yes
};

// What `dest` is.
enum wend_tile_target {
    WEND_TILE_GROUND,   // a bare tile, or an item on it
    WEND_TILE_CREATURE, //
    WEND_TILE_LOC       // scenery or a wall, with a `shape`
};

// Which tiles a mover may enter.
enum wend_tile_collision {
    WEND_COLLISION_NORMAL,
    WEND_COLLISION_BLOCKED, // only those with WEND_FLAG_FLOOR, as for a swimmer
    WEND_COLLISION_INDOORS,
    WEND_COLLISION_OUTDOORS,
    WEND_COLLISION_LINE_OF_SIGHT // those that a projectile may, as for a flier
};

struct wend_tile_query {
    size_t struct_size;
    enum wend_tile_kind kind;
    enum wend_tile_target target;
    uint64_t tag;

    // Where: one of the two. A local question needs the world.
    const char *map;
    struct wend_world *world;

    // The level of `src` is the query's. That of `dest` matters only to the two interaction checks.
    struct wend_tile_place src, dest;
    int32_t shape; // of a WEND_TILE_LOC. -1 and -2 also stand for the other two targets
    int32_t angle;
    uint32_t block_access; // sides of `dest` that don't count: 1 north, 2 east, 4 south, 8 west

    enum wend_tile_collision collision;
    uint32_t mask; // more flags that block a step, a line or a chaser: `extra` on the wire
    int32_t dx, dz;
    int32_t range;
    uint32_t max_waypoints; // up to 255. Default 25
    bool must_arrive;       // no route at all, where the default is one to the closest approach
    bool symmetric;         // a line must be clear both ways
    bool stop_at_void;      // void blocks a line
    uint64_t seed;          // decides which way a chaser steps off its target

    // As in struct wend_query.
    enum wend_priority priority;
    uint32_t deadline_ms;
    uint64_t key;
};

enum wend_tile_outcome { WEND_TILE_ARRIVED, WEND_TILE_NEAR, WEND_TILE_NO_ROUTE };

struct wend_tile_answer {
    enum wend_tile_kind kind;
    bool yes;
    uint32_t number;
    const struct wend_tile *tiles;
    size_t tile_count;
    enum wend_tile_outcome outcome;
    bool cut;       // the route has more than `max_waypoints`, and so ends early
    bool allocated; // the tile's zone exists
};

// Like wend_submit(). A result of WEND_TILE_QUERY that is WEND_OK has its answer in `tile`.
WEND_API wend_ticket wend_tile_submit(struct wend_client *client,
                                      const struct wend_tile_query *query);

// Answers any query at once, from its world's local copy with every edit so far. The answer lasts
// until the next local question on that world. NULL for a bad query, or before the copy is there.
WEND_API const struct wend_tile_answer *wend_tile_ask(const struct wend_tile_query *query,
                                                      struct wend_error *error);

// The `yes` of that answer, or false if there is none.
WEND_API bool wend_tile_test(const struct wend_tile_query *query);

// A shape's layer: 0 wall, 1 wall decoration, 2 ground, 3 ground decoration; or -1 if it is none.
WEND_API int wend_tile_shape_layer(int32_t shape);

#endif
