#include "common/layer/chunk.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bytes are gathered into bits by order");

// A chunk depends on the tiles from one before it to a footprint after it.
enum { WINDOW_SIDE = 1 + CHUNK_SIDE + MAX_FOOTPRINT, WINDOW_STRIDE = (WINDOW_SIDE + 7) & ~7 };

__extension__ typedef unsigned __int128 window_row; // a bit a tile

struct window {
    int32_t side;
    bool present[MAX_TERRAINS + 1]; // by ground
    uint8_t grounds[WINDOW_SIDE][WINDOW_STRIDE];
};

bool rules_can_jump(const struct rules *rules) {
    bool can = rules->moves == 8;
    for (uint32_t i = 0; i < rules->terrain_count; i++) {
        struct step_cost cost = rules->costs[i];
        can &=
            !cost.straight || (cost.diagonal >= cost.straight && cost.diagonal < 2 * cost.straight);
    }
    return can;
}

void lens_init(struct lens *lens, const struct rules *rules) {
    *lens = (struct lens){.size = rules->size, .explosives = rules->explosives};
    bool jumps = rules_can_jump(rules); // only jumps care where costs change
    for (uint32_t i = 0; i < rules->terrain_count; i++) {
        uint32_t like = 0;
        while (jumps && !step_cost_equal(rules->costs[like], rules->costs[i]))
            like++;
        lens->grounds[i] = rules->costs[i].straight ? (uint8_t)(1 + like) : 0;
    }
}

static void read_window(struct window *window, const struct grid *grid, const struct lens *lens,
                        struct rect chunk) {
    window->side = 1 + CHUNK_SIDE + (int32_t)lens->size;
    struct rect area = {chunk.x - 1, chunk.y - 1, window->side, window->side};
    struct rect on_map = rect_overlap(area, tiles_local_bounds(grid->base));
    memset(window->grounds, tile_make(TERRAIN_WALL, OBSTACLE_SOLID), sizeof window->grounds);
    grid_read(grid, on_map, &window->grounds[on_map.y - area.y][on_map.x - area.x], WINDOW_STRIDE);

    uint8_t ground_of[UINT8_MAX + 1] = {0};
    for (uint32_t obstacle = 0; obstacle <= lens->explosives; obstacle++)
        memcpy(&ground_of[tile_make(0, (int)obstacle)], lens->grounds, MAX_TERRAINS);
    memset(window->present, 0, sizeof window->present);
    for (int32_t y = 0; y < window->side; y++) {
        for (int32_t x = 0; x < window->side; x++) {
            uint8_t ground = ground_of[window->grounds[y][x]];
            window->grounds[y][x] = ground;
            window->present[ground] = true;
        }
    }
}

// The tiles of a row that have this ground, eight at a time. Bits past the side mean nothing.
static window_row tiles_with(const struct window *window, int32_t y, uint8_t ground) {
    const uint64_t ones = 0x0101010101010101U, gather = 0x0102040810204080U;
    uint8_t differ[sizeof(window_row)] = {0};
    for (int32_t x = 0; x < window->side; x += 8) {
        uint64_t eight;
        memcpy(&eight, &window->grounds[y][x], sizeof eight);
        uint64_t nonzero = (((eight ^ ones * ground) + ones * 0x7F) >> 7) & ones;
        differ[x / 8] = (uint8_t)(nonzero * gather >> 56);
    }
    window_row row;
    memcpy(&row, differ, sizeof row);
    return ~row;
}

// Marks each place that has a tile of this ground in the square of `side` right of and below it.
static void find_squares_with(const struct window *window, uint8_t ground, int32_t side,
                              window_row rows[WINDOW_SIDE]) {
    for (int32_t y = 0; y < window->side; y++) {
        rows[y] = tiles_with(window, y, ground);
        for (int32_t i = 1; i < side; i++)
            rows[y] |= rows[y] >> 1;
    }
    for (int32_t y = 0; y + side <= window->side; y++)
        for (int32_t i = 1; i < side; i++)
            rows[y] |= rows[y + i];
}

static void transpose(const uint64_t *from, uint64_t *to) {
    memcpy(to, from, CHUNK_SIDE * sizeof *to);
    uint64_t mask = UINT32_MAX;
    for (int half = CHUNK_SIDE / 2; half; half /= 2, mask ^= mask << half) {
        for (int block = 0; block < CHUNK_SIDE; block += 2 * half) {
            for (int i = block; i < block + half; i++) {
                uint64_t swapped = (to[i] >> half ^ to[i + half]) & mask;
                to[i] ^= swapped << half;
                to[i + half] ^= swapped;
            }
        }
    }
}

