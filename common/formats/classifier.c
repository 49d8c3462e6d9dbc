#include "common/formats/classifier.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/formats/document.h"

static bool block_layers(struct editor_layers *layers, const char *wanted, bool exactly) {
    bool found = false;
    for (size_t i = 0; i < layers->count; i++) {
        struct editor_layer *layer = &layers->items[i];
        layer->is_blocked =
            exactly ? strcmp(wanted, layer->name) == 0 : layer_matches(wanted, layer->path);
        found |= layer->is_blocked;
    }
    return found;
}

bool editor_layers_prepare(struct reader *reader, struct editor_layers *layers) {
    for (size_t i = 0; i < layers->count; i++)
        reader_list_name(reader, MARK_LAYER, layers->items[i].path, false);
    const char *wanted = reader->options.blocked_layer;
    if (!wanted)
        return true;
    if (!block_layers(layers, wanted, true) && !block_layers(layers, wanted, false))
        return READER_FAIL(reader, "there is no layer \"%.80s\"; the layers are %s", wanted,
                           layers->count ? reader_unused_names(reader, MARK_LAYER).text : "none");
    diagnostics_add(&reader->current.map->diagnostics, SEVERITY_INFO,
                    "as asked: layer \"%s\" = wall", wanted);
    reader->current.has_marks = reader->current.has_walls = true;
    return true;
}

bool editor_layer_is_ignored(struct reader *reader, const struct editor_layer *layer) {
    const struct legend_line *line =
        reader_find_line(reader, &(struct mark){MARK_LAYER, layer->path, .number = NAN});
    if (layer->is_blocked || !line || !tile_type_is_empty(&line->type))
        return false;
    reader_use_line(reader, line);
    return true;
}

// ---- Gathering marks ----------------------------------------------------------------------------

void classifier_add_mark(struct classifier *classifier, enum scope scope, struct mark mark,
                         struct default_rule rule) {
    struct reader *reader = classifier->reader;
    size_t length = (mark.name ? strlen(mark.name) : 0) + (mark.value ? strlen(mark.value) : 0);
    if (!reader_spend(reader,
                      MARK_WORK + ITEM_WORK * (int64_t)(reader->current.lines.count + length)))
        return; // and classifier_finish() fails
    if (classifier->layer && mark.kind != MARK_LAYER)
        mark.layer = classifier->layer->path;
    reader_list_name(reader, mark.kind, mark.name, false);
    struct scoped_mark added = {mark, rule, scope, reader_find_line(reader, &mark)};
    classifier->is_short_of_memory |= !ARRAY_PUSH(classifier, added);
}

void classifier_add_layer(struct classifier *classifier, struct default_rule rule) {
    classifier_add_mark(classifier, SCOPE_LAYER,
                        (struct mark){MARK_LAYER, classifier->layer->path, .number = NAN}, rule);
}

void classifier_add_class(struct classifier *classifier, enum scope scope, const char *class) {
    if (*class)
        classifier_add_mark(classifier, scope, (struct mark){MARK_CLASS, class, .number = NAN},
                            default_rule_for_class(class));
}

struct mark property_mark(const char *name, const json_t *value) {
    struct mark mark = {MARK_PROPERTY, name, .value = "", .number = NAN};
    if (json_is_string(value))
        mark.value = json_string_value(value);
    else if (!json_is_number(value)) // null is an LDtk field that was left unset
        mark.value = json_is_true(value) || json_is_object(value) ? "true" : "false";
    if (json_is_number(value))
        mark.number = json_number_value(value);
    else if (!text_to_number(text_trim(text_of(mark.value)), &mark.number))
        mark.number = NAN;
    return mark;
}

