add_subdirectory(search)