static void find_open(struct chunk *chunk, const struct window *window, int32_t size) {
    window_row blocked[WINDOW_SIDE] = {0};
    find_squares_with(window, 0, size, blocked);
    for (int y = 0; y < 1 + CHUNK_SIDE + 1; y++)
        chunk->rows.open[y] = (uint64_t)(~blocked[y] >> 1);
    transpose(chunk->rows.open + 1, chunk->columns.open + 1);
    for (int y = 0; y < CHUNK_SIDE; y++) {
        window_row open = ~blocked[1 + y];
        chunk->columns.open[0] |= (uint64_t)(open & 1) << y;
        chunk->columns.open[1 + CHUNK_SIDE] |= (uint64_t)(open >> (1 + CHUNK_SIDE) & 1) << y;
    }
}

// A position is mixed if two grounds lie under the footprints of it and its neighbours.
static void find_mixed(struct chunk *chunk, const struct window *window, int32_t size) {
    int ground_count = 0;
    for (int ground = 1; ground <= MAX_TERRAINS; ground++)
        ground_count += window->present[ground];
    if (ground_count < 2)
        return;
    uint64_t seen[CHUNK_SIDE] = {0};
    for (int ground = 1; ground <= MAX_TERRAINS; ground++) {
        if (!window->present[ground])
            continue;
        window_row near[WINDOW_SIDE] = {0};
        find_squares_with(window, (uint8_t)ground, size + 2, near);
        for (int y = 0; y < CHUNK_SIDE; y++) {
            chunk->rows.mixed[y] |= seen[y] & (uint64_t)near[y] & chunk_row(chunk, y);
            seen[y] |= (uint64_t)near[y];
        }
    }
    transpose(chunk->rows.mixed, chunk->columns.mixed);
}

static uint16_t find_root(uint16_t *parents, uint16_t run) {
    while (parents[run] != run)
        run = parents[run] = parents[parents[run]];
    return run;
}

// The positions of a row from which a straight step leaves the chunk.
static uint64_t exits_of_row(const struct chunk *chunk, int y) {
    uint64_t exits = (uint64_t)has_bit(chunk->columns.open[0], y) |
                     (uint64_t)has_bit(chunk->columns.open[1 + CHUNK_SIDE], y) << 63;
    if (y == 0)
        exits |= chunk_row(chunk, -1);
    if (y == CHUNK_SIDE - 1)
        exits |= chunk_row(chunk, CHUNK_SIDE);
    return exits;
}

// With no corner cutting, a diagonal step joins nothing that two straight ones don't. So the parts
// of a chunk are its runs, joined where they lie on top of each other.
static void label_runs(struct chunk *chunk) {
    uint16_t parents[MAX_CHUNK_RUNS];
    bool linked[MAX_CHUNK_RUNS];
    uint16_t count = 0;
    for (int y = 0; y < CHUNK_SIDE; y++) {
        uint64_t row = chunk_row(chunk, y), exits = exits_of_row(chunk, y);
        chunk->first_run[y] = count;
        for (uint64_t left = row; left; left ^= lowest_run(left), count++) {
            chunk->labels[count] = parents[count] = count;
            linked[count] = lowest_run(left) & exits;
        }
        for (uint64_t joins = y ? run_starts(row & chunk_row(chunk, y - 1)) : 0; joins;
             joins &= joins - 1) {
            uint16_t a = find_root(parents, chunk_label(chunk, lowest_bit(joins), y));
            uint16_t b = find_root(parents, chunk_label(chunk, lowest_bit(joins), y - 1));
            parents[MAX(a, b)] = MIN(a, b);
            linked[MIN(a, b)] |= linked[MAX(a, b)];
        }
    }
    chunk->run_count = count;
    for (uint16_t run = 0; run < count; run++)
        if (parents[run] == run && linked[run])
            chunk->labels[run] = (uint16_t)chunk->linked_count++;
    chunk->label_count = (uint16_t)chunk->linked_count;
    for (uint16_t run = 0; run < count; run++) {
        if (parents[run] != run)
            chunk->labels[run] = chunk->labels[parents[run]]; // an earlier run, so already final
        else if (!linked[run])
            chunk->labels[run] = chunk->label_count++;
    }
}

void chunk_build(union chunk_buffer *buffer, const struct grid *grid, const struct lens *lens,
                 uint32_t index) {
    struct window window;
    read_window(&window, grid, lens, chunk_rect(grid->base, index));
    memset(buffer, 0, sizeof buffer->chunk);
    find_open(&buffer->chunk, &window, (int32_t)lens->size);
    find_mixed(&buffer->chunk, &window, (int32_t)lens->size);
    label_runs(&buffer->chunk);
}
