wend_module(wend_settings SOURCES log.c settings.c LINKS wend_grid)
add_subdirectory(maps)
add_subdirectory(http)
add_subdirectory(daemon)
