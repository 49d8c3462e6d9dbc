wend_module(test_yard SOURCES model.c yard.c LINKS wend_search PkgConfig::CMOCKA)

wend_test(search_routes SOURCES routes.c LINKS test_yard)
wend_test(search_goals SOURCES goals.c LINKS test_yard)
wend_test(search_cases SOURCES cases.c LINKS test_yard)
wend_test(search_worlds SOURCES worlds.c LINKS test_yard LABELS threads)
