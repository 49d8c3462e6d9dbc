#include "common/formats/default_rules.h"

#include <ctype.h>
#include <math.h>

#define COLLISION_WORDS                                                                            \
    "collision collisions collide collides collider colliders collidable colliding "               \
    "collisionlayer collisionmap"
#define BLOCKING_WORDS "blocked blocking impassable unwalkable"
#define WALL_WORDS "wall walls solid solids obstacle obstacles"
#define PASSABLE_WORDS "walkable passable"
#define SENSOR_WORDS "sensor trigger"
#define WAY_WORDS "ladder ladders stairs door doors floor"
#define NEGATIONS "no non not without"
#define SIDES "up down left right top bottom north south east west"
#define PREFIXES "ge is has can" // "ge" is Grid Engine's
#define COST_PREFIXES "ge move movement walk path tile terrain"

static const struct default_rule FALLBACK_WALL_RULE = {
    .type = {GROUND_TERRAIN, .terrain = TERRAIN_WALL}, .is_fallback = true};
static const struct default_rule PASSABLE_RULE = {.is_passable = true};
static const struct default_rule ONE_WAY = {
    .is_passable = true,
    .unsupported = "say in the legend which step it stops, such as \"fence north entering\""};

// Takes the next word of a name such as "ge_collide", "blockedLayer" or "Walls 2". Empty at the
// end.
static struct text next_word(const char **name) {
    const char *end = *name;
    while (*end && !isalpha((uint8_t)*end))
        end++;
    const char *start = end;
    while (isalpha((uint8_t)*end) &&
           !(end > start && isupper((uint8_t)*end) && islower((uint8_t)end[-1])))
        end++;
    *name = end;
    return (struct text){start, (size_t)(end - start)};
}

static bool has_word(const char *name, const char *words) {
    for (struct text word; (word = next_word(&name)).length;)
        if (text_is_among(word, words))
            return true;
    return false;
}

// Whether the name is one of the words, after any of the prefixes.
static bool is_word(const char *name, const char *prefixes, const char *words) {
    struct text word = next_word(&name);
    while (text_is_among(word, prefixes))
        word = next_word(&name);
    return text_is_among(word, words) && !next_word(&name).length;
}

static bool is_one_way(const char *name) {
    return has_word(name, "oneway") || (has_word(name, "one") && has_word(name, "way"));
}

struct default_rule default_rule_for_layer(const char *name) {
    if (has_word(name, NEGATIONS))
        return (struct default_rule){.is_passable =
                                         has_word(name, COLLISION_WORDS " " BLOCKING_WORDS)};
    if (is_one_way(name))
        return ONE_WAY;
    if (has_word(name, COLLISION_WORDS " " BLOCKING_WORDS))
        return WALL_RULE;
    return has_word(name, WALL_WORDS) ? FALLBACK_WALL_RULE : (struct default_rule){0};
}

// Stricter than for a layer, so that an event called "Remove collision" blocks nothing.
struct default_rule default_rule_for_class(const char *name) {
    const char *rest = name;
    if (is_one_way(name))
        return ONE_WAY;
    if (text_is_among(next_word(&rest), COLLISION_WORDS))
        return WALL_RULE;
    if (is_word(name, PREFIXES, SENSOR_WORDS))
        return PASSABLE_RULE;
    return is_word(name, PREFIXES, BLOCKING_WORDS " " WALL_WORDS) ? FALLBACK_WALL_RULE
                                                                  : (struct default_rule){0};
}

// Tuxemon lists the sides by which a tile may be entered, and those by which it may be left.
static struct default_rule rule_for_ways(const struct mark *property, crossing_set direction) {
    struct default_rule rule = {.type.has_ways = direction == ALL_ENTERING};
    bool is_list = isnan(property->number);
    struct text rest = text_of(property->value);
    for (struct text side; is_list && (side = text_cut_item(&rest)).length;) {
        is_list = crossings_named(side);
        rule.type.ways |= crossings_named(side) & direction;
        rule.type.has_ways = true;
    }
    return is_list ? rule
                   : (struct default_rule){.unsupported = "it is no list of up, down, left, right"};
}

