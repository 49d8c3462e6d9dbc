#include "common/wire/codecs.h"

#include <assert.h>

#include "common/base/bits.h"
#include "common/grid/map_passages.h"

static bool is_array_of(const msgpack_object *value, uint32_t count) {
    return value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size == count;
}

// The value is an array of `count`. Nearly every coordinate is a small number that is not negative.
static inline bool read_coordinates(const msgpack_object *value, int32_t *coordinates,
                                    uint32_t count, struct problem *problem) {
    for (uint32_t i = 0; i < count; i++) {
        const msgpack_object *item = &value->via.array.ptr[i];
        int64_t number;
        if (item->type == MSGPACK_OBJECT_POSITIVE_INTEGER && item->via.u64 <= INT32_MAX)
            number = item->via.i64;
        else if (!read_int(item, INT32_MIN, INT32_MAX, &number, problem))
            return false;
        coordinates[i] = (int32_t)number;
    }
    return true;
}

void pack_point(struct packer *packer, struct point point) {
    pack_array(packer, 2);
    pack_int(packer, point.x);
    pack_int(packer, point.y);
}

bool read_point(const msgpack_object *value, struct point *point, struct problem *problem) {
    int32_t numbers[2];
    if (!is_array_of(value, 2))
        return refuse_value(value, "[X, Y]", problem);
    if (!read_coordinates(value, numbers, 2, problem))
        return false;
    *point = (struct point){numbers[0], numbers[1]};
    return true;
}

bool field_point(struct fields *fields, const char *name, enum presence presence,
                 struct point *point) {
    const msgpack_object *value = field_value(fields, name, presence);
    return value && (read_point(value, point, fields->problem) || fields_fail(fields, name));
}

void pack_rect(struct packer *packer, struct rect rect) {
    pack_array(packer, 4);
    pack_int(packer, rect.x);
    pack_int(packer, rect.y);
    pack_int(packer, rect.width);
    pack_int(packer, rect.height);
}

bool read_rect(const msgpack_object *value, struct rect *rect, struct problem *problem) {
    int32_t numbers[4];
    if (!is_array_of(value, 4))
        return refuse_value(value, "[X, Y, WIDTH, HEIGHT]", problem);
    if (!read_coordinates(value, numbers, 4, problem))
        return false;
    *rect = (struct rect){numbers[0], numbers[1], numbers[2], numbers[3]};
    return true;
}

bool field_rect(struct fields *fields, const char *name, enum presence presence,
                struct rect *rect) {
    const msgpack_object *value = field_value(fields, name, presence);
    return value && (read_rect(value, rect, fields->problem) || fields_fail(fields, name));
}

void pack_place(struct packer *packer, struct rect place) {
    if (rect_is_point(place))
        pack_point(packer, (struct point){place.x, place.y});
    else
        pack_rect(packer, place);
}

static inline bool read_place(const msgpack_object *value, bool points_only, struct rect *place,
                              struct problem *problem) {
    int32_t numbers[2];
    if (!points_only && is_array_of(value, 4))
        return read_rect(value, place, problem);
    if (!is_array_of(value, 2))
        return refuse_value(value, points_only ? "[X, Y]" : "[X, Y] or [X, Y, WIDTH, HEIGHT]",
                            problem);
    if (!read_coordinates(value, numbers, 2, problem))
        return false;
    *place = (struct rect){numbers[0], numbers[1], 1, 1};
    return true;
}

size_t read_places(msgpack_object_array list, bool points_only, struct rect *places,
                   struct problem *problem) {
    size_t count = 0;
    while (count < list.size && read_place(&list.ptr[count], points_only, &places[count], problem))
        count++;
    return count;
}

void pack_hash(struct packer *packer, struct hash hash) {
    char text[HASH_TEXT_SIZE];
    hash_to_text(hash, text);
    pack_text(packer, text);
}

