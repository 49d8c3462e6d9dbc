// Telling the maps in a folder from the other files.
#include <png.h>
#include <stdio.h>
#include <string.h>

#include "common/formats/text.h"
#include "tests/unit/formats/reading.h"

static void write_png(const char *name, uint8_t grey) {
    png_image image = {.version = PNG_IMAGE_VERSION, .width = 1, .height = 1};
    assert_true(png_image_write_to_file(&image, scratch_path(name), 0, &grey, 0, NULL));
}

// Returns how many files were skipped.
static size_t assert_listed(const char *folder, struct how how, const char *names) {
    struct paths files = {0};
    struct diagnostics skipped = {0};
    struct problem problem;
    assert_true(map_files_list(scratch_path(folder), options_for(how), &files, &skipped, &problem));
    char found[256] = "";
    for (size_t i = 0; i < files.count; i++)
        sprintf(found + strlen(found), "%s%s", i ? " " : "", path_file_name(files.items[i]));
    assert_string_equal(found, names);
    size_t count = skipped.count;
    paths_free(&files);
    diagnostics_free(&skipped);
    return count;
}

static void files_that_are_no_maps_are_skipped(void **state) {
    (void)state;
    static const char *const OTHERS[][2] = {
        {"mixed/README", "..."},
        {"mixed/README.md", "# Maps"},
        {"mixed/README.txt", "====\nMaps\n====\nThese are the maps of the game."},
        {"mixed/empty.txt", ""},
        {"mixed/items.csv", "id,price\n1,20\n2,30"},
        {"mixed/package.json", "{'name': 'game', 'layers': []}"},
        {"mixed/broken.json", "{'"},
        {"mixed/ground.json",
         "{'type': 'tileset', 'tilewidth': 16, 'image': '..\\/mixed\\/font.png'}"},
        {"mixed/ground.tsx", "<tileset><image source='a.png'/></tileset>"},
        {"mixed/save.json", "{'last_map': {'layers': [], 'tilewidth': 16}}"},
        {"mixed/notes.xml", "<notes><!-- <map tilewidth='16'> --></notes>"},
        {"mixed/sky.tsx", "<tileset><tile><image source='art\\sky.png'/></tile></tileset>"},
        {"mixed/a.map.scen", "version 1"},
        {"mixed/old.map/inner.map", "..."},
        {"mixed/torn.png", "\x89PNG"},
    };
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++)
        write_quoted(OTHERS[i][0], "%s", OTHERS[i][1]);
    write_png("mixed/a.png", 0);
    write_png("mixed/font.png", 0);
    write_png("mixed/sky.png", 0);
    write_png("mixed/photo.png", 128);
    scratch_print("mixed/.hidden.map", "?");

    scratch_print("mixed/a.map", "...");
    scratch_print("mixed/b.TXT", "..#\n...");
    scratch_print("mixed/c.csv", "0,1");
    write_png("mixed/d.png", 0);
    write_quoted("mixed/e.json", "{'layers': [], 'tilewidth': 16, 'mask': 'd.png'}");
    write_quoted("mixed/f.json", "{'jsonVersion': '1', 'defs': {}}");
    size_t skipped = assert_listed("mixed", PLAINLY, "a.map b.TXT c.csv d.png e.json f.json");
    assert_int_equal(skipped, COUNT_OF(OTHERS) + 4);
}

static void broken_maps_are_not_skipped(void **state) {
    (void)state;
    scratch_print("broken/a.map", "?");
    scratch_print("broken/b.tmx", "<ma");
    scratch_print("broken/c.csv", "0,1\n0,x");
    scratch_print("broken/d.txt", "..........\n....?.....");
    write_quoted("broken/e.json", "{'layers': [{'type': 'tilelayer', 'da");
    assert_listed("broken/", PLAINLY, "a.map b.tmx c.csv d.txt e.json");
}

static void the_legend_takes_files_in_and_leaves_them_out(void **state) {
    (void)state;
    write_png("chosen/grey.png", 128);
    scratch_print("chosen/town.tmj", "{}");
    scratch_print("chosen/town.tmx", "<map/>");
    assert_listed("chosen", (struct how){"file = ignore", .section = "*.tmj"}, "town.tmx");
    assert_listed("chosen", (struct how){"colour #123456 = road", .section = "grey"},
                  "grey.png town.tmj town.tmx");
    assert_listed("chosen", BY_LEGEND("colour #123456 = road"), "town.tmj town.tmx");
}

static void a_file_stands_for_itself(void **state) {
    (void)state;
    scratch_print("notes.md", "?");
    assert_listed("notes.md", PLAINLY, "notes.md");
    struct paths files = {0};
    struct diagnostics skipped = {0};
    struct problem problem;
    assert_false(map_files_list(scratch_path("absent"), NULL, &files, &skipped, &problem));
    assert_non_null(strstr(problem.message, "absent: No such file"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_that_are_no_maps_are_skipped),
        cmocka_unit_test(broken_maps_are_not_skipped),
        cmocka_unit_test(the_legend_takes_files_in_and_leaves_them_out),
        cmocka_unit_test(a_file_stands_for_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
