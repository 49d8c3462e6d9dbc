// The tile walker, by Westward's rules. It keeps no position: that is interpolated along the path
// from the time, so it doesn't depend on how often it is asked.
#include <assert.h>

#include "client/motion/fixed.h"
#include "client/motion/unit_type.h"

enum { DEFAULT_SPEED = 5 * WEND_TILE, MAX_PATH_TILES = 1 << 16, MS_PER_S = 1000 };

// Distances here are lengths times MS_PER_S, so that speed times milliseconds is one, exactly.
#define STRAIGHT_STEP (ONE * MS_PER_S)
#define DIAGONAL_STEP INT64_C(92681900)

struct path_tile {
    struct wend_point tile;
    int64_t distance; // from the first
};

struct wend_walker {
    struct {
        ARRAY_OF(struct path_tile);
    } path; // never empty
    int64_t speed;
    int64_t start_ms, head_start; // at that time it was so far along
    size_t checked;               // the last tile that an update has seen
    bool under_way, stopped;
    uint32_t action;
    struct wend_walk_event event;
};

static struct path_tile last_tile(const struct wend_walker *walker) {
    assert(walker->path.count > 0);
    return walker->path.items[walker->path.count - 1];
}

static int64_t distance_at(const struct wend_walker *walker, int64_t time_ms) {
    int64_t end = last_tile(walker).distance;
    uint64_t elapsed =
        time_ms > walker->start_ms ? (uint64_t)time_ms - (uint64_t)walker->start_ms : 0;
    if (elapsed > (uint64_t)(end / walker->speed))
        return end;
    return MIN(walker->head_start + (int64_t)elapsed * walker->speed, end);
}

