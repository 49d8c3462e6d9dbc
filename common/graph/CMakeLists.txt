wend_module(wend_graph
    SOURCES chunk.c graph.c grid_diff.c layer.c region_scan.c regions.c segments.c
    LINKS wend_cache wend_grid)
