// LDtk projects.
#include <stdio.h>

#include "tests/unit/formats/reading.h"

// A piece of JSON, which lasts until 32 more have been made.
__attribute__((format(printf, 1, 2))) static const char *piece(const char *format, ...) {
    static char pieces[32][2048];
    static size_t next;
    char *text = pieces[next++ % COUNT_OF(pieces)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof pieces[0], format, arguments);
    va_end(arguments);
    return text;
}

static const char *layer(const char *name, const char *type, int side, int width, int height,
                         const char *members) {
    return piece("{'__identifier': '%s', '__type': '%s', '__gridSize': %d, "
                 "'__cWid': %d, '__cHei': %d, %s}",
                 name, type, side, width, height, members);
}

static const char *int_grid(const char *name, int side, int width, int height, const char *values) {
    return layer(name, "IntGrid", side, width, height, piece("'intGridCsv': [%s]", values));
}

static const char *level(const char *name, const char *layers) {
    return piece("{'identifier': '%s', 'layerInstances': [%s]}", name, layers);
}

static const char *project(const char *levels, const char *worlds) {
    return write_quoted(
        "game.ldtk",
        "{'jsonVersion': '1.5.3', 'levels': [%s], 'worlds': [%s], 'defs': {'layers': ["
        "{'identifier': 'Collisions', 'intGridValues': [{'value': 1, 'identifier': 'dirt'}, "
        "{'value': 2, 'identifier': 'ladder'}, {'value': 3, 'identifier': 'one_way'}, "
        "{'value': 4, 'identifier': 'water'}, {'value': 5, 'identifier': 'deep'}]},"
        "{'identifier': 'Ground', 'intGridValues': [{'value': 1, 'identifier': 'Water'}, "
        "{'value': 2, 'identifier': 'walls'}, {'value': 3, 'identifier': 'dirt'}]},"
        "{'identifier': 'Cave', 'intGridValuesGroups': [{'uid': 1, 'identifier': 'Walls'}], "
        "'intGridValues': [{'value': 1, 'identifier': 'granite', 'groupUid': 1}, "
        "{'value': 2, 'identifier': 'door', 'groupUid': 1}, {'value': 3, 'groupUid': 0}]},"
        "{'identifier': 'Zones', 'intGridValues': [{'value': 1, 'identifier': null}]}],"
        "'tilesets': [{'uid': 7, 'enumTags': [{'enumValueId': 'Solid', 'tileIds': [4, 5]}, "
        "{'enumValueId': 'Mud', 'tileIds': [260]}]}, {'uid': 8, 'tileGridSize': 32, "
        "'customData': [{'tileId': 1, 'data': 'hut'}]}]}}",
        levels, worlds);
}

static const char *one_level(const char *layers) {
    return project(level("One", layers), "");
}

static void values_are_known_by_their_names(void **state) {
    (void)state;
    const char *path = one_level(int_grid("Collisions", 16, 4, 1, "0, 1, 2, 3"));
    assert_string_equal(assert_tiles(path, PLAINLY, ".#..")->name, "game/One");
    assert_true(
        has_diagnostic(SEVERITY_WARNING, "value \"one_way\" in \"Collisions\": say in the legend"));
    assert_tiles(path, BY_LEGEND("value dirt = breakable\nvalue 2 in Collisions = cost 5"), ".r5.");
    assert_tiles(path, (struct how){.blocked_layer = "Collisions"}, ".###");
    assert_tiles(one_level(int_grid("Collisions", 16, 3, 1, "1, 4, 5")), PLAINLY, "#~W");
    assert_unused(MARK_VALUE, "dirt");
    assert_tiles(one_level(int_grid("Ground", 16, 4, 1, "0, 1, 2, 3")), PLAINLY, ".~#.");
}

static void a_level_without_marks_lists_what_it_has(void **state) {
    (void)state;
    assert_tiles(one_level(int_grid("Ground", 16, 2, 1, "3, 0")), PLAINLY, "..");
    assert_true(has_diagnostic(SEVERITY_WARNING, "values: \"dirt\", \"Water\", \"walls\""));
    assert_true(has_diagnostic(SEVERITY_WARNING, "layers: \"Ground\""));
}

static void the_finest_grid_that_matters_is_the_maps(void **state) {
    (void)state;
    const char *fine = int_grid("Zones", 8, 4, 2, "0, 0, 0, 0, 0, 0, 0, 1");
    const char *coarse = int_grid("Ground", 16, 2, 1, "2, 1");
    const char *path = one_level(piece("%s, %s", fine, coarse));
    assert_tiles(path, PLAINLY, "#~");
    assert_tiles(path, BY_LEGEND("layer Zones = bridge"), "##~~/##~B");
    assert_tiles(path, (struct how){.blocked_layer = "Zones"}, "..../...#");
}

static void entities_and_tiles_count_too(void **state) {
    (void)state;
    const char *door = layer("Things", "Entities", 16, 3, 2,
                             "'entityInstances': [{'__identifier': 'Door', 'px': [24, 32], "
                             "'__pivot': [0.5, 1], 'width': 16, 'height': 32, "
                             "'fieldInstances': [{'__identifier': 'lock', '__value': null}]}]");
    const char *shadow =
        layer("Collision_shadows", "AutoLayer", 16, 3, 2, "'autoLayerTiles': [{'px': [0, 0]}]");
    const char *block = layer("Blocked", "Tiles", 16, 3, 2, "'gridTiles': [{'px': [32, 16]}]");
    const char *path = one_level(piece("%s, %s, %s", door, shadow, block));
    assert_tiles(path, PLAINLY, ".../..#");
    assert_tiles(path, BY_LEGEND("property lock = solid"), ".../..#");
    assert_tiles(path, BY_LEGEND("class Door = breakable"), ".r./.r#");
}

