#include "client/lib/base/convert.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_STRUCT_SIZE = 4096 };

_Static_assert(WEND_CODE_INVALID + PROBLEM_DENIED == WEND_CODE_DENIED, "the codes run in step");

enum wend_code public_code(enum problem_code code) {
    return (enum wend_code)(WEND_CODE_INVALID + code);
}

void *report(struct wend_error *error, const struct problem *problem) {
    if (error) {
        error->code = public_code(problem->code);
        snprintf(error->message, sizeof error->message, "%s", problem->message);
    }
    return NULL;
}

void *report_no_memory(struct wend_error *error) {
    struct problem problem;
    (void)FAIL_NO_MEMORY(&problem);
    return report(error, &problem);
}

bool copy_sized(void *copy, size_t size, const void *given, const char *name,
                struct problem *problem) {
    memset(copy, 0, size);
    if (!given)
        return true;
    size_t given_size = *(const size_t *)given;
    if (given_size <= sizeof(size_t) || given_size > MAX_STRUCT_SIZE)
        return FAIL(problem, PROBLEM_INVALID, "struct_size: it is %zu; set it to sizeof(struct %s)",
                    given_size, name);
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i])
            return FAIL(problem, PROBLEM_UNSUPPORTED,
                        "struct %s sets a field that libwend " WEND_RELEASE " doesn't have", name);
    memcpy(copy, given, MIN(size, given_size));
    return true;
}

bool check_list(const void *items, size_t count, const char *name, struct problem *problem) {
    return items || !count ||
           FAIL(problem, PROBLEM_INVALID, "%s: it is NULL, but its count is %zu", name, count);
}

bool check_texts(const char *const *texts, size_t count, const char *name,
                 struct problem *problem) {
    if (!check_list(texts, count, name, problem))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!texts[i])
            return FAIL(problem, PROBLEM_INVALID, "%s[%zu]: it is NULL", name, i);
    return true;
}

bool check_choice(int value, int count, const char *name, struct problem *problem) {
    return (value >= 0 && value < count) ||
           FAIL(problem, PROBLEM_INVALID, "%s: %d is not one of its enum's values", name, value);
}

bool check_one_profile(const char *name, const struct wend_profile *definition,
                       struct problem *problem) {
    return !name || !definition ||
           FAIL(problem, PROBLEM_INVALID, "give profile or inline_profile, not both");
}

// The usual diagonal counts as left out, since only then may it be above the limit.
static bool set_cost(struct profile *profile, const struct wend_cost *cost,
                     struct problem *problem) {
    const char *terrain = cost->terrain ? cost->terrain : "";
    int64_t diagonal = cost->diagonal;
    bool is_usual = !diagonal || diagonal == lround(cost->straight * M_SQRT2);
    return profile_set_cost(profile, terrain, strlen(terrain), cost->straight,
                            is_usual ? NULL : &diagonal, problem);
}

// A view's profile lists the terrains of an editor's numeric costs, which follow from `open`.
static bool is_implied(const struct profile *profile, const struct wend_cost *cost) {
    uint32_t factor = cost->terrain ? terrain_factor_of(cost->terrain) : 0;
    return factor && step_cost_equal(profile_scaled_cost(profile, factor),
                                     (struct step_cost){cost->straight, cost->diagonal});
}

static bool fill_profile(const struct wend_profile *given, struct profile *profile,
                         struct problem *problem) {
    profile_init(profile);
    if ((given->size && !profile_set_size(profile, given->size, problem)) ||
        (given->moves && !profile_set_moves(profile, given->moves, problem)) ||
        !check_list(given->costs, given->cost_count, "costs", problem))
        return false;
    for (size_t i = 0; i < given->cost_count; i++)
        if (!is_implied(profile, &given->costs[i]) && !set_cost(profile, &given->costs[i], problem))
            return false;
    return true;
}

bool profile_from(const struct wend_profile *given, struct profile *profile,
                  struct problem *problem) {
    struct wend_profile copy;
    if (copy_sized(&copy, sizeof copy, given, "wend_profile", problem) &&
        fill_profile(&copy, profile, problem))
        return true;
    problem_locate(problem, "profile");
    return false;
}

bool map_from(const struct wend_map *given, struct wend_map *map, struct problem *problem) {
    if (!copy_sized(map, sizeof *map, given, "wend_map", problem) ||
        !check_texts(map->rows, map->row_count, "rows", problem) ||
        !check_texts(map->index, map->index_count, "index", problem) ||
        !check_list(map->legend, map->legend_count, "legend", problem))
        return false;
    for (size_t i = 0; i < map->legend_count; i++)
        if (!check_choice(map->legend[i].obstacle, WEND_OBSTACLE_SOLID + 1, "legend: obstacle",
                          problem))
            return false;
    return true;
}
