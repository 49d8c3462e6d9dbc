// A drawing of part of a map, for a terminal or a PNG file. All places are in map coordinates.
//
// It is a lattice of cells that each show one tile, or a square of tiles where the part is too
// large for that. Paths and markers lie over the cells.
#pragma once

#include "client/cli/options.h"

// Colours are 0xRRGGBB.
struct cell {
    uint32_t colour;
    char letter;   // for a terminal
    uint8_t walls; // a bit for each enum direction: a wall on that side, or a post on that corner
    uint8_t stops; // a bit for EAST and WEST, or SOUTH and NORTH: such a step across its east, or
                   // its south side is stopped
    uint8_t arrow; // 1 + the enum direction in which it points, or 0
};

enum marker_kind {
    MARKER_START,    // S
    MARKER_GOAL,     // G
    MARKER_END,      // E, of a route that ends elsewhere than on its goal
    MARKER_THREAT,   // !
    MARKER_OBSTACLE, // %, that a unit must blast or that stops it
    MARKER_LINK,     // L, at an end of one
    MARKER_AVOID,    // x
    MARKER_STOP,     // :
    MARKER_KIND_COUNT
};

struct marker {
    enum marker_kind kind;
    struct rect rect;
};

struct segment {
    struct point from, to;
    int32_t footprint;
    bool is_turn; // the path goes on from `to` in another direction
    bool is_link; // it passes over what lies between
};

struct drawn_link {
    struct point from, to;
    bool is_one_way;
};

struct edit;

struct picture_options {
    const char *png;  // the file to write, or NULL for standard output
    struct rect view; // the part to show; if empty, it is chosen
    bool has_walls;   // leaves room between a terminal's cells for them
    bool y_is_up;     // rows count from the bottom
};

#define PICTURE_OPTIONS(options)                                                                   \
    OPTION_TEXT("--png", "FILE", &(options)->png, "draw into a PNG file, not the terminal"),       \
        OPTION_RECT("--view", &(options)->view, "the part of the map to draw")

struct picture {
    struct picture_options options;
    struct rect bounds, view;
    int32_t scale; // tiles along a cell's side
    int32_t columns, rows;
    int32_t cell_width; // in pixels or characters
    struct cell *cells; // row by row, from the view's least y
    struct {
        ARRAY_OF(struct marker);
    } markers;
    struct {
        ARRAY_OF(struct segment);
    } segments;
    struct {
        ARRAY_OF(struct drawn_link);
    } links;
    bool is_incomplete; // memory ran short
};

// Shows all of `bounds` if that fits, and else what lies around `focus`, which may be empty.
bool picture_init(struct picture *picture, const struct picture_options *options,
                  struct rect bounds, struct rect focus, struct problem *problem);
void picture_free(struct picture *picture);

// Fills every cell from the styles of its tiles.
void picture_fill(struct picture *picture,
                  struct cell (*style_of)(const void *map, struct point at), const void *map);

// The cell that shows a tile, or NULL if that is out of view.
struct cell *picture_cell(const struct picture *picture, struct point at);

// The tile in the middle of a cell.
struct point picture_tile(const struct picture *picture, int32_t column, int32_t row);

// Segments may run at any angle. A point is the least corner of a square footprint.
void picture_path(struct picture *picture, const struct point *points, size_t count,
                  int32_t footprint);

// The part of a path that takes a link.
void picture_path_by_link(struct picture *picture, struct point from, struct point to,
                          int32_t footprint);

// A link or a fence, from the edit that puts it, whether a path meets it or not. Other edits add
// nothing. A fence shows only where a cell is one tile.
void picture_add_passage(struct picture *picture, const struct edit *object);

void picture_add_marker(struct picture *picture, enum marker_kind kind, struct rect rect);

// Prints it, or writes its file.
bool picture_show(const struct picture *picture, struct problem *problem);

// `share` of the way from one colour to another, from 0 to 1.
uint32_t colour_mix(uint32_t from, uint32_t to, double share);
