// LDtk projects.
#include "tests/unit/formats/reading.h"

#define LAYER(name, type, side, width, height, members)                                            \
    "{'__identifier': '" name "', '__type': '" type "', '__gridSize': " #side                      \
    ", '__cWid': " #width ", '__cHei': " #height ", " members "}"
#define INT_GRID(name, side, width, height, values)                                                \
    LAYER(name, "IntGrid", side, width, height, "'intGridCsv': [" values "]")
#define LEVEL(name, layers) "{'identifier': '" name "', 'layerInstances': [" layers "]}"
#define LEVELS(levels) "'levels': [" levels "]"

static const char *project(const char *members) {
    return write_quoted(
        "game.ldtk",
        "{'jsonVersion': '1.5.3', 'defs': {'layers': ["
        "{'identifier': 'Collisions', 'intGridValues': [{'value': 1, 'identifier': 'dirt'}, "
        "{'value': 2, 'identifier': 'ladder'}, {'value': 3, 'identifier': 'one_way'}]},"
        "{'identifier': 'Ground', 'intGridValues': [{'value': 1, 'identifier': 'Water'}, "
        "{'value': 2, 'identifier': 'walls'}, {'value': 3, 'identifier': 'dirt'}]},"
        "{'identifier': 'Zones', 'intGridValues': [{'value': 1, 'identifier': null}]}]}, %s}",
        members);
}

static void values_are_known_by_their_names(void **state) {
    (void)state;
    const char *path =
        project(LEVELS(LEVEL("One", INT_GRID("Collisions", 16, 4, 1, "0, 1, 2, 3"))));
    assert_string_equal(assert_tiles(path, PLAINLY, ".#..")->name, "game/One");
    assert_true(has_note(NOTE_WARNING, "value \"one_way\" in \"Collisions\": Wend has no one-way"));
    assert_tiles(path, BY_LEGEND("value dirt = breakable\nvalue 2 in Collisions = cost 5"), ".r5.");
    assert_tiles(path, (struct how){.blocked_layer = "Collisions"}, ".###");
    assert_tiles(project(LEVELS(LEVEL("One", INT_GRID("Ground", 16, 4, 1, "0, 1, 2, 3")))), PLAINLY,
                 ".~#.");
}

static void a_level_without_marks_lists_what_it_has(void **state) {
    (void)state;
    assert_tiles(project(LEVELS(LEVEL("One", INT_GRID("Ground", 16, 2, 1, "3, 0")))), PLAINLY,
                 "..");
    assert_true(
        has_note(NOTE_WARNING, "values: \"Water\", \"walls\", \"dirt\"; its layers: \"Ground\""));
}

static void the_finest_grid_that_matters_is_the_maps(void **state) {
    (void)state;
    const char *path = project(
        LEVELS(LEVEL("One", INT_GRID("Zones", 8, 4, 2, "0, 0, 0, 0, 0, 0, 0, 1") "," INT_GRID(
                                "Ground", 16, 2, 1, "2, 1"))));
    assert_tiles(path, PLAINLY, "#~");
    assert_tiles(path, BY_LEGEND("layer Zones = bridge"), "##~~/##~B");
    assert_tiles(path, (struct how){.blocked_layer = "Zones"}, "..~~/..~#");
}

static void entities_and_tiles_count_too(void **state) {
    (void)state;
    const char *path =
        project(LEVELS(LEVEL(
            "One", LAYER("Things", "Entities", 16, 3, 2,
                         "'entityInstances': [{'__identifier': 'Door', 'px': [24, 32], '__pivot': "
                         "[0.5, 1], "
                         "'width': 16, 'height': 32}]") "," LAYER("Collision_shadows", "AutoLayer",
                                                                  16, 3, 2,
                                                                  "'autoLayerTiles': [{'px': [0, "
                                                                  "0]}]") "," LAYER("Blocked",
                                                                                    "Tiles", 16, 3,
                                                                                    2,
                                                                                    "'gridTiles': "
                                                                                    "[{'px': [32, "
                                                                                    "16]}]"))));
    assert_tiles(path, PLAINLY, ".../..#");
    assert_tiles(path, BY_LEGEND("class Door = breakable"), ".r./.r#");
}

static void each_level_of_each_world_is_a_map(void **state) {
    (void)state;
    write_quoted("game/Cave.ldtkl", LEVEL("Cave", INT_GRID("Collisions", 16, 2, 1, "1, 1")));
    const char *path = project("'levels': [], 'worlds': [{'identifier': 'Day', " LEVELS(
        LEVEL("Town",
              INT_GRID("Collisions", 16, 2, 1,
                       "1, 0")) ","
                                "{'identifier': 'Cave', 'layerInstances': null, 'externalRelPath': "
                                "'game/Cave.ldtkl'}") "},"
                                                      "{'identifier': 'Night', " LEVELS(LEVEL(
                                                          "Town", INT_GRID("Collisions", 16, 2, 1,
                                                                           "0, 1"))) "}]");
    struct named_maps maps = {0};
    struct problem problem;
    assert_true(map_file_read(path, NULL, &maps, &problem));
    assert_int_equal(maps.count, 3);
    assert_string_equal(maps.items[0].name, "game/Day/Town");
    assert_string_equal(maps.items[1].name, "game/Cave");
    assert_string_equal(maps.items[2].name, "game/Night/Town");
    named_maps_free(&maps);

    assert_tiles(path, (struct how){.level = "Night/Town"}, ".#");
    assert_tiles(path, (struct how){"value 1 = lava", "Cave", .section = "game"}, "LL");
    assert_tiles(path, (struct how){"value 1 = lava", "Cave", .section = "game/Day"}, "##");
    assert_refused(path, PLAINLY, "has 3 levels; choose one with --level: \"Day/Town\", \"Cave\"");
    assert_refused(path, (struct how){.level = "Sea"},
                   "no level \"Sea\"; the levels are \"Day/Town\"");
    assert_refused(scratch_path("game/Cave.ldtkl"), PLAINLY, "give the .ldtk file instead");
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {LEVELS(""), "has no levels"},
        {LEVELS(LEVEL("A", "")), "level \"A\": has no layers"},
        {LEVELS(LEVEL("A", INT_GRID("B", 16, 2, 2, "0"))),
         "layer \"B\": \"intGridCsv\" holds 1 cells, not 4"},
        {LEVELS(LEVEL("A", INT_GRID("B", 16, 1, 1, "null"))), "the cell at 0,0 is not a number"},
        {LEVELS(LEVEL("A", INT_GRID("B", 0, 1, 1, "0"))), "\"__gridSize\" is 0"},
        {LEVELS("{'identifier': 'A', 'externalRelPath': 'gone.ldtkl'}"),
         "gone.ldtkl: No such file"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_refused(project(CASES[i][0]), PLAINLY, CASES[i][1]);
}

static void a_small_file_cannot_ask_for_endless_work(void **state) {
    (void)state;
#define HUGE_LEVEL LEVEL("A", LAYER("B", "Tiles", 1, 16384, 16384, "'gridTiles': []"))
#define THRICE(item) item "," item "," item
    assert_refused(project(LEVELS(THRICE(THRICE(HUGE_LEVEL)))), PLAINLY, "2^31 tiles of work");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_known_by_their_names),
        cmocka_unit_test(a_level_without_marks_lists_what_it_has),
        cmocka_unit_test(the_finest_grid_that_matters_is_the_maps),
        cmocka_unit_test(entities_and_tiles_count_too),
        cmocka_unit_test(each_level_of_each_world_is_a_map),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(a_small_file_cannot_ask_for_endless_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
