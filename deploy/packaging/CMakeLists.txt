# What `cmake --install` and the Debian package hold.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wend)
set(pkgconfig_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Every installed path is relative to another, so that the prefix may be chosen late, or moved.
file(RELATIVE_PATH libraries_from_programs
     ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH headers_from_libraries
     ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set_target_properties(wend_cli PROPERTIES INSTALL_RPATH $ORIGIN/${libraries_from_programs})
set_target_properties(wend_embed_shared PROPERTIES INSTALL_RPATH $ORIGIN)

# Installs both forms of a wend_library(). What the static one links is installed as plain -l flags,
# so that users of the shared one need no other development package.
function(install_library name description)
    get_target_property(file ${name}_static OUTPUT_NAME)
    get_target_property(links ${name}_static LINK_LIBRARIES)
    list(FILTER links EXCLUDE REGEX "^::@")
    foreach(link IN LISTS links)
        if(link MATCHES "^(wend.*)_static$")
            set(requires ${CMAKE_MATCH_1})
            list(APPEND interface ${link})
            continue()
        elseif(link MATCHES "^PkgConfig::(.*)")
            list(APPEND flags ${${CMAKE_MATCH_1}_LDFLAGS})
        elseif(link STREQUAL Threads::Threads)
            list(APPEND flags -pthread)
        else()
            list(APPEND flags -l${link})
        endif()
        list(APPEND interface $<BUILD_INTERFACE:$<LINK_ONLY:${link}>>)
    endforeach()
    list(JOIN flags " " private_flags)
    list(TRANSFORM flags REPLACE ".+" "$<INSTALL_INTERFACE:\\0>")
    set_property(TARGET ${name}_static PROPERTY INTERFACE_LINK_LIBRARIES ${interface} ${flags})

    install(TARGETS ${name}_shared ${name}_static EXPORT wend
            INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    configure_file(library.pc.in ${file}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file}.pc DESTINATION ${pkgconfig_folder})
endfunction()

install_library(wend "Client of the Wend pathfinding service")
install_library(wend_embed "The Wend pathfinding service, inside a program")
install(DIRECTORY ${PROJECT_SOURCE_DIR}/client/include/ TYPE INCLUDE)
install(EXPORT wend NAMESPACE wend:: FILE wendConfig.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(wendConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wendConfigVersion.cmake DESTINATION ${cmake_folder})

install(TARGETS wendd wend_cli)
install(FILES ../systemd/wendd.service DESTINATION lib/systemd/system)
install(FILES ../systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME wend.conf)
install(DIRECTORY ../samples ${PROJECT_SOURCE_DIR}/schemas ${PROJECT_SOURCE_DIR}/client/examples
        DESTINATION ${CMAKE_INSTALL_DATADIR}/wend)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

find_program(HELP2MAN help2man)
if(HELP2MAN AND NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT man1/wendd.1.gz
                       COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-man-pages
                               $<TARGET_FILE_DIR:wendd> man1
                       DEPENDS make-man-pages wendd wend_cli)
    add_custom_target(wend_man_pages ALL DEPENDS man1/wendd.1.gz)
    install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 TYPE MAN)
else()
    message(WARNING "There will be no man pages: they need help2man and a native build.")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Wend project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION games)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The wendd service, the wend command, and the client libraries with their headers.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
include(CPack)
