// The files of page/, which embed_page.cmake compiles into the program.
#pragma once

#include <stddef.h>

struct page_file {
    const char *name, *type;
    const unsigned char *bytes;
    size_t size;
};

extern const struct page_file PAGE_FILES[]; // ends with a NULL name
