// Text maps: a row of letters on each line, after an optional Moving AI header.
#include "common/formats/fence_raster.h"
#include "common/formats/letters.h"
#include "common/formats/reader.h"

static const char HEADER_KEYS[] = "type width height origin map";

static bool read_numbers(struct text key, struct text rest, int32_t *first, int32_t *second,
                         struct problem *problem) {
    struct text given = text_trim(rest);
    if (text_to_int32(text_cut_word(&rest), first) &&
        (second ? text_to_int32(text_cut_word(&rest), second) : *first > 0) && !rest.length)
        return true;
    return FAIL(problem, PROBLEM_INVALID, "%.*s must be %s, not \"%.*s\"", QUOTED(key),
                second ? "two whole numbers" : "a whole number above 0", QUOTED(given));
}

// Leaves `lines` before the first row.
static bool read_header(struct lines *lines, struct rect *bounds, struct problem *problem) {
    struct text line;
    for (struct lines ahead = *lines; lines_next(&ahead, &line);) {
        struct text key = text_cut_word(&line);
        if (!text_is_among(key, HEADER_KEYS))
            break;
        *lines = ahead;
        if (text_is_like(key, "map"))
            break;
        if (text_is_like(key, "width") && !read_numbers(key, line, &bounds->width, NULL, problem))
            return false;
        if (text_is_like(key, "height") && !read_numbers(key, line, &bounds->height, NULL, problem))
            return false;
        if (text_is_like(key, "origin") &&
            !read_numbers(key, line, &bounds->x, &bounds->y, problem))
            return false;
    }
    return true;
}

// Takes from the rows what the header left out, and holds them to its height.
static bool measure(struct lines lines, struct rect *bounds, struct problem *problem) {
    int32_t rows = 0;
    for (struct text line; lines_next(&lines, &line); rows++)
        if (!bounds->width)
            bounds->width = (int32_t)text_trim(line).length;
    if (!rows)
        return FAIL(problem, PROBLEM_INVALID, "has no rows of tiles");
    if (bounds->height && bounds->height != rows)
        return FAIL(problem, PROBLEM_INVALID, "the header's height is %d, but %d rows follow",
                    bounds->height, rows);
    bounds->height = rows;
    return true;
}

static bool at_line(const struct lines *lines, struct problem *problem) {
    problem_locate(problem, "line %zu", lines->number);
    return false;
}

// The standard letters and the legend's.
static bool choose_letters(struct reader *reader, struct letters *letters) {
    struct terrain_table *terrains = &reader->current.map->tiles.terrains;
    letters_init(letters, terrains);
    for (size_t i = 0; i < reader->current.lines.count; i++) {
        const struct legend_line *line = reader->current.lines.items[i];
        uint8_t tile;
        if (line->kind != MARK_LETTER)
            continue;
        if (!tile_of_type(&line->type, terrains, &tile, reader->problem))
            return false;
        letters->tiles[(uint8_t)line->name[0]] = tile;
        reader_use_line(reader, line);
    }
    return true;
}

bool text_map_read(struct reader *reader, struct text text) {
    struct problem *problem = reader->problem;
    struct lines lines = lines_of(text);
    struct letters letters;
    struct rect bounds = {0};
    if (!read_header(&lines, &bounds, problem))
        return at_line(&lines, problem);
    if (!measure(lines, &bounds, problem) || !choose_letters(reader, &letters) ||
        !reader_set_bounds(reader, bounds))
        return false;
    struct tiles *tiles = &reader->current.map->tiles;
    crossing_set fences[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < reader->current.lines.count; i++) {
        const struct legend_line *letter = reader->current.lines.items[i];
        if (letter->kind == MARK_LETTER)
            fences[(uint8_t)letter->name[0]] = letter->type.fences;
    }
    struct text line;
    for (int32_t row = 0; lines_next(&lines, &line); row++) {
        line = text_trim(line);
        if (!letters_read_row(&letters, line.start, line.length, tiles, row, problem))
            return at_line(&lines, problem);
        for (size_t x = 0; x < line.length; x++) {
            crossing_set own = fences[(uint8_t)line.start[x]];
            if (own && !fence_raster_add(reader, (size_t)row * line.length + x, own))
                return false;
        }
    }
    return reader_finish_map(reader);
}

// It has a header that gives a size, or nine in ten of its characters are a map's letters.
bool text_map_is_likely(struct reader *reader, struct text text) {
    struct lines lines = lines_of(text);
    struct letters letters;
    struct rect bounds = {0};
    if (read_header(&lines, &bounds, reader->problem) && bounds.width && bounds.height)
        return true;
    if (!choose_letters(reader, &letters))
        return true; // reading it will tell why
    size_t known = 0, all = 0;
    for (struct text line; lines_next(&lines, &line); all += line.length) {
        line = text_trim(line);
        for (size_t i = 0; i < line.length; i++)
            known += letters.tiles[(uint8_t)line.start[i]] >= 0;
    }
    return known * 10 > all * 9;
}
