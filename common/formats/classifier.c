#include "common/formats/classifier.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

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
        name_list_add(&reader->current.names[MARK_LAYER], layers->items[i].path);
    const char *wanted = reader->options.blocked_layer;
    if (!wanted)
        return true;
    if (!block_layers(layers, wanted, true) && !block_layers(layers, wanted, false))
        return READER_FAIL(reader, "there is no layer \"%.80s\"; the layers are %s", wanted,
                           layers->count ? reader->current.names[MARK_LAYER].text : "none");
    diagnostics_add(&reader->current.map->diagnostics, SEVERITY_INFO,
                    "as asked: layer \"%s\" = wall", wanted);
    reader->current.has_marks = reader->current.has_walls = true;
    return true;
}

struct classifier classifier_start(struct reader *reader, const struct editor_layer *layer) {
    struct classifier classifier = {.layer = layer};
    if (layer->is_blocked)
        return (struct classifier){layer, WALL_RULE.type, .is_settled = true};
    const struct legend_line *line =
        reader_find_line(reader, &(struct mark){MARK_LAYER, layer->path, .number = NAN});
    if (line && tile_type_is_empty(&line->type)) {
        reader_use_line(reader, line);
        classifier.is_settled = true;
    }
    return classifier;
}

// As a line of the legend would name it.
static void describe(const struct mark *mark, const struct default_rule *rule, char *text,
                     size_t size) {
    int length = rule->subject ? snprintf(text, size, "%s", rule->subject)
                               : snprintf(text, size, "%s \"%.80s\"", MARK_NAMES[mark->kind],
                                          mark->name ? mark->name : "");
    if (mark->layer)
        snprintf(text + length, size - (size_t)length, " in \"%.80s\"", mark->layer);
}

static void report_rule(struct reader *reader, const struct mark *mark,
                        const struct default_rule *rule) {
    struct current_map *current = &reader->current;
    char subject[sizeof current->fallback];
    describe(mark, rule, subject, sizeof subject);
    const struct tile_type *type = &rule->type;
    if (rule->unsupported)
        READER_WARN(reader, "not honoured: %s: %s", subject, rule->unsupported);
    else if (rule->is_fallback && !current->uses_fallbacks)
        memcpy(current->fallback, subject, strlen(subject) + 1);
    else
        diagnostics_add(&current->map->diagnostics, SEVERITY_INFO, "found: %s = %s", subject,
                        type->ground == GROUND_TERRAIN
                            ? current->map->tiles.terrains.terrains[type->terrain].name
                            : "cost");
}

// A wall stays a wall, and of two obstacles the harder one stays. Otherwise the later mark wins.
static void merge(struct tile_type *sum, struct tile_type added) {
    added.obstacle = MAX(added.obstacle, sum->obstacle);
    if (added.ground == GROUND_KEEP || tile_type_is_wall(sum))
        sum->obstacle = added.obstacle;
    else
        *sum = added;
}

// Puts in the mark's number where that is the cost. False if it can't be one.
static bool resolve_cost(struct tile_type *type, const struct mark *mark) {
    if (type->ground != GROUND_MARK_COST)
        return true;
    type->ground = GROUND_COST;
    type->cost = mark->number;
    return cost_is_in_range(type->cost);
}

#define BAD_COST "a cost must be a number from 0.001 to 1000"

static void add_configured(struct reader *reader, struct classifier *classifier,
                           const struct mark *mark, const struct legend_line *line) {
    struct tile_type type = line->type;
    classifier->is_settled = mark->kind == MARK_VALUE || mark->kind == MARK_CLASS;
    if (reader->options.blocked_layer && tile_type_is_wall(&type))
        return; // that layer's cells are the only walls
    reader_use_line(reader, line);
    if (resolve_cost(&type, mark))
        merge(&classifier->configured, type);
    else
        READER_WARN(reader, "not honoured for some tiles: %s: " BAD_COST, line->text);
}

static void add_by_default(struct reader *reader, struct classifier *classifier,
                           const struct mark *mark, struct default_rule rule) {
    if (!resolve_cost(&rule.type, mark))
        rule.unsupported = BAD_COST;
    if ((tile_type_is_empty(&rule.type) && !rule.unsupported) ||
        (reader->options.blocked_layer && rule.type.ground == GROUND_TERRAIN))
        return;
    report_rule(reader, mark, &rule);
    if (!rule.unsupported && (!rule.is_fallback || reader->current.uses_fallbacks))
        merge(&classifier->by_default, rule.type);
}

void classifier_add_mark(struct reader *reader, struct classifier *classifier, struct mark mark,
                         struct default_rule rule) {
    size_t length = (mark.name ? strlen(mark.name) : 0) + (mark.value ? strlen(mark.value) : 0);
    // If that is too much, rasterizing the tile fails.
    reader->work_left -= MARK_WORK + ITEM_WORK * (int64_t)(reader->current.lines.count + length);
    if (classifier->is_settled)
        return;
    if (classifier->layer && mark.kind != MARK_LAYER)
        mark.layer = classifier->layer->path;
    if (mark.name)
        name_list_add(&reader->current.names[mark.kind], mark.name);
    const struct legend_line *line = reader_find_line(reader, &mark);
    if (line)
        add_configured(reader, classifier, &mark, line);
    else
        add_by_default(reader, classifier, &mark, rule);
}

void classifier_add_layer(struct reader *reader, struct classifier *classifier,
                          struct default_rule rule) {
    classifier_add_mark(reader, classifier,
                        (struct mark){MARK_LAYER, classifier->layer->path, .number = NAN}, rule);
}

void classifier_add_class(struct reader *reader, struct classifier *classifier, const char *class) {
    if (*class)
        classifier_add_mark(reader, classifier, (struct mark){MARK_CLASS, class, .number = NAN},
                            default_rule_for_class(class));
}

struct mark property_mark(const char *name, const json_t *value) {
    struct mark mark = {MARK_PROPERTY, name, .value = "", .number = NAN};
    if (json_is_boolean(value) || json_is_null(value)) // null is an LDtk field that was left unset
        mark.value = json_is_true(value) ? "true" : "false";
    else if (json_is_string(value))
        mark.value = json_string_value(value);
    if (json_is_number(value))
        mark.number = json_number_value(value);
    else if (!text_to_number(text_trim(text_of(mark.value)), &mark.number))
        mark.number = NAN;
    return mark;
}

struct tile_type classifier_result(const struct classifier *classifier) {
    struct tile_type type = classifier->by_default;
    // A rock that collides, and that the legend calls breakable, is a rock and not a wall.
    if (tile_type_is_wall(&type) && classifier->configured.obstacle)
        type = (struct tile_type){0};
    merge(&type, classifier->configured);
    return type;
}
