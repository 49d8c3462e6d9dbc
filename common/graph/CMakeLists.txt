wend_module(wend_graph
    SOURCES chunk.c graph.c layer.c region_graph.c region_scan.c regions.c segments.c
            surcharges.c tile_window.c
    LINKS wend_cache wend_grid)
