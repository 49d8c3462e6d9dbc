wend_test(ring SOURCES ring.c LINKS wend_ring Threads::Threads LABELS threads)
wend_test(ring_poll_clock SOURCES poll_clock.c)
wend_test(ring_client_side SOURCES client_side.c LINKS wend_client_transport)
wend_test(ring_service_side SOURCES service_side.c LINKS wend_rings)
