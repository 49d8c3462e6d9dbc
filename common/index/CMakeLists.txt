wend_module(wend_index SOURCES index.c landmarks.c LINKS wend_graph)
