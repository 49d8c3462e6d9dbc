#include "common/formats/brush.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool block_layers(struct layers *layers, const char *wanted, bool exactly) {
    bool found = false;
    for (size_t i = 0; i < layers->count; i++) {
        struct layer *layer = &layers->items[i];
        layer->is_blocked =
            exactly ? strcmp(wanted, layer->name) == 0 : layer_matches(wanted, layer->path);
        found |= layer->is_blocked;
    }
    return found;
}

bool layers_prepare(struct reader *reader, struct layers *layers) {
    for (size_t i = 0; i < layers->count; i++)
        name_list_add(&reader->draft.names[MARK_LAYER], layers->items[i].path);
    const char *wanted = reader->options.blocked_layer;
    if (!wanted)
        return true;
    if (!block_layers(layers, wanted, true) && !block_layers(layers, wanted, false))
        return READER_FAIL(reader, "there is no layer \"%.80s\"; the layers are %s", wanted,
                           layers->count ? reader->draft.names[MARK_LAYER].text : "none");
    notes_add(&reader->draft.map->notes, NOTE_INFO, "as asked: layer \"%s\" = wall", wanted);
    reader->draft.has_marks = reader->draft.has_walls = true;
    return true;
}

struct brush brush_on(struct reader *reader, const struct layer *layer) {
    struct brush brush = {.layer = layer};
    if (layer->is_blocked)
        return (struct brush){layer, USUAL_WALL.meaning, .is_settled = true};
    const struct legend_line *line =
        reader_find_line(reader, &(struct mark){MARK_LAYER, layer->path, .number = NAN});
    if (line && meaning_is_nothing(&line->meaning)) {
        reader_use_line(reader, line);
        brush.is_settled = true;
    }
    return brush;
}

// As a line of the legend would name it.
static void describe(const struct mark *mark, const struct usual *usual, char *text, size_t size) {
    int length = usual->subject ? snprintf(text, size, "%s", usual->subject)
                                : snprintf(text, size, "%s \"%.80s\"", MARK_NAMES[mark->kind],
                                           mark->name ? mark->name : "");
    if (mark->layer)
        snprintf(text + length, size - (size_t)length, " in \"%.80s\"", mark->layer);
}

static void note_usual(struct reader *reader, const struct mark *mark, const struct usual *usual) {
    struct draft *draft = &reader->draft;
    char subject[sizeof draft->guess];
    describe(mark, usual, subject, sizeof subject);
    const struct meaning *meaning = &usual->meaning;
    if (usual->trouble)
        READER_WARN(reader, "not honoured: %s: %s", subject, usual->trouble);
    else if (usual->is_guess && !draft->is_guessing)
        memcpy(draft->guess, subject, strlen(subject) + 1);
    else
        notes_add(&draft->map->notes, NOTE_INFO, "found: %s = %s", subject,
                  meaning->ground == GROUND_TERRAIN
                      ? draft->map->tiles.terrains.terrains[meaning->terrain].name
                      : "cost");
}

// A wall stays a wall, and of two obstacles the harder one stays. Otherwise the later mark wins.
static void merge(struct meaning *sum, struct meaning added) {
    added.obstacle = MAX(added.obstacle, sum->obstacle);
    if (added.ground == GROUND_KEEP || meaning_is_wall(sum))
        sum->obstacle = added.obstacle;
    else
        *sum = added;
}

// Puts in the mark's number where that is the cost. False if it can't be one.
static bool resolve_cost(struct meaning *meaning, const struct mark *mark) {
    if (meaning->ground != GROUND_MARK_COST)
        return true;
    meaning->ground = GROUND_COST;
    meaning->cost = mark->number;
    return cost_is_in_range(meaning->cost);
}

#define BAD_COST "a cost must be a number from 0.001 to 1000"

static void add_configured(struct reader *reader, struct brush *brush, const struct mark *mark,
                           const struct legend_line *line) {
    struct meaning meaning = line->meaning;
    brush->is_settled = mark->kind == MARK_VALUE || mark->kind == MARK_CLASS;
    if (reader->options.blocked_layer && meaning_is_wall(&meaning))
        return; // that layer's cells are the only walls
    reader_use_line(reader, line);
    if (resolve_cost(&meaning, mark))
        merge(&brush->configured, meaning);
    else
        READER_WARN(reader, "not honoured for some tiles: %s: " BAD_COST, line->text);
}

static void add_usual(struct reader *reader, struct brush *brush, const struct mark *mark,
                      struct usual usual) {
    if (!resolve_cost(&usual.meaning, mark))
        usual.trouble = BAD_COST;
    if ((meaning_is_nothing(&usual.meaning) && !usual.trouble) ||
        (reader->options.blocked_layer && usual.meaning.ground == GROUND_TERRAIN))
        return;
    note_usual(reader, mark, &usual);
    if (!usual.trouble && (!usual.is_guess || reader->draft.is_guessing))
        merge(&brush->usual, usual.meaning);
}

void brush_add(struct reader *reader, struct brush *brush, struct mark mark, struct usual usual) {
    size_t length = (mark.name ? strlen(mark.name) : 0) + (mark.value ? strlen(mark.value) : 0);
    // If that is too much, painting with the brush fails.
    reader->work_left -= MARK_WORK + ITEM_WORK * (int64_t)(reader->draft.lines.count + length);
    if (brush->is_settled)
        return;
    if (brush->layer && mark.kind != MARK_LAYER)
        mark.layer = brush->layer->path;
    if (mark.name)
        name_list_add(&reader->draft.names[mark.kind], mark.name);
    const struct legend_line *line = reader_find_line(reader, &mark);
    if (line)
        add_configured(reader, brush, &mark, line);
    else
        add_usual(reader, brush, &mark, usual);
}

void brush_add_layer(struct reader *reader, struct brush *brush, struct usual usual) {
    brush_add(reader, brush, (struct mark){MARK_LAYER, brush->layer->path, .number = NAN}, usual);
}

void brush_add_class(struct reader *reader, struct brush *brush, const char *class) {
    if (*class)
        brush_add(reader, brush, (struct mark){MARK_CLASS, class, .number = NAN},
                  usual_for_class(class));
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

struct meaning brush_meaning(const struct brush *brush) {
    struct meaning meaning = brush->usual;
    // A rock that collides, and that the legend calls breakable, is a rock and not a wall.
    if (meaning_is_wall(&meaning) && brush->configured.obstacle)
        meaning = (struct meaning){0};
    merge(&meaning, brush->configured);
    return meaning;
}
