#include "client/cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/command.h"

size_t parse_integers(const char *text, int32_t *values, size_t most) {
    for (size_t count = 0; count < most;) {
        char *end;
        long long value = strtoll(text, &end, 10);
        if (end == text || value < INT32_MIN || value > INT32_MAX)
            return 0;
        values[count++] = (int32_t)value;
        if (*end != ',')
            return *end ? 0 : count;
        text = end + 1;
    }
    return 0;
}

static bool parse_point(const char *text, struct point *point, struct problem *problem) {
    int32_t values[2];
    if (parse_integers(text, values, 2) != 2)
        return FAIL(problem, PROBLEM_INVALID, "'%s' is not a position like 12,-7", text);
    *point = (struct point){values[0], values[1]};
    return true;
}

bool parse_rect(const char *text, struct rect *rect, struct problem *problem) {
    int32_t values[4] = {0, 0, 1, 1};
    size_t count = parse_integers(text, values, 4);
    if (count != 2 && count != 4)
        return FAIL(problem, PROBLEM_INVALID, "'%s' is neither X,Y nor X,Y,W,H", text);
    *rect = (struct rect){values[0], values[1], values[2], values[3]};
    if (rect_is_empty(*rect))
        return FAIL(problem, PROBLEM_INVALID, "'%s' needs a width and height of 1 or more", text);
    if (rect->x - 1LL + rect->width > INT32_MAX || rect->y - 1LL + rect->height > INT32_MAX)
        return FAIL(problem, PROBLEM_INVALID, "'%s' reaches past the largest coordinate", text);
    return true;
}

bool option_read_switch(const struct option_row *option, const char *text,
                        struct problem *problem) {
    *(bool *)option->value = true;
    return !text || FAIL(problem, PROBLEM_INVALID, "takes no value");
}

bool option_read_text(const struct option_row *option, const char *text, struct problem *problem) {
    *(const char **)option->value = text;
    return *text || FAIL(problem, PROBLEM_INVALID, "is empty");
}

bool option_read_integer(const struct option_row *option, const char *text,
                         struct problem *problem) {
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || errno || (double)value < option->least ||
        (double)value > option->most)
        return FAIL(problem, PROBLEM_INVALID, "'%s' is not a whole number from %.0f to %.0f", text,
                    option->least, option->most);
    *(int64_t *)option->value = value;
    return true;
}

bool option_read_real(const struct option_row *option, const char *text, struct problem *problem) {
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= option->least && value <= option->most))
        return FAIL(problem, PROBLEM_INVALID, "'%s' is not a number from %.10g to %.10g", text,
                    option->least, option->most);
    *(double *)option->value = value;
    return true;
}

bool option_read_choice(const struct option_row *option, const char *text,
                        struct problem *problem) {
    char known[256] = "";
    for (int i = 0; i <= option->most; i++) {
        if (!strcasecmp(text, option->choices[i])) {
            *(int *)option->value = i;
            return true;
        }
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", option->choices[i]);
    }
    return FAIL(problem, PROBLEM_INVALID, "'%s' is not one of %s", text, known);
}

bool option_read_point(const struct option_row *option, const char *text, struct problem *problem) {
    return parse_point(text, option->value, problem);
}

bool option_read_rect(const struct option_row *option, const char *text, struct problem *problem) {
    return parse_rect(text, option->value, problem);
}

bool option_read_points(const struct option_row *option, const char *text,
                        struct problem *problem) {
    struct point point;
    return parse_point(text, &point, problem) &&
           (ARRAY_PUSH((struct points *)option->value, point) || FAIL_NO_MEMORY(problem));
}

bool option_read_rects(const struct option_row *option, const char *text, struct problem *problem) {
    struct rect rect;
    return parse_rect(text, &rect, problem) &&
           (ARRAY_PUSH((struct rects *)option->value, rect) || FAIL_NO_MEMORY(problem));
}

static bool is_flag(const struct option_row *option) {
    return option->name && option->name[0] == '-';
}

// The first operand at or after a row, or the table's end.
static const struct option_row *next_operand(const struct option_row *option) {
    while (option->help && (!option->name || is_flag(option)))
        option++;
    return option;
}

static void print_row(const struct option_row *option) {
    enum { HELP_COLUMN = 26, WIDTH = 80 };
    int column = printf("  %s", option->name);
    if (is_flag(option) && option->placeholder)
        column += printf(" %s", option->placeholder);
    column += printf(" ");
    for (const char *word = option->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", MAX(HELP_COLUMN - column, 1), "", length, word);
        word += length;
    }
    putchar('\n');
}

static void print_help(const struct command *command, const struct option_row *table) {
    printf("Usage: wend %s", command->name);
    for (const struct option_row *row = next_operand(table); row->name; row = next_operand(row + 1))
        printf(" %s", row->name);
    printf(" [OPTIONS]\n%s.\n\n", command->summary);
    for (const struct option_row *row = table; row->help; row++)
        if (row->name)
            print_row(row);
        else
            printf("%s%s:\n", row == table ? "" : "\n", row->help);
    if (command->examples)
        printf("\nExamples:\n%s", command->examples);
}

static bool take(const struct option_row *option, const char *text, struct problem *problem) {
    if (option->given)
        *option->given = true;
    if (option->read(option, text, problem))
        return true;
    problem_locate(problem, "%s", option->name);
    return false;
}

// Takes the flag at words[*at], and its value if that is the next word.
static bool take_flag(const struct arguments *arguments, int *at, const struct option_row *table,
                      struct problem *problem) {
    const char *word = arguments->words[*at];
    size_t length = strcspn(word, "=");
    const struct option_row *flag = table;
    while (flag->help &&
           !(is_flag(flag) && !strncmp(flag->name, word, length) && !flag->name[length]))
        flag++;
    if (!flag->help)
        return FAIL(problem, PROBLEM_INVALID, "unknown option %.*s; see 'wend %s --help'",
                    (int)length, word, arguments->command->name);
    if (word[length] || !flag->placeholder)
        return take(flag, word[length] ? word + length + 1 : NULL, problem);
    if (++*at == arguments->count || !strncmp(arguments->words[*at], "--", 2))
        return FAIL(problem, PROBLEM_INVALID, "%s needs a value: %s", word, flag->placeholder);
    return take(flag, arguments->words[*at], problem);
}

bool options_read(const struct arguments *arguments, const struct option_row *table,
                  struct problem *problem) {
    const struct option_row *operand = next_operand(table);
    bool flags_ended = false;
    for (int at = 0; at < arguments->count; at++) {
        const char *word = arguments->words[at];
        // A negative coordinate is an operand.
        if (flags_ended || word[0] != '-' || isdigit((unsigned char)word[1])) {
            if (!operand->name)
                return FAIL(problem, PROBLEM_INVALID, "unexpected '%s'; see 'wend %s --help'", word,
                            arguments->command->name);
            if (!take(operand, word, problem))
                return false;
            operand = next_operand(operand + 1);
        } else if (!strcmp(word, "--")) {
            flags_ended = true;
        } else if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
            print_help(arguments->command, table);
            exit(EXIT_DONE);
        } else if (!take_flag(arguments, &at, table, problem)) {
            return false;
        }
    }
    if (operand->name && operand->name[0] != '[')
        return FAIL(problem, PROBLEM_INVALID, "%s is missing; see 'wend %s --help'", operand->name,
                    arguments->command->name);
    return true;
}
