# Sorts all that `target` links, however indirectly, into our own modules and other libraries.
function(wend_sort_links target)
    get_target_property(links ${target} LINK_LIBRARIES)
    list(FILTER links EXCLUDE REGEX "^::@|-NOTFOUND$")
    foreach(link IN LISTS links)
        if(NOT link MATCHES "^wend_")
            list(APPEND others ${link})
        elseif(NOT link IN_LIST modules)
            list(APPEND modules ${link})
            wend_sort_links(${link})
        endif()
    endforeach()
    return(PROPAGATE modules others)
endfunction()

# wend_library(NAME OBJECTS target FILE name EXPORT name [NEEDS name]): a public library, from an
# object library and the modules that it links. It gives NAME_shared and NAME_static, known outside
# as wend::EXPORT and wend::EXPORT_static. NEEDS is another such library.
function(wend_library name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "OBJECTS;FILE;EXPORT;NEEDS" "")
    set(modules "")
    set(others "")
    wend_sort_links(${ARG_OBJECTS})
    list(REMOVE_DUPLICATES others)

    add_library(${name}_shared SHARED $<TARGET_OBJECTS:${ARG_OBJECTS}>)
    target_link_libraries(${name}_shared PRIVATE ${modules})
    # A thread that looks up a name may outlive its client, so dlclose() must leave the code.
    target_link_options(${name}_shared PRIVATE LINKER:-z,nodelete)
    set_target_properties(${name}_shared PROPERTIES EXPORT_NAME ${ARG_EXPORT}
                          VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

    # Hidden symbols still clash in an archive, and a game may well have a grid_new() of its own. So
    # everything is linked into one object first, in which they can be made local.
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${ARG_FILE}.o)
    list(TRANSFORM modules REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE archives)
    add_custom_command(
        OUTPUT ${object}
        COMMAND ${CMAKE_LINKER} -r -o ${object}
                $<TARGET_OBJECTS:${ARG_OBJECTS}> --start-group ${archives} --end-group
        COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${object}
        DEPENDS ${ARG_OBJECTS} $<TARGET_OBJECTS:${ARG_OBJECTS}> ${modules}
        COMMAND_EXPAND_LISTS VERBATIM)
    add_library(${name}_static STATIC ${object})
    set_target_properties(${name}_static PROPERTIES EXPORT_NAME ${ARG_EXPORT}_static)

    foreach(form shared static)
        set_target_properties(${name}_${form} PROPERTIES OUTPUT_NAME ${ARG_FILE} LINKER_LANGUAGE C)
        target_link_libraries(${name}_${form} PRIVATE ${others})
        target_include_directories(${name}_${form}
                                   INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/client/include>)
        if(ARG_NEEDS)
            target_link_libraries(${name}_${form} PUBLIC ${ARG_NEEDS}_${form})
        endif()
    endforeach()
    add_library(wend::${ARG_EXPORT} ALIAS ${name}_shared)
    add_library(wend::${ARG_EXPORT}_static ALIAS ${name}_static)
endfunction()
