wend_module(wend_maps SOURCES cache.c catalog.c compiler.c loading.c served_map.c map_table.c uploads.c
            LINKS wend_settings wend_flags wend_formats wend_search)
