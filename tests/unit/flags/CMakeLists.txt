wend_test(flags_rules SOURCES rules.c LINKS wend_flags)
wend_test(flags_seeded SOURCES seeded.c reference.c LINKS wend_flags)
wend_test(flags_storage SOURCES storage.c LINKS wend_flags test_scratch)
