wend_module(test_search_fixture SOURCES reference.c fixture.c LINKS wend_search PkgConfig::CMOCKA)

wend_test(search_routes SOURCES routes.c LINKS test_search_fixture)
wend_test(search_goals SOURCES goals.c LINKS test_search_fixture)
wend_test(search_cases SOURCES cases.c LINKS test_search_fixture)
wend_test(search_worlds SOURCES worlds.c LINKS test_search_fixture)
wend_test(search_engines SOURCES engines.c LINKS test_search_fixture)
wend_test(search_tables SOURCES tables.c LINKS test_search_fixture)
wend_test(search_threads SOURCES threads.c LINKS test_search_fixture LABELS threads)
