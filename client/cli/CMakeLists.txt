# What the commands are made of is a library, so that unit tests can link it.
wend_module(wend_cli_parts
            SOURCES backend.c options.c output.c scen_file.c unit.c
                    draw/picture.c draw/png.c draw/terminal.c draw/tile_style.c
                    load/durations.c load/oracle.c load/reference_grid.c load/sweep.c
                    load/workload.c
            LINKS wend_embed_static wend_static wend_cmdline wend_convert wend_grid wend_keys
                  wend_wire_json PkgConfig::JANSSON PkgConfig::PNG)

add_executable(wend_cli main.c)
set_target_properties(wend_cli PROPERTIES OUTPUT_NAME wend)
target_link_libraries(wend_cli PRIVATE wend_cli_parts wend_client_transport wend_convert wend_daemon
                      PkgConfig::ZMQ)
target_sources(wend_cli PRIVATE
               inspect.c keygen.c local_map.c scen.c stats.c view.c
               find/answer.c find/changes.c find/find.c find/find_args.c find/passages.c find/query_options.c find/way.c
               flags/find.c flags/flag_style.c flags/inspect.c flags/pack.c
               load/chart.c load/instance.c load/instance_set.c load/load.c load/plan.c
               load/report.c load/results.c load/verify.c
               top/sampler.c top/top.c)
add_subdirectory(simulate)
