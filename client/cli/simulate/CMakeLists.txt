wend_module(wend_cli_simulate SOURCES animation.c json_fields.c scenario.c scenario_edits.c
            simulate.c simulation.c LINKS wend_cli_parts wend_text)
target_link_libraries(wend_cli PRIVATE wend_cli_simulate)

# The assembler takes the page in.
set(folder ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(animation.c PROPERTIES COMPILE_DEFINITIONS PAGE_FOLDER="${folder}"
                            OBJECT_DEPENDS "${folder}/page.html;${folder}/player.js")
