#include "common/search/scan.h"

// With fewer rows than this, reading them is quicker than asking the chunk for its regions.
enum { ROWS_WORTH_SKIPPING = 8 };

void scan_begin(struct scan *scan, const struct board *board, struct rect area,
                struct region_set regions) {
    area = rect_overlap(area, tiles_local_bounds(board->base));
    if (rect_is_empty(area))
        area = (struct rect){0};
    *scan = (struct scan){area, regions, {area.x & -CHUNK_SIDE, area.y}};
}

bool scan_next(struct scan *scan, const struct board *board, struct scan_row *row) {
    struct rect area = scan->area;
    struct point at = scan->next;
    if (at.y >= area.y + area.height)
        return false;
    int32_t top = MAX(at.y & -CHUNK_SIDE, area.y);
    int32_t bottom = MIN((at.y & -CHUNK_SIDE) + CHUNK_SIDE, area.y + area.height);
    *row = (struct scan_row){at, 0};
    if (at.y == top && bottom - top >= ROWS_WORTH_SKIPPING &&
        !board_chunk_meets(board, at, scan->regions)) {
        at.y = bottom;
    } else {
        row->positions = board_row_within(board, at, scan_row_columns(*row, area), scan->regions);
        at.y++;
    }
    if (at.y == bottom && at.x + CHUNK_SIDE < area.x + area.width)
        at = (struct point){at.x + CHUNK_SIDE, top};
    else if (at.y == bottom)
        at.x = area.x & -CHUNK_SIDE;
    scan->next = at;
    return true;
}
