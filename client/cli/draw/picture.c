#include "client/cli/draw/picture.h"

#include <math.h>

#include "client/cli/draw/renderers.h"
#include "common/grid/fences.h"

enum {
    FOCUS_MARGIN = 3,   // tiles
    SAMPLES_ACROSS = 4, // of the tiles in a cell
    PNG_MOST_SIDE = 2048,
    PNG_USUAL_SIDE = 1024,
    PNG_MOST_CELL = 32,   // pixels
    PNG_LEAST_VIEW = 64,  // tiles, of a map that is cropped
    PNG_WHOLE_SIDE = 256, // tiles: a map up to this size is never cropped
};

const struct marker_style MARKER_STYLES[MARKER_KIND_COUNT] = {
    [MARKER_START] = {'S', 0x12A150, "start"},       [MARKER_GOAL] = {'G', 0xE02424, "goal"},
    [MARKER_END] = {'E', 0xF59E0B, "end"},           [MARKER_THREAT] = {'!', 0x7C3AED, "threat"},
    [MARKER_OBSTACLE] = {'%', 0xF97316, "obstacle"}, [MARKER_AVOID] = {'x', 0x854D0E, "avoided"},
    [MARKER_LINK] = {'L', 0x2456E6, "link"},         [MARKER_STOP] = {':', 0x0891B2, "stop area"},
};

uint32_t colour_mix(uint32_t from, uint32_t to, double share) {
    uint32_t mixed = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double a = from >> shift & 0xFF, b = to >> shift & 0xFF;
        mixed |= (uint32_t)lround(a + (b - a) * share) << shift;
    }
    return mixed;
}

static int32_t divide_up(int32_t value, int32_t divisor) {
    return (value + divisor - 1) / divisor;
}

// Grows a stretch about its middle to `least`, and keeps it between 0 and `limit`.
static void widen(int32_t *start, int32_t *length, int32_t least, int32_t limit) {
    int32_t wider = CLAMP(*length + 2 * (FOCUS_MARGIN + *length / 32), MIN(least, limit), limit);
    *start = CLAMP(*start - (wider - *length) / 2, 0, limit - wider);
    *length = wider;
}

// The view in local coordinates: the whole map if it fits in `room`, or else the focus and at least
// `least` tiles around it.
static struct rect choose_view(const struct picture *picture, struct rect focus, struct point room,
                               struct point least) {
    struct rect bounds = picture->bounds, view = clip_local(focus, bounds);
    if (!rect_is_empty(picture->options.view))
        return clip_local(picture->options.view, bounds);
    if (rect_is_empty(view) || (bounds.width <= room.x && bounds.height <= room.y))
        return clip_local(bounds, bounds);
    widen(&view.x, &view.width, least.x, bounds.width);
    widen(&view.y, &view.height, least.y, bounds.height);
    return view;
}

static struct rect fit_png(struct picture *picture, struct rect focus) {
    int32_t least = MAX(MAX(focus.width, focus.height) / 2, PNG_LEAST_VIEW);
    struct rect view = choose_view(picture, focus, (struct point){PNG_WHOLE_SIDE, PNG_WHOLE_SIDE},
                                   (struct point){least, least});
    int32_t side = MAX(MAX(view.width, view.height), 1);
    picture->scale = divide_up(side, PNG_MOST_SIDE);
    picture->cell_width = MIN(divide_up(PNG_USUAL_SIDE, side), PNG_MOST_CELL);
    return view;
}

// A cell is two characters wide, so that it looks square, or one where that saves scaling. Walls
// take as much room again, so they are left out of a view that is too large for them.
static struct rect fit_terminal(struct picture *picture, struct rect focus) {
    struct point room = terminal_room();
    int32_t spread = picture->options.has_walls ? 2 : 1;
    struct point cells = {room.x / 2 / spread, room.y / spread};
    struct rect view = choose_view(picture, focus, (struct point){room.x / spread, cells.y},
                                   (struct point){cells.x, cells.y / 2});
    if (view.width <= cells.x && view.height <= room.y) {
        picture->scale = 1;
        picture->cell_width = 2 * spread;
    } else if (view.width <= room.x && view.height <= room.y) {
        picture->scale = 1;
        picture->cell_width = view.width <= room.x / 2 ? 2 : 1;
    } else {
        picture->scale = MAX(divide_up(view.width, room.x / 2), divide_up(view.height, room.y));
        picture->cell_width = 2;
    }
    return view;
}

bool picture_init(struct picture *picture, const struct picture_options *options,
                  struct rect bounds, struct rect focus, struct problem *problem) {
    *picture = (struct picture){.options = *options, .bounds = bounds};
    struct rect view = options->png ? fit_png(picture, focus) : fit_terminal(picture, focus);
    if (rect_is_empty(view))
        return FAIL(problem, PROBLEM_INVALID, "--view lies outside the map");
    picture->view = (struct rect){bounds.x + view.x, bounds.y + view.y, view.width, view.height};
    picture->columns = divide_up(view.width, picture->scale);
    picture->rows = divide_up(view.height, picture->scale);
    picture->cells = calloc((size_t)picture->columns * (size_t)picture->rows, sizeof(struct cell));
    return picture->cells || FAIL_NO_MEMORY(problem);
}

void picture_free(struct picture *picture) {
    free(picture->cells);
    ARRAY_FREE(&picture->markers);
    ARRAY_FREE(&picture->segments);
    ARRAY_FREE(&picture->links);
}

// A tile of a cell, by its offsets in it; the view's last one where the cell overhangs.
static struct point tile_in_cell(const struct picture *picture, int32_t column, int32_t row,
                                 int32_t right, int32_t down) {
    struct rect view = picture->view;
    return (struct point){view.x + MIN(column * picture->scale + right, view.width - 1),
                          view.y + MIN(row * picture->scale + down, view.height - 1)};
}