static void groups_of_values_and_tags_of_tiles_are_classes(void **state) {
    (void)state;
    const char *path = one_level(int_grid("Cave", 16, 4, 1, "0, 1, 2, 3"));
    assert_tiles(path, PLAINLY, ".#..");
    assert_tiles(path, BY_LEGEND("class Walls = lava\nvalue door = road"), ".L=.");

    const char *tiles =
        layer("Art", "Tiles", 8, 4, 1,
              "'__tilesetDefUid': 7, 'gridTiles': [{'px': [0, 0], 't': 0}, "
              "{'px': [8, 0], 't': 4}, {'px': [16, 0], 't': 260}, {'px': [24, 0], 't': 5}]");
    path = one_level(piece("%s, %s", tiles, int_grid("Zones", 16, 2, 1, "0, 0")));
    assert_tiles(path, PLAINLY, ".#.#");
    assert_true(has_diagnostic(SEVERITY_INFO, "class \"Solid\" in \"Art\" = wall"));
    assert_tiles(path, BY_LEGEND("class Mud = swamp"), ".#S#");
}

static void large_tiles_custom_data_and_tags_of_entities_count(void **state) {
    (void)state;
    const char *path = one_level(layer(
        "Art", "Tiles", 16, 3, 2, "'__tilesetDefUid': 8, 'gridTiles': [{'px': [16, 0], 't': 1}]"));
    assert_tiles(path, BY_LEGEND("property customData is hut = wall"), ".##/.##");
    assert_tiles(one_level(layer("Things", "Entities", 16, 3, 1,
                                 "'entityInstances': [{'__identifier': 'Rail', 'px': [14, 0], "
                                 "'__tags': ['collider'], 'width': 4, 'height': 16}]")),
                 PLAINLY, "...");
    assert_passages("0,0,1,1 east both");
}

static const char *stairs(const char *id, int x, const char *value) {
    return piece("{'__identifier': 'Stairs', 'iid': '%s', 'px': [%d, 0], "
                 "'fieldInstances': [{'__identifier': 'to', '__value': %s}]}",
                 id, x, value);
}

static void references_between_entities_make_links(void **state) {
    (void)state;
    const char *entities =
        piece("'entityInstances': [%s, %s, %s, %s]", stairs("a", 0, "{'entityIid': 'b'}"),
              stairs("b", 32, "[{'entityIid': 'a'}, {'entityIid': 'c'}]"), stairs("c", 48, "null"),
              stairs("d", 16, "{'entityIid': 'elsewhere'}"));
    const char *path = one_level(layer("Things", "Entities", 16, 4, 1, entities));
    assert_tiles(path, BY_LEGEND("property to = link 500"), "....");
    assert_passages("0,0-2,0 500; 2,0-3,0 500");
    assert_true(has_diagnostic(SEVERITY_WARNING, "no object of this map (first at 1,0)"));
}

static void each_level_of_each_world_is_a_map(void **state) {
    (void)state;
    write_quoted("game/Cave.ldtkl", "%s", level("Cave", int_grid("Collisions", 16, 2, 1, "1, 1")));
    const char *cave =
        "{'identifier': 'Cave', 'layerInstances': null, 'externalRelPath': 'game/Cave.ldtkl'}";
    const char *by_day = level("Town", int_grid("Collisions", 16, 2, 1, "1, 0"));
    const char *by_night = level("Town", int_grid("Collisions", 16, 2, 1, "0, 1"));
    const char *path = project("", piece("{'identifier': 'Day', 'levels': [%s, %s]},"
                                         "{'identifier': 'Night', 'levels': [%s]}",
                                         by_day, cave, by_night));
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
    assert_refused(project("", ""), PLAINLY, "has no levels");
    assert_refused(one_level(""), PLAINLY, "level \"One\": has no layers");
    assert_refused(one_level(int_grid("A", 16, 2, 2, "0, 0")), PLAINLY,
                   "layer \"A\": \"intGridCsv\" holds 2 cells, not 4");
    assert_refused(one_level(int_grid("A", 16, 1, 1, "null")), PLAINLY, "0,0 is not a number");
    assert_refused(one_level(int_grid("A", 0, 1, 1, "0")), PLAINLY, "\"__gridSize\" is 0");
    assert_refused(project("{'identifier': 'A', 'externalRelPath': 'gone.ldtkl'}", ""), PLAINLY,
                   "gone.ldtkl: No such file");
}

static void a_small_file_cannot_ask_for_endless_work(void **state) {
    (void)state;
    const char *huge = level("A", layer("B", "Tiles", 1, 16384, 16384, "'gridTiles': []"));
    const char *three = piece("%s, %s, %s", huge, huge, huge);
    const char *nine = piece("%s, %s, %s", three, three, three);
    assert_refused(project(nine, ""), PLAINLY, "2^31 tiles of work");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_known_by_their_names),
        cmocka_unit_test(a_level_without_marks_lists_what_it_has),
        cmocka_unit_test(the_finest_grid_that_matters_is_the_maps),
        cmocka_unit_test(entities_and_tiles_count_too),
        cmocka_unit_test(groups_of_values_and_tags_of_tiles_are_classes),
        cmocka_unit_test(large_tiles_custom_data_and_tags_of_entities_count),
        cmocka_unit_test(references_between_entities_make_links),
        cmocka_unit_test(each_level_of_each_world_is_a_map),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(a_small_file_cannot_ask_for_endless_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
