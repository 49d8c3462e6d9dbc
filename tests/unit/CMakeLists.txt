add_subdirectory(search)
add_subdirectory(formats)
wend_test(config SOURCES config.c LINKS wend_settings test_scratch)
add_subdirectory(motion)
