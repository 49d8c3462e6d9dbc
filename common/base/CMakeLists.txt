wend_module(wend_base SOURCES array.c bucket_queue.c quota.c field_spec.c hash.c heap.c hash_table.c problem.c
            LINKS Threads::Threads m)
target_include_directories(wend_base PRIVATE ${XXHASH_INCLUDE_DIRS})