void classifier_add_properties(struct classifier *classifier, enum scope scope,
                               json_t *properties) {
    if (!classifier->properties)
        classifier->properties = json_object();
    const char *name;
    json_t *value;
    json_object_foreach(properties, name, value) {
        if (json_object_get(classifier->properties, name))
            continue;
        if (json_object_set(classifier->properties, name, value) != 0) {
            classifier->is_short_of_memory = true;
            return;
        }
        const char *kept = json_object_iter_key(json_object_iter_at(classifier->properties, name));
        for (size_t i = 0; i < MAX(json_array_size(value), 1); i++) {
            struct mark mark = property_mark(kept, list_item(value, i));
            classifier_add_mark(classifier, scope, mark, default_rule_for_property(&mark));
        }
    }
}

// ---- Weighing them ------------------------------------------------------------------------------

#define BAD_COST "a cost must be a number from 0.001 to 1000"

// Puts in the mark's number where that is the cost. False if it can't be one.
static bool resolve_cost(struct tile_type *type, const struct mark *mark) {
    if (type->ground != GROUND_MARK_COST)
        return true;
    type->ground = GROUND_COST;
    type->cost = mark->number;
    return cost_is_in_range(type->cost);
}

// Leaves in each rule what it gives this mark: nothing, if a `blocked_layer` gives the only walls.
static void resolve_rules(struct classifier *classifier) {
    for (size_t i = 0; i < classifier->count; i++) {
        struct default_rule *rule = &classifier->items[i].rule;
        if (!resolve_cost(&rule->type, &classifier->items[i].mark))
            *rule = (struct default_rule){.unsupported = BAD_COST};
        if (classifier->reader->options.blocked_layer && rule->type.ground != GROUND_COST)
            rule->type = (struct tile_type){0};
    }
}

// A value or a class that the legend names says all, so the most specific one is the only mark.
static bool settle(struct classifier *classifier) {
    const struct scoped_mark *found = NULL;
    for (size_t i = 0; i < classifier->count; i++) {
        const struct scoped_mark *next = &classifier->items[i];
        if (next->line && (next->mark.kind == MARK_VALUE || next->mark.kind == MARK_CLASS) &&
            (!found || next->scope > found->scope))
            found = next;
    }
    if (!found)
        return false;
    classifier->items[0] = *found;
    classifier->count = 1;
    return true;
}

// The greatest scopes at which the marks say each thing.
struct claims {
    enum scope wall;     // by a default rule
    enum scope passable; // it doesn't collide at all
    enum scope other;    // that, or anything else that a wall rules out
    bool has_fallback;
    bool is_by_tile; // a mark that is not its layer's gives a type
};

static struct claims claims_of(const struct classifier *classifier) {
    struct claims claims = {0};
    for (size_t i = 0; i < classifier->count; i++) {
        const struct scoped_mark *next = &classifier->items[i];
        const struct default_rule *rule = &next->rule;
        const struct tile_type *type = next->line ? &next->line->type : &rule->type;
        bool is_wall = tile_type_is_wall(type), is_empty = tile_type_is_empty(type);
        bool is_passable = next->line ? tile_type_is_wall(&rule->type) && !is_empty && !is_wall
                                      : rule->is_passable;
        bool is_fallback = !next->line && is_wall && rule->is_fallback;
        bool counts = !is_fallback || classifier->reader->current.uses_fallbacks;
        claims.has_fallback |= is_fallback;
        if (is_wall && counts && !next->line)
            claims.wall = MAX(claims.wall, next->scope);
        claims.is_by_tile |= !is_empty && counts && next->scope >= SCOPE_TILESET;
        if (is_passable)
            claims.passable = MAX(claims.passable, rule->is_sensor ? SCOPE_COUNT : next->scope);
        // A wall may well have a price, so a cost contradicts only the layer that it lies on.
        if (!next->line && type->ground == GROUND_COST)
            claims.other =
                MAX(claims.other, next->scope >= SCOPE_TILESET ? SCOPE_TILESET : SCOPE_NONE);
        else if (!is_empty && !is_wall)
            claims.other = MAX(claims.other, next->scope);
    }
    claims.other = MAX(claims.other, claims.passable);
    return claims;
}

