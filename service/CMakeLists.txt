wend_module(wend_settings SOURCES log.c settings.c LINKS wend_grid)
add_subdirectory(maps)
