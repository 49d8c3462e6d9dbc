wend_module(wend_wire
            SOURCES codecs.c endpoint.c field_set.c fields.c frame.c pack.c query_file.c world_file.c
            LINKS wend_grid PkgConfig::MSGPACK)
wend_module(wend_wire_json SOURCES json.c LINKS wend_wire PkgConfig::JANSSON)
wend_module(wend_wire_flags SOURCES flags.c LINKS wend_wire wend_flags)
