// The fences and links that marks and legends give a map.
#include <stdio.h>
#include <string.h>

#include "tests/unit/formats/tiled_files.h"

#define OPEN_3X3 ".../.../..."
#define WAYS(enter, exit) PROPERTIES(PROPERTY("enter_from", enter) PROPERTY("exit_from", exit))

// A map of 3x3 whose middle tile has these properties.
static const char *around(const char *properties) {
    char body[1024];
    snprintf(body, sizeof body, TILESET("", TILE(0, "%s")) LAYER("Ground", "0,0,0,0,1,0,0,0,0"),
             properties);
    return xml(3, 3, body);
}

static void grid_engines_marks_stop_steps_onto_a_tile(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {PROPERTIES(PROPERTY("ge_collide_up", "true")), "1,0,1,1 south leaving"},
        {PROPERTIES(PROPERTY("ge_collide_down", "true")), "1,1,1,1 south entering"},
        {PROPERTIES(PROPERTY("ge_collide_left", "true")), "0,1,1,1 east leaving"},
        {PROPERTIES(PROPERTY("collideRight", "true")), "1,1,1,1 east entering"},
        {PROPERTIES(PROPERTY("ge_collide_up", "false")), ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_tiles(around(CASES[i][0]), PLAINLY, OPEN_3X3);
        assert_passages(CASES[i][1]);
    }
    assert_tiles(around(CASES[0][0]), BY_LEGEND("property ge_collide_up = wall"), ".../.#./...");
}

static void grid_engines_empty_cells_draw_a_warning(void **state) {
    (void)state;
#define ROCKS TILESET("", TILE(0, PROPERTIES(PROPERTY("ge_collide", "true"))))
    const char *path = xml(2, 2, ROCKS LAYER("A", "1,0,0,2") LAYER("B", "0,2,0,0"));
    assert_tiles(path, PLAINLY, "#./..");
    assert_true(has_diagnostic(SEVERITY_WARNING, "in the legend (first at 0,1)"));
    assert_tiles(path, BY_LEGEND("empty = wall"), "#./#.");
    assert_tiles(path, BY_LEGEND("empty = ignore"), "#./..");
    assert_false(has_diagnostic(SEVERITY_WARNING, "no tile"));
    assert_tiles(xml(2, 1, ROCKS LAYER("A", "1,2")), PLAINLY, "#.");
    assert_false(has_diagnostic(SEVERITY_WARNING, "no tile"));
}

static void tuxemons_marks_list_the_open_sides(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {WAYS("up", "down"),
         "1,0,1,1 south entering; 1,1,1,1 south entering; 0,1,1,1 east both; 1,1,1,1 east both"},
        {WAYS("up, Left,right", "right,left,up"), "1,1,1,1 south both"},
        {PROPERTIES(PROPERTY("enter_from", "up,down,left")), "1,1,1,1 east entering"},
        {WAYS("", "left,right,down"), "1,0,1,1 south entering; 1,1,1,1 south entering; "
                                      "0,1,1,1 east leaving; 1,1,1,1 east entering"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_tiles(around(CASES[i][0]), PLAINLY, OPEN_3X3);
        assert_passages(CASES[i][1]);
    }
    assert_tiles(around(WAYS("", "")), PLAINLY, ".../.#./...");
    assert_passages("");
}

static void the_uppermost_of_tuxemons_marks_counts(void **state) {
    (void)state;
    // clang-format off
    assert_tiles(xml(4, 1,
        TILESET("", TILE(0, WAYS("", "")) TILE(1, WAYS("left,right", "left,right")))
        LAYER("River", "1,1,1,0") LAYER("Bridge", "0,2,0,0")
        OBJECTS("Collisions", "<object type='collision' x='32' width='16' height='16'>"
                              WAYS("left", "right") "</object>")), PLAINLY, "#...");
    // clang-format on
    assert_passages("1,0,1,1 east entering; 2,0,1,1 east entering");
}

static void tuxemons_ice_is_open_on_every_side(void **state) {
    (void)state;
#define SLIDE PROPERTIES(PROPERTY("key", "slide"))
    // clang-format off
    assert_tiles(xml(3, 1,
        TILESET("", TILE(0, WAYS("", "")) TILE(1, SLIDE))
        LAYER("Lake", "1,1,0") LAYER("Ice", "0,2,0")
        OBJECTS("Collisions", "<object type='collision' x='32' width='16' height='16'>" SLIDE
                              "</object>")), PLAINLY, "#..");
    // clang-format on
    assert_passages("");
}

static void pieces_join_into_runs_in_map_coordinates(void **state) {
    (void)state;
    const char *path = scratch_print("yard.map", "origin -2 5\nmap\nvvv.v\n..#..\n|....\n|....");
    assert_tiles(path,
                 BY_LEGEND("letter v = road fence south entering\nletter | = fence east, west"),
                 "===.=/..#../...../.....");
    assert_passages("-2,5,2,1 south entering; 2,5,1,1 south entering; -2,7,1,2 east both");
    assert_tiles(scratch_print("yard.csv", "0,2\n0,2"), BY_LEGEND("value 2 = fence left leaving"),
                 "../..");
    assert_passages("0,0,1,2 east entering");
}

