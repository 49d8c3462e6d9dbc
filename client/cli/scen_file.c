#include "client/cli/scen_file.h"

#include <ctype.h>

#include "client/cli/output.h"
#include "common/formats/text.h"

// What follows the map's name.
enum { WIDTH, HEIGHT, START_X, START_Y, GOAL_X, GOAL_Y, LENGTH, FIELD_COUNT };

static const char *const FIELD_NAMES[FIELD_COUNT] = {
    "map width", "map height", "start x", "start y", "goal x", "goal y", "length"};

// Fields are taken from the end of a line, since a map's name may have spaces.
static struct text cut_last_word(struct text *line) {
    *line = text_trim(*line);
    size_t end = line->length;
    while (line->length > 0 && !isspace((unsigned char)line->start[line->length - 1]))
        line->length--;
    return (struct text){line->start + line->length, end - line->length};
}

static bool read_trip(struct text line, struct trip *trip, struct point *map_size,
                      struct problem *problem) {
    struct text words[FIELD_COUNT];
    for (int i = FIELD_COUNT - 1; i >= 0; i--)
        words[i] = cut_last_word(&line);
    cut_last_word(&line); // the map's name, or its end
    if (text_trim(line).length == 0)
        return FAIL(problem, PROBLEM_INVALID,
                    "expected 9 fields between tabs or spaces: bucket, map, width, height, "
                    "start x, start y, goal x, goal y, length");
    int32_t numbers[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        if (!text_to_int32(words[i], &numbers[i]))
            return FAIL(problem, PROBLEM_INVALID, "the %s '%.*s' is not a whole number",
                        FIELD_NAMES[i], QUOTED(words[i]));
    if (!text_to_number(words[LENGTH], &trip->length) || trip->length < 0)
        return FAIL(problem, PROBLEM_INVALID, "the length '%.*s' is not a number like 12.41",
                    QUOTED(words[LENGTH]));
    *map_size = (struct point){numbers[WIDTH], numbers[HEIGHT]};
    trip->from = (struct point){numbers[START_X], numbers[START_Y]};
    trip->to = (struct point){numbers[GOAL_X], numbers[GOAL_Y]};
    return true;
}

static bool check_end(struct point end, struct rect bounds, struct problem *problem) {
    return rect_contains(bounds, end) ||
           FAIL(problem, PROBLEM_INVALID, "%d,%d is outside the map, which is %dx%d", end.x, end.y,
                bounds.width, bounds.height);
}

static bool is_heading(struct text line) {
    double version;
    return text_is_among(text_cut_word(&line), "version") &&
           text_to_number(text_trim(line), &version) && version == 1;
}

static bool read_trips(const char *path, struct text text, struct rect bounds, struct trips *trips,
                       struct problem *problem) {
    struct point size = {bounds.width, bounds.height}, other_size = size;
    struct lines lines = lines_of(text);
    size_t before = trips->count;
    for (struct text line; lines_next(&lines, &line);) {
        if (is_heading(line))
            continue;
        struct trip trip = {.line = lines.number};
        struct point stated;
        if (!read_trip(line, &trip, &stated, problem) || !check_end(trip.from, bounds, problem) ||
            !check_end(trip.to, bounds, problem)) {
            problem_locate(problem, "%s: line %zu", path, lines.number);
            return false;
        }
        if (!ARRAY_PUSH(trips, trip))
            return FAIL_NO_MEMORY(problem);
        other_size = point_equal(stated, size) ? other_size : stated;
    }
    if (!point_equal(other_size, size))
        output_warning("%s is for a map of %dx%d, but this one is %dx%d", path, other_size.x,
                       other_size.y, size.x, size.y);
    return trips->count > before || FAIL(problem, PROBLEM_INVALID, "%s: holds no trip", path);
}

bool scen_file_read(const char *path, struct rect bounds, struct trips *trips,
                    struct problem *problem) {
    struct file file;
    if (!file_read(path, MAX_SCEN_FILE_BYTES, &file, problem))
        return false;
    bool read = read_trips(path, file.text, bounds, trips, problem);
    file_free(&file);
    return read;
}
