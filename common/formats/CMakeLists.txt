# libwend reads rows of letters too, so this part needs no other library.
wend_module(wend_letters SOURCES letters.c LINKS wend_grid)

wend_module(wend_text SOURCES text.c LINKS wend_base)

wend_module(wend_formats SOURCES map_file.c notes.c text_map.c LINKS wend_letters wend_text)