static bool parse_hex(const char digits[16], uint64_t *number) {
    static const char HEX[] = "0123456789abcdef";
    *number = 0;
    for (int i = 0; i < 16; i++) {
        const char *digit = digits[i] ? strchr(HEX, digits[i]) : NULL;
        if (!digit)
            return false;
        *number = *number << 4 | (uint64_t)(digit - HEX);
    }
    return true;
}

static bool read_hash(const msgpack_object *value, struct hash *hash, struct problem *problem) {
    if (value->type != MSGPACK_OBJECT_STR || value->via.str.size != HASH_TEXT_SIZE - 1 ||
        !parse_hex(value->via.str.ptr, &hash->high) ||
        !parse_hex(value->via.str.ptr + 16, &hash->low))
        return refuse_value(value, "32 hex digits in lower case", problem);
    return true;
}

bool field_hash(struct fields *fields, const char *name, enum presence presence,
                struct hash *hash) {
    const msgpack_object *value = field_value(fields, name, presence);
    return value && (read_hash(value, hash, fields->problem) || fields_fail(fields, name));
}

// An object that exists for all teams needs no list.
static void pack_teams(struct record record, team_set hidden_from) {
    if (!hidden_from)
        return;
    pack_array(record_key(record, "teams"), (size_t)count_bits(~hidden_from));
    for (team_set teams = ~hidden_from; teams; teams &= teams - 1)
        pack_int(record.packer, lowest_bit(teams));
}

static void pack_link(struct record record, const struct link *link) {
    pack_array(record_key(record, "link"), 2);
    pack_point(record.packer, link->from);
    pack_point(record.packer, link->to);
    pack_unsigned(record_key(record, "cost"), link->cost);
    if (link->one_way)
        pack_bool(record_key(record, "one_way"), true);
    if (link->max_size)
        pack_unsigned(record_key(record, "max_size"), link->max_size);
}

static void pack_fence(struct record record, const struct fence *fence) {
    pack_rect(record_key(record, "fence"), fence->rect);
    pack_text(record_key(record, "side"), SIDE_NAMES[fence->side / 2]);
    if (fence->stops != STOPS_BOTH)
        pack_text(record_key(record, "stops"), STOPS_NAMES[fence->stops]);
}

void pack_passages(struct packer *packer, const struct passage *passages, size_t count) {
    pack_array(packer, count);
    for (size_t i = 0; i < count; i++) {
        if (passages[i].kind == PASSAGE_LINK)
            pack_link(pack_record(packer), &passages[i].link);
        else
            pack_fence(pack_record(packer), &passages[i].fence);
    }
}

void pack_named_edit(struct packer *packer, const struct edit *edit, const char *terrain) {
    struct record record = pack_record(packer);
    if (!edit_is_of_tiles(edit))
        pack_unsigned(record_key(record, edit->kind == EDIT_REMOVE ? "remove" : "put"), edit->id);
    if (edit->kind == EDIT_REMOVE)
        return;
    if (edit->kind == EDIT_PUT_LINK)
        pack_link(record, &edit->link);
    else if (edit->kind == EDIT_PUT_FENCE)
        pack_fence(record, &edit->fence);
    else
        pack_rect(record_key(record, "rect"), edit->rect);
    if (edit->kind == EDIT_RESET) {
        pack_bool(record_key(record, "reset"), true);
        return;
    }
    if (terrain)
        pack_text(record_key(record, "terrain"), terrain);
    if (edit->obstacle != EDIT_KEEP)
        pack_text(record_key(record, "obstacle"), OBSTACLE_NAMES[edit->obstacle]);
    if (edit->extra_cost)
        pack_unsigned(record_key(record, "extra_cost"), edit->extra_cost);
    pack_teams(record, edit->hidden_from);
}

void pack_edit(struct packer *packer, const struct edit *edit,
               const struct terrain_table *terrains) {
    assert(edit->terrain < (int)terrains->count);
    pack_named_edit(packer, edit,
                    edit->terrain == EDIT_KEEP ? NULL : terrains->terrains[edit->terrain].name);
}

