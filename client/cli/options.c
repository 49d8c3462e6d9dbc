#include "client/cli/options.h"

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

static void print_help(const struct command *command, const struct option_row *table) {
    enum { HELP_COLUMN = 26, HELP_WIDTH = 80 };
    printf("Usage: wend %s", command->name);
    cmdline_print_operands(stdout, table);
    printf(" [OPTIONS]\n%s.\n\n", command->summary);
    cmdline_print_help(stdout, table, HELP_COLUMN, HELP_WIDTH);
    if (command->examples)
        printf("\nExamples:\n%s", command->examples);
}

bool options_read(const struct arguments *arguments, const struct option_row *table,
                  struct problem *problem) {
    char program[32];
    snprintf(program, sizeof program, "wend %s", arguments->command->name);
    enum cmdline_outcome outcome =
        cmdline_read(program, table, (size_t)arguments->count, arguments->words, problem);
    if (outcome == CMDLINE_WANTS_HELP) {
        print_help(arguments->command, table);
        exit(EXIT_DONE);
    }
    return outcome == CMDLINE_READ;
}
