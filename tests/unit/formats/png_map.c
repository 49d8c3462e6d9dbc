// PNG masks.
#include <png.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/random.h"
#include "tests/unit/formats/reading.h"

enum { MAX_SIDE = 20, MAX_PIXEL_BYTES = 8 };

struct test_png {
    int width, height, depth, type, interlace;
    uint8_t rows[MAX_SIDE][MAX_SIDE * MAX_PIXEL_BYTES]; // a byte a sample, or two at depth 16
};

static const char *save(const struct test_png *image) {
    static const png_color BLACK_THEN_WHITE[] = {{0, 0, 0}, {255, 255, 255}};
    const char *path = scratch_path("mask.png");
    FILE *file = fopen(path, "wbe");
    assert_non_null(file);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, image->width, image->height, image->depth, image->type,
                 image->interlace, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (image->type == PNG_COLOR_TYPE_PALETTE)
        png_set_PLTE(png, info, BLACK_THEN_WHITE, 2);
    png_set_gAMA(png, info, 1.0); // which must not change any colour
    png_write_info(png, info);
    png_set_packing(png);
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--)
        for (int y = 0; y < image->height; y++)
            png_write_row(png, image->rows[y]);
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(file);
    return path;
}

static void every_kind_of_png_gives_the_same_tiles(void **state) {
    (void)state;
    static const struct {
        int type, depth;
        size_t colour_bytes, alpha_bytes;
        uint8_t white;
    } KINDS[] = {
        {PNG_COLOR_TYPE_GRAY, 1, 1, 0, 1},         {PNG_COLOR_TYPE_GRAY, 8, 1, 0, 255},
        {PNG_COLOR_TYPE_GRAY, 16, 2, 0, 255},      {PNG_COLOR_TYPE_PALETTE, 2, 1, 0, 1},
        {PNG_COLOR_TYPE_GRAY_ALPHA, 8, 1, 1, 255}, {PNG_COLOR_TYPE_RGB, 8, 3, 0, 250},
        {PNG_COLOR_TYPE_RGB_ALPHA, 8, 3, 1, 255},  {PNG_COLOR_TYPE_RGB_ALPHA, 16, 6, 2, 255},
    };
    uint64_t seed = 8;
    for (size_t round = 0; round < 20 * COUNT_OF(KINDS); round++) {
        size_t kind = round % COUNT_OF(KINDS), length = 0;
        struct test_png image = {.depth = KINDS[kind].depth, .type = KINDS[kind].type};
        image.width = random_between(&seed, 1, MAX_SIDE);
        image.height = random_between(&seed, 1, MAX_SIDE);
        image.interlace = random_between(&seed, PNG_INTERLACE_NONE, PNG_INTERLACE_ADAM7);
        char rows[MAX_SIDE * (MAX_SIDE + 1)];
        for (int y = 0; y < image.height; y++) {
            uint8_t *pixel = image.rows[y];
            for (int x = 0; x < image.width; x++) {
                bool is_wall = random_between(&seed, 0, 1);
                memset(pixel, is_wall ? 0 : KINDS[kind].white, KINDS[kind].colour_bytes);
                memset(pixel + KINDS[kind].colour_bytes, 255, KINDS[kind].alpha_bytes);
                pixel += KINDS[kind].colour_bytes + KINDS[kind].alpha_bytes;
                rows[length++] = is_wall ? '#' : '.';
            }
            rows[length++] = y + 1 < image.height ? '/' : '\0';
        }
        assert_tiles(save(&image), PLAINLY, rows);
    }
}

// Black, blue, grey, and a black that is nearly transparent.
static const struct test_png COLOURS = {
    4,
    1,
    8,
    PNG_COLOR_TYPE_RGB_ALPHA,
    PNG_INTERLACE_NONE,
    {{0, 0, 0, 255, 0x1E, 0x90, 0xFF, 255, 128, 128, 128, 255, 0, 0, 0, 10}}};

static void colours_need_a_legend(void **state) {
    (void)state;
    const char *path = save(&COLOURS);
    assert_refused(path, PLAINLY, "pixel 1,0: the colour #1e90ff is neither black nor white");
    assert_tiles(path, BY_LEGEND("colour #1E90FF = water\ncolor #808080 = cost 2"), "#~2.");
    assert_tiles(path, BY_LEGEND("colour #1e90ff = lava\ncolour other = road\nempty = deep"),
                 "=L=W");
}

static void broken_images_are_refused(void **state) {
    (void)state;
    const char *path = save(&COLOURS);
    assert_int_equal(truncate(path, 60), 0);
    assert_refused(path, PLAINLY, "is a broken PNG image: it ends too soon");
    assert_refused(scratch_print("text.png", "no picture at all"), PLAINLY, "Not a PNG");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_png_gives_the_same_tiles),
        cmocka_unit_test(colours_need_a_legend),
        cmocka_unit_test(broken_images_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
