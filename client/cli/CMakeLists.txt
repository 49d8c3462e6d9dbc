# What the commands share is a library, so that unit tests can link it.
wend_module(wend_cli_parts
            SOURCES options.c output.c session.c
                    draw/ground.c draw/picture.c draw/png.c draw/terminal.c
            LINKS wend_grid wend_keys PkgConfig::JANSSON PkgConfig::PNG)

add_executable(wend_cli main.c)
set_target_properties(wend_cli PROPERTIES OUTPUT_NAME wend)
target_link_libraries(wend_cli PRIVATE wend_cli_parts wend_formats wend_settings PkgConfig::ZMQ)
target_sources(wend_cli PRIVATE inspect.c keygen.c)