// A wall stays a wall, of two obstacles the harder one stays, and fences add up. Otherwise the
// later mark wins.
static void merge(struct tile_type *sum, const struct tile_type *added) {
    if (added->ground != GROUND_KEEP && !tile_type_is_wall(sum)) {
        sum->ground = added->ground;
        sum->terrain = added->terrain;
        sum->cost = added->cost;
    }
    sum->obstacle = MAX(sum->obstacle, added->obstacle);
    sum->fences |= added->fences;
    sum->fences_outline |= added->fences_outline;
    sum->ways |= added->ways;
    sum->has_ways |= added->has_ways;
}

static void add_configured(struct reader *reader, const struct scoped_mark *mark,
                           struct tile_type *sum) {
    struct tile_type type = mark->line->type;
    if (reader->options.blocked_layer && tile_type_is_wall(&type))
        return; // that layer's cells are the only walls
    reader_use_line(reader, mark->line);
    reader_list_name(reader, mark->mark.kind, mark->mark.name, true);
    if (resolve_cost(&type, &mark->mark))
        merge(sum, &type);
    else
        reader_warn(reader, "not honoured for some tiles: %s: " BAD_COST, mark->line->text);
}

struct description {
    char text[MARK_DESCRIPTION_SIZE];
};

// As a line of the legend would name it.
static struct description describe(const struct mark *mark, const struct default_rule *rule) {
    struct description made;
    int length = rule->subject ? snprintf(made.text, sizeof made.text, "%s", rule->subject)
                               : snprintf(made.text, sizeof made.text, "%s \"%.80s\"",
                                          MARK_NAMES[mark->kind], mark->name ? mark->name : "");
    if (mark->layer)
        snprintf(made.text + length, sizeof made.text - (size_t)length, " in \"%.80s\"",
                 mark->layer);
    return made;
}

static const char *meaning_of(const struct reader *reader, const struct tile_type *type) {
    if (type->ground == GROUND_TERRAIN)
        return reader->current.map->tiles.terrains.terrains[type->terrain].name;
    return type->ground == GROUND_COST ? "cost" : type->ways || type->fences ? "fences" : "wall";
}

// Tells what became of a mark that the legend doesn't name, given the type of all marks together.
static void report_rule(struct reader *reader, const struct scoped_mark *scoped,
                        const struct tile_type *result) {
    const struct default_rule *rule = &scoped->rule;
    struct current_map *current = &reader->current;
    bool is_wall = tile_type_is_wall(&rule->type), is_empty = tile_type_is_empty(&rule->type);
    if ((is_empty && !rule->unsupported && !rule->is_passable) ||
        (!is_wall && tile_type_is_wall(result)))
        return;
    struct description subject = describe(&scoped->mark, rule);
    if (rule->unsupported) {
        reader_warn(reader, "not honoured: %s: %s", subject.text, rule->unsupported);
    } else if (is_wall && rule->is_fallback && !current->uses_fallbacks) {
        memcpy(current->fallback, subject.text, strlen(subject.text) + 1);
    } else {
        reader_list_name(reader, scoped->mark.kind, scoped->mark.name, true);
        if (is_wall && !tile_type_is_wall(result))
            reader_note(reader, "no wall where a more specific mark says otherwise: %s",
                        subject.text);
        else if (!is_empty)
            diagnostics_add(&current->map->diagnostics, SEVERITY_INFO, "found: %s = %s",
                            subject.text, meaning_of(reader, &rule->type));
    }
}

static crossing_set flipped(crossing_set fences, enum flips flips) {
    crossing_set result = 0;
    for (int side = EAST; side < DIRECTION_COUNT; side += 2) {
        struct point step = STEPS[side];
        if (flips & FLIP_DIAGONAL)
            step = (struct point){step.y, step.x};
        step.x *= flips & FLIP_HORIZONTAL ? -1 : 1;
        step.y *= flips & FLIP_VERTICAL ? -1 : 1;
        int turned = direction_toward((struct point){0, 0}, step);
        result |= (fences & crossings_of(side)) >> side / 2 << turned / 2;
    }
    return result;
}

