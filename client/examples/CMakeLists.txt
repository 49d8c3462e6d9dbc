# This folder also builds by itself, against an installed Wend.
cmake_minimum_required(VERSION 3.16)
project(wend_examples LANGUAGES C)

if(NOT TARGET wend::wend)
    find_package(wend REQUIRED)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(first_route first_route.c)
target_link_libraries(first_route PRIVATE wend::wend)

if(TARGET wend::embed)
    add_executable(game_loop game_loop.c)
    target_link_libraries(game_loop PRIVATE wend::embed)
endif()
