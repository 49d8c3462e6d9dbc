pkg_check_modules(INIH REQUIRED IMPORTED_TARGET GLOBAL inih)
wend_module(wend_settings SOURCES config.c host.c ini_file.c settings.c
            LINKS wend_formats wend_host PkgConfig::INIH)
