#include "service/http/address.h"
#include "tests/support/testing.h"

static void addresses_are_a_host_and_a_port(void **state) {
    (void)state;
    static const struct {
        const char *text, *host;
        int port;
    } GOOD[] = {{"127.0.0.1:80", "127.0.0.1", 80},
                {"localhost:0", "localhost", 0},
                {"[::1]:65535", "::1", 65535},
                {"*:7800", "0.0.0.0", 7800},
                {":7800", "0.0.0.0", 7800}};
    static const char *const BAD[] = {
        "7800",   "a:",      "a:65536", "a:-1",         "a:80x",
        "::1:80", "[::1:80", "[::1]",   "http://a:80/", "a:99999999999999999999"};
    struct address address;
    struct problem problem;
    for (size_t i = 0; i < COUNT_OF(GOOD); i++) {
        assert_true(address_parse(GOOD[i].text, &address, &problem));
        assert_string_equal(address.host, GOOD[i].host);
        assert_int_equal(address.port, GOOD[i].port);
    }
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        assert_false(address_parse(BAD[i], &address, &problem));
}

static void only_names_that_no_stranger_controls_are_our_own(void **state) {
    (void)state;
    static const struct {
        const char *header;
        bool on_loopback, beyond;
    } CASES[] = {
        {"localhost", true, true},
        {"LOCALHOST:9000", true, true},
        {"127.0.0.2:7800", true, true},
        {"[::1]:7800", true, true},
        {"proxy.example", true, true},
        {"node.example:7800", false, true},
        {"192.0.2.1:7800", false, true},
        {"[2001:db8::1]", false, true},
        {"other.example:7800", false, false},
        {"localhost.other.example", false, false},
        {"127.0.0.1.other.example", false, false},
        {"localhost:80@other.example", false, false},
        {"[::1", false, false},
        {"", false, false},
    };
    struct address loopback = {"127.0.0.1", 7800, true}, beyond = {"node.example", 7800, false};
    struct texts names = {(char *[]){"proxy.example"}, 1, 1};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_int_equal(address_is_own_host(&loopback, &names, CASES[i].header),
                         CASES[i].on_loopback);
        assert_int_equal(address_is_own_host(&beyond, &names, CASES[i].header), CASES[i].beyond);
    }
}

static void an_origin_must_match_in_host_and_port(void **state) {
    (void)state;
    assert_true(is_same_origin("http://localhost:7800", "localhost:7800"));
    assert_true(is_same_origin("https://proxy.example", "Proxy.example"));
    assert_false(is_same_origin("http://localhost:3000", "localhost:7800"));
    assert_false(is_same_origin("http://localhost.other.example", "localhost"));
    assert_false(is_same_origin("null", "localhost"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_a_host_and_a_port),
        cmocka_unit_test(only_names_that_no_stranger_controls_are_our_own),
        cmocka_unit_test(an_origin_must_match_in_host_and_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
