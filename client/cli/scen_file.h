// Reads the scenario files of the Moving AI benchmarks. After an optional "version 1", each line
// has: bucket, map name, map width, map height, start x, start y, goal x, goal y, optimal length.
#pragma once

#include "common/base/problem.h"
#include "common/grid/geometry.h"

enum { MAX_SCEN_FILE_BYTES = 256 << 20 };

struct trip {
    struct point from, to;
    double length; // in tiles. 0 between different tiles means that there is no route
    size_t line;   // in its file
};

struct trips {
    ARRAY_OF(struct trip);
};

// Appends one trip or more, all within `bounds`. It warns if the file is for a map of another size.
bool scen_file_read(const char *path, struct rect bounds, struct trips *trips,
                    struct problem *problem);
