wend_module(wend_jumps SOURCES corner_index.c corner_landmarks.c jump_search.c LINKS wend_index)
wend_kernels(wend_jumps kernels.c scan.c)