static bool field_teams(struct fields *fields, team_set *hidden_from) {
    msgpack_object_array list;
    if (!field_array(fields, "teams", OPTIONAL, &list))
        return false;
    if (list.size > TEAM_COUNT)
        return FAIL(fields->problem, PROBLEM_INVALID, "%u entries, and the limit is %d", list.size,
                    TEAM_COUNT) ||
               fields_fail(fields, "teams");
    *hidden_from = ~NO_TEAM;
    for (uint32_t i = 0; i < list.size; i++) {
        int64_t team;
        if (!read_int(&list.ptr[i], 0, TEAM_COUNT - 1, &team, fields->problem))
            return fields_fail_at(fields, "teams", i);
        *hidden_from &= ~TEAM_BIT(team);
    }
    return true;
}

static bool read_ends(const msgpack_object *value, struct link *link, struct problem *problem) {
    if (!is_array_of(value, 2))
        return refuse_value(value, "[[X, Y], [X, Y]]", problem);
    return read_point(&value->via.array.ptr[0], &link->from, problem) &&
           read_point(&value->via.array.ptr[1], &link->to, problem);
}

static bool field_link(struct fields *fields, struct link *link) {
    const msgpack_object *ends = field_value(fields, "link", OPTIONAL);
    if (!ends || !(read_ends(ends, link, fields->problem) || fields_fail(fields, "link")))
        return false;
    int64_t cost = 0, max_size = 0;
    bool one_way = false;
    field_int(fields, "cost", REQUIRED, 1, UINT32_MAX, &cost);
    field_int(fields, "max_size", OPTIONAL, 1, MAX_FOOTPRINT, &max_size);
    field_bool(fields, "one_way", OPTIONAL, &one_way);
    *link = (struct link){link->from, link->to, (uint32_t)cost, (uint16_t)max_size, one_way};
    return true;
}

static bool field_fence(struct fields *fields, struct fence *fence) {
    if (!field_rect(fields, "fence", OPTIONAL, &fence->rect))
        return false;
    int side = 0, stops = STOPS_BOTH;
    field_choice(fields, "side", REQUIRED, SIDE_NAMES, COUNT_OF(SIDE_NAMES), &side);
    field_choice(fields, "stops", OPTIONAL, STOPS_NAMES, STOPS_COUNT, &stops);
    *fence = (struct fence){fence->rect, 2 * (uint32_t)side, (uint32_t)stops};
    return true;
}

// Returns whether it has the field `link` or `fence`. Its other fields may have failed.
static bool field_passage(struct fields *fields, struct passage *passage) {
    passage->kind = field_link(fields, &passage->link) ? PASSAGE_LINK : PASSAGE_FENCE;
    return passage->kind == PASSAGE_LINK || field_fence(fields, &passage->fence);
}

bool read_passage(const msgpack_object *value, struct passage *passage, struct problem *problem) {
    struct fields fields = fields_open(value, problem);
    if (!field_passage(&fields, passage) && !fields.failed)
        return FAIL(problem, PROBLEM_INVALID, "it needs the field 'link' or 'fence'");
    return fields_finish(&fields);
}

