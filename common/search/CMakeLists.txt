wend_module(wend_search
    SOURCES astar.c check.c estimate.c finish.c goal.c legs.c nearest.c nodes.c obstacles.c route.c
            scan.c sight.c smooth.c solver.c survey.c tidy.c unstick.c
    LINKS wend_world)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
    target_sources(wend_search PRIVATE astar_avx2.c)
    set_source_files_properties(astar_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mbmi;-mbmi2")
endif()
