wend_module(wend_frames SOURCES frames.c LINKS wend_wire)
wend_module(wend_ipc SOURCES ipc.c LINKS wend_base)
wend_module(wend_zeromq SOURCES zeromq/listen.c zeromq/peer_table.c zeromq/zeromq.c
            LINKS wend_frames wend_ipc wend_keys wend_settings PkgConfig::ZMQ)
wend_module(wend_rings SOURCES rings/ring_listener.c rings/rings.c
            LINKS wend_frames wend_host wend_ipc wend_ring)
