wend_module(wend_host SOURCES log.c thread.c LINKS wend_base)
add_subdirectory(settings)
add_subdirectory(maps)
add_subdirectory(transport)
wend_module(wend_ops
            SOURCES capacity.c stats.c
                    ops/about.c ops/answer.c ops/call.c ops/connections.c ops/flag_worlds.c
                    ops/grid_worlds.c ops/incremental_edit.c ops/maps.c ops/queries.c ops/request.c
                    ops/slow_log.c ops/table.c ops/worlds.c
                    session/garbage.c session/resources.c session/session.c session/session_list.c
                    session/snapshot.c session/workspace.c
            LINKS wend_maps wend_wire_flags wend_letters)
wend_module(wend_queue
            SOURCES queue/backlog.c queue/job.c queue/queue.c queue/replies.c queue/workers.c
            LINKS wend_ops wend_frames)
wend_module(wend_service SOURCES service.c front/connections.c front/front.c
            LINKS wend_queue wend_rings wend_zeromq)
add_subdirectory(http)
add_subdirectory(daemon)
