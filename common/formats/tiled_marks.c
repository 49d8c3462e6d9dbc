// The classes and properties of anything in a Tiled file.
#include <math.h>

#include "common/formats/tiled.h"

const char *declared_class(const json_t *owner) {
    const char *type = member_string(owner, "type");
    return *type ? type : member_string(owner, "class");
}

static bool gather(json_t *source, json_t *properties);

// The members of a property that is itself a class count as properties too. A list has its items as
// {type, value}, and keeps only their values.
static bool gather_one(const char *name, json_t *value, json_t *properties) {
    if (json_is_object(value))
        return gather(value, properties);
    json_t *kept = json_is_array(value) ? json_array()
                   : value              ? json_incref(value)
                                        : json_string("");
    json_t *item;
    for (size_t i = 0; (item = json_array_get(value, i)); i++) {
        json_t *inner = json_object_get(item, "value");
        if (json_array_append(kept, inner ? inner : item) != 0) {
            json_decref(kept);
            return false;
        }
    }
    return json_object_set_new(properties, name, kept) == 0;
}

// `source` is an array of {name, value}, or an object as before Tiled 1.2.
static bool gather(json_t *source, json_t *properties) {
    const char *name;
    json_t *item;
    json_object_foreach(source, name, item) {
        if (!gather_one(name, item, properties))
            return false;
    }
    for (size_t i = 0; (item = json_array_get(source, i)); i++) {
        json_t *members = json_object_get(item, "properties");
        if (members ? !gather(members, properties)
                    : !gather_one(member_string(item, "name"), json_object_get(item, "value"),
                                  properties))
            return false;
    }
    return true;
}

bool gather_properties(const json_t *owner, json_t *properties, struct problem *problem) {
    return (properties && gather(json_object_get(owner, "properties"), properties)) ||
           FAIL_NO_MEMORY(problem);
}

void add_properties_of(struct classifier *classifier, enum scope scope, const json_t *owner) {
    json_t *source = json_object_get(owner, "properties");
    if (!source || !reader_spend(classifier->reader, document_work(source)))
        return;
    json_t *properties = json_object();
    classifier->is_short_of_memory |=
        !gather_properties(owner, properties, classifier->reader->problem);
    classifier_add_properties(classifier, scope, properties);
    json_decref(properties);
}

void add_layer_marks(struct classifier *classifier) {
    const struct editor_layer *layer = classifier->layer;
    add_properties_of(classifier, SCOPE_LAYER_PROPERTY, layer->json);
    classifier_add_class(classifier, SCOPE_LAYER, member_string(layer->json, "class"));
    classifier_add_layer(classifier, default_rule_for_layer(layer->path));
}

bool skip_marks_of(struct reader *reader, const json_t *owner, const char *kind) {
    const char *class = member_string(owner, "class"), *name;
    if (*class)
        skip_mark(reader, (struct mark){MARK_CLASS, class, .number = NAN},
                  default_rule_for_class(class), kind);
    json_t *properties = json_object(), *value;
    bool ok = gather_properties(owner, properties, reader->problem);
    json_object_foreach(properties, name, value) {
        struct mark mark = property_mark(name, value);
        skip_mark(reader, mark, default_rule_for_property(&mark), kind);
    }
    json_decref(properties);
    return ok && reader_spend(reader, ITEM_WORK);
}
