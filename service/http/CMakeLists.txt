pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)

set(page index.html icon.svg style.css address.js api.js areas.js board.js dom.js explain.js
         gestures.js keys.js layers.js live.js main.js marks.js options.js painter.js passages.js
         report.js route.js state.js toolbar.js tools.js trip.js undo.js view.js world.js)
list(TRANSFORM page PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/page/)
add_custom_command(OUTPUT page.c DEPENDS embed_page.cmake ${page} VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -DOUTPUT=page.c
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake)

wend_module(wend_http SOURCES address.c exchange.c http.c metrics.c page.c relay.c viewer.c
            LINKS wend_service wend_wire_json PkgConfig::MICROHTTPD PkgConfig::ZMQ)
