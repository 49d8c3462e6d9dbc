wend_test(log SOURCES test_log.c LINKS wend_settings)
wend_test(settings SOURCES test_settings.c LINKS wend_daemon_flags test_scratch)
wend_test(http_address SOURCES test_http_address.c LINKS wend_http)
wend_test(uploads SOURCES test_uploads.c LINKS wend_maps LABELS threads)
target_link_options(test_uploads PRIVATE LINKER:--wrap=tiles_hash)
wend_test(queue SOURCES test_queue.c LINKS test_service_fixture test_scratch)
target_link_options(test_queue
                    PRIVATE LINKER:--wrap=solver_begin,--wrap=solver_run,--wrap=solver_memory)
wend_test(in_process SOURCES test_in_process.c LINKS test_service_fixture test_scratch LABELS threads)