static void lines_and_outlines_are_fences(void **state) {
    (void)state;
#define LINE "<object type='Ledge' y='15'><polyline points='0,0 32,2 32,33'/></object>"
    assert_tiles(xml(3, 3, OBJECTS("Collisions", LINE)), PLAINLY, OPEN_3X3);
    assert_passages("0,0,2,1 south both; 1,1,1,2 east both");
    assert_tiles(xml(3, 3, OBJECTS("A", LINE)), BY_LEGEND("class Ledge = fence north leaving"),
                 OPEN_3X3);
    assert_passages("0,0,2,1 south entering");
    assert_tiles(xml(3, 3, OBJECTS("Pens", "<object width='32' height='32'/>")),
                 BY_LEGEND("layer Pens = road fence"), "==./==./...");
    assert_passages("0,1,2,1 south both; 1,0,1,2 east both");
}

static void a_map_with_too_many_fences_opens_with_a_warning(void **state) {
    (void)state;
    enum { SIDE = 740 };
    static char rows[SIDE * (SIDE + 1)];
    for (size_t i = 0; i < sizeof rows; i++)
        rows[i] = (char)(i % (SIDE + 1) == SIDE ? '\n' : i % 2 ? 'v' : '.');
    const char *path = scratch_write("comb.map", rows, sizeof rows);
    assert_int_equal(assert_read(path, BY_LEGEND("letter v = fence south"))->passages.count,
                     MAX_MAP_PASSAGES);
    assert_true(has_diagnostic(SEVERITY_WARNING, "past the first 262144"));
}

static void references_between_objects_make_links(void **state) {
    (void)state;
#define STAIRS(id, x, to)                                                                          \
    "<object id='" #id "' x='" #x "' width='16' height='16'>" PROPERTIES(to) "</object>"
#define TO(id) "<property name='to' type='object' value='" #id "'/>"
    // clang-format off
    const char *path = xml(6, 1,
        OBJECTS("Stairs", STAIRS(1, 0, TO(2)) STAIRS(2, 32, TO(1)) STAIRS(3, 16, TO(0))
                          STAIRS(4, 48, "<property name='to' type='list'><item value='8'/>"
                                        "<item value='9'/><item value='4'/><item value='7'/></property>"))
        OBJECTS("Marks", "<object id='8' x='81' y='3'><point/></object><object id='7' x='-5'/>")
        LAYER("Walls", "0,0,0,0,0,1"));
    // clang-format on
    assert_tiles(path, PLAINLY, ".....#");
    assert_passages("");
    assert_unused(MARK_PROPERTY, "to");
    assert_tiles(path, BY_LEGEND("property to = link 3000"), ".....#");
    assert_passages("0,0-2,0 3000; 3,0-5,0 3000");
    assert_true(has_diagnostic(SEVERITY_WARNING,
                               "to \"9\": it is no object of this map (first at 3,0, object 4)"));
    assert_true(has_diagnostic(SEVERITY_WARNING, "both ends are on one tile"));
    assert_true(has_diagnostic(SEVERITY_WARNING, "an end is off the map"));
    assert_true(has_diagnostic(SEVERITY_WARNING, "to \"8\" is dormant"));
    const struct named_map *map =
        assert_read(path, BY_LEGEND("property to in Stairs = link 7 one_way max_size 2"));
    assert_passages("0,0>2,0 7; 2,0>0,0 7; 3,0>5,0 7");
    assert_int_equal(map->passages.items[0].link.max_size, 2);
}

static void mistakes_in_a_legend_are_named(void **state) {
    (void)state;
    static const char *const CASES[][3] = {
        {"class A", "fence nort", "'nort' is out of place"},
        {"class A", "fence north road", "'road' is out of place"},
        {"class A", "fence entering", "'entering' is out of place"},
        {"class A", "link 5", "property NAME = link COST"},
        {"property a", "road link 5", "a link stands alone"},
        {"property a", "link", "cost must be a whole number"},
        {"property a", "link 0", "cost must be a whole number"},
        {"property a", "link 5 max_size 17", "from 1 to 16"},
        {"property a", "link 5 twice", "'twice' is neither"},
    };
    struct legend *legend = legend_new();
    struct problem problem;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_false(legend_add(legend, "*", CASES[i][0], CASES[i][1],
                                options_for(PLAINLY)->terrains, &problem));
        assert_non_null(strstr(problem.message, CASES[i][2]));
    }
    legend_free(legend);
}

static void a_terrain_may_be_called_fence(void **state) {
    (void)state;
    struct terrain_table terrains;
    struct problem problem;
    terrain_table_init(&terrains);
    int terrain = terrain_add(&terrains, "fence", strlen("fence"), &problem);
    struct legend *legend = legend_new();
    assert_true(legend_add(legend, "*", "class A", "fence solid", &terrains, &problem));
    assert_true(legend_add(legend, "*", "class B", "fence north", &terrains, &problem));
    assert_true(legend->items[0].type.terrain == terrain && !legend->items[0].type.fences);
    assert_true(!legend->items[1].type.ground && legend->items[1].type.fences);
    legend_free(legend);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grid_engines_marks_stop_steps_onto_a_tile),
        cmocka_unit_test(grid_engines_empty_cells_draw_a_warning),
        cmocka_unit_test(tuxemons_marks_list_the_open_sides),
        cmocka_unit_test(the_uppermost_of_tuxemons_marks_counts),
        cmocka_unit_test(tuxemons_ice_is_open_on_every_side),
        cmocka_unit_test(pieces_join_into_runs_in_map_coordinates),
        cmocka_unit_test(lines_and_outlines_are_fences),
        cmocka_unit_test(a_map_with_too_many_fences_opens_with_a_warning),
        cmocka_unit_test(references_between_objects_make_links),
        cmocka_unit_test(mistakes_in_a_legend_are_named),
        cmocka_unit_test(a_terrain_may_be_called_fence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
