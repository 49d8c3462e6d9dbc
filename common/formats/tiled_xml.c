// Turns Tiled's XML (maps, tilesets and templates) into the shape of its JSON. Attributes become
// strings of the same name. A layer's tiles become one string, of numbers with commas or of base64.
#include <assert.h>
#include <expat.h>
#include <string.h>

#include "common/formats/document.h"

enum placement {
    IN_LIST,    // an item of the parent's array `member`
    AS_MEMBER,  // the parent's object `member`
    MERGED,     // what it holds belongs to the parent
    AS_TILE_ID, // one more number in the parent's "data"
    AS_IMAGE,   // its source and size are the parent's "image", "imagewidth" and "imageheight"
};

// Other elements are left out, with all that they hold.
static const struct element {
    const char *name, *parents;
    enum placement placement;
    const char *member, *type;
} ELEMENTS[] = {
    {"tile", "data chunk", AS_TILE_ID, NULL, NULL},
    {"layer", "map group", IN_LIST, "layers", "tilelayer"},
    {"objectgroup", "map group", IN_LIST, "layers", "objectgroup"},
    {"imagelayer", "map group", IN_LIST, "layers", "imagelayer"},
    {"image", "tileset tile imagelayer", AS_IMAGE, NULL, NULL},
    {"group", "map group", IN_LIST, "layers", "group"},
    {"data", "layer", MERGED, NULL, NULL},
    {"chunk", "data", IN_LIST, "chunks", NULL},
    {"tileset", "map", IN_LIST, "tilesets", NULL},
    {"tileset", "template", AS_MEMBER, "tileset", NULL},
    {"tile", "tileset", IN_LIST, "tiles", NULL},
    {"objectgroup", "tile", AS_MEMBER, "objectgroup", NULL},
    {"object", "objectgroup", IN_LIST, "objects", NULL},
    {"object", "template", AS_MEMBER, "object", NULL},
    {"ellipse", "object", AS_MEMBER, "ellipse", NULL},
    {"polygon", "object", AS_MEMBER, "polygon", NULL},
    {"polyline", "object", AS_MEMBER, "polyline", NULL},
    {"text", "object", AS_MEMBER, "text", NULL},
    {"capsule", "object", AS_MEMBER, "capsule", NULL},
    {"tileoffset", "tileset", AS_MEMBER, "tileoffset", NULL},
    {"grid", "tileset", AS_MEMBER, "grid", NULL},
    {"terraintypes", "tileset", MERGED, NULL, NULL},
    {"terrain", "terraintypes", IN_LIST, "terrains", NULL},
    {"wangsets", "tileset", MERGED, NULL, NULL},
    {"wangset", "wangsets", IN_LIST, "wangsets", NULL},
    {"wangcolor", "wangset", IN_LIST, "colors", NULL},
    {"properties",
     "map tileset tile terrain wangset wangcolor layer objectgroup imagelayer group object "
     "property item",
     MERGED, NULL, NULL},
    {"property", "properties", IN_LIST, "properties", NULL},
    {"item", "property item", IN_LIST, "value", NULL},
};

struct translation {
    XML_Parser parser;
    struct problem *problem;
    bool failed;
    json_t *root;
    size_t kept;
    int depth;
    struct open_element {
        const char *name;
        json_t *json; // NULL if it is left out
    } open[MAX_DOCUMENT_NESTING];
    struct {
        ARRAY_OF(char);
    } data; // the text of the open <data>, <chunk> or <property>
};

// After the problem is set. Expat may still call a handler or two.
static void stop(struct translation *translation) {
    translation->failed = true;
    XML_StopParser(translation->parser, XML_FALSE);
}

static bool add_data(struct translation *translation, const char *text, size_t length) {
    if (!ARRAY_RESERVE(&translation->data, translation->data.count + length + 1))
        return false;
    memcpy(translation->data.items + translation->data.count, text, length);
    translation->data.count += length;
    return true;
}

static const char *attribute(const char **attributes, const char *name, const char *otherwise) {
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return otherwise;
}

static bool add_tile_id(struct translation *translation, const char **attributes) {
    const char *id = attribute(attributes, "gid", "0");
    return add_data(translation, id, strlen(id)) && add_data(translation, ",", 1);
}

static bool add_attributes(json_t *json, const char **attributes, const char *type) {
    for (; *attributes; attributes += 2)
        if (json_object_set_new(json, attributes[0], json_string(attributes[1])) != 0)
            return false;
    return json && (!type || json_object_set_new(json, "type", json_string(type)) == 0);
}

static bool add_image(json_t *json, const char **attributes) {
    const char *members[] = {"image",       attribute(attributes, "source", ""),
                             "imagewidth",  attribute(attributes, "width", ""),
                             "imageheight", attribute(attributes, "height", ""),
                             NULL};
    return add_attributes(json, members, NULL);
}

