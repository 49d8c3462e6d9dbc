wend_module(wend_ring SOURCES handshake.c ring.c LINKS wend_base)
