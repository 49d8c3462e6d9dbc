// The options of `wend find` that change its world first: --edit, --area, --link and --fence.
#pragma once

#include <wend/wend.h>

#include "client/cli/options.h"

// All zero is none.
struct changes {
    ARRAY_OF(struct wend_change);
    struct {
        ARRAY_OF(char *);
    } names; // of terrains, which the changes borrow
};

#define CHANGE_OPTIONS(pointer)                                                                    \
    OPTION("--edit", "X,Y[,W,H]=NAME", option_read_edit, struct changes, pointer,                  \
           "first lay a terrain, or the obstacle none, breakable or solid; may be repeated"),      \
        OPTION("--area", "X,Y[,W,H]=WHAT", option_read_area, struct changes, pointer,              \
               "first put an object over the tiles, like 4,5,3,1=solid,teams=1:2 or "              \
               "0,0,9,9=road,extra_cost=50; may be repeated"),                                     \
        OPTION("--link", "X,Y,X,Y=WHAT", option_read_link, struct changes, pointer,                \
               "first put a link between two positions, like 4,5,30,9=cost=500,one_way; may be "   \
               "repeated"),                                                                        \
        OPTION(                                                                                    \
            "--fence", "X,Y[,W,H]=WHAT", option_read_fence, struct changes, pointer,               \
            "first put a fence along a side, like 4,5,3,1=south,stops=entering; may be repeated")

option_reader option_read_edit, option_read_area, option_read_link, option_read_fence;

// Whether any of their areas that the query's team sees adds to the cost of a tile.
bool changes_add_cost(const struct changes *changes, const struct wend_query *query,
                      struct point at);

void changes_free(struct changes *changes);
