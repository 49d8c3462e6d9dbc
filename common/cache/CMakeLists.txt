wend_module(wend_cache SOURCES table_cache.c LINKS wend_base)