// The last tile that is no farther.
static size_t tile_before(const struct wend_walker *walker, int64_t distance) {
    size_t low = 0, high = walker->path.count - 1;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (walker->path.items[middle].distance <= distance)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

// The step in progress. Its ends are the same tile while the walker is exactly on one.
struct walk_step {
    size_t from, to;
    int64_t covered;
};

static struct walk_step step_at(const struct wend_walker *walker, int64_t time_ms) {
    int64_t distance = distance_at(walker, time_ms);
    size_t from = tile_before(walker, distance);
    int64_t covered = distance - walker->path.items[from].distance;
    return (struct walk_step){from, from + (covered > 0), covered};
}

struct wend_walker *wend_walker_new(struct wend_point at, uint32_t speed,
                                    struct wend_error *error) {
    struct problem problem;
    struct wend_walker *walker = calloc(1, sizeof *walker);
    if (!check_at_most("speed", speed, MAX_SPEED, &problem) ||
        !((walker && ARRAY_RESERVE(&walker->path, 1)) || FAIL_NO_MEMORY(&problem))) {
        free(walker);
        return report(error, &problem);
    }
    walker->speed = speed ? speed : DEFAULT_SPEED;
    wend_walker_place(walker, at);
    return walker;
}

void wend_walker_free(struct wend_walker *walker) {
    if (walker)
        ARRAY_FREE(&walker->path);
    free(walker);
}

void wend_walker_place(struct wend_walker *walker, struct wend_point at) {
    walker->path.items[0] = (struct path_tile){at, 0};
    walker->path.count = 1;
    walker->under_way = false;
}

struct wend_point wend_walker_tile(const struct wend_walker *walker, int64_t time_ms) {
    return walker->path.items[step_at(walker, time_ms).from].tile;
}

struct wend_point wend_walker_next_tile(const struct wend_walker *walker, int64_t time_ms) {
    return walker->path.items[step_at(walker, time_ms).to].tile;
}

struct wend_vector wend_walker_centre(const struct wend_walker *walker, int64_t time_ms) {
    struct walk_step step = step_at(walker, time_ms);
    struct path_tile from = walker->path.items[step.from], to = walker->path.items[step.to];
    int64_t share = fixed_div(step.covered, MAX(to.distance - from.distance, 1));
    return (struct wend_vector){from.tile.x * ONE + ONE / 2 + (to.tile.x - from.tile.x) * share,
                                from.tile.y * ONE + ONE / 2 + (to.tile.y - from.tile.y) * share};
}

// 0 unless the tiles are neighbours.
static int64_t step_length(struct wend_point a, struct wend_point b) {
    int64_t across = fixed_abs((int64_t)a.x - b.x), down = fixed_abs((int64_t)a.y - b.y);
    return MAX(across, down) != 1 ? 0 : across && down ? DIAGONAL_STEP : STRAIGHT_STEP;
}

static bool check_path(const struct wend_point *path, size_t count, struct wend_point start,
                       struct problem *problem) {
    if (count < 1 || count > MAX_PATH_TILES)
        return FAIL(problem, PROBLEM_INVALID, "path: needs 1 to %d tiles, not %zu", MAX_PATH_TILES,
                    count);
    if (path[0].x != start.x || path[0].y != start.y)
        return FAIL(problem, PROBLEM_INVALID, "path: starts at %d,%d, but the walker at %d,%d",
                    path[0].x, path[0].y, start.x, start.y);
    for (size_t i = 1; i < count; i++)
        if (!step_length(path[i - 1], path[i]))
            return FAIL(problem, PROBLEM_INVALID, "path[%zu]: %d,%d is not one step from %d,%d", i,
                        path[i].x, path[i].y, path[i - 1].x, path[i - 1].y);
    return true;
}

bool wend_walker_walk(struct wend_walker *walker, int64_t time_ms, const struct wend_point *path,
                      size_t count, uint32_t action, struct wend_error *error) {
    struct problem problem;
    struct walk_step step = step_at(walker, time_ms);
    if (!check_path(path, count, walker->path.items[step.to].tile, &problem) ||
        !(ARRAY_RESERVE(&walker->path, count + 1) || FAIL_NO_MEMORY(&problem)))
        return report(error, &problem);

    // The step in progress becomes the first of the new path.
    wend_walker_place(walker, walker->path.items[step.from].tile);
    for (size_t i = step.covered ? 0 : 1; i < count; i++) {
        struct path_tile last = last_tile(walker);
        walker->path.items[walker->path.count++] =
            (struct path_tile){path[i], last.distance + step_length(last.tile, path[i])};
    }
    walker->start_ms = time_ms;
    walker->head_start = step.covered;
    walker->checked = 0;
    walker->under_way = true;
    walker->stopped = false;
    walker->action = action;
    return true;
}

void wend_walker_stop(struct wend_walker *walker, int64_t time_ms) {
    if (distance_at(walker, time_ms) == last_tile(walker).distance)
        return;
    walker->path.count = step_at(walker, time_ms).to + 1;
    walker->stopped = true;
}

static bool is_inside(struct wend_rect area, struct wend_point tile) {
    return rect_contains(rect_from(area), point_from(tile));
}

// Whether the tile is in a battle area; with `before`, in one that that tile is not in.
static bool is_in_battle(struct wend_point tile, const struct wend_point *before,
                         const struct wend_rect *battles, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_inside(battles[i], tile) && !(before && is_inside(battles[i], *before)))
            return true;
    return false;
}

const struct wend_walk_event *wend_walker_update(struct wend_walker *walker, int64_t time_ms,
                                                 const struct wend_rect *battles,
                                                 size_t battle_count) {
    if (!walker->under_way)
        return NULL;
    const struct path_tile *tiles = walker->path.items;
    size_t reached = step_at(walker, time_ms).from;
    while (walker->checked < MIN(reached, walker->path.count - 1)) {
        size_t next = ++walker->checked;
        if (is_in_battle(tiles[next].tile, &tiles[next - 1].tile, battles, battle_count))
            walker->path.count = next + 1;
    }
    if (reached < walker->path.count - 1)
        return NULL;

    struct path_tile last = last_tile(walker);
    enum wend_walk_end end = is_in_battle(last.tile, NULL, battles, battle_count) ? WEND_WALK_BATTLE
                             : walker->stopped ? WEND_WALK_STOPPED
                                               : WEND_WALK_ARRIVED;
    int64_t duration_ms = (last.distance - walker->head_start + walker->speed - 1) / walker->speed;
    walker->event =
        (struct wend_walk_event){end, last.tile, end == WEND_WALK_ARRIVED ? walker->action : 0,
                                 walker->start_ms + duration_ms};
    walker->under_way = false;
    return &walker->event;
}
