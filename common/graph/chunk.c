// Components are labelled by runs (He, Chao and Suzuki, 2008). The bitmaps of stops are those of
// block-based jump point search (Harabor and Grastien, 2014), worked out ahead of the scan.
#include "common/graph/chunk.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bytes are gathered into bits by order");

// A chunk depends on the tiles from one before it to a footprint after it.
enum { WINDOW_SIDE = 1 + CHUNK_SIDE + MAX_FOOTPRINT, WINDOW_STRIDE = (WINDOW_SIDE + 15) & ~15 };

__extension__ typedef unsigned __int128 window_row; // a bit a tile

struct layer_key layer_key_of(const struct rules *rules) {
    struct layer_key key = {.size = rules->size, .explosives = rules->explosives};
    for (uint32_t i = 0; i < rules->terrain_count; i++)
        key.terrains |= (uint64_t)(rules->costs[i].straight != 0) << i;
    return key;
}

typedef uint8_t tile_vector __attribute__((vector_size(16), aligned(1), may_alias));

// The passable terrains, as runs of numbers. Most profiles have one or two.
struct terrain_runs {
    int count;
    tile_vector first[MAX_TERRAINS / 2], length[MAX_TERRAINS / 2];
};

static void find_terrain_runs(struct terrain_runs *runs, uint64_t terrains) {
    for (runs->count = 0; terrains; terrains ^= lowest_run(terrains), runs->count++) {
        runs->first[runs->count] = (tile_vector){0} + (uint8_t)lowest_bit(terrains);
        runs->length[runs->count] = (tile_vector){0} + (uint8_t)count_bits(lowest_run(terrains));
    }
}

// A bit for each of 16 tiles.
static unsigned passable_tiles(const uint8_t *bytes, const struct terrain_runs *runs,
                               uint32_t explosives) {
    tile_vector tiles = *(const tile_vector *)bytes, terrains = tiles & (MAX_TERRAINS - 1);
    tile_vector is_passable = {0};
    for (int i = 0; i < runs->count; i++)
        is_passable |= (tile_vector)(terrains - runs->first[i] < runs->length[i]);
    is_passable &= (tile_vector)(tiles <= tile_make(MAX_TERRAINS - 1, (int)explosives)) & 1;
    uint64_t halves[2];
    memcpy(halves, &is_passable, sizeof halves);
    const uint64_t gather = 0x0102040810204080U; // the low bit of each byte into the top one
    return (unsigned)(halves[0] * gather >> 56 | halves[1] * gather >> 56 << 8);
}

