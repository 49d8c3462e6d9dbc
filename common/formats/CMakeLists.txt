# libwend reads rows of letters too, so this part needs no other library.
wend_module(wend_letters SOURCES letters.c LINKS wend_grid)

wend_module(wend_text SOURCES text.c LINKS wend_base)

pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET GLOBAL expat)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET GLOBAL libsodium) # for base64; libzmq has it too
wend_module(wend_formats
            SOURCES classifier.c csv_map.c default_rules.c diagnostics.c document.c fence_raster.c
                    ldtk.c legend.c map_file.c map_folder.c outline.c png_map.c raster.c reader.c
                    references.c stamp.c text_map.c tiled.c tiled_data.c tiled_marks.c
                    tiled_objects.c tiled_tileset.c tiled_xml.c
            LINKS wend_letters wend_text wend_wire PkgConfig::EXPAT PkgConfig::JANSSON
                  PkgConfig::PNG PkgConfig::SODIUM PkgConfig::ZLIB PkgConfig::ZSTD)
