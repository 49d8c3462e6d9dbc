wend_module(wend_cmdline SOURCES cmdline.c LINKS wend_base)
