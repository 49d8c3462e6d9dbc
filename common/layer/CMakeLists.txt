wend_module(wend_layer SOURCES board.c chunk.c layer.c regions.c LINKS wend_grid)
