add_subdirectory(base)
add_subdirectory(grid)
add_subdirectory(formats)
add_subdirectory(keys)
