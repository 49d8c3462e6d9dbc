// What a game would otherwise run in its own process.
#include <libtcod/path.h>

#include "tests/bench/search/workload.h"

enum { SETTLED = -1 };

struct heap_entry {
    uint64_t key, cost;
    int32_t cell;
};

struct astar_node {
    uint64_t cost;
    uint32_t search; // the other fields count only if this is the current one
    int32_t place;   // in the heap, or SETTLED
    int32_t parent;
};

// A binary heap with decrease-key, the octile heuristic, and arrays that are never cleared.
struct plain {
    const struct reference *reference;
    struct step_cost least;
    struct astar_node *cells;
    struct heap_entry *heap;
    int32_t open_count;
    uint32_t search;
    bool *has_link; // by position; NULL if there are none
    int32_t floor_height;
    uint64_t stair_cost;
};

static bool precedes(struct heap_entry a, struct heap_entry b) {
    return a.key != b.key ? a.key < b.key : a.cost > b.cost;
}

static void put(struct plain *plain, int32_t place, struct heap_entry entry) {
    plain->heap[place] = entry;
    plain->cells[entry.cell].place = place;
}

static int32_t take_best(struct plain *plain) {
    int32_t best = plain->heap[0].cell, place = 0;
    struct heap_entry last = plain->heap[--plain->open_count];
    for (int32_t child = 1; child < plain->open_count; place = child, child = 2 * child + 1) {
        child +=
            child + 1 < plain->open_count && precedes(plain->heap[child + 1], plain->heap[child]);
        if (!precedes(plain->heap[child], last))
            break;
        put(plain, place, plain->heap[child]);
    }
    put(plain, place, last);
    plain->cells[best].place = SETTLED;
    return best;
}

static void improve(struct plain *plain, struct point at, uint64_t cost, int32_t parent,
                    struct point goal) {
    int32_t index = (int32_t)reference_index(plain->reference, at);
    struct astar_node *cell = &plain->cells[index];
    bool known = cell->search == plain->search;
    if (known && (cell->place == SETTLED || cost >= cell->cost))
        return;
    int32_t place = known ? cell->place : plain->open_count++;
    *cell = (struct astar_node){cost, plain->search, place, parent};
    uint64_t across = (uint64_t)abs(at.x - goal.x), down = (uint64_t)abs(at.y - goal.y);
    uint64_t onward = 0;
    if (plain->floor_height) {
        div_t here = div(at.y, plain->floor_height), there = div(goal.y, plain->floor_height);
        down = (uint64_t)abs(here.rem - there.rem);
        onward = (uint64_t)abs(here.quot - there.quot) * plain->stair_cost;
    }
    onward += MIN(across, down) * plain->least.diagonal +
              (MAX(across, down) - MIN(across, down)) * plain->least.straight;
    struct heap_entry entry = {cost + onward, cost, index};
    for (; place && precedes(entry, plain->heap[(place - 1) / 2]); place = (place - 1) / 2)
        put(plain, place, plain->heap[(place - 1) / 2]);
    put(plain, place, entry);
}

uint64_t plain_search(struct plain *plain, struct point from, struct point to) {
    const struct reference *reference = plain->reference;
    plain->search++;
    plain->open_count = 0;
    improve(plain, from, 0, -1, to);
    while (plain->open_count) {
        int32_t index = take_best(plain);
        struct point at = reference_point(reference, (size_t)index);
        if (point_equal(at, to))
            return plain->cells[index].cost;
        for (int direction = 0; direction < DIRECTION_COUNT;
             direction += reference->diagonals ? 1 : 2) {
            struct point next = point_along(at, direction, 1);
            if (!reference_stands(reference, next) ||
                (direction % 2 && !(reference_stands(reference, (struct point){next.x, at.y}) &&
                                    reference_stands(reference, (struct point){at.x, next.y}))) ||
                (reference->stopped && reference_is_fenced(reference, at, direction)))
                continue;
            struct step_cost step = reference->entry[reference_index(reference, next)];
            improve(plain, next,
                    plain->cells[index].cost + (direction % 2 ? step.diagonal : step.straight),
                    index, to);
        }
        for (size_t i = 0; plain->has_link && plain->has_link[index] && i < reference->links.count;
             i++) {
            const struct reference_link *link = &reference->links.items[i];
            if (point_equal(link->from, at))
                improve(plain, link->to, plain->cells[index].cost + link->cost, index, to);
        }
    }
    return NO_ROUTE;
}

