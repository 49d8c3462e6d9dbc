wend_module(wend_map SOURCES compile.c layer_cache.c map.c LINKS wend_jumps wend_landmarks)
