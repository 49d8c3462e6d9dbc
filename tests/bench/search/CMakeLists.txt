pkg_check_modules(TCOD IMPORTED_TARGET libtcod)
if(NOT TCOD_FOUND)
    message(STATUS "bench_search needs libtcod, and is left out")
    return()
endif()

wend_benchmark(search SOURCES course.c main.c rivals.c served.c tables.c
               LINKS test_yard test_scratch wend_formats wend_cli_parts PkgConfig::TCOD)
target_compile_definitions(bench_search PRIVATE WENDD="$<TARGET_FILE:wendd>")
add_dependencies(bench_search wendd)
