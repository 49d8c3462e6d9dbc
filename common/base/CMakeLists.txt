wend_module(wend_base SOURCES array.c bucket_queue.c field_spec.c file.c hash.c hash_table.c
                              heap.c index_set.c problem.c quota.c slab_array.c
            LINKS Threads::Threads m)
target_include_directories(wend_base PRIVATE ${XXHASH_INCLUDE_DIRS})