// The rest of a paint, a reset or an area, whose kind is set as far as `put` tells.
static bool read_rect_edit(struct fields *fields, const struct terrain_table *terrains,
                           struct edit *edit) {
    struct problem *problem = fields->problem;
    msgpack_object_str name;
    int terrain = EDIT_KEEP, obstacle = EDIT_KEEP;
    int64_t extra_cost = 0;
    bool resets = false, is_area = edit->kind == EDIT_PUT_AREA;
    field_rect(fields, "rect", REQUIRED, &edit->rect);
    field_choice(fields, "obstacle", OPTIONAL, OBSTACLE_NAMES, OBSTACLE_COUNT, &obstacle);
    bool has_terrain = field_string(fields, "terrain", OPTIONAL, &name);
    bool has_extra_cost = field_int(fields, "extra_cost", OPTIONAL, 0, MAX_EXTRA_COST, &extra_cost);
    bool has_teams = field_teams(fields, &edit->hidden_from);
    field_bool(fields, "reset", OPTIONAL, &resets);
    if (!fields_finish(fields))
        return false;
    if (!is_area && (has_extra_cost || has_teams))
        return FAIL(problem, PROBLEM_INVALID, "%s goes with put: only an object has that",
                    has_teams ? "teams" : "extra_cost");
    if (resets && (is_area || has_terrain || obstacle != EDIT_KEEP))
        return FAIL(problem, PROBLEM_INVALID, "reset goes with rect alone");
    if (has_terrain && (terrain = terrain_find(terrains, name.ptr, name.size)) < 0)
        return FAIL(problem, PROBLEM_INVALID, "terrain: the map has none named '%.*s'",
                    STRING_ARGUMENTS(name));
    edit->kind = resets ? EDIT_RESET : edit->kind;
    edit->terrain = (int16_t)terrain;
    edit->obstacle = (int16_t)obstacle;
    edit->extra_cost = (uint16_t)extra_cost;
    return true;
}

bool read_edit(const msgpack_object *value, const struct terrain_table *terrains, struct edit *edit,
               struct problem *problem) {
    struct fields fields = fields_open(value, problem);
    int64_t id = 0;
    bool removes = field_int(&fields, "remove", OPTIONAL, 1, MAX_OBJECT_ID, &id);
    bool puts = !removes && field_int(&fields, "put", OPTIONAL, 1, MAX_OBJECT_ID, &id);
    if (removes) {
        *edit = edit_removing((uint64_t)id);
        return fields_finish(&fields);
    }
    struct passage passage;
    if (!field_passage(&fields, &passage)) {
        *edit = (struct edit){.kind = puts ? EDIT_PUT_AREA : EDIT_PAINT, .id = (uint64_t)id};
        return read_rect_edit(&fields, terrains, edit);
    }
    *edit = passage_edit(&passage, (uint64_t)id);
    field_teams(&fields, &edit->hidden_from);
    return fields_finish(&fields) &&
           (puts || FAIL(problem, PROBLEM_INVALID, "a link or a fence needs put, with its id"));
}

static void pack_cost(struct record costs, const char *terrain, struct step_cost cost) {
    if (!cost.straight)
        return;
    if (cost.diagonal > MAX_STEP_COST) { // it followed from the straight cost, and can't be given
        pack_unsigned(record_key(costs, terrain), cost.straight);
        return;
    }
    pack_array(record_key(costs, terrain), 2);
    pack_unsigned(costs.packer, cost.straight);
    pack_unsigned(costs.packer, cost.diagonal);
}

void pack_profile(struct packer *packer, const struct profile *profile) {
    struct record record = pack_record(packer);
    pack_unsigned(record_key(record, "size"), profile->size);
    pack_unsigned(record_key(record, "moves"), profile->moves);
    struct record costs = pack_record(record_key(record, "costs"));
    for (int i = 0; i < TERRAIN_BUILT_IN_COUNT; i++)
        pack_cost(costs, TERRAIN_NAMES[i], profile->built_in[i]);
    for (uint32_t i = 0; i < profile->own_count; i++)
        pack_cost(costs, profile->own[i].terrain, profile->own[i].cost);
}

static bool read_cost(const msgpack_object_kv *entry, struct profile *profile,
                      struct problem *problem) {
    msgpack_object_str terrain;
    if (!read_string(&entry->key, &terrain, problem))
        return false;
    bool is_pair = is_array_of(&entry->val, 2);
    const msgpack_object *given = is_pair ? entry->val.via.array.ptr : &entry->val;
    int64_t costs[2];
    for (int i = 0; i <= is_pair; i++) {
        if (!read_int(&given[i], INT64_MIN, INT64_MAX, &costs[i], problem)) {
            problem_locate(problem, "costs: %.*s", STRING_ARGUMENTS(terrain));
            return false;
        }
    }
    return profile_set_cost(profile, terrain.ptr, terrain.size, costs[0],
                            is_pair ? &costs[1] : NULL, problem);
}

