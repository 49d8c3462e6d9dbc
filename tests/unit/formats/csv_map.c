// Grids of numbers.
#include <stdio.h>

#include "tests/unit/formats/reading.h"

static const char *grid(const char *text) {
    return scratch_print("grid.csv", "%s", text);
}

static void spellings_of_one_grid_agree(void **state) {
    (void)state;
    static const char *const SPELLINGS[] = {
        "0,1,0\n1,0,0\n",
        "\uFEFF0;1;0\r\n1;0;0\r\n;;\r\n",
        "0\t1\t0\n1\t0\t0",
        "0, 1,\t0,\n\n1, 0, 0\n",
        "sep=|\n\"0\"|\"1\"|\"0\"\n1|0|0\n",
        "# saved by a script, today\n0.0e+00 1.0e+00  0.0e+00\n 1 0 0 \n",
        "0,0;1,0;0,0\n1,0;0,0;0,0\n",
        ",1,0\n1,,\n",
    };
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++) {
        assert_tiles(grid(SPELLINGS[i]), PLAINLY, ".#./#..");
        assert_false(has_diagnostic(SEVERITY_WARNING, ""));
    }
    assert_tiles(scratch_print("sheet.txt", "0\t1\n1\t0"), PLAINLY, ".#/#.");
}

static void a_row_of_blank_cells_is_a_row(void **state) {
    (void)state;
    assert_tiles(grid("1,1\n,\n1,1"), PLAINLY, "##/../##");
    assert_tiles(grid("1\t1\n\t\n1\t1"), BY_LEGEND("empty = water"), "##/~~/##");
}

static void other_values_are_walls_with_a_warning(void **state) {
    (void)state;
    assert_tiles(grid("0,5,1"), PLAINLY, ".##");
    assert_true(has_diagnostic(SEVERITY_WARNING, "any value but 0 was taken as a wall"));
    assert_tiles(grid("-1,0,17"), PLAINLY, ".##");
    assert_true(has_diagnostic(SEVERITY_WARNING, "any value but -1 was taken as a wall"));
    assert_tiles(grid("0,0"), PLAINLY, "..");
    assert_true(has_diagnostic(SEVERITY_WARNING, "no collision marks found"));
}

static void a_legend_names_values_ranges_and_costs(void **state) {
    (void)state;
    struct how how = BY_LEGEND("value -1 = wall\nvalue 10..12 = lava\nvalue 11 = road breakable\n"
                               "value other = cost");
    const struct named_map *map = assert_tiles(grid("-1,1,2.5,7\n10,11,12,0"), how, "#.27/LrL.");
    assert_true(terrain_find(&map->tiles.terrains, "open*2.5", 8) >= 0);
    assert_true(has_diagnostic(SEVERITY_INFO, "value 10..12 = lava"));
    assert_true(has_diagnostic(SEVERITY_WARNING, "a cost must be a number from 0.001 to 1000"));
}

static void a_line_that_matches_nothing_is_pointed_out(void **state) {
    (void)state;
    assert_tiles(grid("0,1"), (struct how){"value 7 = lava", .section = "grid"}, ".#");
    assert_true(has_diagnostic(SEVERITY_WARNING, "nothing in the file matches \"value 7 = lava\""));
    assert_tiles(grid("0,1"), (struct how){"value 7 = lava", .section = "g*"}, ".#");
    assert_false(has_diagnostic(SEVERITY_WARNING, ""));
    assert_tiles(grid("0,1"), (struct how){"value 1 = lava", .section = "another"}, ".#");
}

static void mistakes_are_named_with_their_line(void **state) {
    (void)state;
    assert_refused(grid("0,1\n\n0,n/a"), PLAINLY, "line 3: \"n/a\" in column 2 is not a number");
    assert_refused(grid("x,y\n0,1"), PLAINLY, "line 1: \"x\" in column 1");
    assert_refused(grid("0,1,0\n0,1"), PLAINLY,
                   "line 2: the row is 2 wide, but the widest row is 3");
    assert_refused(grid(",,\n"), PLAINLY, "no tiles");
}

static void too_many_costs_are_refused(void **state) {
    (void)state;
    char row[512];
    int length = 0;
    for (int cost = 2; cost < 2 + MAX_TERRAINS; cost++)
        length += snprintf(row + length, sizeof row - (size_t)length, "%d,", cost);
    assert_refused(grid(row), BY_LEGEND("value other = cost"), "a map has at most 64");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_grid_agree),
        cmocka_unit_test(a_row_of_blank_cells_is_a_row),
        cmocka_unit_test(other_values_are_walls_with_a_warning),
        cmocka_unit_test(a_legend_names_values_ranges_and_costs),
        cmocka_unit_test(a_line_that_matches_nothing_is_pointed_out),
        cmocka_unit_test(mistakes_are_named_with_their_line),
        cmocka_unit_test(too_many_costs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
