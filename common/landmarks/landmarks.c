#include "common/landmarks/landmarks.h"

#include <string.h>

// A longer rim takes more time to read than it saves.
enum { MAX_RIM = 2048 };

// Tables take 64 MiB at 1024x1024, and twice as much each time that the side doubles.
uint32_t landmarks_count_for(const struct tiles *base) {
    uint32_t count = MAX_LANDMARKS;
    for (size_t cells = 1 << 20; cells < tiles_count(base); cells *= 4)
        count /= 2;
    return count;
}

size_t landmarks_size(const struct tiles *base) {
    return (cell_count(base) * landmarks_count_for(base) + MAX_LANDMARKS) * sizeof(uint16_t);
}

static void beacon_include(struct beacon *restrict beacon, const struct landmarks *table,
                           struct point at) {
    const uint16_t *restrict entries = landmarks_at(table, at);
    for (int i = 0; i < MAX_LANDMARKS; i++) {
        beacon->low[i] = MIN(beacon->low[i], entries[i]);
        beacon->high[i] = MAX(beacon->high[i], entries[i]);
    }
    uint32_t potential = potential_of(board_cost(&table->board, at));
    beacon->least_potential = MIN(beacon->least_potential, potential);
    beacon->most_potential = MAX(beacon->most_potential, potential);
}

int64_t beacon_init(struct beacon *beacon, struct rect area, const struct landmarks *table,
                    const struct board *world, struct region_set regions) {
    *beacon = (struct beacon){.area = area};
    int32_t rim = 2 * (area.width + area.height);
    uint32_t measured = table && rim <= MAX_RIM ? table->count : 0;
    if (measured) {
        memset(beacon->low, 0xFF, sizeof beacon->low);
        beacon->least_potential = UINT32_MAX;
        for (int32_t y = 0; y < area.height; y++) {
            int32_t stride = y == 0 || y == area.height - 1 ? 1 : MAX(area.width - 1, 1);
            for (int32_t x = 0; x < area.width; x += stride) {
                struct point at = {area.x + x, area.y + y};
                if (board_is_open(&table->board, at) && board_is_open(world, at) &&
                    region_set_has(regions, board_region(world, at)))
                    beacon_include(beacon, table, at);
            }
        }
    } else {
        beacon->most_potential = UINT32_MAX;
    }
    // The widest range never misses, whatever is read in these lanes.
    for (uint32_t i = measured; i < MAX_LANDMARKS; i++) {
        beacon->low[i] = 0;
        beacon->high[i] = UINT16_MAX;
    }
    return measured ? rim : 1;
}
