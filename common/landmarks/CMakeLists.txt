wend_module(wend_landmarks SOURCES flood.c landmarks.c plan.c sketch.c LINKS wend_layer)
