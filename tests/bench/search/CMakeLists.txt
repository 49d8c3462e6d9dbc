pkg_check_modules(TCOD IMPORTED_TARGET libtcod)
if(NOT TCOD_FOUND)
    message(STATUS "bench_search needs libtcod, and is left out")
    return()
endif()

wend_benchmark(search SOURCES workload.c main.c baselines.c served.c local.c comparisons.c objects.c
                              floors.c
               LINKS test_search_fixture test_scratch wend_cmdline wend_formats wend_cli_parts PkgConfig::TCOD)
target_compile_definitions(bench_search PRIVATE WENDD="$<TARGET_FILE:wendd>")
add_dependencies(bench_search wendd)

wend_benchmark(play SOURCES play.c workload.c baselines.c served.c
               LINKS test_search_fixture test_scratch wend_cmdline wend_formats wend_cli_parts PkgConfig::TCOD)
target_compile_definitions(bench_play PRIVATE WENDD="$<TARGET_FILE:wendd>")
add_dependencies(bench_play wendd)
