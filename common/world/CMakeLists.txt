wend_module(wend_world SOURCES cached_composite.c query_setup.c world.c LINKS wend_map)
