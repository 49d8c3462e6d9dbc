// Paints a picture into a PNG file. Paths and markers keep a visible size however small tiles are.
#include <errno.h>
#include <math.h>
#include <png.h>
#include <string.h>

#include "client/cli/draw/renderers.h"

enum { WHITE = 0xFFFFFF, ONE_WAY_COLOUR = 0xD97706 };
enum { LEAST_RULED_CELL = 8, ARROW_ROOM = 12 }; // in pixels

struct canvas {
    const struct picture *picture;
    int32_t width, height;
    double tile; // its side in pixels
    uint8_t *rgb;
};

// In pixels, from the view's least corner.
struct pixel_point {
    double x, y;
};

// The place `inset` tiles to the right of and below a tile's corner.
static struct pixel_point pixel_of(const struct canvas *canvas, struct point at, double inset) {
    struct rect view = canvas->picture->view;
    return (struct pixel_point){((double)at.x - view.x + inset) * canvas->tile,
                                ((double)at.y - view.y + inset) * canvas->tile};
}

static struct pixel_point pixel_toward(struct pixel_point from, int direction, double pixels) {
    struct point step = STEPS[direction % DIRECTION_COUNT];
    return (struct pixel_point){from.x + step.x * pixels, from.y + step.y * pixels};
}

static void paint_pixel(struct canvas *canvas, int32_t x, int32_t y, uint32_t colour,
                        double opacity) {
    uint8_t *pixel = &canvas->rgb[3 * ((size_t)y * (size_t)canvas->width + (size_t)x)];
    if (opacity < 1)
        colour = colour_mix((uint32_t)(pixel[0] << 16 | pixel[1] << 8 | pixel[2]), colour, opacity);
    pixel[0] = (uint8_t)(colour >> 16);
    pixel[1] = (uint8_t)(colour >> 8);
    pixel[2] = (uint8_t)colour;
}

// The pixels around two spots, as far as they are on the canvas.
static struct rect pixels_around(const struct canvas *canvas, struct pixel_point a,
                                 struct pixel_point b, double margin) {
    int32_t left = (int32_t)CLAMP(MIN(a.x, b.x) - margin, 0, canvas->width);
    int32_t top = (int32_t)CLAMP(MIN(a.y, b.y) - margin, 0, canvas->height);
    int32_t right = (int32_t)CLAMP(ceil(MAX(a.x, b.x) + margin), 0, canvas->width);
    int32_t bottom = (int32_t)CLAMP(ceil(MAX(a.y, b.y) + margin), 0, canvas->height);
    return (struct rect){left, top, right - left, bottom - top};
}

static void paint_box(struct canvas *canvas, struct pixel_point a, struct pixel_point b,
                      uint32_t colour, double opacity) {
    struct rect box = pixels_around(canvas, a, b, 0);
    for (int32_t y = box.y; y < box.y + box.height; y++)
        for (int32_t x = box.x; x < box.x + box.width; x++)
            paint_pixel(canvas, x, y, colour, opacity);
}

// Everything within `radius` of the segment, with soft edges. From a spot to itself it is a disc.
static void paint_stroke(struct canvas *canvas, struct pixel_point a, struct pixel_point b,
                         double radius, uint32_t colour) {
    struct rect box = pixels_around(canvas, a, b, radius + 1);
    double dx = b.x - a.x, dy = b.y - a.y, squared = MAX(dx * dx + dy * dy, 1e-9);
    for (int32_t y = box.y; y < box.y + box.height; y++) {
        for (int32_t x = box.x; x < box.x + box.width; x++) {
            double px = x + 0.5 - a.x, py = y + 0.5 - a.y;
            double along = CLAMP((px * dx + py * dy) / squared, 0, 1);
            double cover = radius + 0.5 - hypot(px - along * dx, py - along * dy);
            if (cover > 0)
                paint_pixel(canvas, x, y, colour, cover);
        }
    }
}

