# With the reader of an image's tiles, this is all that a client needs of maps.
wend_module(wend_grid
    SOURCES edit.c grid.c profile.c terrain.c tiles.c walk.c ../map/image_header.c
    LINKS wend_base)
