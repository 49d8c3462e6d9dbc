#include "tests/support/testing.h"

#include <string.h>

#include "common/keys/key_file.h"
#include "tests/support/scratch.h"

// '#' and '%' are digits of Z85.
#define FIRST "a#%cd01234ABCDE.-:+=^!/*?&<>()0[]{}0@000"
#define SECOND "0000000000000000000000000000000000000001"

static void a_list_reads_however_it_was_saved(void **state) {
    (void)state;
    const char *path = scratch_print(
        "list", "\xEF\xBB\xBF; our games\r\n\r\n  %s\tthe lobby \r\n%s", FIRST, SECOND);
    struct keys keys = {0};
    struct problem problem;
    assert_true(key_file_read_list(path, &keys, &problem));
    assert_int_equal(keys.count, 2);
    assert_string_equal(keys.items[0].text, FIRST);
    assert_string_equal(keys.items[1].text, SECOND);
    ARRAY_FREE(&keys);
}

static void mistakes_are_named_and_never_quoted(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"; nobody\n", "no key"},
        {FIRST "\n" SECOND "\n", "2 keys"},
        {"\n" SECOND "0\n", "line 2"},
        {"000000000000000000000000000000000000000\n", "line 1"},
        {"00000000000000000000~0000000000000000000\n", "line 1"},
        {"00000000000000000000%nSc1000000000000000\n", "line 1"}, // 2 to the 32nd
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct key key;
        struct problem problem;
        assert_false(key_file_read(scratch_print("one", "%s", CASES[i][0]), &key, &problem));
        assert_non_null(strstr(problem.message, CASES[i][1]));
        assert_null(strstr(problem.message, "0000000"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_reads_however_it_was_saved),
        cmocka_unit_test(mistakes_are_named_and_never_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
