#include "client/cli/unit.h"

#include <jansson.h>
#include <string.h>

#include "common/formats/text.h"

// One of size=N, moves=N, TERRAIN=STRAIGHT and TERRAIN=STRAIGHT:DIAGONAL.
static bool read_pair(struct profile *profile, struct text pair, struct problem *problem) {
    struct text rest = pair, name = text_trim(text_cut(&rest, '='));
    bool has_second = memchr(rest.start, ':', rest.length) != NULL;
    int32_t first, second = 0;
    if (!text_to_int32(text_trim(text_cut(&rest, ':')), &first) ||
        (has_second && !text_to_int32(text_trim(rest), &second)))
        return FAIL(problem, PROBLEM_INVALID, "'%.*s' is not like open=10 or open=10:14",
                    QUOTED(pair));
    if (text_is_among(name, "size") && !has_second)
        return profile_set_size(profile, first, problem);
    if (text_is_among(name, "moves") && !has_second)
        return profile_set_moves(profile, first, problem);
    return profile_set_cost(profile, name.start, name.length, first,
                            has_second ? &(int64_t){second} : NULL, problem);
}

static bool read_pairs(struct profile *profile, const char *text, struct problem *problem) {
    for (struct text rest = text_of(text); rest.length;)
        if (!read_pair(profile, text_cut(&rest, ','), problem))
            return false;
    return true;
}

static bool read_json_cost(struct profile *profile, const char *terrain, json_t *cost,
                           struct problem *problem) {
    json_int_t straight, diagonal = 0;
    bool is_pair = json_is_array(cost);
    if (is_pair ? json_unpack(cost, "[II!]", &straight, &diagonal)
                : json_unpack(cost, "I", &straight))
        return FAIL(problem, PROBLEM_INVALID, "the cost of %s is neither N nor [N, N]", terrain);
    return profile_set_cost(profile, terrain, strlen(terrain), straight,
                            is_pair ? &(int64_t){diagonal} : NULL, problem);
}

static bool read_json(struct profile *profile, const char *text, struct problem *problem) {
    json_error_t error;
    json_int_t size = profile->size, moves = profile->moves;
    json_t *root = json_loads(text, 0, &error), *costs = NULL;
    bool good = root && !json_unpack_ex(root, &error, 0, "{s?I s?I so!}", "size", &size, "moves",
                                        &moves, "costs", &costs);
    good = (good || FAIL(problem, PROBLEM_INVALID, "%s", error.text)) &&
           profile_set_size(profile, size, problem) && profile_set_moves(profile, moves, problem);
    for (void *at = json_object_iter(costs); good && at; at = json_object_iter_next(costs, at))
        good =
            read_json_cost(profile, json_object_iter_key(at), json_object_iter_value(at), problem);
    json_decref(root);
    return good;
}

static void add_cost(struct unit_kind *unit, const char *terrain, struct step_cost cost) {
    if (cost.straight)
        unit->costs[unit->profile.cost_count++] =
            (struct wend_cost){terrain, cost.straight, cost.diagonal};
}

void unit_copy_profile(struct unit_kind *unit, const struct profile *profile) {
    unit->name = NULL;
    unit->inline_profile = &unit->profile;
    unit->checked = *profile;
    unit->profile = (struct wend_profile){.struct_size = sizeof unit->profile,
                                          .size = profile->size,
                                          .moves = profile->moves,
                                          .costs = unit->costs};
    for (int i = 0; i < TERRAIN_BUILT_IN_COUNT; i++)
        add_cost(unit, TERRAIN_NAMES[i], profile->built_in[i]);
    for (uint32_t i = 0; i < profile->own_count; i++)
        add_cost(unit, unit->checked.own[i].terrain, profile->own[i].cost);
}

bool unit_set_profile(struct unit_kind *unit, const char *text, struct problem *problem) {
    bool is_json = strchr(text, '{') != NULL;
    if (!is_json && !strchr(text, '=')) {
        unit->name = text;
        unit->inline_profile = NULL;
        return true;
    }
    struct profile profile;
    profile_init(&profile);
    if (!(is_json ? read_json : read_pairs)(&profile, text, problem))
        return false;
    unit_copy_profile(unit, &profile);
    return unit->profile.cost_count > 0 ||
           FAIL(problem, PROBLEM_INVALID, "needs the cost of a terrain, such as open");
}

bool option_read_profile(const struct option_row *option, const char *text,
                         struct problem *problem) {
    return unit_set_profile(option->value, text, problem);
}

const struct wend_view *unit_view(const struct unit_kind *unit, struct wend_world *world,
                                  struct problem *problem) {
    struct wend_error error;
    const struct wend_view *view =
        wend_world_view(world, unit->name, unit->inline_profile, unit->explosives, &error);
    if (!view)
        problem_set(problem, PROBLEM_INVALID, "%s", error.message);
    return view;
}
