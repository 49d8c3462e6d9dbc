# Writes the C file that page.h declares. Usage: cmake -DFILES=a;b -DOUTPUT=page.c -P embed_page.cmake
set(type.css "text/css; charset=utf-8")
set(type.html "text/html; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.svg "image/svg+xml")

set(code "#include \"service/http/page.h\"\n\nconst struct page_file PAGE_FILES[] = {\n")
foreach(path IN LISTS FILES)
    cmake_path(GET path FILENAME name)
    cmake_path(GET path EXTENSION extension)
    file(SIZE ${path} size)
    file(READ ${path} digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
    string(APPEND code
           "{\"${name}\", \"${type${extension}}\", (const unsigned char[]){${bytes}}, ${size}},\n")
endforeach()
file(WRITE ${OUTPUT} "${code}{0}};\n")
