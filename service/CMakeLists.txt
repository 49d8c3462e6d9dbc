pkg_check_modules(INIH REQUIRED IMPORTED_TARGET GLOBAL inih)
wend_module(wend_settings SOURCES config.c ini_file.c log.c settings.c
            LINKS wend_formats PkgConfig::INIH)
add_subdirectory(maps)
add_subdirectory(http)
add_subdirectory(daemon)
