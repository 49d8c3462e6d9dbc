// The configuration file.
#include <stdio.h>
#include <string.h>

#include "service/settings/config.h"
#include "tests/support/scratch.h"
#include "tests/support/testing.h"

static struct settings settings;
static struct problem problem;

static bool read_path(const char *path) {
    settings_free(&settings);
    settings_init(&settings);
    return config_read(path, &settings, &problem) && settings_finish(&settings, &problem);
}

static void must_read(const char *text) {
    if (!read_path(scratch_print("etc/wendd.ini", "%s", text)))
        fail_msg("%s", problem.message);
}

static const struct profile *profile(const char *name) {
    return settings_profile(&settings, name, strlen(name));
}

static struct tiles read_tiles(const char *path) {
    struct map_options options = config_map_options(&settings);
    struct named_map map;
    if (!map_file_read_one(path, &options, &map, &problem))
        fail_msg("%s", problem.message);
    struct tiles tiles = map.tiles;
    map.tiles.cells = NULL;
    named_map_free(&map);
    return tiles;
}

static void flags_are_read_as_people_write_them(void **state) {
    (void)state;
    must_read("\xEF\xBB\xBF; a comment\r\n"
              "Workers = 3 ; another\r\n"
              "    --queue: 77  # indented, but no continuation\r\n"
              "\r\n"
              "[ Wendd ] # here\r\n"
              "cpu_limit=50\r\n"
              "listen = tcp://127.0.0.1:7000\r\n"
              "listen = ipc:///run/a#b\r\n"
              "maps = \"old ; maps\"\r\n"
              "cache = /var/cache/wend");
    assert_int_equal(settings.workers, 3);
    assert_int_equal(settings.queue, 77);
    assert_int_equal(settings.cpu_limit, 50);
    assert_int_equal(settings.listen.count, 2);
    assert_string_equal(settings.listen.items[0], "tcp://127.0.0.1:7000");
    assert_string_equal(settings.listen.items[1], "ipc:///run/a#b");
    assert_string_equal(settings.maps.items[0], scratch_path("etc/old ; maps"));
    assert_string_equal(settings.cache, "/var/cache/wend");
}

static void none_is_a_keyword_of_cache_and_index_alone(void **state) {
    (void)state;
    must_read("cache = None\nindex = NONE\nmaps = none");
    assert_string_equal(settings.cache, "none");
    assert_int_equal(settings_indexed_profiles(&settings).count, 0);
    assert_string_equal(settings.maps.items[0], scratch_path("etc/none"));

    must_read("index = None\n[profile None]\nopen = 1");
    assert_int_equal(settings_indexed_profiles(&settings).count, 1);
}

static void every_flag_with_a_default_can_be_set(void **state) {
    (void)state;
    for (const struct setting *setting = SETTINGS; setting->name; setting++) {
        char line[128];
        snprintf(line, sizeof line, "%s = %s", setting->name,
                 setting->initial ? setting->initial : "");
        if (setting->initial && !setting->share)
            must_read(line);
    }
}

static void sections_may_come_in_any_order(void **state) {
    (void)state;
    must_read("index = hover, walker\n"
              "[profile hover]\nlike = vehicle\nmoves = 4\nLava = 300, 310\nice = 10\nroad = none\n"
              "[profile walker]\nlike = walker\nlava = 5000\n"
              "[profile skate]\nlike = hover\nlava = none\nsize = 3\n"
              "[terrains]\nnames = lava\nnames = ice, ash");
    assert_int_equal(settings.terrains.count, TERRAIN_BUILT_IN_COUNT + 3);
    enum { LAVA = TERRAIN_BUILT_IN_COUNT, ICE, ASH };
    struct rules rules;
    assert_true(rules_init(&rules, profile("hover"), false, &settings.terrains, &problem));
    assert_int_equal(rules.size, 2);
    assert_int_equal(rules.moves, 4);
    assert_int_equal(rules.costs[TERRAIN_OPEN].straight, 100);
    assert_int_equal(rules.costs[TERRAIN_ROAD].straight, 0);
    assert_int_equal(rules.costs[LAVA].diagonal, 310);
    assert_int_equal(rules.costs[ICE].diagonal, 14);
    assert_int_equal(rules.costs[ASH].straight, 0);
    assert_true(rules_init(&rules, profile("walker"), false, &settings.terrains, &problem));
    assert_int_equal(rules.costs[LAVA].straight, 5000);
    assert_true(rules_init(&rules, profile("skate"), false, &settings.terrains, &problem));
    assert_int_equal(rules.size, 3);
    assert_int_equal(rules.costs[LAVA].straight, 0);
}

static void any_letter_can_be_given_a_meaning(void **state) {
    (void)state;
    must_read("[map a_name_that_is_longer_than_the_fifty_bytes_that_inih_keeps_of_a_heading]\n"
              "letter \";\" = road ; a comment\nletter \"=\" = water\nletter \":\" = swamp\n"
              "letter # = bridge\nletter \" = deep\nletter [ = wall\n"
              "[map a_name_that_is_longer_than_the_fifty_bytes_that_inih_keeps_of_another]\n"
              "letter [ = open");
    struct tiles tiles = read_tiles(scratch_print(
        "a_name_that_is_longer_than_the_fifty_bytes_that_inih_keeps_of_a_heading.map", ";=:#\"["));
    const uint8_t wanted[] = {TERRAIN_ROAD,   TERRAIN_WATER, TERRAIN_SWAMP,
                              TERRAIN_BRIDGE, TERRAIN_DEEP,  TERRAIN_WALL};
    assert_memory_equal(tiles.cells, wanted, sizeof wanted);
    tiles_free(&tiles);
}

