#include "client/motion/spatial_hash.h"

#include <assert.h>
#include <string.h>

static uint32_t buckets_for(size_t circles) {
    uint32_t buckets = 1;
    while (buckets < circles)
        buckets *= 2;
    return buckets;
}

// Row by row, wrapping round. So a row of cells is one run of buckets, and the next row is near.
static uint32_t bucket_of(const struct spatial_hash *index, struct point cell) {
    return ((uint32_t)cell.y * index->row_stride + (uint32_t)cell.x) & index->bucket_mask;
}

static struct point cell_of(const struct spatial_hash *index, int64_t x, int64_t y) {
    return (struct point){(int32_t)(MAX(x, 0) >> index->cell_shift),
                          (int32_t)(MAX(y, 0) >> index->cell_shift)};
}

static uint32_t *start_for(struct spatial_hash *index, struct hashed_circle circle) {
    return &index->starts.items[bucket_of(index, cell_of(index, circle.x, circle.y))];
}

bool spatial_hash_reserve(struct spatial_hash *index, size_t count) {
    return ARRAY_RESERVE(&index->added, count) && ARRAY_RESERVE(&index->sorted, count) &&
           ARRAY_RESERVE(&index->found, count + 1) &&
           ARRAY_RESERVE(&index->starts, buckets_for(count) + 1);
}

void spatial_hash_free(struct spatial_hash *index) {
    ARRAY_FREE(&index->added);
    ARRAY_FREE(&index->sorted);
    ARRAY_FREE(&index->starts);
    ARRAY_FREE(&index->found);
}

// A counting sort.
void spatial_hash_build(struct spatial_hash *index, int64_t usual_reach) {
    size_t count = index->sorted.count = index->added.count;
    index->added.count = 0;
    if (count == 0)
        return;
    uint32_t buckets = buckets_for(count), *starts = index->starts.items;
    index->bucket_mask = buckets - 1;
    index->row_stride = (uint32_t)square_root(buckets) | 1;
    for (index->cell_shift = 0; INT64_C(1) << index->cell_shift < MAX(usual_reach, ONE);)
        index->cell_shift++;

    assert(buckets < index->starts.capacity && count < index->found.capacity);
    memset(starts, 0, (buckets + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        ++*start_for(index, index->added.items[i]);
    for (uint32_t i = 0; i < buckets; i++)
        starts[i + 1] += starts[i];
    for (size_t i = count; i-- > 0;)
        index->sorted.items[--*start_for(index, index->added.items[i])] = index->added.items[i];
}

struct range_query {
    struct vector centre;
    int64_t radius, largest;
    int32_t row; // of cells. Other rows share its buckets
};

// Without a branch for each circle, as no predictor learns those of a large crowd.
static void scan(struct spatial_hash *index, const struct range_query *range, uint32_t first_bucket,
                 uint32_t end_bucket) {
    size_t count = index->found.count;
    uint32_t end = index->starts.items[end_bucket];
    for (uint32_t i = index->starts.items[first_bucket]; i < end; i++) {
        struct hashed_circle circle = index->sorted.items[i];
        struct vector offset = {circle.x - range->centre.x, circle.y - range->centre.y};
        int64_t reach = range->radius + circle.radius;
        index->found.items[count] = circle.item;
        count += (vector_square(offset) <= reach * reach) & (circle.radius <= range->largest) &
                 (circle.y >> index->cell_shift == range->row);
    }
    index->found.count = count;
}

void spatial_hash_find(struct spatial_hash *index, struct vector centre, int64_t radius,
                       int64_t largest) {
    index->found.count = 0;
    if (index->sorted.count == 0)
        return;
    int64_t reach = radius + largest;
    struct point first = cell_of(index, centre.x - reach, centre.y - reach);
    struct point last = cell_of(index, centre.x + reach, centre.y + reach);
    uint32_t buckets = index->bucket_mask + 1,
             width = MIN((uint32_t)(last.x - first.x) + 1, buckets);
    for (struct range_query range = {centre, radius, largest, first.y}; range.row <= last.y;
         range.row++) {
        uint32_t start = bucket_of(index, (struct point){first.x, range.row});
        scan(index, &range, start, MIN(start + width, buckets));
        if (start + width > buckets)
            scan(index, &range, 0, start + width - buckets);
    }
}
