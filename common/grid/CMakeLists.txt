# The reader of an image's tiles is here, since it needs nothing of search.
wend_module(wend_grid
    SOURCES composite.c edit.c extra_costs.c fences.c grid.c grid_diff.c links.c map_passages.c
            objects.c painter.c passage_builder.c patch.c profile.c terrain.c tiles.c transfer.c
            walk.c ../map/image_header.c
    LINKS wend_base)
