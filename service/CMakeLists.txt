wend_module(wend_host SOURCES log.c thread.c LINKS wend_base)
add_subdirectory(settings)
add_subdirectory(maps)
wend_module(wend_service
            SOURCES service.c stats.c
                    front/connection.c front/front.c front/gate.c front/intake.c front/ipc.c
                    front/listen.c
                    queue/admission.c queue/berths.c queue/job.c queue/queue.c queue/replies.c
                    queue/turns.c queue/workers.c
                    ops/about.c ops/answer.c ops/draft.c ops/flag_worlds.c ops/grid_worlds.c
                    ops/maps.c ops/queries.c ops/request.c ops/table.c ops/worlds.c
                    session/session.c session/snapshot.c session/workspace.c
            LINKS wend_maps wend_wire_flags wend_keys wend_letters PkgConfig::ZMQ)
add_subdirectory(http)
add_subdirectory(daemon)
