include(libraries.cmake)

# All that adds to libwend comes before it is put together.
add_subdirectory(lib)
add_subdirectory(motion)
wend_library(wend OBJECTS wend_objects FILE wend EXPORT wend)

add_subdirectory(embed)
wend_library(wend_embed OBJECTS wend_embed_objects FILE wend-embed EXPORT embed NEEDS wend)

add_subdirectory(cli)
add_subdirectory(examples)
