wend_module(wend_jumps SOURCES jump_table.c LINKS wend_layer)
