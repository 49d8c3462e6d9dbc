wend_module(wend_keys SOURCES key_file.c LINKS wend_text)
