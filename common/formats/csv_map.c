// Grids of numbers, as spreadsheets, scripts and editors export them.
#include <math.h>
#include <string.h>

#include "common/formats/raster.h"

struct csv {
    struct lines lines;
    char separator; // a space stands for any run of white space
};

// With semicolons, a comma is a decimal one. With commas, a tab may be mere padding.
static char likeliest_separator(struct text text) {
    for (const char *separator = ";,\t"; *separator; separator++)
        if (memchr(text.start, *separator, text.length))
            return *separator;
    return ' ';
}

// Reads past what may come before the rows: "# " comments, and a spreadsheet's "sep=;".
static struct csv csv_of(struct text text) {
    struct csv csv = {lines_of(text), '\0'};
    struct text line;
    for (struct lines ahead = csv.lines; lines_next(&ahead, &line); csv.lines = ahead) {
        if (line.length == 5 && strncasecmp(line.start, "sep=", 4) == 0)
            csv.separator = line.start[4];
        else if (!text_is_like(text_cut_word(&line), "#"))
            break;
    }
    if (!csv.separator)
        csv.separator = likeliest_separator(csv.lines.rest);
    csv.lines.tabs_count = csv.separator == '\t';
    return csv;
}

// Takes the next cell out of a line. After the last, `rest->start` is NULL.
static bool next_cell(const struct csv *csv, struct text *rest, struct text *cell) {
    if (!rest->start)
        return false;
    const char *end = rest->start + rest->length;
    *cell = csv->separator == ' ' ? text_cut_word(rest) : text_cut(rest, csv->separator);
    if (cell->start + cell->length == end)
        rest->start = NULL;
    *cell = text_trim(*cell);
    if (cell->length > 1 && cell->start[0] == '"' && cell->start[cell->length - 1] == '"')
        *cell = text_trim((struct text){cell->start + 1, cell->length - 2});
    return true;
}

static bool cell_to_number(struct text cell, double *number) {
    char copy[32];
    const char *comma = cell.length > 1 ? memchr(cell.start, ',', cell.length) : NULL;
    if (!comma || cell.length > sizeof copy)
        return text_to_number(cell, number);
    memcpy(copy, cell.start, cell.length);
    copy[comma - cell.start] = '.';
    return text_to_number((struct text){copy, cell.length}, number);
}

// Rows and columns at the end that are wholly blank don't count.
static struct rect measure(struct csv csv) {
    struct rect bounds = {0};
    struct text line, cell;
    for (int32_t row = 1; lines_next(&csv.lines, &line); row++) {
        for (int32_t column = 1; next_cell(&csv, &line, &cell); column++) {
            if (cell.length) {
                bounds.width = MAX(bounds.width, column);
                bounds.height = row;
            }
        }
    }
    return bounds;
}

// Tiled's export has -1 for an empty cell, and counts its tiles from 0.
static bool has_minus_one(struct csv csv) {
    struct text line, cell;
    if (!memmem(csv.lines.rest.start, csv.lines.rest.length, "-1", 2))
        return false;
    for (double number; lines_next(&csv.lines, &line);)
        while (next_cell(&csv, &line, &cell))
            if (cell_to_number(cell, &number) && number == -1)
                return true;
    return false;
}

static bool stamp_value(struct reader *reader, void *context, double value, struct stamp *stamp) {
    double open = *(const double *)context;
    struct mark mark = {MARK_VALUE, .number = value};
    struct default_rule rule = WALL_RULE;
    rule.subject = open == 0 ? "any value but 0" : "any value but -1";
    if (value != open && (value != 1 || open != 0) && !reader_find_line(reader, &mark))
        reader_warn(reader,
                    "the values are not just 0 and 1, so %s was taken as a wall; if they are "
                    "terrains or costs, give the map a legend",
                    rule.subject);
    struct tile_type type;
    return classify_mark(reader, mark, value == open ? (struct default_rule){0} : rule, &type) &&
           stamp_add_tile(reader, stamp, type);
}

static bool read_row(struct reader *reader, const struct csv *csv, struct text line, int32_t y) {
    int32_t x = 0, width = reader->current.map->tiles.bounds.width;
    for (struct text cell; x < width && next_cell(csv, &line, &cell); x++) {
        double number;
        if (!cell.length)
            continue;
        if (!cell_to_number(cell, &number))
            return READER_FAIL(reader, "\"%.*s\" in column %d is not a number", QUOTED(cell),
                               x + 1);
        if (!raster_cell(reader, (struct point){x, y}, number))
            return false;
    }
    return x == width ||
           READER_FAIL(reader, "the row is %d wide, but the widest row is %d", x, width);
}

bool csv_map_read(struct reader *reader, struct text text) {
    struct csv csv = csv_of(text);
    struct rect bounds = measure(csv);
    double open = has_minus_one(csv) ? -1 : 0;
    if (!reader_set_bounds(reader, bounds) || !raster_start_grid(reader, NULL, stamp_value, &open))
        return false;
    struct text line;
    for (int32_t y = 0; y < bounds.height && lines_next(&csv.lines, &line); y++) {
        if (!read_row(reader, &csv, line, y)) {
            problem_locate(reader->problem, "line %zu", csv.lines.number);
            return false;
        }
    }
    return raster_finish(reader);
}

// Its first row that isn't blank has several cells, and only numbers in them.
bool csv_map_is_likely(struct text text) {
    struct csv csv = csv_of(text);
    struct text line, cell;
    size_t cells = 0, numbers = 0;
    while (!numbers && lines_next(&csv.lines, &line)) {
        for (double number; next_cell(&csv, &line, &cell); cells++) {
            if (cell.length && !cell_to_number(cell, &number))
                return false;
            numbers += cell.length > 0;
        }
    }
    return numbers && cells > 1;
}