static struct step_cost least_step(const struct reference *reference) {
    struct step_cost least = {UINT32_MAX, UINT32_MAX};
    for (size_t i = 0; i < reference_area(reference); i++)
        if (reference->entry[i].straight && reference->entry[i].straight < least.straight)
            least = reference->entry[i];
    if (!reference->diagonals)
        least.diagonal = 2 * least.straight;
    return least;
}

struct plain *plain_new(const struct reference *reference) {
    size_t area = reference_area(reference);
    struct plain *plain = malloc(sizeof *plain);
    struct astar_node *cells = calloc(area, sizeof *cells);
    struct heap_entry *heap = calloc(area, sizeof *heap);
    if (!plain || !cells || !heap)
        give_up("out of memory");
    *plain = (struct plain){reference, least_step(reference), .cells = cells, .heap = heap};
    if (reference->links.count) {
        plain->least = (struct step_cost){0, 0};
        if (!(plain->has_link = calloc(area, sizeof *plain->has_link)))
            give_up("out of memory");
        for (size_t i = 0; i < reference->links.count; i++)
            plain->has_link[reference_index(reference, reference->links.items[i].from)] = true;
    }
    return plain;
}

void plain_note_floors(struct plain *plain, int32_t height, uint64_t stair_cost) {
    plain->floor_height = height;
    plain->stair_cost = stair_cost;
    plain_note_edits(plain);
}

void plain_free(struct plain *plain) {
    free(plain->cells);
    free(plain->heap);
    free(plain->has_link);
    free(plain);
}

void plain_note_edits(struct plain *plain) {
    plain->least = least_step(plain->reference);
}

struct lap run_plain(const struct workload *workload) {
    struct plain *plain = plain_new(&workload->reference);
    struct lap lap = {0};
    for (size_t i = workload->timed + workload->timed / 20; i-- > 0;) { // a few more, to warm up
        if (i + 1 == workload->timed)
            lap = (struct lap){.seconds = -cpu_seconds()};
        struct trip trip = workload->trips.items[i];
        lap.total_cost += plain_search(plain, tiles_to_local(&workload->source.tiles, trip.from),
                                       tiles_to_local(&workload->source.tiles, trip.to));
    }
    lap.seconds += cpu_seconds();
    plain_free(plain);
    return lap;
}

// With no heuristic and a goal that it never meets, the same search is Dijkstra's algorithm.
struct lap run_plain_fields(const struct workload *workload) {
    struct plain *plain = plain_new(&workload->reference);
    plain->least = (struct step_cost){0, 0};
    struct lap lap = {.seconds = -cpu_seconds()};
    for (size_t i = 0; i < workload->timed; i++)
        plain_search(plain, tiles_to_local(&workload->source.tiles, workload->trips.items[i].to),
                     (struct point){-1, -1});
    lap.seconds += cpu_seconds();
    plain_free(plain);
    return lap;
}

struct tcod_ground {
    const struct reference *reference;
    float least;
};

// In multiples of the cheapest step, which is what libtcod's estimate counts. 0 is impassable.
static float tcod_step(int from_x, int from_y, int to_x, int to_y, void *context) {
    const struct tcod_ground *ground = context;
    struct point from = {from_x, from_y}, to = {to_x, to_y};
    if (reference_step(ground->reference, from, direction_toward(from, to)) == NO_ROUTE)
        return 0;
    return (float)ground->reference->entry[reference_index(ground->reference, to)].straight /
           ground->least;
}

struct lap run_libtcod(const struct workload *workload) {
    const struct reference *reference = &workload->reference;
    struct tcod_ground ground = {reference, (float)least_step(reference).straight};
    TCOD_path_t path = TCOD_path_new_using_function(reference->width, reference->height, tcod_step,
                                                    &ground, reference->diagonals ? 1.414F : 0);
    double started = cpu_seconds();
    for (size_t i = 0; i < workload->timed; i++) {
        struct point from = tiles_to_local(&workload->source.tiles, workload->trips.items[i].from);
        struct point to = tiles_to_local(&workload->source.tiles, workload->trips.items[i].to);
        if (!TCOD_path_compute(path, from.x, from.y, to.x, to.y))
            give_up("libtcod found no route");
    }
    struct lap lap = {.seconds = cpu_seconds() - started};
    TCOD_path_delete(path);
    return lap;
}
