// Prints a picture as text, with rulers, and in colour if that goes to a terminal.
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "client/cli/draw/renderers.h"

enum { RULER_WIDTH = 7, TEXT_LINES = 7, LEAST_ROWS = 40, WALLED_CELL_WIDTH = 4 };

static const char *const ARROWS[DIRECTION_COUNT] = {"→", "↘", "↓", "↙", "←", "↖", "↑", "↗"};

// What lies over a cell: a path or a marker. Its letter is 0 if nothing does.
struct glyph {
    char letter;
    uint32_t colour;
};

struct screen {
    const struct picture *picture;
    struct glyph *glyphs; // one for each cell
    bool has_colour;
    int ink, paper; // the colours in force, or -1 for the terminal's own
};

static int32_t size_from_environment(const char *name, int32_t otherwise) {
    const char *text = getenv(name);
    int32_t size;
    return text && parse_integers(text, &size, 1) && size > 0 ? MIN(size, 4096) : otherwise;
}

struct point terminal_room(void) {
    struct winsize window = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0)
        window = (struct winsize){.ws_col = 120, .ws_row = 60};
    // A terminal scrolls, so a drawing may be somewhat taller than a small one.
    return (struct point){
        MAX(size_from_environment("COLUMNS", window.ws_col) - RULER_WIDTH, 16),
        MAX(size_from_environment("LINES", window.ws_row) - TEXT_LINES, LEAST_ROWS)};
}

static bool wants_colour(void) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
           !(terminal && !strcmp(terminal, "dumb"));
}

// The nearest of the 256 colours that every terminal has: a grey, or one of a 6x6x6 cube.
static int palette_number(uint32_t colour) {
    int red = (int)(colour >> 16), green = (int)(colour >> 8 & 0xFF), blue = (int)(colour & 0xFF);
    if (MAX(MAX(red, green), blue) - MIN(MIN(red, green), blue) < 20)
        return 232 + CLAMP((green - 3) / 10, 0, 23);
    int number = 0;
    for (const int *part = (int[]){red, green, blue, -1}; *part >= 0; part++)
        number = number * 6 + (*part < 48 ? 0 : *part < 115 ? 1 : (*part - 35) / 40);
    return 16 + number;
}

static void set_colours(struct screen *screen, uint32_t ink, uint32_t paper) {
    int new_ink = palette_number(ink), new_paper = palette_number(paper);
    if (screen->has_colour && (new_ink != screen->ink || new_paper != screen->paper))
        printf("\033[38;5;%d;48;5;%dm", new_ink, new_paper);
    screen->ink = new_ink;
    screen->paper = new_paper;
}

static void end_line(struct screen *screen) {
    fputs(screen->has_colour ? "\033[0m\n" : "\n", stdout);
    screen->ink = screen->paper = -1;
}

static void overlay_rect(struct screen *screen, struct rect rect, struct glyph glyph) {
    for (int32_t down = 0; down < rect.height; down++) {
        for (int32_t right = 0; right < rect.width; right++) {
            const struct cell *cell =
                picture_cell(screen->picture, (struct point){rect.x + right, rect.y + down});
            if (cell)
                screen->glyphs[cell - screen->picture->cells] = glyph;
        }
    }
}

static void overlay_segment(struct screen *screen, const struct segment *segment) {
    int32_t steps = MAX(steps_between(segment->from, segment->to), 1);
    for (int32_t i = 0; i <= steps; i += segment->is_link ? steps : 1) {
        double share = (double)i / steps;
        struct rect under = {
            segment->from.x + (int32_t)lround((segment->to.x - segment->from.x) * share),
            segment->from.y + (int32_t)lround((segment->to.y - segment->from.y) * share),
            segment->footprint, segment->footprint};
        overlay_rect(screen, under, (struct glyph){'*', PATH_COLOUR});
    }
}

// Areas lie under the paths, and other markers over them.
static void overlay_markers(struct screen *screen, bool areas) {
    for (size_t i = 0; i < screen->picture->markers.count; i++) {
        const struct marker *marker = &screen->picture->markers.items[i];
        const struct marker_style *style = &MARKER_STYLES[marker->kind];
        if ((marker->kind >= MARKER_AVOID) == areas)
            overlay_rect(screen, marker->rect, (struct glyph){style->letter, style->colour});
    }
}