static void paint_arrow(struct canvas *canvas, struct pixel_point middle, int direction,
                        double room) {
    double reach = room * (direction % 2 ? 0.22 : 0.31),
           barb = room * (direction % 2 ? 0.24 : 0.17);
    double radius = MAX(room / 28, 0.5);
    struct pixel_point tip = pixel_toward(middle, direction, reach);
    paint_stroke(canvas, pixel_toward(middle, direction, -reach), tip, radius, INK_COLOUR);
    paint_stroke(canvas, tip, pixel_toward(tip, direction + 3, barb), radius, INK_COLOUR);
    paint_stroke(canvas, tip, pixel_toward(tip, direction + 5, barb), radius, INK_COLOUR);
}

// A wall runs between the corners beside its side, and a post stands on its corner.
static void paint_walls(struct canvas *canvas, struct pixel_point middle, unsigned walls,
                        double side) {
    for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
        bool is_post = direction % 2;
        if (walls >> direction & 1)
            paint_stroke(canvas, pixel_toward(middle, direction + (is_post ? 0 : 1), side / 2),
                         pixel_toward(middle, direction + (is_post ? 0 : 7), side / 2),
                         MAX(side / (is_post ? 7 : 11), 0.5), WALL_COLOUR);
    }
}

// A thin wall, with an arrow across it.
static void paint_one_way_sides(struct canvas *canvas, struct pixel_point middle,
                                const struct cell *cell, double room) {
    for (int side = EAST; side <= SOUTH; side += 2) {
        int way = cell_only_way(cell, side);
        if (way < 0)
            continue;
        paint_stroke(canvas, pixel_toward(middle, side + 1, room / 2),
                     pixel_toward(middle, side + 7, room / 2), MAX(room / 22, 0.5), ONE_WAY_COLOUR);
        if (room >= ARROW_ROOM)
            paint_arrow(canvas, pixel_toward(middle, side, room / 2), way, room * 0.7);
    }
}

// It takes time by the length of the line, however that slants.
static void paint_dotted(struct canvas *canvas, struct pixel_point a, struct pixel_point b,
                         double radius, uint32_t colour) {
    int32_t dots = (int32_t)(hypot(b.x - a.x, b.y - a.y) / MAX(canvas->tile / 2, 6)) + 1;
    for (int32_t i = 0; i <= dots; i++) {
        struct pixel_point dot = {a.x + (b.x - a.x) * i / dots, a.y + (b.y - a.y) * i / dots};
        paint_stroke(canvas, dot, dot, radius, colour);
    }
}

// One that leads one way has a ring where it arrives.
static void paint_links(struct canvas *canvas) {
    uint32_t colour = MARKER_STYLES[MARKER_LINK].colour;
    for (size_t i = 0; i < canvas->picture->links.count; i++) {
        const struct drawn_link *link = &canvas->picture->links.items[i];
        struct pixel_point from = pixel_of(canvas, link->from, 0.5);
        struct pixel_point to = pixel_of(canvas, link->to, 0.5);
        double radius = MAX(canvas->tile * 0.3, 3);
        paint_dotted(canvas, from, to, MAX(canvas->tile / 20, 0.8), colour);
        paint_stroke(canvas, from, from, radius, colour);
        paint_stroke(canvas, to, to, radius, colour);
        if (link->is_one_way)
            paint_stroke(canvas, to, to, radius * 0.6, WHITE);
    }
}

static void paint_ground(struct canvas *canvas) {
    const struct picture *picture = canvas->picture;
    int32_t side = picture->cell_width;
    for (int32_t y = 0; y < canvas->height; y++) {
        for (int32_t x = 0; x < canvas->width; x++) {
            paint_pixel(canvas, x, y, picture->cells[y / side * picture->columns + x / side].colour,
                        1);
            if (side >= LEAST_RULED_CELL && (x % side == 0 || y % side == 0))
                paint_pixel(canvas, x, y, INK_COLOUR, 0.08);
        }
    }
}

// Where cells are too small to hold an arrow, only some get one.
static void paint_details(struct canvas *canvas) {
    const struct picture *picture = canvas->picture;
    int32_t side = picture->cell_width, every = (ARROW_ROOM + side - 1) / side;
    const struct cell *cell = picture->cells;
    for (int32_t row = 0; row < picture->rows; row++) {
        for (int32_t column = 0; column < picture->columns; column++, cell++) {
            struct pixel_point middle = {(column + 0.5) * side, (row + 0.5) * side};
            if (cell->arrow && column % every == every / 2 && row % every == every / 2)
                paint_arrow(canvas, middle, cell->arrow - 1, side * every);
            paint_walls(canvas, middle, cell->walls, side);
            paint_one_way_sides(canvas, middle, cell, side);
        }
    }
}

