set(WEND_FUZZ_SECONDS 5 CACHE STRING "How long CTest runs each fuzzer")
add_custom_target(fuzzers)

# wend_fuzzer(NAME SOURCES file... [LINKS target...] [SEEDS folder]): a libFuzzer target.
# Its seeds are in seeds/NAME unless SEEDS says otherwise. With WEND_FUZZ the test fuzz_NAME
# explores from them, and without it replays them.
function(wend_fuzzer name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "SEEDS" "SOURCES;LINKS")
    if(NOT ARG_SEEDS)
        set(ARG_SEEDS seeds/${name})
    endif()
    cmake_path(ABSOLUTE_PATH ARG_SEEDS)

    add_executable(fuzz_${name} ${ARG_SOURCES})
    target_link_libraries(fuzz_${name} PRIVATE ${ARG_LINKS})
    set_target_properties(fuzz_${name} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    add_dependencies(fuzzers fuzz_${name})

    if(WEND_FUZZ)
        # libFuzzer writes what it discovers to the first folder, which keeps the seeds clean.
        set(corpus ${PROJECT_BINARY_DIR}/tests/fuzz/corpus/${name})
        file(MAKE_DIRECTORY ${corpus})
        set(arguments -max_total_time=${WEND_FUZZ_SECONDS} -timeout=60 ${corpus})
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        target_link_libraries(fuzz_${name} PRIVATE fuzz_replay)
    endif()
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${arguments} ${ARG_SEEDS})
    set_tests_properties(fuzz_${name} PROPERTIES LABELS fuzz)
endfunction()

wend_module(fuzz_replay SOURCES replay.c)

# A fuzzer for the map files that end in `extension`.
function(wend_map_fuzzer name extension)
    wend_fuzzer(${name} SOURCES map_file.c LINKS wend_formats test_scratch)
    target_compile_definitions(fuzz_${name} PRIVATE EXTENSION="${extension}"
                               LINKED_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/seeds/linked")
endfunction()
wend_map_fuzzer(text_map .map)
wend_map_fuzzer(csv_map .csv)
wend_map_fuzzer(png_map .png)
wend_map_fuzzer(tiled_xml .tmx)
wend_map_fuzzer(tiled_json .tmj)
wend_map_fuzzer(ldtk .ldtk)
wend_fuzzer(config SOURCES config.c LINKS wend_settings test_scratch)
wend_fuzzer(reply SOURCES reply.c LINKS wend::wend_static PkgConfig::ZMQ)
wend_fuzzer(image SOURCES image.c LINKS wend_search)
wend_fuzzer(flag_file SOURCES flag_file.c LINKS wend_flags)
wend_fuzzer(world_file SOURCES world_file.c LINKS wend_wire)
wend_fuzzer(query_file SOURCES query_file.c LINKS wend_wire)
wend_fuzzer(request SOURCES request.c LINKS test_service_fixture test_scratch)
wend_fuzzer(ring SOURCES ring.c LINKS wend_ring)
