wend_module(wend_blocks SOURCES block_index.c block_search.c LINKS wend_index)
wend_kernels(wend_blocks kernels.c)
