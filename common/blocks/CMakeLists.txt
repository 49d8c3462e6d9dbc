wend_module(wend_blocks SOURCES block_index.c block_search.c block_trace.c link_keys.c LINKS wend_index)
wend_kernels(wend_blocks kernels.c load.c sweep.c)
