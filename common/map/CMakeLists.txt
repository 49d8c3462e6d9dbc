wend_module(wend_map SOURCES compile.c map.c LINKS wend_blocks wend_jumps)
