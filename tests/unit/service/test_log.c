#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "service/log.h"
#include "tests/support/testing.h"

struct heard {
    int count;
    enum log_level level;
    char line[2048];
};

static void hear(void *context, enum log_level level, const char *line) {
    struct heard *heard = context;
    heard->count++;
    heard->level = level;
    snprintf(heard->line, sizeof heard->line, "%s", line);
}

static void events_below_the_level_are_dropped(void **state) {
    (void)state;
    struct heard heard = {0};
    struct log *log = log_new(LOG_WARNING, hear, &heard);
    log_write(log, LOG_INFO, "quiet");
    log_unlimited(log, LOG_DEBUG, "quiet");
    log_write(NULL, LOG_ERROR, "nowhere");
    assert_int_equal(heard.count, 0);
    log_write(log, LOG_WARNING, "loud %d", 7);
    assert_int_equal(heard.level, LOG_WARNING);
    assert_string_equal(heard.line, "loud 7");
    log_free(log);
}

static void an_event_is_one_line_of_text(void **state) {
    (void)state;
    struct heard heard = {0};
    struct log *log = log_new(LOG_INFO, hear, &heard);
    log_write(log, LOG_INFO, "map %s", "a\nerror \x1b[2J%n \xff caf\xc3\xa9");
    assert_string_equal(heard.line, "map a?error ?[2J%n ? caf\xc3\xa9");
    log_write(log, LOG_INFO, "%1022s%s", "", "\xc3\xa9 and more"); // cut inside a character
    assert_string_equal(heard.line + 1022, "?");
    log_free(log);
}

static void flood(struct log *log) {
    log_write(log, LOG_INFO, "flood");
}

static void a_flood_is_counted_and_silences_nothing_else(void **state) {
    (void)state;
    struct heard heard = {0};
    struct log *log = log_new(LOG_INFO, hear, &heard);
    int sent = 0;
    for (; heard.count == sent; sent++)
        flood(log);
    int burst = heard.count;
    assert_in_range(burst, LOG_BURST, 2 * LOG_BURST);
    log_write(log, LOG_INFO, "another kind");
    for (int i = 0; i < 100; i++)
        log_unlimited(log, LOG_INFO, "a map");
    assert_int_equal(heard.count, burst + 101);

    for (; heard.count == burst + 101; sent++) {
        usleep(20000);
        flood(log);
    }
    char expected[64];
    snprintf(expected, sizeof expected, "flood (%d more like this left out)", sent - burst - 1);
    assert_string_equal(heard.line, expected);
    log_free(log);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_below_the_level_are_dropped),
        cmocka_unit_test(an_event_is_one_line_of_text),
        cmocka_unit_test(a_flood_is_counted_and_silences_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
