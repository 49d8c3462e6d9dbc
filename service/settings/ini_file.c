// inih splits the lines. It is fed one at a time, since left to itself it would cut long lines and
// headings short without a word, join an indented line to the one before, and ignore quotes.
#include "service/settings/ini_file.h"

#include <ini.h>
#include <string.h>

#include "common/formats/text.h"

enum { MAX_FILE_BYTES = 1 << 20 };

// Between double quotes these pass through inih as control characters, which no line may hold.
static const char SPECIALS[] = "=:;#", STAND_INS[] = "\1\2\3\4";

struct parse {
    struct lines lines;
    struct ini_entries *entries;
    struct problem *problem;
    bool failed;
    bool awaits_entry; // inih has a line, and has not called back with it
};

static void swap_letter(char *letter, const char *from, const char *to) {
    const char *found = strchr(from, *letter);
    if (found)
        *letter = to[found - from];
}

static void hide_quoted(char *line) {
    for (char *open, *close; (open = strchr(line, '"')) && (close = strchr(open + 1, '"'));) {
        while (++open < close)
            swap_letter(open, SPECIALS, STAND_INS);
        line = close + 1;
    }
}

static char *copy_revealed(struct text text) {
    char *copy = strndup(text.start, text.length);
    for (char *letter = copy; letter && *letter; letter++)
        swap_letter(letter, STAND_INS, SPECIALS);
    return copy;
}

static bool add_entry(struct parse *parse, struct text key, const struct text *value) {
    struct ini_entry entry = {parse->lines.number, copy_revealed(key),
                              value ? copy_revealed(*value) : NULL};
    if (entry.key && (entry.value || !value) && ARRAY_PUSH(parse->entries, entry))
        return true;
    free(entry.key);
    free(entry.value);
    return FAIL_NO_MEMORY(parse->problem);
}

static bool is_comment(struct text text) {
    return text.length && (text.start[0] == ';' || text.start[0] == '#');
}

// Up to a ';' or '#' that follows white space.
static struct text without_comment(struct text text) {
    for (size_t i = 1; i < text.length; i++)
        if ((text.start[i - 1] == ' ' || text.start[i - 1] == '\t') &&
            is_comment(text_after(text, i)))
            text.length = i;
    return text_trim(text);
}

static bool add_heading(struct parse *parse, struct text line) {
    line = without_comment(line);
    if (line.start[line.length - 1] != ']')
        return FAIL(parse->problem, PROBLEM_INVALID, "a heading must end with ']'");
    return add_entry(parse, text_trim((struct text){line.start + 1, line.length - 2}), NULL);
}

// Leaves `buffer` empty unless the line is for inih.
static bool prepare_line(struct parse *parse, struct text line, char *buffer, size_t size) {
    buffer[0] = '\0';
    if (is_comment(line))
        return true;
    for (size_t i = 0; i < line.length; i++)
        if ((uint8_t)line.start[i] < ' ' && line.start[i] != '\t')
            return FAIL(parse->problem, PROBLEM_INVALID, "holds a control character");
    if (line.start[0] == '[')
        return add_heading(parse, line);
    size_t limit = size - 3; // inih keeps room for CR, LF and a terminator
    if (line.length > limit)
        return FAIL(parse->problem, PROBLEM_TOO_LARGE,
                    "has %zu bytes, and the limit is %zu; a list may take several lines",
                    line.length, limit);
    memcpy(buffer, line.start, line.length);
    buffer[line.length] = '\0';
    hide_quoted(buffer);
    parse->awaits_entry = true;
    return true;
}

static char *give_line(char *buffer, int size, void *context) {
    struct parse *parse = context;
    struct text line;
    if (parse->awaits_entry) {
        problem_set(parse->problem, PROBLEM_INVALID,
                    "is not NAME = VALUE, a [heading] or a comment; ';' in a name needs quotes");
        parse->failed = true;
    }
    if (parse->failed || !lines_next(&parse->lines, &line))
        return NULL;
    parse->failed = !prepare_line(parse, text_trim(line), buffer, (size_t)size);
    return buffer;
}

static int take_entry(void *context, const char *section, const char *key, const char *given) {
    (void)section;
    struct parse *parse = context;
    struct text value = without_comment(text_of(given));
    if (value.length > 1 && value.start[0] == '"' && value.start[value.length - 1] == '"')
        value = (struct text){value.start + 1, value.length - 2};
    parse->awaits_entry = false;
    parse->failed = !add_entry(parse, text_of(key), &value);
    return true;
}

bool ini_file_read(const char *path, struct ini_entries *entries, struct problem *problem) {
    struct file file;
    if (!file_read(path, MAX_FILE_BYTES, &file, problem))
        return false;
    struct parse parse = {.lines = lines_of(file.text), .entries = entries, .problem = problem};
    bool ok =
        (ini_parse_stream(give_line, &parse, take_entry, &parse) >= 0 || FAIL_NO_MEMORY(problem)) &&
        !parse.failed;
    if (!ok)
        problem_locate(problem, "%s: line %zu", path, parse.lines.number);
    file_free(&file);
    return ok;
}

void ini_entries_free(struct ini_entries *entries) {
    for (size_t i = 0; i < entries->count; i++) {
        free(entries->items[i].key);
        free(entries->items[i].value);
    }
    ARRAY_FREE(entries);
}
