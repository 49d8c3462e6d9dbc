wend_module(test_yard SOURCES model.c yard.c LINKS wend_search PkgConfig::CMOCKA)

wend_test(search_routes SOURCES routes.c LINKS test_yard)