bool read_profile(const msgpack_object *value, struct profile *profile, struct problem *problem) {
    struct fields fields = fields_open(value, problem);
    int64_t size = 1, moves = 8;
    msgpack_object_map costs = {0};
    field_int(&fields, "size", OPTIONAL, INT64_MIN, INT64_MAX, &size);
    field_int(&fields, "moves", OPTIONAL, INT64_MIN, INT64_MAX, &moves);
    field_map(&fields, "costs", REQUIRED, &costs);
    profile_init(profile);
    if (!fields_finish(&fields) || !profile_set_size(profile, size, problem) ||
        !profile_set_moves(profile, moves, problem))
        return false;
    for (uint32_t i = 0; i < costs.size; i++)
        if (!read_cost(&costs.ptr[i], profile, problem))
            return false;
    return true;
}

void pack_terrains(struct packer *packer, const struct terrain_table *terrains) {
    pack_array(packer, terrains->count);
    for (uint32_t i = 0; i < terrains->count; i++) {
        const struct terrain *terrain = &terrains->terrains[i];
        struct record record = pack_record(packer);
        pack_text(record_key(record, "name"), terrain->name);
        if (terrain->cost_factor)
            pack_unsigned(record_key(record, "cost_factor"), terrain->cost_factor);
    }
}

static bool read_terrain(const msgpack_object *value, struct terrain *terrain,
                         struct problem *problem) {
    struct fields fields = fields_open(value, problem);
    msgpack_object_str name = {0, ""};
    int64_t factor = 0;
    field_string(&fields, "name", REQUIRED, &name);
    field_int(&fields, "cost_factor", OPTIONAL, 1, MAX_COST_FACTOR, &factor);
    if (fields.failed)
        return false;
    if (name.size >= TERRAIN_NAME_SIZE)
        return FAIL(problem, PROBLEM_INVALID, "a terrain's name is too long");
    memcpy(terrain->name, name.ptr, name.size);
    terrain->cost_factor = (uint32_t)factor;
    return true;
}

bool read_terrains(const msgpack_object *value, struct terrain_table *terrains,
                   struct problem *problem) {
    msgpack_object_array list;
    if (!read_array(value, &list, problem))
        return false;
    if (list.size > MAX_TERRAINS)
        return FAIL(problem, PROBLEM_TOO_LARGE, "more than %d terrains", MAX_TERRAINS);
    *terrains = (struct terrain_table){.count = list.size};
    for (uint32_t i = 0; i < list.size; i++)
        if (!read_terrain(&list.ptr[i], &terrains->terrains[i], problem))
            return false;
    return terrain_table_check(terrains, problem);
}

void pack_layout(struct record record, const struct tiles *tiles) {
    pack_int(record_key(record, "width"), tiles->bounds.width);
    pack_int(record_key(record, "height"), tiles->bounds.height);
    pack_point(record_key(record, "origin"), (struct point){tiles->bounds.x, tiles->bounds.y});
    pack_terrains(record_key(record, "terrains"), &tiles->terrains);
}

bool field_layout(struct fields *fields, struct tiles *tiles) {
    int64_t width = 0, height = 0;
    struct point origin = {0};
    field_int(fields, "width", REQUIRED, 1, MAX_MAP_SIDE, &width);
    field_int(fields, "height", REQUIRED, 1, MAX_MAP_SIDE, &height);
    field_point(fields, "origin", REQUIRED, &origin);
    const msgpack_object *terrains = field_value(fields, "terrains", REQUIRED);
    tiles->bounds = (struct rect){origin.x, origin.y, (int32_t)width, (int32_t)height};
    return terrains && (read_terrains(terrains, &tiles->terrains, fields->problem) ||
                        fields_fail(fields, "terrains"));
}
