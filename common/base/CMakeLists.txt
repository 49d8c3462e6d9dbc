wend_module(wend_base SOURCES array.c bucket_queue.c budget.c hash.c heap.c lookup.c problem.c
            LINKS Threads::Threads m)
target_include_directories(wend_base PRIVATE ${XXHASH_INCLUDE_DIRS})
