wend_test(log SOURCES test_log.c LINKS wend_settings)
wend_test(settings SOURCES test_settings.c LINKS wend_daemon_flags)
wend_test(http_address SOURCES test_http_address.c LINKS wend_http)
wend_test(uploads SOURCES test_uploads.c LINKS wend_maps LABELS threads)