// Grid Engine's "ge_collide_up" stops a step onto the tile from above, and none off it.
static struct default_rule rule_for_side(const char *name) {
    struct text word = next_word(&name);
    while (text_is_among(word, PREFIXES))
        word = next_word(&name);
    crossing_set side = crossings_named(next_word(&name));
    if (!text_is_among(word, COLLISION_WORDS) || !side)
        return ONE_WAY;
    if (next_word(&name).length)
        return (struct default_rule){.unsupported = "a fence can't stop a diagonal step alone"};
    return (struct default_rule){.type.fences = side & ALL_ENTERING};
}

struct default_rule default_rule_for_property(const struct mark *property) {
    const char *name = property->name;
    bool is_true = property->number == 1 || text_is_among(text_of(property->value), "true yes");
    if (is_word(name, COST_PREFIXES, "cost"))
        return (struct default_rule){.type.ground = GROUND_MARK_COST};
    if (mark_is_false(property) && is_word(name, PREFIXES, PASSABLE_WORDS))
        return FALLBACK_WALL_RULE;
    if (mark_is_false(property))
        return (struct default_rule){
            .is_passable = is_word(name, PREFIXES, COLLISION_WORDS " " BLOCKING_WORDS " solid")};
    if (is_true && is_word(name, PREFIXES, PASSABLE_WORDS " " SENSOR_WORDS))
        return (struct default_rule){.is_passable = true, .is_sensor = has_word(name, "sensor")};
    if (text_is_among(text_of(name), "enter_from exit_from"))
        return rule_for_ways(property,
                             text_is_like(text_of(name), "exit_from") ? ALL_LEAVING : ALL_ENTERING);
    if (text_is_like(text_of(name), "key") && text_is_like(text_of(property->value), "slide"))
        return (struct default_rule){
            .type = {.has_ways = true, .ways = ALL_CROSSINGS}}; // Tuxemon's ice
    if (text_is_like(text_of(name), "c") && !*property->value && isnan(property->number))
        return WALL_RULE; // BrowserQuest's
    if (text_is_like(text_of(name), "ge_charLayer"))
        return (struct default_rule){.unsupported = "all layers make one floor, so ignore those of "
                                                    "other floors in the legend"};
    if (is_one_way(name))
        return ONE_WAY;
    if (has_word(name, SIDES) && has_word(name, "cost"))
        return (struct default_rule){.unsupported = "a tile costs the same from every side"};
    if (has_word(name, SIDES) && has_word(name, COLLISION_WORDS " " BLOCKING_WORDS))
        return is_true ? rule_for_side(name) : ONE_WAY;
    if (is_word(name, PREFIXES, COLLISION_WORDS))
        return is_true ? WALL_RULE
                       : (struct default_rule){.unsupported = "it is neither true nor false"};
    if (is_true && is_word(name, PREFIXES, BLOCKING_WORDS " " WALL_WORDS))
        return FALLBACK_WALL_RULE;
    return (struct default_rule){0};
}

struct default_rule default_rule_for_value_name(const char *name,
                                                const struct terrain_table *terrains) {
    int terrain = terrain_find_like(terrains, text_of(name));
    if (terrain >= 0)
        return (struct default_rule){.type = {GROUND_TERRAIN, .terrain = terrain}};
    if (has_word(name, "platform platforms"))
        return ONE_WAY;
    if (has_word(name, WAY_WORDS " " PASSABLE_WORDS) && !has_word(name, NEGATIONS))
        return PASSABLE_RULE;
    struct default_rule rule = default_rule_for_layer(name);
    rule.is_fallback = false; // unlike a tile layer, a value is never there for its looks
    return rule;
}