// A white edge sets a path off from any ground.
static void paint_paths(struct canvas *canvas, double widen, uint32_t colour) {
    double radius = MAX(canvas->tile / 9, 1.2);
    for (size_t i = 0; i < canvas->picture->segments.count; i++) {
        const struct segment *segment = &canvas->picture->segments.items[i];
        struct pixel_point to = pixel_of(canvas, segment->to, segment->footprint / 2.0);
        (segment->is_link ? paint_dotted : paint_stroke)(
            canvas, pixel_of(canvas, segment->from, segment->footprint / 2.0), to, radius + widen,
            colour);
        if (segment->is_turn && canvas->tile >= LEAST_RULED_CELL)
            paint_stroke(canvas, to, to, 2 * radius + widen, colour);
    }
}

// An area is a tinted frame. Anything else has a disc in its middle, and the frame if it is large.
static void paint_marker(struct canvas *canvas, const struct marker *marker) {
    uint32_t colour = MARKER_STYLES[marker->kind].colour;
    struct pixel_point a = pixel_of(canvas, (struct point){marker->rect.x, marker->rect.y}, 0);
    struct pixel_point b = {a.x + marker->rect.width * canvas->tile,
                            a.y + marker->rect.height * canvas->tile};
    struct pixel_point middle = {(a.x + b.x) / 2, (a.y + b.y) / 2};
    bool is_area = marker->kind >= MARKER_AVOID;
    if (is_area || marker->rect.width > 1 || marker->rect.height > 1) {
        const struct pixel_point corners[] = {a, {b.x, a.y}, b, {a.x, b.y}, a};
        paint_box(canvas, a, b, colour, 0.3);
        for (int i = 0; i < 4; i++)
            paint_stroke(canvas, corners[i], corners[i + 1], 1, colour);
    }
    if (!is_area) {
        double radius = MAX(canvas->tile * 0.36, 6) * (marker->kind >= MARKER_END ? 0.8 : 1);
        paint_stroke(canvas, middle, middle, radius + 1.5, WHITE);
        paint_stroke(canvas, middle, middle, radius, colour);
    }
}

static bool write_file(const struct canvas *canvas, struct problem *problem) {
    const struct picture_options *options = &canvas->picture->options;
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)canvas->width,
                       .height = (png_uint_32)canvas->height,
                       .format = PNG_FORMAT_RGB};
    FILE *file = fopen(options->png, "wbe");
    if (!file)
        return FAIL(problem, PROBLEM_INVALID, "%s: %s", options->png, strerror(errno));
    int32_t stride = (options->y_is_up ? -3 : 3) * canvas->width; // negative: bottom row first
    bool written = png_image_write_to_stdio(&image, file, 0, canvas->rgb, stride, NULL);
    return (fclose(file) == 0 && written) ||
           FAIL(problem, PROBLEM_INVALID, "%s: %s", options->png, strerror(errno));
}

bool png_save(const struct picture *picture, struct problem *problem) {
    struct canvas canvas = {.picture = picture,
                            .width = picture->columns * picture->cell_width,
                            .height = picture->rows * picture->cell_width,
                            .tile = (double)picture->cell_width / picture->scale};
    canvas.rgb = calloc((size_t)canvas.width * (size_t)canvas.height, 3);
    if (!canvas.rgb)
        return FAIL_NO_MEMORY(problem);
    paint_ground(&canvas);
    paint_details(&canvas);
    paint_links(&canvas);
    paint_paths(&canvas, 1, WHITE);
    paint_paths(&canvas, 0, PATH_COLOUR);
    for (size_t i = 0; i < picture->markers.count; i++)
        if (picture->markers.items[i].kind != MARKER_LINK)
            paint_marker(&canvas, &picture->markers.items[i]);
    bool written = write_file(&canvas, problem);
    free(canvas.rgb);
    return written;
}
