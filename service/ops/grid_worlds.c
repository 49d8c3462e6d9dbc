// Worlds of terrain, obstacles and objects: their type.
#include "service/ops/incremental_edit.h"

// An edit of tiles is applied in pieces of up to one row of so many chunks. That of an object is
// one piece, whatever its size.
enum { PIECE_CHUNKS = 8, MAX_PIECES = 512 };

// What a piece costs of a work budget.
enum { PIECE_WORK = 8, CHUNK_WORK = 48, TILES_PER_WORK = 32 };

static const struct tiles *tiles_under(const struct incremental_edit *edit) {
    return map_tiles(edit->next.map->map);
}

// The edits that restore a world may cover its whole map.
static size_t most_tiles(const struct incremental_edit *edit) {
    return MAX_EDIT_TILES + (edit->restores ? tiles_count(tiles_under(edit)) : 0);
}

static bool open_edits(struct call *call, struct incremental_edit *edit) {
    edit->lists[0] = field_list(call, "edits", edit->restores ? OPTIONAL : REQUIRED);
    edit->allowance = most_tiles(edit);
    return fields_finish(&call->fields) &&
           incremental_edit_check_count(call, edit, &edit->lists[0]);
}

static bool read_next_edit(struct call *call, struct incremental_edit *edit) {
    const struct tiles *tiles = tiles_under(edit);
    struct edit *next = &edit->current;
    msgpack_object value;
    if (!list_field_next(call, &edit->lists[0], &value) ||
        !read_edit(&value, &tiles->terrains, next, call->problem) ||
        !edit_check(next, tiles, call->problem))
        return list_field_fail(call, &edit->lists[0]);
    if (!edit_is_of_tiles(next))
        return true;
    size_t area = (size_t)next->rect.width * (size_t)next->rect.height;
    if (area > edit->allowance)
        return FAIL(call->problem, PROBLEM_TOO_LARGE,
                    "edits: their rectangles add up to more than %zu tiles", most_tiles(edit));
    edit->allowance -= area;
    edit->position = (struct point){0, 0};
    return true;
}

// Pieces end at the edges of chunks, so that each chunk is rewritten once.
static struct edit take_piece(struct incremental_edit *edit) {
    struct edit piece = edit->current;
    struct rect whole = piece.rect, *rect = &piece.rect;
    struct point *done = &edit->position;
    *rect = (struct rect){whole.x + done->x, whole.y + done->y, 0, 0};
    struct point local = tiles_to_local(tiles_under(edit), (struct point){rect->x, rect->y});
    rect->width = MIN(whole.width - done->x, PIECE_CHUNKS * CHUNK_SIDE - local.x % CHUNK_SIDE);
    rect->height = MIN(whole.height - done->y, CHUNK_SIDE - local.y % CHUNK_SIDE);

    done->x += rect->width;
    if (done->x == whole.width)
        *done = (struct point){0, done->y + rect->height};
    if (done->y == whole.height)
        edit->current.rect = (struct rect){0};
    return piece;
}

// A run of edits in one chunk pays for rewriting it once.
static int64_t work_of(const struct tiles *tiles, struct rect piece, uint32_t *last_chunk) {
    struct rect local = tiles_rect_to_local(tiles, piece);
    uint32_t first = chunk_at(tiles, (struct point){local.x, local.y});
    uint32_t last = chunk_at(tiles, (struct point){local.x + local.width - 1, local.y});
    int64_t chunks = last - first + (first != *last_chunk);
    *last_chunk = last;
    return PIECE_WORK + chunks * CHUNK_WORK + piece.width * piece.height / TILES_PER_WORK;
}

static void *apply_edits(struct call *call, struct incremental_edit *edit) {
    struct edit pieces[MAX_PIECES];
    size_t count = 0;
    uint32_t last_chunk = UINT32_MAX;
    for (; count < MAX_PIECES && call->budget > 0; count++) {
        if (rect_is_empty(edit->current.rect)) {
            if (!list_field_has_next(&edit->lists[0]))
                break;
            if (!read_next_edit(call, edit))
                return NULL;
        }
        if (edit_is_of_tiles(&edit->current)) {
            pieces[count] = take_piece(edit);
            call->budget -= work_of(tiles_under(edit), pieces[count].rect, &last_chunk);
        } else {
            pieces[count] = edit->current;
            edit->current.rect = (struct rect){0};
            call->budget -= OBJECT_EDIT_WORK;
        }
    }
    return world_edit(edit->next.state, pieces, count, call->problem);
}

static bool has_grown(const void *before, const void *after) {
    return grid_memory(world_grid(after)) > grid_memory(world_grid(before));
}

static void *create(struct call *call, struct served_map *map) {
    if (map)
        return world_new(map->map, call->session->world_quota, call->problem);
    problem_set(call->problem, PROBLEM_INVALID, "the field 'map' is missing");
    return NULL;
}

static void *of_map(struct served_map *map) {
    return map->bare ? world_retain(map->bare) : NULL;
}

static struct hash map_hash(const struct served_map *map) {
    return map_content(map->map);
}

static void *retain(void *state) {
    return world_retain(state);
}

static bool destroy_grid(void *grid, int64_t *budget) {
    return grid_release_some(grid, budget);
}

// Its grid is most of a world, so that is let go of last.
static void release(void *state, struct garbage *garbage) {
    struct grid *grid = grid_retain(world_grid(state));
    world_release(state);
    garbage_discard(garbage, grid, destroy_grid);
}

const struct world_type GRID_WORLD = {"grid",      of_map,    map_hash, create, open_edits,
                                      apply_edits, has_grown, retain,   release};
