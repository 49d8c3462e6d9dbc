#include "common/graph/region_scan.h"

// With fewer rows than this, reading them is quicker than asking the chunk for its regions.
enum { ROWS_WORTH_SKIPPING = 8 };

enum { REGIONS_PER_WORK = 16 }; // or only one, where each is looked up in a flood

void region_scan_begin(struct region_scan *scan, const struct graph *graph, struct rect area,
                       struct region_set regions) {
    area = rect_overlap(area, tiles_local_bounds(graph->base));
    if (rect_is_empty(area))
        area = (struct rect){0};
    *scan = (struct region_scan){area, regions, {area.x & -CHUNK_SIDE, area.y}};
}

bool region_scan_next(struct region_scan *scan, const struct graph *graph, struct region_row *row,
                      int64_t *budget) {
    struct rect area = scan->area;
    struct point at = scan->next;
    if (at.y >= area.y + area.height)
        return false;
    int32_t top = MAX(at.y & -CHUNK_SIDE, area.y);
    int32_t bottom = MIN((at.y & -CHUNK_SIDE) + CHUNK_SIDE, area.y + area.height);
    *row = (struct region_row){at, 0};
    bool may_skip = at.y == top && bottom - top >= ROWS_WORTH_SKIPPING;
    const struct chunk *chunk = graph_chunk(graph, at);
    int64_t regions = may_skip ? chunk->label_count : chunk->run_count / CHUNK_SIDE;
    *budget -= scan->regions.flood ? regions : regions / REGIONS_PER_WORK;
    if (may_skip && !graph_chunk_meets(graph, at, scan->regions)) {
        at.y = bottom;
    } else {
        row->positions = graph_row_within(graph, at, region_row_columns(*row, area), scan->regions);
        at.y++;
    }
    if (at.y == bottom && at.x + CHUNK_SIDE < area.x + area.width)
        at = (struct point){at.x + CHUNK_SIDE, top};
    else if (at.y == bottom)
        at.x = area.x & -CHUNK_SIDE;
    scan->next = at;
    return true;
}
