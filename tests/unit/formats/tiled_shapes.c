// Where the shapes and the pictures of Tiled's tiles lie, and which steps a shape cuts.
#include <stdio.h>
#include <string.h>

#include "common/base/random.h"
#include "common/formats/outline.h"
#include "tests/unit/formats/tiled_files.h"

#define FULL_SHAPE SHAPES("<object width='16' height='16'/>")
#define COLLIDES(value) PROPERTIES(PROPERTY("collides", value))

static void shapes_collide_unless_a_mark_says_otherwise(void **state) {
    (void)state;
    // clang-format off
    const char *path = xml(5, 1, TILESET("",
        TILE(0, FULL_SHAPE)
        TILE(1, COLLIDES("false") FULL_SHAPE)
        TILE(2, SHAPES("<object width='16' height='16' type='sensor'/><object><point/></object>"))
        TILE(3, SHAPES("<object width='16' height='16' type='Mud'/>"))
        TILE(4, COLLIDES("true") SHAPES("<object width='2' height='2'/>")))
        LAYER("Ground", "1,2,3,4,5"));
    // clang-format on
    assert_tiles(path, PLAINLY, "#..##");
    assert_passages("");
    assert_tiles(path, BY_LEGEND("class Mud = swamp\nvalue 1 = road"), "=..S#");
    assert_tiles(path, BY_LEGEND("shape in Ground = ignore"), "....#");
    assert_tiles(path, BY_LEGEND("layer Ground = breakable"), "rrrrr");
#define SENSOR PROPERTIES(PROPERTY("collidable", "true") PROPERTY("isSensor", "true"))
    assert_tiles(xml(1, 1, OBJECTS("A", "<object width='16' height='16'>" SENSOR "</object>")),
                 PLAINLY, ".");
    assert_tiles(xml(1, 1, TILESET("", TILE(0, FULL_SHAPE)) LAYER("NoCollision", "1")), PLAINLY,
                 ".");
}

static void a_layer_of_walls_counts_unless_its_own_tiles_have_shapes(void **state) {
    (void)state;
#define ONE_SHAPE TILESET("", TILE(0, FULL_SHAPE))
    assert_tiles(xml(2, 1, ONE_SHAPE LAYER("Props", "1,0") LAYER("Walls", "0,2")), PLAINLY, "##");
    assert_tiles(xml(2, 1, ONE_SHAPE LAYER("Walls", "1,2")), PLAINLY, "#.");
}

static void shapes_flip_with_their_tiles(void **state) {
    (void)state;
    // By the three top bits of the id. The shape lies along the tile's north side.
    static const char *const FENCES[] = {
        "1,0,1,1 south both", "0,1,1,1 east both", "1,1,1,1 south both", "0,1,1,1 east both",
        "1,0,1,1 south both", "1,1,1,1 east both", "1,1,1,1 south both", "1,1,1,1 east both"};
    for (uint32_t flips = 0; flips < COUNT_OF(FENCES); flips++) {
        char body[512];
        snprintf(body, sizeof body,
                 TILESET("", TILE(0, SHAPES("<object width='16' height='2'/>")))
                     LAYER("Collision", "0,0,0,0,%u,0,0,0,0"),
                 flips << 29 | 1);
        assert_tiles(xml(3, 3, body), PLAINLY, ".../.../...");
        assert_passages(FENCES[flips]);
        assert_tiles(xml(3, 3, body), BY_LEGEND("value 1 = fence north"), ".../.../...");
        assert_passages(FENCES[flips]);
    }
}

