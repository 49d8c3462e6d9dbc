# This folder also builds by itself, against an installed Wend.
cmake_minimum_required(VERSION 3.16)
project(wend_examples LANGUAGES C)

if(NOT TARGET wend::wend)
    find_package(wend REQUIRED)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(first_route first_route.c)
target_link_libraries(first_route PRIVATE wend::wend)

add_executable(tile_town tile_town.c)
target_link_libraries(tile_town PRIVATE wend::wend)

foreach(example click_to_move game_loop squad)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE wend::embed)
endforeach()
