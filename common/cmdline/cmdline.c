// getopt_long() does the parsing, by way of argp_parse(), which is glibc's reentrant form of it.
// The embedded service reads flags inside a game's process, whose own getopt state must stay as it
// is.
#include "common/cmdline/cmdline.h"

#include <argp.h>
#include <assert.h>
#include <errno.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/text.h"

enum {
    KEY_HELP = 'h',
    KEY_FIRST_ROW = 0x100, // past every letter, so that a flag has no short form
};

struct parser {
    const char *program;
    const struct option_row *table;
    const struct option_row *operand; // the next to be filled, or the table's end
    int word;                         // the index in argv of the one that is being parsed
    enum cmdline_outcome outcome;
    struct problem *problem;
};

bool option_read_switch(const struct option_row *option, const char *text,
                        struct problem *problem) {
    *(bool *)option->value = true;
    return !text || FAIL(problem, PROBLEM_INVALID, "takes no value");
}

static bool is_flag(const struct option_row *row) {
    return row->name && row->name[0] == '-';
}

// The first operand at or after a row, or the table's end.
static const struct option_row *next_operand(const struct option_row *row) {
    while (row->help && (!row->name || is_flag(row)))
        row++;
    return row;
}

static bool take(struct parser *parser, const struct option_row *row, const char *text) {
    if (row->given)
        *row->given = true;
    if (row->read(row, text, parser->problem))
        return true;
    problem_locate(parser->problem, "%s", row->name);
    return false;
}

static bool take_operand(struct parser *parser, const char *word) {
    const struct option_row *row = parser->operand;
    if (!row->name)
        return FAIL(parser->problem, PROBLEM_INVALID, "unexpected '%s'; see %s --help", word,
                    parser->program);
    if (!strstr(row->name, "..."))
        parser->operand = next_operand(row + 1);
    return take(parser, row, word);
}

// getopt_long() takes any abbreviation that is unambiguous, which the next new flag could break.
static bool is_spelt_out(const struct option_row *row, const char *word) {
    return is_flag(row) && text_is(word, strcspn(word, "="), row->name);
}

// For a word that is either no flag, or one that lacks its value.
static bool refuse_flag(struct parser *parser, const char *word) {
    for (const struct option_row *row = parser->table; row->help; row++)
        if (is_spelt_out(row, word) && row->placeholder)
            return FAIL(parser->problem, PROBLEM_INVALID, "%s needs a value: %s", word,
                        row->placeholder);
    return FAIL(parser->problem, PROBLEM_UNSUPPORTED, "there is no flag %s; see %s --help", word,
                parser->program);
}

static bool take_flag(struct parser *parser, const struct option_row *row, const char *word,
                      const char *value) {
    bool value_is_next_flag = value && !strchr(word, '=') && strncmp(value, "--", 2) == 0;
    if (!is_spelt_out(row, word) || value_is_next_flag)
        return refuse_flag(parser, word);
    return take(parser, row, value);
}

static error_t on_key(int key, char *value, struct argp_state *state) {
    struct parser *parser = state->input;
    const char *word = state->argv[parser->word];
    bool goes_on = false;
    if (key == ARGP_KEY_ARG)
        goes_on = take_operand(parser, value);
    else if (key >= '0' && key <= '9')
        goes_on = take_operand(parser, word);
    else if (key >= KEY_FIRST_ROW && key < ARGP_KEY_END)
        goes_on = take_flag(parser, &parser->table[key - KEY_FIRST_ROW], word, value);
    else if (key != KEY_HELP)
        return ARGP_ERR_UNKNOWN;
    else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        parser->outcome = CMDLINE_WANTS_HELP;
    else
        refuse_flag(parser, word);
    parser->word = state->next;
    return goes_on ? 0 : ECANCELED;
}

// The caller frees it. NULL when memory is short.
static struct argp_option *describe_flags(const struct option_row *table) {
    size_t rows = 0;
    while (table[rows].help)
        rows++;
    struct argp_option *options = calloc(rows + 12, sizeof *options), *end = options;
    if (!options)
        return NULL;
    *end++ = (struct argp_option){.name = "help", .key = KEY_HELP};
    // To getopt, "-3,4" is the flag -3 with the value ",4".
    for (int digit = '0'; digit <= '9'; digit++)
        *end++ = (struct argp_option){.key = digit, .arg = "", .flags = OPTION_ARG_OPTIONAL};
    for (size_t i = 0; i < rows; i++) {
        if (!is_flag(&table[i]) || !table[i].read)
            continue;
        assert(table[i].name[1] == '-');
        *end++ = (struct argp_option){.name = table[i].name + 2,
                                      .key = KEY_FIRST_ROW + (int)i,
                                      .arg = "",
                                      .flags = table[i].placeholder ? 0 : OPTION_ARG_OPTIONAL};
    }
    return options;
}

static bool parse(struct parser *parser, size_t count, char *const *words) {
    struct argp_option *options = describe_flags(parser->table);
    char **argv = calloc(count + 2, sizeof *argv);
    error_t error = ENOMEM;
    if (options && argv) {
        argv[0] = (char *)parser->program;
        for (size_t i = 0; i < count; i++)
            argv[i + 1] = words[i];
        error = argp_parse(&(struct argp){.options = options, .parser = on_key}, (int)count + 1,
                           argv, ARGP_IN_ORDER | ARGP_SILENT, NULL, parser);
    }
    if (error == EINVAL)
        refuse_flag(parser, argv[parser->word]);
    else if (error == ENOMEM)
        (void)FAIL_NO_MEMORY(parser->problem);
    free(argv);
    free(options);
    return !error;
}

enum cmdline_outcome cmdline_read(const char *program, const struct option_row *table, size_t count,
                                  char *const *words, struct problem *problem) {
    struct parser parser = {program, table, next_operand(table), 1, CMDLINE_REFUSED, problem};
    if (!parse(&parser, count, words))
        return parser.outcome;
    const char *unfilled = parser.operand->name;
    if (!unfilled || unfilled[0] == '[')
        return CMDLINE_READ;
    problem_set(problem, PROBLEM_INVALID, "%s is missing; see %s --help", unfilled, program);
    return CMDLINE_REFUSED;
}

void cmdline_print_operands(FILE *out, const struct option_row *table) {
    for (const struct option_row *row = next_operand(table); row->name; row = next_operand(row + 1))
        fprintf(out, " %s", row->name);
}

static void print_row(FILE *out, const struct option_row *row, int column, int width) {
    char help[1024];
    snprintf(help, sizeof help, row->initial ? "%s Default: %s." : "%s", row->help, row->initial);
    int at = fprintf(out, "  %s", row->name);
    if (is_flag(row) && row->placeholder)
        at += fprintf(out, " %s", row->placeholder);
    // help2man tells a flag from its help by two spaces or a new line.
    for (const char *word = help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (word == help ? at + 2 > column : at + 1 + length > width) {
            fputc('\n', out);
            at = 0;
        }
        at += fprintf(out, "%*s%.*s", MAX(column - at, 1), "", length, word);
        word += length;
    }
    fputc('\n', out);
}

void cmdline_print_help(FILE *out, const struct option_row *table, int column, int width) {
    for (const struct option_row *row = table; row->help; row++)
        if (row->name)
            print_row(out, row, column, width);
        else
            fprintf(out, "%s%s:\n", row == table ? "" : "\n", row->help);
}