static void pictures_lie_where_the_editor_draws_them(void **state) {
    (void)state;
#define WIDE "tilewidth='32' tileheight='16' "
#define TALL "tilewidth='16' tileheight='32' "
#define PLACED(id) LAYER("Collision", "0,0,0,0," #id ",0,0,0,0")
#define ROCK COLLIDES("true")
#define TREE(attributes)                                                                           \
    TILESET("tilewidth='32' tileheight='32' " attributes,                                          \
            TILE(0, COLLIDES("true") SHAPES("<object x='16' y='16' width='16' height='16'/>")))
    static const char *const CASES[][2] = {
        {TILESET(WIDE, ROCK) PLACED(1), ".../.##/..."},
        {TILESET(TALL, ROCK) PLACED(1), ".#./.#./..."},
        {TILESET(TALL, ROCK) PLACED(536870913), ".../.##/..."},
        {TILESET(TALL "tilerendersize='grid'", ROCK) PLACED(1), ".../.#./..."},
        {TILESET("tilewidth='8' tileheight='4'", "") PLACED(1), ".../.#./..."},
        {TILESET("", "<tileoffset x='-16' y='16'/>") PLACED(1), ".../.../#.."},
        {TILESET(TALL, ROCK TILE(0, "<image width='32' height='16'/>")) PLACED(1), ".../.##/..."},
        {TILESET(TALL,
                 ROCK "<tile id='0' width='16' height='16'><image width='99' height='99'/></tile>")
             PLACED(1),
         ".../.#./..."},
        {"<group offsetx='16' offsety='-12'>" PLACED(1) "</group>", "..#/.../..."},
        {"<layer name='Collision' x='2' y='1' width='1' height='1'><data>1</data></layer>",
         ".../..#/..."},
        {TREE("") PLACED(1), ".../..#/..."},
        {TREE("") OBJECTS("A", "<object gid='1' y='32'/>"), ".../.#./..."},
        {TREE("") OBJECTS("A", "<object gid='2147483649' y='32'/>"), ".../#../..."},
        {TREE("") OBJECTS("A", "<object gid='1' y='32' width='32' height='64'/>"), ".#./.#./..."},
        {TREE("") OBJECTS("A", "<object gid='1' x='16' rotation='90'/>"), ".../.#./..."},
        {TREE("objectalignment='center'") OBJECTS("A", "<object gid='1' x='32' y='32'/>"),
         ".../.../..#"},
        {TREE("fillmode='preserve-aspect-fit'")
             OBJECTS("A", "<object gid='1' y='32' width='64' height='32'/>"),
         ".../..#/..."},
        {TILESET("", "<tileoffset x='8'/>")
             OBJECTS("Collision", "<object gid='1' y='16' width='32' height='16'/>"),
         ".##/.../..."},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_tiles(xml(3, 3, CASES[i][0]), PLAINLY, CASES[i][1]);
    assert_tiles(xml(3, 3, TILESET(TALL, "") PLACED(1)), PLAINLY, ".../.#./...");
    assert_true(has_diagnostic(SEVERITY_WARNING, "shape of its own (first at 1,1)"));
    assert_tiles(xml(3, 3, CASES[0][0]), (struct how){.blocked_layer = "Collision"}, ".../.#./...");
}

static void lines_through_centres_leave_no_gap_between_tiles(void **state) {
    (void)state;
    assert_tiles(xml(3, 3,
                     TILESET("", TILE(0, SHAPES("<object><polyline points='0,0 16,16'/></object>")))
                         LAYER("A", "1,0,0,0,1,0,0,0,1")),
                 PLAINLY, ".../.../...");
    assert_passages("1,0,1,1 south both; 2,1,1,1 south both; 0,0,1,1 east both; 1,1,1,1 east both");
}

static void a_post_between_four_centres_stops_the_diagonals(void **state) {
    (void)state;
#define POST OBJECTS("Collision", "<object x='14' y='14' width='4' height='4'/>")
    assert_tiles(xml(2, 2, POST), PLAINLY, "../..");
    assert_passages("0,1,1,1 east both");
    assert_tiles(xml(2, 2, POST LAYER("Collision", "0,0,0,1")), PLAINLY, "../.#");
    assert_passages("");
}

static void posts_leave_a_way_past_them(void **state) {
    (void)state;
#define POST_AT(y) "<object x='14' y='" #y "' width='4' height='4'/>"
    assert_tiles(xml(2, 4, OBJECTS("Collision", POST_AT(14) POST_AT(30) POST_AT(46))), PLAINLY,
                 "../../../..");
    assert_passages("0,1,1,1 east both; 0,3,1,1 east both");
    assert_tiles(xml(2, 2, POST LAYER("Sea", "0,0,1,1")), BY_LEGEND("layer Sea = deep"), "../WW");
    assert_passages("0,1,1,1 east both");
    assert_tiles(xml(2, 2, POST LAYER("Sea", "1,1,0,0")), BY_LEGEND("layer Sea = deep"), "WW/..");
    assert_passages("0,0,1,1 east both");
}

static void a_thin_wall_stays_beside_an_obstacle_that_a_game_may_clear(void **state) {
    (void)state;
#define CRATE OBJECTS("Crates", "<object width='16' height='16'/>")
#define THIN OBJECTS("Collision", "<object x='15' width='2' height='16'/>")
    assert_tiles(xml(2, 1, CRATE THIN), BY_LEGEND("layer Crates = solid"), "X.");
    assert_passages("0,0,1,1 east both");
    assert_tiles(xml(2, 1, CRATE), BY_LEGEND("layer Crates = solid"), "X.");
    assert_passages("");
}

static void a_point_on_a_tile_is_no_collision_shape(void **state) {
    (void)state;
#define POINTS SHAPES("<object x='3' y='3'><point/></object><object x='8' y='8'/>")
    assert_tiles(
        xml(2, 1, TILESET("", TILE(0, POINTS)) LAYER("Collision", "1,0") LAYER("A", "0,1")),
        PLAINLY, "#.");
}

static void the_marks_of_a_group_of_shapes_apply_to_each(void **state) {
    (void)state;
    // clang-format off
    assert_tiles(xml(2, 1, TILESET("",
        TILE(0, SHAPES(COLLIDES("false") "<object width='16' height='16'/>"))
        TILE(1, "<objectgroup class='Mud'><object width='16' height='16'/></objectgroup>"))
        LAYER("Ground", "1,2")), BY_LEGEND("class Mud = swamp"), ".S");
    // clang-format on
}

static void points_that_cannot_be_read_draw_a_warning(void **state) {
    (void)state;
#define POLYLINE(points) OBJECTS("Collision", "<object><polyline points='" points "'/></object>")
    assert_read(xml(2, 2, POLYLINE(" 0,16  32,16 ")), PLAINLY);
    assert_false(has_diagnostic(SEVERITY_WARNING, "X,Y"));
    assert_read(xml(2, 2, POLYLINE("0,16 16,16 32;16")), PLAINLY);
    assert_true(has_diagnostic(SEVERITY_WARNING, "in \"Collision\" that are not written as X,Y"));
}

// A row of tiles whose ids run from 1 to `ids`, over and over.
static const char *row_of(int count, int ids, const char *tileset) {
    static char body[1 << 18];
    char *end = body + sprintf(body, "%s<layer><data encoding='csv'>1", tileset);
    for (int i = 1; i < count; i++)
        end += sprintf(end, ",%d", i % ids + 1);
    sprintf(end, "</data></layer>");
    return scratch_print("row.tmx",
                         "<map width='%d' height='1' tilewidth='16' tileheight='16'>%s</map>",
                         count, body);
}

static void all_that_a_tile_holds_counts_as_work_once_a_layer(void **state) {
    (void)state;
    enum { IDS = 2000, LENGTH = 90000 };
    static char tileset[LENGTH + 256];
    sprintf(tileset, TILESET("", PROPERTIES(PROPERTY("note", "%0*d"))), LENGTH, 0);
    assert_read(row_of(8 * IDS, IDS, tileset), PLAINLY);
    assert_refused(row_of(8 * IDS, 8 * IDS, tileset), PLAINLY, "2^31 tiles of work");
}

static void all_that_a_shape_holds_counts_as_work_for_each_object(void **state) {
    (void)state;
    enum { COUNT = 3000, LENGTH = 1 << 20 };
    static const char OBJECT[] = "<object gid='1'/>";
    static char objects[COUNT * sizeof OBJECT];
    for (char *end = objects; end < objects + COUNT * strlen(OBJECT);)
        end = stpcpy(end, OBJECT);
    const char *path = scratch_print(
        "wood.tmx",
        "<map width='1' height='1' tilewidth='16' tileheight='16'>" TILESET(
            "", TILE(0, SHAPES("<object width='1' note='%0*d'/>"))) OBJECTS("A", "%s") "</map>",
        LENGTH, 0, objects);
    assert_refused(path, PLAINLY, "2^31 tiles of work");
}

enum { SIDE = 8 };

static double turn_of(struct vertex a, struct vertex b, struct vertex c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static bool is_cut(const struct outline *shape, struct point from, int direction) {
    struct point to = point_along(from, direction, 1);
    struct vertex a = {from.x + 0.5, from.y + 0.5}, b = {to.x + 0.5, to.y + 0.5};
    for (size_t i = 0; i + shape->is_open < shape->count; i++) {
        struct vertex c = shape->items[i], d = shape->items[(i + 1) % shape->count];
        if (turn_of(a, b, c) * turn_of(a, b, d) < 0 && turn_of(c, d, a) * turn_of(c, d, b) < 0)
            return true;
    }
    return false;
}

static bool is_wall(const struct named_map *map, struct point at) {
    return tile_terrain(map->tiles.cells[at.y * SIDE + at.x]) == TERRAIN_WALL;
}

// Toward the east or the south.
static bool is_stopped(const struct named_map *map, struct point from, int side) {
    for (size_t i = 0; i < map->passages.count; i++) {
        struct fence fence = map->passages.items[i].fence;
        if ((int)fence.side == side && rect_contains(fence.rect, from))
            return true;
    }
    return is_wall(map, from) || is_wall(map, point_along(from, side, 1));
}

static void assert_fenced_where_cut(const struct named_map *map, const struct outline *shape) {
    int needless = 0, needed = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        struct point at = {i % SIDE, i / SIDE}, east = {at.x + 1, at.y}, south = {at.x, at.y + 1};
        for (int side = EAST; side <= SOUTH; side += 2) {
            struct point next = point_along(at, side, 1);
            if (MAX(next.x, next.y) == SIDE || is_wall(map, at) || is_wall(map, next))
                continue;
            assert_true(is_stopped(map, at, side) || !is_cut(shape, at, side));
            needless += is_stopped(map, at, side) && !is_cut(shape, at, side);
            needed += is_cut(shape, at, side);
        }
        if (MAX(east.x, south.y) < SIDE &&
            (is_cut(shape, at, SOUTH_EAST) || is_cut(shape, east, SOUTH_WEST)))
            assert_true(is_stopped(map, at, EAST) || is_stopped(map, at, SOUTH) ||
                        is_stopped(map, east, SOUTH) || is_stopped(map, south, EAST));
    }
    assert_in_range(needless, 0, !needed); // only a post takes a step that it doesn't cut
}

static void no_step_crosses_a_random_shape_and_no_other_is_fenced(void **state) {
    (void)state;
    uint64_t seed = 18;
    for (int round = 0; round < 600; round++) {
        struct vertex vertices[6];
        struct outline shape = {vertices, (size_t)random_between(&seed, 2, 6),
                                .is_open = round % 2};
        char points[256] = "", body[512];
        int reach = round % 3 ? 7000 : 300;
        int x = random_between(&seed, 0, 8191), y = random_between(&seed, 0, 8191);
        for (size_t i = 0; i < shape.count; i++) { // odd, so that none is level with a centre
            vertices[i].x = ((x + random_between(&seed, -reach, reach)) | 1) / 1024.0;
            vertices[i].y = ((y + random_between(&seed, -reach, reach)) | 1) / 1024.0;
            sprintf(points + strlen(points), "%f,%f ", vertices[i].x * 16, vertices[i].y * 16);
        }
        snprintf(body, sizeof body, OBJECTS("Collision", "<object><%s points='%s'/></object>"),
                 shape.is_open ? "polyline" : "polygon", points);
        assert_fenced_where_cut(assert_read(xml(SIDE, SIDE, body), PLAINLY), &shape);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_collide_unless_a_mark_says_otherwise),
        cmocka_unit_test(a_layer_of_walls_counts_unless_its_own_tiles_have_shapes),
        cmocka_unit_test(shapes_flip_with_their_tiles),
        cmocka_unit_test(pictures_lie_where_the_editor_draws_them),
        cmocka_unit_test(lines_through_centres_leave_no_gap_between_tiles),
        cmocka_unit_test(a_post_between_four_centres_stops_the_diagonals),
        cmocka_unit_test(posts_leave_a_way_past_them),
        cmocka_unit_test(a_thin_wall_stays_beside_an_obstacle_that_a_game_may_clear),
        cmocka_unit_test(a_point_on_a_tile_is_no_collision_shape),
        cmocka_unit_test(the_marks_of_a_group_of_shapes_apply_to_each),
        cmocka_unit_test(points_that_cannot_be_read_draw_a_warning),
        cmocka_unit_test(all_that_a_tile_holds_counts_as_work_once_a_layer),
        cmocka_unit_test(all_that_a_shape_holds_counts_as_work_for_each_object),
        cmocka_unit_test(no_step_crosses_a_random_shape_and_no_other_is_fenced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
