wend_module(wend_search
    SOURCES check.c goal.c legs.c obstacles.c one_to_many.c post_process.c route.c search.c sight.c
            smooth.c solver.c tile_search.c turn_removal.c unstick.c
    LINKS wend_world)
