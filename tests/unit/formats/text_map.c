// Text maps, and the reading of files and numbers that all formats share.
#include <string.h>
#include <sys/stat.h>

#include "common/formats/letters.h"
#include "common/formats/text.h"
#include "tests/unit/formats/reading.h"

static const char *map(const char *text) {
    return scratch_print("field.map", "%s", text);
}

static void every_letter_has_its_tile(void **state) {
    (void)state;
    const struct named_map *read = assert_tiles(map(".G=B~S\nW@OT#r"), PLAINLY, "..=B~S/W####r");
    assert_string_equal(read->name, "field");
    assert_true(terrain_find(&read->tiles.terrains, "lava", 4) >= TERRAIN_BUILT_IN_COUNT);
}

static void spellings_of_one_map_agree(void **state) {
    (void)state;
    static const char *const SPELLINGS[] = {
        "type octile\nheight 2\nwidth 3\nmap\n.@.\n~..\n",
        "type octile\r\nwidth 3\r\nheight 2\r\nmap\r\n.@.\r\n~..\r\n\r\n",
        "\xEF\xBB\xBFType Octile\nHEIGHT\t2 \n\nMap\n\n .@.  \n\n~..",
        ".@.\r~..\r",
        "\n.@.\n~..",
    };
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++)
        assert_tiles(map(SPELLINGS[i]), PLAINLY, ".#./~..");
    static const char UTF16[] = "\xFF\xFE.\0@\0.\0\r\0\n\0~\0.\0.\0";
    assert_tiles(scratch_write("wide.txt", UTF16, sizeof UTF16 - 1), PLAINLY, ".#./~..");
}

static void the_header_may_give_an_origin(void **state) {
    (void)state;
    struct rect bounds = assert_tiles(map("origin -2 7\nmap\n.."), PLAINLY, "..")->tiles.bounds;
    assert_int_equal(bounds.x, -2);
    assert_int_equal(bounds.y, 7);
}

static void mistakes_are_named_with_their_line(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"height 2\nwidth 3\nmap\n...\n\n.?.", "line 6: unknown letter '?' in column 2"},
        {"...\n.\xC3\xA9.", "line 2: unknown letter (byte 0xC3) in column 2"},
        {"...\n..", "line 2: the row is 2 wide, but the map's width is 3"},
        {"width 2\nmap\n...", "line 3: the row is 3 wide"},
        {"height 3\nmap\n..\n..", "height is 3, but 2 rows follow"},
        {"type octile\nheight -1\nmap\n.", "line 2: height must be a whole number above 0"},
        {"origin 1\nmap\n.", "line 1: origin must be two whole numbers"},
        {"origin 2147483647 0\nmap\n..", "32 bits"},
        {"width 2000000000\nmap\n.", "at most 16384"},
        {"type octile\nmap\n", "no rows"},
        {" \n", "is empty"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_refused(map(CASES[i][0]), PLAINLY, CASES[i][1]);
    assert_refused(map("."), (struct how){.level = "One"}, "only LDtk has levels");
    assert_refused(map("."), (struct how){.blocked_layer = "Walls"}, "no layer \"Walls\"");
}

static void only_regular_files_are_read(void **state) {
    (void)state;
    assert_refused(scratch_path("absent.map"), PLAINLY, "No such file");
    assert_int_equal(mkfifo(scratch_path("pipe.map"), 0600), 0);
    assert_refused(scratch_path("pipe.map"), PLAINLY, "not a regular file");
    struct file file;
    struct problem problem;
    assert_false(file_read(map("....."), 4, &file, &problem));
    assert_int_equal(problem.code, PROBLEM_TOO_LARGE);
}

static void a_legend_adds_and_changes_letters(void **state) {
    (void)state;
    assert_tiles(map("lT;x=."),
                 BY_LEGEND("letter l = lava\nletter T = breakable\nletter ; = cost 3\n"
                           "letter x = road solid\nletter \"=\" = wall"),
                 "Lr3X#.");
}

static void rows_come_one_at_a_time(void **state) {
    (void)state;
    struct letters letters;
    struct tiles tiles;
    struct problem problem;
    letters_init(&letters, NULL);
    assert_true(letters_define(&letters, "i", 1, "ice", 3, OBSTACLE_BREAKABLE, &problem));
    assert_false(letters_define(&letters, "ii", 2, "ice", 3, OBSTACLE_NONE, &problem));
    assert_false(letters_define(&letters, " ", 1, "ice", 3, OBSTACLE_NONE, &problem));
    assert_false(letters_define(&letters, "j", 1, "thin ice", 8, OBSTACLE_NONE, &problem));
    assert_true(tiles_init(&tiles, (struct rect){-5, -5, 2, 2}, &letters.terrains, &problem));
    assert_true(letters_read_row(&letters, "i=", 2, &tiles, 1, &problem));
    assert_int_equal(tiles.cells[2], tile_make(TERRAIN_BUILT_IN_COUNT, OBSTACLE_BREAKABLE));
    assert_int_equal(tiles.cells[3], TERRAIN_ROAD);
    assert_false(letters_read_row(&letters, "iii", 3, &tiles, 1, &problem));
    tiles_free(&tiles);
}

static void numbers_are_read_whole_or_not_at_all(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double number;
    } GOOD[] = {{"0", 0}, {"-12", -12}, {"+2.5", 2.5}, {".5", 0.5}, {"1e3", 1000}, {"25E-2", 0.25}};
    static const char *const BAD[] = {"", "-", ".", "1e", "0x10", "1 2", "nan", "inf", "1e999"};
    double number;
    for (size_t i = 0; i < COUNT_OF(GOOD); i++)
        assert_true(text_to_number(text_of(GOOD[i].text), &number) && number == GOOD[i].number);
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        assert_false(text_to_number(text_of(BAD[i]), &number));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_letter_has_its_tile),
        cmocka_unit_test(spellings_of_one_map_agree),
        cmocka_unit_test(the_header_may_give_an_origin),
        cmocka_unit_test(mistakes_are_named_with_their_line),
        cmocka_unit_test(only_regular_files_are_read),
        cmocka_unit_test(a_legend_adds_and_changes_letters),
        cmocka_unit_test(rows_come_one_at_a_time),
        cmocka_unit_test(numbers_are_read_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
