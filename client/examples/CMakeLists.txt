# This folder also builds by itself, against an installed Wend.
cmake_minimum_required(VERSION 3.16)
project(wend_examples LANGUAGES C)

if(NOT TARGET wend::wend)
    find_package(wend REQUIRED)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

foreach(example first_route job_picker tile_town)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE wend::wend)
endforeach()

foreach(example click_to_move fortress game_loop squad)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE wend::embed)
endforeach()