static void mistakes_give_the_file_the_line_and_the_cause(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"\n; first\nwrokers = 2", "line 3: there is no setting 'wrokers'"},
        {"workers = many", "line 1: workers: 'many' is not a whole number"},
        {"\nworkers\nqueue = 1", "line 2: is not NAME = VALUE"},
        {"workers", "line 1: is not NAME = VALUE"},
        {"index = walker, horse", "line 1: index: there is no profile 'horse'"},
        {"cache = a\001b", "line 1: holds a control character"},
        {"[wendd", "line 1: a heading must end with ']'"},
        {"[service]", "line 1: [service] is none of"},
        {"[profile]", "line 1: [profile] is none of"},
        {"[terrains]\nlava = 1", "line 2: [terrains] has no 'lava'"},
        {"[terrains]\nnames = solid", "line 2: 'solid' is a keyword"},
        {"[terrains]\nnames = a*b", "line 2: the terrain name 'a*b'"},
        {"[profile a b]\nopen = 1", "line 1: 'a b' can't name a profile"},
        {"[profile a]\n[profile b]", "line 1: [profile a] has no costs"},
        {"[profile a]\nopen = 1\n[profile a]\nopen = 2", "line 3: there is a [profile a] already"},
        {"[profile a]\nsize = 17", "line 2: size: 17 is not from 1 to 16"},
        {"[profile a]\nmoves = all", "line 2: moves: 'all' is not a whole number"},
        {"[profile a]\nopen = 1, 2, 3", "line 2: open: '1, 2, 3' is not one or two whole numbers"},
        {"[profile a]\nopen = 0", "line 2: costs: 0 for 'open' is not from 1 to 65535"},
        {"[profile a]\nlava = 1", "line 2: 'lava' is not like, size, moves or a terrain"},
        {"[profile a]\nlike = a", "line 2: like: there is no profile 'a'"},
        {"[profile a]\nsize = 1\nlike = robot", "line 3: 'like' must be the first line"},
        {"[map a]\ntile 1 = wall", "line 2: 'tile' is no mark"},
        {"[map a]\nletter ; = road", "line 2: is not NAME = VALUE"},
        {"[map a]\nletter = = road", "line 2: which letter?"},
        {"[map a]\nletter ab = road", "line 2: \"ab\" is not a letter"},
        {"[map a]\nletter a = lava", "line 2: 'lava' is no terrain or obstacle"},
        {"[map a]\nletter a = road water", "line 2: 'water' is too much"},
        {"[map a]\nletter a =",
         "line 2: a terrain, an obstacle, a cost, a fence or a link must follow"},
        {"[map a]\nlayer Mud = cost", "line 2: a number must follow 'cost'"},
        {"[map a]\nlayer Mud = cost 0", "line 2: the cost 0 is not from 0.001 to 1000"},
        {"[map a]\nlayer Way in = road", "line 2: 'in' is out of place"},
        {"[map a]\nvalue 5..2 = road", "line 2: the range 5..2 runs backward"},
        {"[map a]\ncolour blue = water", "line 2: 'blue' is not a colour"},
        {"[map a]\nfile = wall", "line 2: 'ignore' must follow"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_false(read_path(scratch_print("wendd.ini", "%s", CASES[i][0])));
        if (!strstr(problem.message, "wendd.ini: ") || !strstr(problem.message, CASES[i][1]))
            fail_msg("\"%s\" should say: %s", problem.message, CASES[i][1]);
    }
}

static void a_long_line_is_never_cut_short(void **state) {
    (void)state;
    for (int length = 150; length < 260; length++) {
        if (read_path(scratch_print("long.ini", "; %0500d\ncache = /%0*d", 0, length, 0)))
            assert_int_equal(strlen(settings.cache), length + 1);
        else
            assert_true(length > 180 && strstr(problem.message, "line 2: has "));
    }
}

static void the_sample_has_all_that_it_names(void **state) {
    (void)state;
    assert_true(read_path("deploy/samples/wendd.ini"));
    struct tiles tiles = read_tiles("deploy/samples/keep.tmx");
    size_t width = (size_t)tiles.bounds.width;
    assert_int_equal(tiles.cells[width + 1], TERRAIN_DEEP);
    assert_int_equal(tiles.cells[3 * width + 6], terrain_find(&tiles.terrains, "embers", 6));
    assert_int_equal(tiles.cells[6 * width + 1], TERRAIN_BRIDGE);
    assert_int_equal(tiles.cells[6 * width + 17], tile_make(TERRAIN_ROAD, OBSTACLE_BREAKABLE));
    tiles_free(&tiles);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_are_read_as_people_write_them),
        cmocka_unit_test(none_is_a_keyword_of_cache_and_index_alone),
        cmocka_unit_test(every_flag_with_a_default_can_be_set),
        cmocka_unit_test(sections_may_come_in_any_order),
        cmocka_unit_test(any_letter_can_be_given_a_meaning),
        cmocka_unit_test(mistakes_give_the_file_the_line_and_the_cause),
        cmocka_unit_test(a_long_line_is_never_cut_short),
        cmocka_unit_test(the_sample_has_all_that_it_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
