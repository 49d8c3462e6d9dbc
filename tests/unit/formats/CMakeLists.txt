wend_module(test_reading SOURCES reading.c LINKS wend_formats test_scratch PkgConfig::CMOCKA)
foreach(name text_map csv_map png_map tiled ldtk map_folder)
    wend_test(${name} SOURCES ${name}.c LINKS test_reading)
endforeach()