static bool is_closed(const struct tile_type *type) {
    return tile_type_is_wall(type) || (type->has_ways && !type->ways);
}

static struct classification weigh(struct classifier *classifier) {
    struct reader *reader = classifier->reader;
    bool is_settled = settle(classifier);
    resolve_rules(classifier);
    struct claims claims = claims_of(classifier);
    struct tile_type configured = {0}, type = {0};
    for (enum scope scope = SCOPE_LAYER; scope < SCOPE_COUNT; scope++) {
        for (size_t i = 0; i < classifier->count; i++) {
            const struct scoped_mark *next = &classifier->items[i];
            if (next->scope == scope && next->line)
                add_configured(reader, next, &configured);
            else if (next->scope == scope && !tile_type_is_wall(&next->rule.type))
                merge(&type, &next->rule.type);
        }
    }
    bool has_shapes = classifier->shapes && !is_settled && !configured.obstacle &&
                      !reader->options.blocked_layer && claims.passable <= claims.wall;
    if (has_shapes)
        claims.other = MAX(claims.other, classifier->shapes);
    if (claims.wall && claims.wall >= claims.other)
        merge(&type, &WALL_RULE.type);
    // A rock that collides, and that the legend calls breakable, is a rock and not a wall.
    if (is_closed(&type) && configured.obstacle)
        type = (struct tile_type){0};
    configured.fences = flipped(configured.fences, classifier->flips);
    merge(&type, &configured);

    for (size_t i = 0; i < classifier->count; i++)
        if (!classifier->items[i].line)
            report_rule(reader, &classifier->items[i], &type);
    // Shapes alone don't show that a layer called "Walls" is for looks, unless they are on it.
    bool is_shape = classifier->count && classifier->items[0].mark.kind == MARK_SHAPE;
    reader->current.has_walls |=
        (is_closed(&type) && !is_shape) || (has_shapes && (claims.wall || claims.has_fallback));
    reader->current.has_marks |= is_closed(&type) || type.fences || type.has_ways;
    return (struct classification){type, has_shapes, claims.is_by_tile};
}

bool classifier_finish(struct classifier *classifier, struct classification *result) {
    struct reader *reader = classifier->reader;
    const struct editor_layer *layer = classifier->layer;
    bool ok = reader_spend(reader, ITEM_WORK) &&
              (!classifier->is_short_of_memory || FAIL_NO_MEMORY(reader->problem));
    *result = (struct classification){.type = WALL_RULE.type};
    if (ok && !(layer && layer->is_blocked))
        *result = weigh(classifier);
    if (ok && layer && !tile_type_is_empty(&result->type)) {
        reader_list_name(reader, MARK_LAYER, layer->path, true);
        if (layer->has_parallax)
            reader_warn(reader,
                        "not honoured: the parallax of \"%s\": it counts as if it had none, so "
                        "ignore it in the legend if it is scenery",
                        layer->path);
    }
    ARRAY_FREE(classifier);
    json_decref(classifier->properties);
    return ok;
}

bool classify_mark(struct reader *reader, struct mark mark, struct default_rule rule,
                   struct tile_type *type) {
    struct classifier classifier = {.reader = reader};
    struct classification result;
    classifier_add_mark(&classifier, SCOPE_TILE, mark, rule);
    bool ok = classifier_finish(&classifier, &result);
    *type = result.type;
    return ok;
}

void skip_mark(struct reader *reader, struct mark mark, struct default_rule rule,
               const char *owner) {
    reader->work_left -= MARK_WORK;
    reader_list_name(reader, mark.kind, mark.name, false);
    const struct legend_line *line = reader_find_line(reader, &mark);
    if (owner && !reader->options.blocked_layer &&
        (line ? !tile_type_is_empty(&line->type)
              : !tile_type_is_empty(&rule.type) && !rule.is_fallback))
        reader_warn(reader, "not honoured: %s: Wend reads no marks on %s",
                    describe(&mark, &rule).text, owner);
}