static void overlay_all(struct screen *screen) {
    const struct picture *picture = screen->picture;
    overlay_markers(screen, true);
    for (size_t i = 0; i < picture->segments.count; i++)
        overlay_segment(screen, &picture->segments.items[i]);
    for (size_t i = 0; i < picture->segments.count; i++)
        if (picture->segments.items[i].is_turn && picture->scale == 1)
            overlay_rect(screen, rect_of_point(picture->segments.items[i].to),
                         (struct glyph){'o', PATH_COLOUR});
    overlay_markers(screen, false);
}

// Mirrors a direction where rows count from the bottom, from the map to the screen or back.
static int flipped(const struct picture *picture, int direction) {
    return picture->options.y_is_up ? (DIRECTION_COUNT - direction) % DIRECTION_COUNT : direction;
}

// Lines count from the top of the screen. NULL outside the picture.
static const struct cell *cell_on_line(const struct picture *picture, int32_t column,
                                       int32_t line) {
    if (column < 0 || column >= picture->columns || line < 0 || line >= picture->rows)
        return NULL;
    int32_t row = picture->options.y_is_up ? picture->rows - 1 - line : line;
    return &picture->cells[row * picture->columns + column];
}

static bool has_wall(const struct picture *picture, int32_t column, int32_t line, int side) {
    const struct cell *cell = cell_on_line(picture, column, line);
    return cell && cell->walls >> flipped(picture, side) & 1;
}

static bool has_wall_above(const struct picture *picture, int32_t column, int32_t line) {
    return has_wall(picture, column, line, NORTH) || has_wall(picture, column, line - 1, SOUTH);
}

static bool has_wall_before(const struct picture *picture, int32_t column, int32_t line) {
    return has_wall(picture, column, line, WEST) || has_wall(picture, column - 1, line, EAST);
}

// What stands on a cell's top-left corner: where walls meet, or a post.
static const char *corner_text(const struct picture *picture, int32_t column, int32_t line) {
    static const char *const JOINTS[] = {" ", "╶", "╷", "┌", "╴", "─", "┐", "┬",
                                         "╵", "└", "│", "├", "┘", "┴", "┤", "┼"};
    int arms = has_wall_above(picture, column, line) | has_wall_before(picture, column, line) << 1 |
               has_wall_above(picture, column - 1, line) << 2 |
               has_wall_before(picture, column, line - 1) << 3;
    bool has_post = has_wall(picture, column, line, NORTH_WEST) ||
                    has_wall(picture, column - 1, line, NORTH_EAST) ||
                    has_wall(picture, column, line - 1, SOUTH_WEST) ||
                    has_wall(picture, column - 1, line - 1, SOUTH_EAST);
    return has_post && !arms ? "+" : JOINTS[arms];
}

// An arrow on a cell's EAST or SOUTH side, if that may be crossed only one way.
static const char *one_way_text(const struct picture *picture, int32_t column, int32_t line,
                                int side) {
    const struct cell *cell = cell_on_line(picture, column, line);
    int way = cell ? cell_only_way(cell, side) : -1;
    return way < 0 ? " " : ARROWS[way];
}

static void print_walls_above(struct screen *screen, int32_t line) {
    const struct picture *picture = screen->picture;
    printf("%*s", RULER_WIDTH, "");
    for (int32_t column = 0; column <= picture->columns; column++) {
        const struct cell *near =
            cell_on_line(picture, MIN(column, picture->columns - 1), MIN(line, picture->rows - 1));
        set_colours(screen, WALL_COLOUR, near->colour);
        fputs(corner_text(picture, column, line), stdout);
        if (has_wall_above(picture, column, line))
            fputs("───", stdout);
        else if (column < picture->columns)
            printf(" %s ", one_way_text(picture, column, line - 1, SOUTH));
    }
    end_line(screen);
}