struct point picture_tile(const struct picture *picture, int32_t column, int32_t row) {
    return tile_in_cell(picture, column, row, picture->scale / 2, picture->scale / 2);
}

// The samples' mean colour, and their commonest letter.
static struct cell blend(const struct cell *samples, int count) {
    uint8_t votes[UINT8_MAX + 1] = {0};
    struct cell cell = {.letter = samples[0].letter};
    for (int i = 0; i < count; i++) {
        cell.colour = colour_mix(cell.colour, samples[i].colour, 1.0 / (i + 1));
        if (++votes[(uint8_t)samples[i].letter] > votes[(uint8_t)cell.letter])
            cell.letter = samples[i].letter;
    }
    return cell;
}

void picture_fill(struct picture *picture,
                  struct cell (*style_of)(const void *map, struct point at), const void *map) {
    int32_t scale = picture->scale, across = MIN(scale, SAMPLES_ACROSS);
    struct cell *cell = picture->cells;
    for (int32_t row = 0; row < picture->rows; row++) {
        for (int32_t column = 0; column < picture->columns; column++) {
            struct cell samples[SAMPLES_ACROSS * SAMPLES_ACROSS] = {0};
            for (int32_t i = 0; i < across * across; i++)
                samples[i] =
                    style_of(map, tile_in_cell(picture, column, row, i % across * scale / across,
                                               i / across * scale / across));
            *cell++ = scale == 1 ? samples[0] : blend(samples, across * across);
        }
    }
}

struct cell *picture_cell(const struct picture *picture, struct point at) {
    if (!rect_contains(picture->view, at))
        return NULL;
    int32_t column = (at.x - picture->view.x) / picture->scale;
    int32_t row = (at.y - picture->view.y) / picture->scale;
    return &picture->cells[(size_t)row * (size_t)picture->columns + (size_t)column];
}

static bool is_turn(struct point before, struct point at, struct point after) {
    return (int64_t)(at.x - before.x) * (after.y - at.y) !=
           (int64_t)(at.y - before.y) * (after.x - at.x);
}

void picture_path(struct picture *picture, const struct point *points, size_t count,
                  int32_t footprint) {
    for (size_t i = 1; i < count; i++) {
        struct segment segment = {points[i - 1], points[i], footprint,
                                  .is_turn = i + 1 < count &&
                                             is_turn(points[i - 1], points[i], points[i + 1])};
        picture->is_incomplete |= !ARRAY_PUSH(&picture->segments, segment);
    }
}

void picture_path_by_link(struct picture *picture, struct point from, struct point to,
                          int32_t footprint) {
    picture->is_incomplete |=
        !ARRAY_PUSH(&picture->segments, (struct segment){from, to, footprint, .is_link = true});
}

static void add_link(struct picture *picture, struct point from, struct point to, bool is_one_way) {
    picture_add_marker(picture, MARKER_LINK, rect_of_point(from));
    picture_add_marker(picture, MARKER_LINK, rect_of_point(to));
    if (rect_contains(picture->view, from) || rect_contains(picture->view, to))
        picture->is_incomplete |=
            !ARRAY_PUSH(&picture->links, (struct drawn_link){from, to, is_one_way});
}

// `edge` is named by the tile west or north of it.
static void stop_step(struct picture *picture, struct point edge, int direction) {
    struct cell *cell = picture_cell(picture, edge);
    if (!cell || picture->scale > 1)
        return;
    int side = direction % (DIRECTION_COUNT / 2); // EAST or SOUTH
    cell->stops |= 1 << direction;
    if (cell_only_way(cell, side) < 0)
        cell->walls |= 1 << side;
}

int cell_only_way(const struct cell *cell, int side) {
    int back = side + DIRECTION_COUNT / 2;
    int stopped = cell->stops & (1 << side | 1 << back);
    return stopped == 1 << back ? side : stopped == 1 << side ? back : -1;
}

static void add_fence(struct picture *picture, const struct fence *fence) {
    struct rect edges = fence_edges(fence, picture->view);
    int side = (int)fence->side, other = (side + DIRECTION_COUNT / 2) % DIRECTION_COUNT;
    for (int32_t y = edges.y; y < edges.y + edges.height; y++) {
        for (int32_t x = edges.x; x < edges.x + edges.width; x++) {
            struct point edge = {picture->view.x + x, picture->view.y + y};
            if (fence->stops != STOPS_ENTERING)
                stop_step(picture, edge, side);
            if (fence->stops != STOPS_LEAVING)
                stop_step(picture, edge, other);
        }
    }
}

void picture_add_passage(struct picture *picture, const struct edit *object) {
    if (object->kind == EDIT_PUT_FENCE)
        add_fence(picture, &object->fence);
    else if (object->kind == EDIT_PUT_LINK)
        add_link(picture, object->link.from, object->link.to, object->link.one_way);
}

void picture_add_marker(struct picture *picture, enum marker_kind kind, struct rect rect) {
    struct rect seen = clip_local(rect, picture->view);
    if (rect_is_empty(seen))
        return;
    seen.x += picture->view.x;
    seen.y += picture->view.y;
    picture->is_incomplete |= !ARRAY_PUSH(&picture->markers, (struct marker){kind, seen});
}

bool picture_show(const struct picture *picture, struct problem *problem) {
    if (picture->is_incomplete)
        return FAIL_NO_MEMORY(problem);
    return picture->options.png ? png_save(picture, problem) : terminal_print(picture, problem);
}
