# The reader of an image's tiles is here, since it needs nothing of search.
wend_module(wend_grid
    SOURCES edit.c grid.c profile.c terrain.c tiles.c walk.c ../map/image_header.c
    LINKS wend_base)
