// Numbers in text files.
#include <math.h>

#include "common/base/array.h"
#include "common/formats/text.h"
#include "tests/support/testing.h"

static void a_decimal_is_read_to_the_nearest_double(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double value;
    } CASES[] = {{"+7", 7},      {"-2.5", -2.5}, {".5", 0.5},
                 {"5.", 5},      {"1E3", 1000},  {"0.30000000000000004", 0.30000000000000004},
                 {"1e-400", 0.0}};
    double number;
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_true(text_to_number(text_of(CASES[i].text), &number) && number == CASES[i].value);
    assert_true(text_to_number(text_of("-0"), &number) && !signbit(number));
    assert_true(text_to_number((struct text){"1234", 2}, &number) && number == 12);
}

static void nothing_else_is_a_number(void **state) {
    (void)state;
    static const char *const CASES[] = {"",    ".",   "-",     " 1", "1 ",  "0x10",
                                        "inf", "nan", "1e999", "1e", "1,5", "1-1"};
    double number;
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_false(text_to_number(text_of(CASES[i]), &number));
    assert_false(text_to_number((struct text){"1\0", 2}, &number));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_decimal_is_read_to_the_nearest_double),
        cmocka_unit_test(nothing_else_is_a_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
