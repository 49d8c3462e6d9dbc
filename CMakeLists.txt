cmake_minimum_required(VERSION 3.25)
project(wend VERSION 1.0.0 DESCRIPTION "Pathfinding service for games" LANGUAGES C)

option(WEND_INSTALL "Make the install rules and the Debian package" ${PROJECT_IS_TOP_LEVEL})
option(WEND_WERROR "Treat compiler warnings as errors" OFF)
option(WEND_FUZZ "Link the fuzz targets with libFuzzer, which needs Clang" OFF)
set(WEND_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/client/include)
add_compile_definitions(_GNU_SOURCE WEND_RELEASE="${PROJECT_VERSION}")
# Fused multiply-adds would make routes depend on the processor.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wvla -Wformat=2
                    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
                    $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>
                    $<$<BOOL:${WEND_WERROR}>:-Werror>)
if(WEND_SANITIZE)
    add_compile_options(-fsanitize=${WEND_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${WEND_SANITIZE})
endif()
if(WEND_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET libzmq)
pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET msgpack-c msgpack)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(XXHASH REQUIRED libxxhash) # its header alone, inlined

# wend_module(NAME SOURCES file... [LINKS target...]): an internal static library.
function(wend_module name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LINKS")
    add_library(${name} STATIC ${ARG_SOURCES})
    target_link_libraries(${name} PUBLIC ${ARG_LINKS})
endfunction()

add_subdirectory(common)
add_subdirectory(service)
add_subdirectory(client)

if(WEND_INSTALL AND NOT WEND_SANITIZE)
    add_subdirectory(deploy/packaging)
endif()

if(PROJECT_IS_TOP_LEVEL)
    pkg_check_modules(HAS_CMOCKA QUIET cmocka)
endif()
option(WEND_TESTS "Build the tests and benchmarks" ${HAS_CMOCKA_FOUND})
if(WEND_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
