wend_module(wend_world SOURCES query_setup.c world.c LINKS wend_map)
