wend_module(wend_frames SOURCES frames.c LINKS wend_wire)
wend_module(wend_zeromq SOURCES zeromq/ipc.c zeromq/listen.c zeromq/peer_table.c zeromq/zeromq.c
            LINKS wend_frames wend_keys wend_settings PkgConfig::ZMQ)
