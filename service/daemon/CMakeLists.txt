# The embedded service uses it too.
wend_module(wend_daemon_flags SOURCES flags.c LINKS wend_cmdline wend_settings)
wend_module(wend_daemon SOURCES daemon.c notify.c LINKS wend_daemon_flags wend_http)

add_executable(wendd allocator.c main.c ../transport/zeromq/accept.c)
target_link_libraries(wendd PRIVATE wend_daemon)
if(NOT WEND_SANITIZE)
    pkg_check_modules(JEMALLOC REQUIRED IMPORTED_TARGET jemalloc)
    target_link_libraries(wendd PRIVATE PkgConfig::JEMALLOC)
    target_compile_definitions(wendd PRIVATE WEND_JEMALLOC)
endif()
