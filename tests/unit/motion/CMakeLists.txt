set(motion ${PROJECT_SOURCE_DIR}/client/motion)
set(arena ${PROJECT_SOURCE_DIR}/tests/support/arena.c)
wend_module(test_arena SOURCES ${arena} LINKS wend::wend wend_convert)

wend_test(motion_body SOURCES body.c ${motion}/body.c ${motion}/spatial_hash.c LINKS wend_base)
wend_test(motion_crowd SOURCES crowd.c LINKS test_arena)
wend_test(motion_golden SOURCES golden.c LINKS test_arena)
wend_test(motion_orders SOURCES orders.c game.c LINKS test_results wend_base)
wend_test(motion_passages SOURCES passages.c game.c LINKS test_results wend_base)
wend_test(motion_profiles SOURCES profiles.c LINKS test_results test_scratch wend::embed)
wend_test(motion_properties SOURCES properties.c LINKS test_arena wend_search)
wend_test(motion_units SOURCES units.c LINKS test_arena)
wend_test(motion_walker SOURCES walker.c LINKS wend::wend)
wend_benchmark(motion SOURCES ${PROJECT_SOURCE_DIR}/tests/bench/motion.c LINKS test_arena)

# The golden hash again, with the module built by each compiler at each level.
if(NOT WEND_SANITIZE)
    foreach(compiler gcc clang)
        foreach(level O0 O2)
            set(name motion_golden_${compiler}_${level})
            add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                     COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/golden.sh
                             ${CMAKE_CURRENT_BINARY_DIR}/${name} ${compiler} -${level}
                             $<TARGET_FILE:wend_convert> $<TARGET_FILE:wend_grid>
                             $<TARGET_FILE:wend_base>)
        endforeach()
    endforeach()
endif()
