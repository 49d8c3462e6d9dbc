wend_module(test_results SOURCES results.c LINKS wend::wend PkgConfig::CMOCKA)
wend_module(test_mock SOURCES mock.c LINKS test_results test_scratch wend_wire_json PkgConfig::ZMQ)
wend_module(test_real_service SOURCES real_service.c LINKS test_results test_scratch)
add_dependencies(test_real_service wendd)

wend_test(client_local SOURCES test_local.c LINKS test_results)
wend_test(client_requests SOURCES test_requests.c LINKS test_mock LABELS threads)
wend_test(client_versions SOURCES test_versions.c LINKS test_mock LABELS threads)
wend_test(client_busy SOURCES test_busy.c LINKS test_mock LABELS threads)
wend_test(client_embedded SOURCES test_embedded.c
          LINKS test_results test_scratch wend::embed Threads::Threads LABELS threads)
wend_test(client_ask SOURCES test_ask.c
          LINKS test_results test_scratch wend::embed Threads::Threads LABELS threads)
wend_test(client_tiles SOURCES test_tiles.c
          LINKS test_results test_scratch wend::embed LABELS threads)
wend_test(client_restarts SOURCES test_restarts.c
          LINKS test_real_service PkgConfig::ZMQ LABELS threads)
wend_test(client_lasting SOURCES test_lasting.c LINKS test_real_service LABELS threads)
wend_test(client_objects SOURCES test_objects.c LINKS test_results)
wend_test(client_passages SOURCES test_passages.c LINKS test_real_service LABELS threads)
wend_test(client_saves SOURCES test_saves.c LINKS test_results test_scratch wend_wire)
wend_test(client_transports SOURCES test_transports.c
          LINKS test_real_service wend::embed LABELS threads)
wend_test(client_query_saves SOURCES test_query_saves.c LINKS test_real_service)
add_dependencies(test_client_query_saves wend_cli)
wend_test(client_host SOURCES test_host.c
          LINKS test_real_service wend::embed Threads::Threads LABELS threads)
if(NOT WEND_SANITIZE) # which makes system calls of its own
    wend_test(client_system_calls SOURCES test_system_calls.c
              LINKS test_real_service Threads::Threads)
endif()

set(over_both client_embedded client_host client_lasting client_tiles client_restarts
              client_transports)
if(NOT WEND_SANITIZE) # it is slow under one, and nearly all of that is searching
    list(APPEND over_both client_ask)
endif()
foreach(name ${over_both})
    add_test(NAME ${name}_no_rings COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name}_no_rings PROPERTIES TIMEOUT 300 LABELS threads
                         ENVIRONMENT "${TEST_ENVIRONMENT};WEND_TEST_NO_RINGS=1")
endforeach()

# The guide's code is copied when the build is configured, so that the linters find it too.
set(guide ${PROJECT_SOURCE_DIR}/docs/guide.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${guide})
execute_process(COMMAND sed -n -e "1i #include <wend/wend.h>" -e [[/^```c$/,/^```$/{/^```/!p}]]
                        ${guide}
                OUTPUT_FILE ${CMAKE_CURRENT_BINARY_DIR}/guide_recipes.h COMMAND_ERROR_IS_FATAL ANY)
wend_test(client_guide SOURCES test_guide.c LINKS test_real_service)
target_include_directories(test_client_guide PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(test_client_guide PRIVATE -Wno-missing-prototypes)
add_dependencies(test_client_guide wend_cli)

wend_pytest(client_libraries test_libraries.py)
wend_pytest(client_layers test_layers.py)
add_test(NAME client_game_loop COMMAND game_loop)
set_tests_properties(client_game_loop PROPERTIES TIMEOUT 300)
add_test(NAME client_job_picker COMMAND job_picker)
set_tests_properties(client_job_picker PROPERTIES TIMEOUT 300 PASS_REGULAR_EXPRESSION
                     "wall at 6,1 is built.*wall at 6,3 is refused.*mines 3,3.*mines 11,0.*no ore")
add_test(NAME client_fortress COMMAND fortress)
set_tests_properties(client_fortress PROPERTIES TIMEOUT 300 PASS_REGULAR_EXPRESSION
                     "solid.*solid.*breakable.*blue.* 8000.*red.* 12000.*red.* 16000.*\
4,2 is built.*4,4 is refused.*loaded.* 16000")

wend_test(client_c99 SOURCES use_headers.c LINKS wend::embed_static)
set_target_properties(test_client_c99 PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(test_client_c99 PRIVATE -pedantic-errors)

enable_language(CXX)
wend_test(client_cxx SOURCES use_headers.cpp LINKS wend::embed)
set_target_properties(test_client_cxx PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)
target_compile_options(test_client_cxx PRIVATE -pedantic-errors)

wend_benchmark(client SOURCES ../bench/client.c LINKS wend::embed test_scratch)
