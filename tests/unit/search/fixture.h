// A world to ask questions of, beside a plain copy of its tiles and objects.
#pragma once

#include "common/base/random.h"
#include "common/search/solver.h"
#include "tests/support/testing.h"
#include "tests/unit/search/reference.h"

struct fixture {
    struct tiles ground;  // as edited, under the objects
    struct edits objects; // by ascending id

    team_set team;      // that these two are for:
    struct tiles tiles; // as they are now
    uint64_t *extra_costs;

    struct table_cache *cache;
    struct map *map;
    struct world *world;
    struct solver *solver;
};

// The built-in profiles, and inline ones with every unusual kind of footprint, moves and costs.
enum { TEST_PROFILE_COUNT = BUILT_IN_PROFILE_COUNT + 11 };
const struct profile *test_profile(size_t index);

#define WALKER test_profile(0)
#define ROBOT test_profile(1)
#define VEHICLE test_profile(2)
#define WESTWARD test_profile(3)

// Rows of letters, each ending in '/'.
struct tiles tiles_of(const char *rows);

// Open ground with strips and patches of the letters, one for about every `sparseness` tiles.
struct tiles random_tiles(uint64_t *seed, int32_t width, int32_t height, const char *letters,
                          int32_t sparseness);

// Takes over the tiles. `index` may be NULL.
void fixture_open(struct fixture *fixture, struct tiles tiles, const struct profile *index);

// The same with a cache of the caller's making, which it takes over too.
void fixture_open_with(struct fixture *fixture, struct tiles tiles, const struct profile *index,
                       struct table_cache *cache);
void fixture_close(struct fixture *fixture);

void fixture_edit(struct fixture *fixture, struct edit edit);
struct edit random_edit(uint64_t *seed, const struct tiles *tiles);

// Most often a put or a removal, and else a reset or a paint.
struct edit random_object_edit(uint64_t *seed, const struct tiles *tiles);

// A link or a fence, with no id. Some fences are long, and some links cost next to nothing.
struct passage random_passage(uint64_t *seed, const struct tiles *tiles, enum passage_kind kind);

// Gives tiles so many of their own.
void add_random_passages(uint64_t *seed, struct tiles *tiles, size_t links, size_t fences);

// Most often one that puts a link or a fence, or that removes one, also of the map's own.
struct edit random_passage_edit(uint64_t *seed, const struct tiles *tiles);

// Those that random objects tell apart, one that they don't, and none.
enum { TEST_TEAM_COUNT = 5 };
static const team_set TEST_TEAMS[TEST_TEAM_COUNT] = {TEAM_BIT(0), TEAM_BIT(1), TEAM_BIT(63),
                                                     TEAM_BIT(5), NO_TEAM};

// Makes the plain copy that of a team.
void fixture_look(struct fixture *fixture, team_set team);

// Gives a query a random team and break cost, and looks as that team.
void fixture_pick_team(struct fixture *fixture, uint64_t *seed, struct query *query);

// The reference for a query of the team that was last looked as. It leaves `avoid` out.
void fixture_reference(const struct fixture *fixture, const struct query *query,
                       struct reference *reference);

// The answer lasts until the next question.
const struct answer *fixture_ask(struct fixture *fixture, const struct query *query);

// Most often one where the unit can stand.
struct point random_position(uint64_t *seed, const struct reference *reference);

static inline struct query trip(struct point from, struct point to, const struct profile *profile) {
    return (struct query){.profile = profile, .from = from, .to = to, .has_to = true};
}

#define AT(x, y) ((struct point){x, y})
#define PLACES(...)                                                                                \
    ((struct places){(const struct rect[]){__VA_ARGS__},                                           \
                     sizeof((const struct rect[]){__VA_ARGS__}) / sizeof(struct rect)})

static inline struct point last_of(const struct points *path) {
    return path->items[path->count - 1];
}

// Points as "X,Y X,Y".
void assert_points(const struct points *points, const char *expected);
void assert_same_answer(const struct answer *a, const struct answer *b);

// That the route is legal, starts at `from` and costs what the answer says. Returns its steps.
int64_t assert_walkable(const struct reference *reference, const struct answer *answer,
                        struct point from);
