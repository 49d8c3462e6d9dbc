wend_module(wend_index SOURCES index.c landmarks.c link_heuristic.c LINKS wend_graph)