// Finds where the unit can stand, from one position before the chunk to one after it.
static void find_open(window_row rows[WINDOW_SIDE], const struct grid *grid,
                      const struct layer_key *key, struct rect chunk) {
    int32_t size = (int32_t)key->size, side = 1 + CHUNK_SIDE + size;
    struct rect window = {chunk.x - 1, chunk.y - 1, side, side};
    struct rect on_map = rect_overlap(window, tiles_local_bounds(grid->base));
    uint8_t tiles[WINDOW_SIDE][WINDOW_STRIDE];
    memset(tiles, tile_make(TERRAIN_WALL, OBSTACLE_SOLID), sizeof tiles);
    grid_read(grid, on_map, &tiles[on_map.y - window.y][on_map.x - window.x], WINDOW_STRIDE);
    struct terrain_runs runs;
    find_terrain_runs(&runs, key->terrains);

    for (int32_t y = 0; y < side; y++) {
        window_row row = 0;
        for (int32_t x = (side - 1) & ~15; x >= 0; x -= 16)
            row = row << 16 | passable_tiles(&tiles[y][x], &runs, key->explosives);
        rows[y] = row;
        for (int32_t i = 1; i < size; i++)
            rows[y] &= rows[y] >> 1;
    }
    for (int32_t y = 0; y + size <= side; y++)
        for (int32_t i = 1; i < size; i++)
            rows[y] &= rows[y + i];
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

// Whether the position before (`end` 0) or after (1) a line is open. Lines count from the one
// before the chunk.
static uint64_t end_of_line(const struct chunk *chunk, enum axis axis, int line, int end) {
    if (line > 0 && line <= CHUNK_SIDE)
        return has_bit(chunk->open[!axis][end * (1 + CHUNK_SIDE)], line - 1);
    return axis == ROWS ? chunk->open_beyond[line > 0][end] : chunk->open_beyond[end][line > 0];
}

// A neighbour is forced where a line alongside has just become open.
static void find_stops(struct chunk *chunk, enum axis axis, bool backward) {
    const uint64_t *open = chunk->open[axis];
    uint64_t behind[1 + CHUNK_SIDE + 1]; // whether the position one step back is open
    for (int line = 0; line < 1 + CHUNK_SIDE + 1; line++)
        behind[line] = backward ? open[line] >> 1 | end_of_line(chunk, axis, line, 1) << 63
                                : open[line] << 1 | end_of_line(chunk, axis, line, 0);
    uint64_t *stops = chunk->stops[axis + 2 * backward];
    for (int line = 1; line <= CHUNK_SIDE; line++) {
        uint64_t forced =
            (open[line - 1] & ~behind[line - 1]) | (open[line + 1] & ~behind[line + 1]);
        stops[line - 1] = ~open[line] | (behind[line] & forced);
    }
}

static uint16_t find_root(uint16_t *parents, uint16_t run) {
    while (parents[run] != run)
        run = parents[run] = parents[parents[run]];
    return run;
}

// The positions of a row from which a straight step leaves the chunk.
static uint64_t exits_of_row(const struct chunk *chunk, int y) {
    uint64_t exits = (uint64_t)has_bit(chunk->open[COLUMNS][0], y) |
                     (uint64_t)has_bit(chunk->open[COLUMNS][1 + CHUNK_SIDE], y) << 63;
    if (y == 0)
        exits |= chunk_row(chunk, -1);
    if (y == CHUNK_SIDE - 1)
        exits |= chunk_row(chunk, CHUNK_SIDE);
    return exits;
}

// A position of the row for each pair of runs that it joins to the row above, at least.
static uint64_t joins_above(const struct chunk *chunk, int y) {
    uint64_t joined =
        chunk_row(chunk, y) & chunk_row(chunk, y - 1) & ~chunk_cuts(chunk, COLUMNS, y - 1);
    uint64_t cuts = chunk_cuts(chunk, ROWS, y) | chunk_cuts(chunk, ROWS, y - 1);
    return run_starts(joined) | (joined & cuts << 1);
}

// With no corner cutting, a diagonal step joins nothing that two straight ones don't. So the
// components of a chunk are its runs, joined where they lie on top of each other with no fence
// between.
static void label_runs(struct chunk *chunk) {
    uint16_t parents[MAX_CHUNK_RUNS], *labels = chunk_labels(chunk);
    bool has_exit[MAX_CHUNK_RUNS];
    uint16_t count = 0;
    for (int y = 0; y < CHUNK_SIDE; y++) {
        uint64_t row = chunk_row(chunk, y), exits = exits_of_row(chunk, y);
        chunk->first_run[y] = count;
        for (uint64_t left = row, run; left; left ^= run, count++) {
            run = first_run_of(left, chunk_cuts(chunk, ROWS, y));
            labels[count] = parents[count] = count;
            has_exit[count] = run & exits;
        }
        for (uint64_t joins = y ? joins_above(chunk, y) : 0; joins; joins &= joins - 1) {
            uint16_t a = find_root(parents, chunk_label(chunk, lowest_bit(joins), y));
            uint16_t b = find_root(parents, chunk_label(chunk, lowest_bit(joins), y - 1));
            parents[MAX(a, b)] = MIN(a, b);
            has_exit[MIN(a, b)] |= has_exit[MAX(a, b)];
        }
    }
    chunk->run_count = count;
    for (uint16_t run = 0; run < count; run++)
        if (parents[run] == run && has_exit[run])
            labels[run] = (uint16_t)chunk->border_label_count++;
    chunk->label_count = (uint16_t)chunk->border_label_count;
    for (uint16_t run = 0; run < count; run++) {
        if (parents[run] != run)
            labels[run] = labels[parents[run]]; // an earlier run, so already final
        else if (!has_exit[run])
            labels[run] = chunk->label_count++;
    }
}

// A step is stopped if that of any tile under the footprint is. False if surely none is.
static bool find_fences(struct fence_bits *bits, const struct grid *grid, uint32_t size,
                        uint32_t index) {
    const struct fences *fences = grid->passages.fences;
    if (!fences)
        return false;
    const struct fence_bits *around[2][2] = {{0}}; // by [south][east]
    for (uint32_t south = 0; south <= 1; south++) {
        for (uint32_t east = 0; east <= 1; east++) {
            uint32_t other = index + south * fences->chunks_across + east;
            if (other < fences->chunk_count &&
                index % fences->chunks_across + east < fences->chunks_across)
                around[south][east] = fences_in_chunk(fences, other);
        }
    }
    if (!around[0][0] && (size == 1 || !(around[0][1] || around[1][0] || around[1][1])))
        return false;
    memset(bits, 0, sizeof *bits);
    for (int heading = 0; heading < 4; heading++) {
        for (int32_t y = 0; y < CHUNK_SIDE + (int32_t)size - 1; y++) {
            window_row row = 0;
            for (int east = 1; east >= 0; east--) {
                const struct fence_bits *part = around[y / CHUNK_SIDE][east];
                row = row << 64 | (part ? part->stopped[heading][y % CHUNK_SIDE] : 0);
            }
            for (uint32_t i = 1; i < size; i++)
                row |= row >> 1;
            for (int32_t top = MAX(y + 1 - (int32_t)size, 0); top <= MIN(y, CHUNK_SIDE - 1); top++)
                bits->stopped[heading][top] |= (uint64_t)row;
        }
    }
    return true;
}

// Keeps of the fences, which may be NULL, those between open positions.
static void keep_fences(struct chunk *chunk, const struct fence_bits *fences) {
    struct fence_bits *kept = (struct fence_bits *)(chunk + 1);
    uint64_t in_band = 0;
    chunk->one_way_count = chunk->fenced_pages = 0;
    for (int y = 0; fences && y < CHUNK_SIDE; y++) {
        uint64_t row = chunk_row(chunk, y), beyond = end_of_line(chunk, ROWS, 1 + y, 1);
        const uint64_t edges[2] = {row & (row >> 1 | beyond << 63), row & chunk_row(chunk, y + 1)};
        for (int heading = 0; heading < 4; heading++)
            in_band |= kept->stopped[heading][y] = fences->stopped[heading][y] & edges[heading % 2];
        for (enum axis axis = ROWS; axis <= COLUMNS; axis++)
            chunk->one_way_count +=
                (uint32_t)count_bits(kept->stopped[axis][y] ^ kept->stopped[axis + 2][y]);
        for (; (y + 1) % PAGE_SIDE == 0 && in_band; in_band >>= PAGE_SIDE)
            chunk->fenced_pages += (uint16_t)in_band != 0;
    }
}

// Fills in the rest from the open rows, the columns on either side and `open_beyond`.
static void complete(struct chunk *chunk, const struct fence_bits *fences) {
    keep_fences(chunk, fences);
    transpose(chunk->open[ROWS] + 1, chunk->open[COLUMNS] + 1);
    find_stops(chunk, ROWS, false);
    find_stops(chunk, ROWS, true);
    find_stops(chunk, COLUMNS, false);
    find_stops(chunk, COLUMNS, true);
    chunk->open_count = chunk->corner_count = chunk->face_count = 0;
    chunk->border_label_count = 0;
    for (int y = 0; y < CHUNK_SIDE; y++) {
        chunk->open_count += count_bits(chunk_row(chunk, y));
        chunk->corner_count += count_bits(chunk_corners(chunk, y));
        for (enum axis axis = ROWS; axis <= COLUMNS; axis++)
            chunk->face_count += count_bits(chunk->open[axis][1 + y] & ~chunk->open[axis][y]);
    }
    label_runs(chunk);
}

void chunk_build(union chunk_buffer *buffer, const struct grid *grid, const struct layer_key *key,
                 uint32_t index) {
    enum { AFTER = 1 + CHUNK_SIDE };
    window_row rows[WINDOW_SIDE] = {0};
    find_open(rows, grid, key, chunk_rect(grid->base, index));
    struct chunk *chunk = memset(buffer, 0, sizeof *chunk);
    for (int y = 0; y <= AFTER; y++)
        chunk->open[ROWS][y] = (uint64_t)(rows[y] >> 1);
    for (int east = 0; east <= 1; east++) {
        for (int y = 0; y < CHUNK_SIDE; y++)
            chunk->open[COLUMNS][east * AFTER] |= (uint64_t)(rows[1 + y] >> east * AFTER & 1) << y;
        for (int south = 0; south <= 1; south++)
            chunk->open_beyond[south][east] = rows[south * AFTER] >> east * AFTER & 1;
    }
    struct fence_bits fences;
    complete(chunk, find_fences(&fences, grid, key->size, index) ? &fences : NULL);
}

void chunk_block(union chunk_buffer *buffer, const struct chunk *chunk, struct rect area,
                 struct places blocked) {
    enum { AFTER = 1 + CHUNK_SIDE };
    struct chunk *copy = memcpy(buffer, chunk, sizeof *chunk);
    for (size_t i = 0; i < blocked.count; i++) {
        struct rect part = rect_overlap(blocked.items[i], rect_grown(area, 1));
        if (rect_is_empty(part))
            continue;
        part.x -= area.x;
        part.y -= area.y;
        for (int32_t y = part.y; y < part.y + part.height; y++)
            copy->open[ROWS][1 + y] &= ~bits_between(part.x, part.x + part.width - 1);
        for (int east = 0; east <= 1; east++) {
            int32_t x = east * AFTER - 1;
            if (x >= part.x && x < part.x + part.width)
                copy->open[COLUMNS][1 + x] &= ~bits_between(part.y, part.y + part.height - 1);
            for (int south = 0; south <= 1; south++)
                copy->open_beyond[south][east] &=
                    !rect_contains(part, (struct point){x, south * AFTER - 1});
        }
    }
    complete(copy, chunk_fences(chunk));
}