// The object that stands for the element, or NULL when memory is short. The parent owns it.
static json_t *place(json_t *parent, const struct element *element) {
    if (element->placement == MERGED)
        return parent;
    json_t *json = json_object();
    if (element->placement == AS_MEMBER)
        return json_object_set_new(parent, element->member, json) == 0 ? json : NULL;
    if (!json_is_array(json_object_get(parent, element->member)))
        json_object_set_new(parent, element->member, json_array());
    return json_array_append_new(json_object_get(parent, element->member), json) == 0 ? json : NULL;
}

static const struct element *find_element(const char *name, const struct open_element *parent) {
    for (size_t i = 0; parent->json && i < COUNT_OF(ELEMENTS); i++)
        if (strcmp(name, ELEMENTS[i].name) == 0 &&
            text_is_among(text_of(parent->name), ELEMENTS[i].parents))
            return &ELEMENTS[i];
    return NULL;
}

static bool open_element(struct translation *translation, const char *name,
                         const char **attributes) {
    struct problem *problem = translation->problem;
    if (translation->depth == MAX_DOCUMENT_NESTING)
        return FAIL(problem, PROBLEM_TOO_LARGE, "nested more than %d deep", MAX_DOCUMENT_NESTING);
    struct open_element *opened = &translation->open[translation->depth++];
    *opened = (struct open_element){"", NULL};
    if (!translation->root) {
        opened->json = translation->root = json_object();
        if (!add_attributes(opened->json, attributes, name))
            return FAIL_NO_MEMORY(problem);
        opened->name = member_string(opened->json, "type");
        return true;
    }
    const struct element *element = find_element(name, opened - 1);
    if (!element)
        return true;
    if (element->placement == AS_TILE_ID)
        return add_tile_id(translation, attributes) || FAIL_NO_MEMORY(problem);
    if (element->placement == AS_IMAGE)
        return add_image(opened[-1].json, attributes) || FAIL_NO_MEMORY(problem);
    if (++translation->kept > MAX_CONTAINERS)
        return FAIL(problem, PROBLEM_TOO_LARGE, "more than %d elements", MAX_CONTAINERS);
    *opened = (struct open_element){element->name, place(opened[-1].json, element)};
    return add_attributes(opened->json, attributes, element->type) || FAIL_NO_MEMORY(problem);
}

// The member that the open element's text becomes, or NULL. A property has a value of several
// lines there.
static const char *text_member(const struct translation *translation) {
    assert(translation->depth > 0 && translation->depth <= MAX_DOCUMENT_NESTING);
    const struct open_element *open = &translation->open[translation->depth - 1];
    if (translation->depth == 1)
        return NULL;
    if (strcmp(open->name, "data") == 0 || strcmp(open->name, "chunk") == 0)
        return "data";
    bool has_text = strcmp(open->name, "property") == 0 && !json_object_get(open->json, "value") &&
                    !*member_string(open->json, "type");
    return has_text ? "value" : NULL;
}

static void on_start(void *context, const char *name, const char **attributes) {
    struct translation *translation = context;
    if (!translation->failed && !open_element(translation, name, attributes))
        stop(translation);
}

static void on_text(void *context, const char *text, int length) {
    struct translation *translation = context;
    if (!translation->failed && text_member(translation) &&
        !add_data(translation, text, (size_t)length) && !FAIL_NO_MEMORY(translation->problem))
        stop(translation);
}

static void on_end(void *context, const char *name) {
    (void)name;
    struct translation *translation = context;
    if (translation->failed)
        return;
    const char *member = text_member(translation);
    if (member) {
        const char *data = translation->data.count ? translation->data.items : "";
        json_t *string = json_stringn_nocheck(data, translation->data.count);
        translation->data.count = 0;
        if (json_object_set_new(translation->open[translation->depth - 1].json, member, string)) {
            (void)FAIL_NO_MEMORY(translation->problem);
            stop(translation);
        }
    }
    translation->depth--;
}

// Entities can unfold without bound, and Tiled declares none.
static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_declarations) {
    (void)name, (void)system_id, (void)public_id;
    struct translation *translation = context;
    if (has_declarations) {
        problem_set(translation->problem, PROBLEM_INVALID,
                    "a DOCTYPE that declares entities or the like is refused");
        stop(translation);
    }
}

json_t *tiled_xml_parse(const struct file *file, struct problem *problem) {
    XML_Parser parser = XML_ParserCreate(file->was_utf16 ? "UTF-8" : NULL);
    if (!parser) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    struct translation translation = {.parser = parser, .problem = problem};
    XML_SetUserData(parser, &translation);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    struct text text = text_trim(file->text); // Expat allows no space before "<?xml"
    if (XML_Parse(parser, text.start, (int)text.length, XML_TRUE) != XML_STATUS_OK) {
        if (!translation.failed)
            problem_set(problem, PROBLEM_INVALID, "is not XML: %s",
                        XML_ErrorString(XML_GetErrorCode(parser)));
        size_t line = XML_GetCurrentLineNumber(parser);
        for (const char *space = file->text.start; space < text.start; space++)
            line += *space == '\n';
        problem_locate(problem, "line %zu", line);
        json_decref(translation.root);
        translation.root = NULL;
    }
    XML_ParserFree(parser);
    free(translation.data.items);
    return translation.root;
}