static void print_cell(struct screen *screen, const struct cell *cell) {
    const struct picture *picture = screen->picture;
    struct glyph glyph = screen->glyphs[cell - picture->cells];
    if (picture->cell_width == WALLED_CELL_WIDTH)
        putchar(' ');
    if (glyph.letter) {
        set_colours(screen, 0xFFFFFF, glyph.colour);
        putchar(glyph.letter);
    } else if (cell->arrow) {
        set_colours(screen, INK_COLOUR, cell->colour);
        fputs(ARROWS[flipped(picture, cell->arrow - 1)], stdout);
    } else {
        set_colours(screen, colour_mix(cell->colour, INK_COLOUR, 0.55), cell->colour);
        putchar(cell->letter);
    }
    if (picture->cell_width > 1)
        putchar(' ');
}

static void print_line(struct screen *screen, int32_t line) {
    const struct picture *picture = screen->picture;
    int32_t row = picture->options.y_is_up ? picture->rows - 1 - line : line;
    printf("%*d ", RULER_WIDTH - 1, picture->view.y + row * picture->scale);
    for (int32_t column = 0; column <= picture->columns; column++) {
        const struct cell *cell = cell_on_line(picture, MIN(column, picture->columns - 1), line);
        if (picture->cell_width == WALLED_CELL_WIDTH) {
            set_colours(screen, WALL_COLOUR, cell->colour);
            fputs(has_wall_before(picture, column, line)
                      ? "│"
                      : one_way_text(picture, column - 1, line, EAST),
                  stdout);
        }
        if (column < picture->columns)
            print_cell(screen, cell);
    }
    end_line(screen);
}

// A number starts over the cell that it names.
static void print_ruler(const struct picture *picture) {
    int32_t every = picture->cell_width == 1 ? 10 : 5;
    int indent = RULER_WIDTH + (picture->cell_width == WALLED_CELL_WIDTH ? 2 : 0), printed = 0;
    int line_width = RULER_WIDTH + terminal_room().x;
    for (int32_t column = 0; column < picture->columns; column++) {
        int32_t x = picture->view.x + column * picture->scale;
        int gap = indent + column * picture->cell_width - printed;
        bool fits = gap > 0 && printed + gap + snprintf(NULL, 0, "%d", x) <= line_width;
        if ((picture->scale == 1 ? x : column) % every == 0 && fits)
            printed += printf("%*s%d", gap, "", x);
    }
    putchar('\n');
}

static void print_key(const struct picture *picture) {
    unsigned kinds = 0;
    for (size_t i = 0; i < picture->markers.count; i++)
        kinds |= 1U << picture->markers.items[i].kind;
    int printed = picture->segments.count ? printf("%*s* route", RULER_WIDTH, "") : 0;
    for (int kind = 0; kind < MARKER_KIND_COUNT; kind++)
        if (kinds >> kind & 1)
            printed += printf("%*s%c %s", printed ? 3 : RULER_WIDTH, "", MARKER_STYLES[kind].letter,
                              MARKER_STYLES[kind].meaning);
    if (printed)
        putchar('\n');
    struct rect view = picture->view, bounds = picture->bounds;
    if (view.width < bounds.width || view.height < bounds.height)
        printf("%*sshowing %d,%d,%d,%d of a map of %dx%d\n", RULER_WIDTH, "", view.x, view.y,
               view.width, view.height, bounds.width, bounds.height);
    if (picture->scale > 1)
        printf("%*seach letter stands for %dx%d tiles; --view or --png shows more\n", RULER_WIDTH,
               "", picture->scale, picture->scale);
}

bool terminal_print(const struct picture *picture, struct problem *problem) {
    struct screen screen = {
        .picture = picture,
        .glyphs = calloc((size_t)picture->columns * (size_t)picture->rows, sizeof(struct glyph)),
        .has_colour = wants_colour(),
        .ink = -1,
    };
    if (!screen.glyphs)
        return FAIL_NO_MEMORY(problem);
    overlay_all(&screen);
    print_ruler(picture);
    for (int32_t line = 0; line <= picture->rows; line++) {
        if (picture->cell_width == WALLED_CELL_WIDTH)
            print_walls_above(&screen, line);
        if (line < picture->rows)
            print_line(&screen, line);
    }
    print_key(picture);
    free(screen.glyphs);
    return true;
}
