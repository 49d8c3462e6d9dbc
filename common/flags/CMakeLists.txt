wend_module(wend_flags
            SOURCES answer.c edit.c file.c flag_map.c line.c query.c reach.c route.c step.c
            LINKS wend_base)
