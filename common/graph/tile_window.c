#include "common/graph/tile_window.h"

#include <string.h>

typedef uint8_t tile_row __attribute__((vector_size(PAGE_SIDE), aligned(1), may_alias));

// Where the rows of a square of 16x16 would lie if they were all in one of the pages that it meets.
struct page_rows {
    uintptr_t first;
    size_t stride;
};

// `at` is in the square and on the map.
ALWAYS_INLINE struct page_rows rows_by_page(const struct graph *graph, struct point origin,
                                            struct point at) {
    const uint8_t *tile = graph_tile_address(graph, at);
    size_t stride = tile == patch_tile(NULL, graph->base, at) ? (size_t)graph->width : PAGE_SIDE;
    size_t offset = (size_t)(at.y - origin.y) * stride + (size_t)(at.x - origin.x);
    return (struct page_rows){(uintptr_t)tile - offset, stride};
}

ALWAYS_INLINE const tile_row *row_of_page(struct page_rows rows, size_t y) {
    return (const tile_row *)(rows.first + y * rows.stride); // NOLINT(*-no-int-to-ptr)
}

// The square is on the map. Each row is read whole from the pages on either side, which a patch has
// its margin for, and then blended.
static void copy_square(const struct graph *graph, struct point origin, uint8_t *to,
                        size_t stride) {
    static const tile_row LANE_NUMBERS = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    struct page_rows pages[2][2]; // by [lower][right]
    UNROLLED_FOR(int lower = 0; lower < 2; lower++)
        UNROLLED_FOR(int right = 0; right < 2; right++)
            pages[lower][right] = rows_by_page(graph, origin,
                                               (struct point){origin.x + right * (PAGE_SIDE - 1),
                                                              origin.y + lower * (PAGE_SIDE - 1)});
    tile_row is_left = (tile_row)(LANE_NUMBERS < (uint8_t)(PAGE_SIDE - within_page(origin.x)));
    UNROLLED_FOR(size_t y = 0; y < PAGE_SIDE; y++) {
        const struct page_rows *pair = pages[(within_page(origin.y) + y) / PAGE_SIDE];
        *(tile_row *)&to[y * stride] =
            (*row_of_page(pair[0], y) & is_left) | (*row_of_page(pair[1], y) & ~is_left);
    }
}

const uint8_t *graph_read_tiles(const struct graph *graph, struct rect square, tile_window window,
                                size_t *stride) {
    assert(square.x >= 0 && square.y >= 0 && square.width == square.height &&
           square.width >= PAGE_SIDE && square.width <= 2 * PAGE_SIDE);
    *stride = sizeof *window;
    if (square.x + square.width > graph->width || square.y + square.height > graph->height) {
        memset(window, 0, sizeof(tile_window));
        struct rect part = rect_overlap(square, tiles_local_bounds(graph->base));
        if (!rect_is_empty(part))
            grid_read(graph->layer->grid, part, *window, sizeof *window);
    } else if (graph->patches) {
        int32_t last = square.width - PAGE_SIDE, step = MAX(last, 1);
        for (int32_t y = 0; y <= last; y += step)
            for (int32_t x = 0; x <= last; x += step)
                copy_square(graph, (struct point){square.x + x, square.y + y}, &window[y][x],
                            sizeof *window);
    } else {
        *stride = (size_t)graph->width;
        return patch_tile(NULL, graph->base, (struct point){square.x, square.y});
    }
    return *window;
}
