// PNG masks: a pixel is a tile. Colours are taken as stored, without gamma or colour profiles.
#include <math.h>
#include <png.h>
#include <stdio.h>
#include <string.h>

#include "common/formats/raster.h"

enum { CHANNELS = 4, HALF_OPAQUE = 128, NEAR = 32 };

struct mask {
    struct reader *reader;
    struct text rest; // of the file
    uint8_t row[MAX_MAP_SIDE * CHANNELS];
};

static void on_error(png_structp png, const char *message) {
    struct mask *mask = png_get_error_ptr(png);
    problem_set(mask->reader->problem, PROBLEM_INVALID, "is a broken PNG image: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message) {
    (void)png, (void)message; // they are about chunks that a mask doesn't need
}

static void on_read(png_structp png, uint8_t *bytes, size_t size) {
    struct mask *mask = png_get_io_ptr(png);
    if (size > mask->rest.length)
        png_error(png, "it ends too soon");
    memcpy(bytes, mask->rest.start, size);
    mask->rest = text_after(mask->rest, size);
}

static bool stamp_colour(struct reader *reader, void *context, double value, struct stamp *stamp) {
    (void)context;
    unsigned colour = (unsigned)value, red = colour >> 16, green = colour >> 8 & 0xFF,
             blue = colour & 0xFF;
    char name[16];
    snprintf(name, sizeof name, "#%06x", colour);
    struct mark mark = {MARK_COLOUR, name, .number = NAN};
    bool is_black = MAX(red, MAX(green, blue)) < NEAR;
    bool is_white = MIN(red, MIN(green, blue)) > UINT8_MAX - NEAR;
    if (!is_black && !is_white && !reader_find_line(reader, &mark))
        return READER_FAIL(reader,
                           "the colour %s is neither black nor white; give it a meaning in the "
                           "legend, such as \"colour %s = water\"",
                           name, name);
    struct default_rule rule = WALL_RULE;
    rule.subject = "black";
    struct tile_type type;
    return classify_mark(reader, mark, is_black ? rule : (struct default_rule){0}, &type) &&
           stamp_add_tile(reader, stamp, type);
}

// An interlaced image comes as seven coarser ones, which are rasterized as they come.
static bool read_pass(png_structp png, struct mask *mask, struct point first, struct point step) {
    struct rect bounds = mask->reader->current.map->tiles.bounds;
    for (int32_t y = first.y; y < bounds.height && first.x < bounds.width; y += step.y) {
        png_read_row(png, mask->row, NULL);
        const uint8_t *pixel = mask->row;
        for (int32_t x = first.x; x < bounds.width; x += step.x, pixel += CHANNELS) {
            int colour = pixel[0] << 16 | pixel[1] << 8 | pixel[2];
            if (pixel[3] >= HALF_OPAQUE &&
                !raster_cell(mask->reader, (struct point){x, y}, colour)) {
                problem_locate(mask->reader->problem, "pixel %d,%d", x, y);
                return false;
            }
        }
    }
    return true;
}

// Not inlined, since its variables must stay out of the function that calls setjmp().
__attribute__((noinline)) static bool read_image(png_structp png, png_infop info,
                                                 struct mask *mask) {
    png_set_read_fn(png, mask, on_read);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); // unpack nothing but pixels
    png_read_info(png, info);
    struct rect bounds = {0, 0, (int32_t)png_get_image_width(png, info),
                          (int32_t)png_get_image_height(png, info)};
    if (!reader_set_bounds(mask->reader, bounds) ||
        !raster_start_grid(mask->reader, NULL, stamp_colour, NULL))
        return false;
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, UINT8_MAX, PNG_FILLER_AFTER);
    png_read_update_info(png, info);
    if (png_get_interlace_type(png, info) == PNG_INTERLACE_NONE)
        return read_pass(png, mask, (struct point){0, 0}, (struct point){1, 1});
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        struct point first = {PNG_PASS_START_COL(pass), PNG_PASS_START_ROW(pass)};
        struct point step = {PNG_PASS_COL_OFFSET(pass), PNG_PASS_ROW_OFFSET(pass)};
        if (!read_pass(png, mask, first, step))
            return false;
    }
    return true;
}

// libpng reports errors by jumping back here.
static bool try_image(png_structp png, png_infop info, struct mask *mask) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_image(png, info, mask);
}

bool png_map_read(struct reader *reader, struct text bytes) {
    struct mask *mask = malloc(sizeof *mask);
    if (!mask)
        return FAIL_NO_MEMORY(reader->problem);
    mask->reader = reader;
    mask->rest = bytes;
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, mask, on_error, on_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    bool ok = (info || FAIL_NO_MEMORY(reader->problem)) && try_image(png, info, mask);
    png_destroy_read_struct(&png, &info, NULL);
    free(mask);
    return ok && raster_finish(reader);
}
