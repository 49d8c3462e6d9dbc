wend_benchmark(tile_search SOURCES search.c LINKS wend_flags)
wend_benchmark(tile_load SOURCES load.c LINKS wend_flags)
wend_benchmark(tile_local SOURCES local.c LINKS wend::wend)
