wend_module(wend_flags
            SOURCES answer.c edit.c file.c flag_map.c query.c route.c rules.c
            LINKS wend_base)
