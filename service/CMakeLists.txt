pkg_check_modules(INIH REQUIRED IMPORTED_TARGET GLOBAL inih)
wend_module(wend_settings SOURCES config.c ini_file.c log.c settings.c thread.c
            LINKS wend_formats PkgConfig::INIH)
add_subdirectory(maps)
wend_module(wend_service
            SOURCES service.c stats.c
                    front/connection.c front/front.c front/gate.c front/intake.c front/ipc.c
                    front/listen.c
                    queue/admission.c queue/berths.c queue/job.c queue/queue.c queue/replies.c
                    queue/turns.c queue/workers.c
                    ops/about.c ops/answer.c ops/draft.c ops/grid_worlds.c ops/maps.c ops/queries.c
                    ops/request.c ops/session.c ops/snapshot.c ops/table.c ops/workspace.c
                    ops/worlds.c ops/flag_worlds.c
            LINKS wend_maps wend_wire_flags wend_keys wend_letters PkgConfig::ZMQ)
add_subdirectory(http)
add_subdirectory(daemon)
