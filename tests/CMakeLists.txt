pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
# Debian's Python modules belong to the system's interpreter, whatever comes first on the PATH.
find_program(WEND_PYTHON python3 HINTS /usr/bin REQUIRED)
set(TEST_ENVIRONMENT WEND_BUILD=${PROJECT_BINARY_DIR} WEND_SANITIZE=${WEND_SANITIZE}
    "TSAN_OPTIONS=halt_on_error=1 suppressions='${CMAKE_CURRENT_SOURCE_DIR}/support/tsan.supp'")

# wend_test(NAME SOURCES file... [LINKS target...] [LABELS label...]): a CMocka program.
# The label "threads" makes CI run it under ThreadSanitizer too.
function(wend_test name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LINKS;LABELS")
    add_executable(test_${name} ${ARG_SOURCES})
    target_link_libraries(test_${name} PRIVATE ${ARG_LINKS} PkgConfig::CMOCKA)
    set_target_properties(test_${name} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 LABELS "${ARG_LABELS}"
                         ENVIRONMENT "${TEST_ENVIRONMENT}")
endfunction()

# wend_pytest(NAME FILE [LABELS label...]): a pytest file that drives the built programs.
function(wend_pytest name file)
    cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "LABELS")
    add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND ${WEND_PYTHON} -B -m pytest -q -p no:cacheprovider
                     ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 LABELS "${ARG_LABELS}"
                         ENVIRONMENT "${TEST_ENVIRONMENT}")
endfunction()

# wend_benchmark(NAME SOURCES file... [LINKS target...]): built with the tests, run by hand.
function(wend_benchmark name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LINKS")
    add_executable(bench_${name} ${ARG_SOURCES})
    target_link_libraries(bench_${name} PRIVATE ${ARG_LINKS})
endfunction()

wend_module(test_scratch SOURCES support/scratch.c)
wend_module(test_service_fixture SOURCES support/service_fixture.c LINKS wend_service)

add_subdirectory(unit)
add_subdirectory(integration)
add_subdirectory(client)
add_subdirectory(fuzz)
add_subdirectory(bench/tiles)
add_subdirectory(bench/search)
