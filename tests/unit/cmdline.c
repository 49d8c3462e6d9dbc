// The parser of both programs' command lines.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/cmdline/cmdline.h"
#include "tests/support/testing.h"

static char said[256];

static bool record(const struct option_row *option, const char *text, struct problem *problem) {
    size_t used = strlen(said);
    snprintf(said + used, sizeof said - used, "%s(%s)", option->name, text ? text : "none");
    return !text || strcmp(text, "bad") != 0 || FAIL(problem, PROBLEM_INVALID, "is bad");
}

static const struct option_row TABLE[] = {
    {.name = "MAP", .help = "a map", .read = record},
    OPTION_HEADING("Flags"),
    {.name = "--rate", .placeholder = "N", .help = "how fast", .initial = "3", .read = record},
    {.name = "--rates", .placeholder = "R,R,R", .help = "several", .read = record},
    {.name = "--json", .help = "print it for other programs", .read = record},
    {.name = "[AT]", .help = "a place", .read = record},
    {0},
};

// What the readers were given, or the complaint, or "help".
static const char *parse(const char *line) {
    static struct problem problem;
    char copy[128], *words[16], *rest;
    size_t count = 0;
    snprintf(copy, sizeof copy, "%s", line);
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        words[count++] = word;
    said[0] = '\0';
    enum cmdline_outcome outcome = cmdline_read("tool", TABLE, count, words, &problem);
    return outcome == CMDLINE_READ ? said : outcome == CMDLINE_REFUSED ? problem.message : "help";
}

static void lines_are_read_or_refused_by_name(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"m --rate 2 -3,-4 --json", "MAP(m)--rate(2)[AT](-3,-4)--json(none)"},
        {"--json -7 --rates=--1 --rate -2", "--json(none)MAP(-7)--rates(--1)--rate(-2)"},
        {"--json=no --rate= -", "--json(no)--rate()MAP(-)"},
        {"-- --json --", "MAP(--json)[AT](--)"},
        {"m -h --nonsense", "help"},
        {"--help", "help"},
        {"", "MAP is missing; see tool --help"},
        {"m a -1", "unexpected '-1'; see tool --help"},
        {"m --rate bad", "--rate: is bad"},
        {"m --rate", "--rate needs a value: N"},
        {"m --rate --json", "--rate needs a value: N"},
        {"m --js", "there is no flag --js; see tool --help"},
        {"m --rat 2", "there is no flag --rat; see tool --help"},
        {"m --hel", "there is no flag --hel; see tool --help"},
        {"m -hx", "there is no flag -hx; see tool --help"},
        {"m -json", "there is no flag -json; see tool --help"},
        {"m --usage", "there is no flag --usage; see tool --help"},
    };
    setenv("POSIXLY_CORRECT", "1", true); // which must not end the flags at the first operand
    optind = 5;
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(parse(CASES[i][0]), CASES[i][1]);
    assert_int_equal(optind, 5);
}

static void the_help_is_wrapped_in_a_column(void **state) {
    (void)state;
    char text[512];
    FILE *out = fmemopen(text, sizeof text, "w");
    cmdline_print_help(out, TABLE, 12, 32);
    fclose(out);
    assert_string_equal(text, "  MAP       a map\n"
                              "\n"
                              "Flags:\n"
                              "  --rate N  how fast Default: 3.\n"
                              "  --rates R,R,R\n"
                              "            several\n"
                              "  --json    print it for other\n"
                              "            programs\n"
                              "  [AT]      a place\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_read_or_refused_by_name),
        cmocka_unit_test(the_help_is_wrapped_in_a_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
