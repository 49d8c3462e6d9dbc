// Tiled maps, as XML and as JSON.
#include <endian.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "common/base/random.h"
#include "tests/unit/formats/tiled_files.h"

// Tile 1 has no marks, 2 collides, 3 says that it doesn't, 4 costs 3, 5 is one-way, 6 has a shape
// and 7 is a rock that collides.
#define TILES_XML                                                                                  \
    "<tile id='1'><properties><property name='collides' type='bool' value='true'/></properties>"   \
    "</tile><tile id='2'><properties><property name='collides' "                                   \
    "value='false'/></properties></tile>"                                                          \
    "<tile id='3'><properties><property name='cost' value='3'/></properties></tile>"               \
    "<tile id='4'><properties><property name='ge_collide_up' value='true'/></properties></tile>"   \
    "<tile id='5'><objectgroup><object width='8' height='8'/></objectgroup></tile>"                \
    "<tile id='6' class='Rock'><properties><property name='Collide' value='true'/>"                \
    "<property name='kind' value='loose'/></properties></tile>"
#define TILESET_XML "<tileset firstgid='1' tilewidth='16' tileheight='16'>" TILES_XML "</tileset>"

enum { MAX_IDS = 144, DATA_SIZE = 4096 };

static void to_base64(const uint8_t *bytes, size_t size, char *text) {
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t bit = 0; bit < (size + 2) / 3 * 24; bit += 6) {
        size_t at = bit / 8;
        int pair = (at < size ? bytes[at] << 8 : 0) | (at + 1 < size ? bytes[at + 1] : 0);
        *text++ = (char)(at < size ? DIGITS[pair >> (10 - bit % 8) & 63] : '=');
    }
    *text = '\0';
}

static void pack(const char *compression, uint32_t *ids, size_t count, char *text) {
    uint8_t packed[DATA_SIZE / 2];
    size_t size = count * sizeof *ids;
    if (!*compression) {
        memcpy(packed, ids, size);
    } else if (strcmp(compression, "zstd") == 0) {
        size = ZSTD_compress(packed, sizeof packed, ids, size, 1);
    } else {
        z_stream stream = {.next_in = (uint8_t *)ids,
                           .avail_in = (uInt)size,
                           .next_out = packed,
                           .avail_out = sizeof packed};
        int window = MAX_WBITS + (strcmp(compression, "gzip") == 0 ? 16 : 0);
        assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, window, 8, Z_DEFAULT_STRATEGY), Z_OK);
        assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
        size = stream.total_out;
        deflateEnd(&stream);
    }
    to_base64(packed, size, text);
}

static const char *const COMPRESSIONS[] = {"", "zlib", "gzip", "zstd"};

static const char *packed_xml(int width, int height, const char *compression, const char *data) {
    char body[2 * DATA_SIZE];
    snprintf(
        body, sizeof body,
        TILESET_XML
        "<layer name='Ground'><data encoding='base64' compression='%s'>\n  %s\n</data></layer>",
        compression, data);
    return xml(width, height, body);
}

static const char *json_layer(int width, int height, const char *members) {
    char body[3 * DATA_SIZE];
    write_quoted("tile sets/ground.tsx", "<tileset>" TILES_XML "</tileset>");
    snprintf(body, sizeof body,
             "'tilesets': [{'firstgid': 1, 'source': '../tile sets/ground.tsx'}],"
             "'layers': [{'type': 'tilelayer', 'name': 'Ground', %s}]",
             members);
    return json(width, height, body);
}

static void assert_unpacked_agree(int width, int height, const uint32_t *ids, const char *rows) {
    char csv[DATA_SIZE] = "", elements[DATA_SIZE] = "", body[2 * DATA_SIZE];
    for (int i = 0; i < width * height; i++) {
        uint32_t id = le32toh(ids[i]);
        sprintf(csv + strlen(csv), "%s%u", !i ? "" : i % width ? "," : ",\r\n", id);
        sprintf(elements + strlen(elements), id ? "<tile gid='%u'/>" : "<tile/>", id);
    }
    snprintf(body, sizeof body, TILESET_XML LAYER("Ground", "\n%s\n"), csv);
    assert_tiles(xml(width, height, body), PLAINLY, rows);
    snprintf(body, sizeof body, TILESET_XML "<layer><data>%s</data></layer>", elements);
    assert_tiles(xml(width, height, body), PLAINLY, rows);
    snprintf(body, sizeof body, "'data': [%s]", csv);
    assert_tiles(json_layer(width, height, body), PLAINLY, rows);
}

static void assert_packed_agree(int width, int height, uint32_t *ids, const char *rows) {
    for (size_t i = 0; i < COUNT_OF(COMPRESSIONS); i++) {
        char data[DATA_SIZE], members[2 * DATA_SIZE];
        pack(COMPRESSIONS[i], ids, (size_t)width * (size_t)height, data);
        assert_tiles(packed_xml(width, height, COMPRESSIONS[i], data), PLAINLY, rows);
        snprintf(members, sizeof members, "'encoding': 'base64', 'compression': '%s', 'data': '%s'",
                 COMPRESSIONS[i], data);
        assert_tiles(json_layer(width, height, members), PLAINLY, rows);
    }
}

static void every_encoding_gives_the_same_tiles(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (int round = 0; round < 30; round++) {
        int width = random_between(&seed, 1, 12), height = random_between(&seed, 1, 12);
        uint32_t ids[MAX_IDS];
        char rows[2 * MAX_IDS], *next = rows;
        for (int i = 0; i < width * height; i++) {
            uint32_t id = random_between(&seed, 0, 4), flips = random_between(&seed, 0, 15);
            ids[i] = htole32(id | (i % 2 ? flips << 28 : 0));
            *next++ = "..#.3"[id];
            if ((i + 1) % width == 0)
                *next++ = i + 1 < width * height ? '/' : '\0';
        }
        assert_unpacked_agree(width, height, ids, rows);
        assert_packed_agree(width, height, ids, rows);
    }
}

static void data_of_another_size_is_refused(void **state) {
    (void)state;
    uint32_t ids[MAX_IDS] = {0};
    for (size_t i = 0; i < COUNT_OF(COMPRESSIONS); i++) {
        char data[DATA_SIZE];
        pack(COMPRESSIONS[i], ids, MAX_IDS, data);
        assert_refused(packed_xml(2, 2, COMPRESSIONS[i], data), PLAINLY,
                       "layer \"Ground\": the data unpacks to more than its 4 tiles");
        assert_refused(packed_xml(20, 20, COMPRESSIONS[i], data), PLAINLY, "144 tiles, not 400");
        data[12] = '\0';
        assert_refused(packed_xml(12, 12, COMPRESSIONS[i], data), PLAINLY,
                       i ? "broken" : "not 144");
    }
}

static void json_tilesets_of_every_age_are_read(void **state) {
    (void)state;
    write_quoted("maps/own.tsj", "{'tiles': [{'id': 0, 'properties': [{'name': 'physics', "
                                 "'type': 'class', 'value': {'ge_collide': true}}]}]}");
    const char *path = json(4, 1,
                            "'tilesets': [{'firstgid': 1, 'tileproperties': {'0': {'collide': "
                            "true}, '1': {'cost': '2'}}},"
                            " {'firstgid': 10, 'source': 'own.tsj'}],"
                            "'layers': [{'type': 'tilelayer', 'data': [1, 2, 10, 11]}]");
    assert_tiles(path, PLAINLY, "#2#.");
    assert_tiles(xml(2, 1, "<tileset firstgid='3' source='own.tsj'/>" LAYER("A", "1,3")), PLAINLY,
                 ".#");
}

static void walls_win_and_else_the_upper_layer_does(void **state) {
    (void)state;
    const char *path =
        xml(4, 1,
            TILESET_XML LAYER("Low", "2,4,4,1") "<group name='Up'>" LAYER("Bridges", "1,1,0,0")
                LAYER("High", "0,0,2,4") "</group>");
    assert_tiles(path, PLAINLY, "#3#3");
    assert_true(has_diagnostic(SEVERITY_INFO, "property \"collides\" in \"Up/High\" = wall"));
    assert_tiles(path, BY_LEGEND("layer bridges = bridge"), "#B#3");
    assert_tiles(path, BY_LEGEND("layer Up = ignore"), "#33.");
    assert_tiles(path, BY_LEGEND("property collides in Low = deep\nlayer Bridges = bridge"),
                 "BB#3");
    assert_tiles(path, BY_LEGEND("empty in High = lava"), "#L#3");
}

static void layers_are_known_by_their_names(void **state) {
    (void)state;
    static const char *const CASES[][2] = {{"Collision", "#."},       {"collisions", "#."},
                                           {"Map_Colliders 2", "#."}, {"blockedLayer", "#."},
                                           {"Walls", "#."},           {"NoCollision", ".."},
                                           {"Wallpaper", ".."},       {"Ground", ".."}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char body[256];
        snprintf(body, sizeof body, LAYER("%s", "1,0"), CASES[i][0]);
        assert_tiles(xml(2, 1, body), PLAINLY, CASES[i][1]);
    }
    assert_tiles(xml(2, 1, "<group name='Collision'>" LAYER("A", "0,1") "</group>"), PLAINLY, ".#");
    assert_tiles(xml(2, 1, LAYER("Walls", "1,1") LAYER("Collision", "1,0")), PLAINLY, "#.");
    assert_true(has_diagnostic(SEVERITY_INFO,
                               "not used, since other marks give the walls: layer \"Walls\""));
}

static void the_marks_of_layers_and_groups_apply_to_all_in_them(void **state) {
    (void)state;
#define COLLIDES(value) "<properties><property name='collides' value='" value "'/></properties>"
    assert_tiles(xml(3, 1,
                     "<group name='A'>" COLLIDES("true") "<group name='B'>" LAYER(
                         "C", "1,0,0") "</group><group name='D'>" COLLIDES("false")
                         LAYER("E", "0,1,0") "</group></group>"),
                 PLAINLY, "#..");
    const char *path =
        xml(3, 1,
            "<objectgroup name='A' class='Collision'><object width='16' height='16'/>"
            "</objectgroup><group name='B' class='Lake'>" LAYER("C", "0,1,0") "</group>");
    assert_tiles(path, PLAINLY, "#..");
    assert_tiles(path, BY_LEGEND("class Lake = water"), "#~.");
}

static void a_legend_goes_before_the_usual_marks(void **state) {
    (void)state;
    const char *path = xml(4, 1, TILESET_XML LAYER("Ground", "2,3,6,7"));
    assert_tiles(path, PLAINLY, "#.##");
    assert_tiles(path, BY_LEGEND("shape = ignore"), "#..#");
    assert_tiles(path, BY_LEGEND("class rock = breakable\nshape = wall"), "#.#r");
    assert_tiles(path, BY_LEGEND("property kind is loose = solid"), "#.#X");
    assert_tiles(path, BY_LEGEND("property kind is firm = solid\nproperty collides = lava"),
                 "L.##");
    assert_tiles(path, BY_LEGEND("value 2 = water\nlayer Ground = road"), "~=##");
}

static void a_blocked_layer_gives_the_only_walls(void **state) {
    (void)state;
    const char *path = xml(3, 1,
                           TILESET_XML LAYER("Ground", "2,4,1") LAYER("Props", "0,0,1")
                               LAYER("Collision", "1,1,0"));
    assert_tiles(path, (struct how){.blocked_layer = "Props"}, ".3#");
    assert_tiles(path, (struct how){"layer Collision = wall", .blocked_layer = "props"}, ".3#");
    assert_refused(path, (struct how){.blocked_layer = "Prop"},
                   "no layer \"Prop\"; the layers are \"Ground\", \"Props\", \"Collision\"");
}

static void a_blocked_layer_needs_no_other_file(void **state) {
    (void)state;
    const char *path = xml(2, 1,
                           "<tileset firstgid='1' source='gone.tsx'/>"
                           "<layer name='Props'><data encoding='csv'>0,1</data></layer>"
                           "<objectgroup><object template='gone.tx'/></objectgroup>");
    assert_tiles(path, (struct how){.blocked_layer = "Props"}, ".#");
    assert_true(has_diagnostic(SEVERITY_WARNING, "gone.tsx") &&
                has_diagnostic(SEVERITY_WARNING, "gone.tx"));
}

static void properties_are_known_by_their_names(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"'collides': true", "#"},  {"'isSolid': 'Yes'", "#"},    {"'collision': 1", "#"},
        {"'walkable': false", "#"}, {"'walkable': true", "."},    {"'collides': 0", "."},
        {"'c': ''", "#"},           {"'enter_from': ''", "#"},    {"'enter_from': 'up'", "."},
        {"'ge_cost': 2", "2"},      {"'moveCost': '4.5'", "4"},   {"'build_cost': 5", "."},
        {"'cost': -1", "."},        {"'collisionGroup': 1", "."}, {"'collides': 'maybe'", "."},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char members[256];
        snprintf(members, sizeof members,
                 "'tilesets': [{'firstgid': 1, 'tileproperties': {'0': {%s}}}],"
                 "'layers': [{'type': 'tilelayer', 'data': [1]}]",
                 CASES[i][0]);
        assert_tiles(json(1, 1, members), PLAINLY, CASES[i][1]);
    }
    assert_true(has_diagnostic(SEVERITY_WARNING, "neither true nor false"));
}

static void what_cannot_be_honoured_is_warned_of(void **state) {
    (void)state;
#define MARKED(name) TILESET("", TILE(0, PROPERTIES(PROPERTY(name, "1")))) LAYER("A", "0,1")
#define COLLIDING PROPERTIES(PROPERTY("collides", "true"))
    static const char *const CASES[][2] = {
        {MARKED("ge_collide_up-left"), "can't stop a diagonal step alone (first at 1,0)"},
        {MARKED("ge_cost_up"), "the same from every side (first at 1,0)"},
        {MARKED("oneWay"), "such as \"fence north entering\""},
        {MARKED("blocked_left"), "such as \"fence north entering\""},
        {MARKED("enter_from"), "no list of up, down, left, right"},
        {MARKED("ge_charLayer"), "all layers make one floor"},
        {TILESET_XML OBJECTS("Things", "<object id='7' gid='2' x='16' y='16'/>"),
         "if they don't (first at 1,0, object 7)"},
        {OBJECTS("Collision", "<object id='3' x='17' y='3'><point/></object>"),
         "cover no tile's centre (first at 1,0, object 3)"},
        {OBJECTS("Collision", "<object x='64' width='16' height='16'/>"), "(first at 4,0)"},
        {"<imagelayer name='Collision'/>", "layer \"Collision\": Wend reads no marks on image"},
        {COLLIDING, "no marks on the map itself"},
        {TILESET("",
                 "<wangsets><wangset><wangcolor>" COLLIDING "</wangcolor></wangset></wangsets>"),
         "no marks on terrain sets"},
        {TILESET_XML "<group parallaxx='0.5'>" LAYER("Sky", "0,4") "</group>",
         "the parallax of \"Sky\""},
        {TILESET("", TILE(0, SHAPES("<object template='a.tx'/>"))) LAYER("A", "1,0"),
         "come from a template"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_tiles(xml(2, 1, CASES[i][0]), PLAINLY, strstr(CASES[i][0], "Sky") ? ".3" : "..");
        if (!has_diagnostic(SEVERITY_WARNING, CASES[i][1]))
            fail_msg("no warning says: %s", CASES[i][1]);
    }
}

static void the_more_specific_mark_wins(void **state) {
    (void)state;
    const char *path = xml(4, 1, TILESET_XML LAYER("Collision", "1,2,3,4"));
    assert_tiles(path, PLAINLY, "##.3");
    assert_true(has_diagnostic(SEVERITY_INFO, "otherwise: layer \"Collision\" (first at 2,0)"));
    assert_tiles(path, BY_LEGEND("layer Collision = wall"), "####");
#define BOX(x, class, properties)                                                                  \
    "<object x='" #x "' width='16' height='16' type='" class "'>" PROPERTIES(properties) "</"      \
                                                                                         "object>"
    assert_tiles(
        xml(5, 1,
            OBJECTS("Collision",
                    BOX(0, "collision",
                        PROPERTY("solid", "false")) BOX(16, "", PROPERTY("walkable", "true"))
                        BOX(32, "Trigger", "") BOX(48, "collision", PROPERTY("cost", "50"))
                            BOX(64, "", PROPERTY("collides", "0") PROPERTY("ge_collide", "1")))),
        PLAINLY, "...##");
    assert_tiles(xml(3, 1,
                     TILESET("", COLLIDING TILE(1, PROPERTIES(PROPERTY("ge_collide", "false"))))
                         LAYER("Ground", "0,1,2")),
                 PLAINLY, ".#.");
}

static void lists_and_values_of_several_lines_are_read(void **state) {
    (void)state;
    struct how how = BY_LEGEND("property tags is wet = water");
    assert_tiles(xml(2, 1,
                     TILESET("", TILE(0, PROPERTIES("<property name='tags' type='list'>\n"
                                                    "<item value='old'/><item value='wet'/>"
                                                    "</property>"))
                                     TILE(1, PROPERTIES("<property name='cost'>\n2\n</property>")))
                         LAYER("A", "1,2")),
                 how, "~2");
    assert_tiles(
        json(1, 1,
             "'layers': [{'type': 'tilelayer', 'data': [1], 'properties': [{'name': 'tags', "
             "'type': 'list', 'value': [{'type': 'string', 'value': 'wet'}]}, "
             "{'name': 'c', 'type': 'list', 'value': []}]}]"),
        how, "~");
}

static void unused_marks_are_listed(void **state) {
    (void)state;
    const char *path = xml(2, 1,
                           PROPERTIES(PROPERTY("music", "a")) TILESET_XML LAYER("Ground", "3,7")
                               LAYER("Roofs", "1,0") "<imagelayer name='Sky'/>" OBJECTS(
                                   "Spawns", "<object type='Player'/>"));
    assert_tiles(path, PLAINLY, ".#");
    assert_unused(MARK_LAYER, "Sky Roofs Spawns");
    assert_unused(MARK_PROPERTY, "music kind");
    assert_unused(MARK_CLASS, "Rock Player");
    assert_tiles(path, BY_LEGEND("property kind = solid\nlayer Roofs = road"), "=X");
    assert_unused(MARK_LAYER, "Sky Spawns");
    assert_unused(MARK_PROPERTY, "music");
}

static void a_map_without_marks_lists_what_it_has(void **state) {
    (void)state;
    assert_tiles(xml(1, 1, TILESET_XML LAYER("Grass", "1") OBJECTS("Spawns", "")), PLAINLY, ".");
    assert_true(has_diagnostic(SEVERITY_WARNING, "no collision marks found"));
    assert_true(has_diagnostic(SEVERITY_WARNING, "layers: \"Grass\", \"Spawns\""));
    assert_true(has_diagnostic(SEVERITY_WARNING, "properties: \"collides\", \"cost\""));
}

static void objects_take_the_tiles_whose_centres_they_cover(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"<object x='14' y='1' width='35' height='30'/>", ".##./.##./..../...."},
        {"<object x='-100' y='48' width='1e9' height='1e9'/>", "..../..../..../####"},
        {"<object x='32' y='0' width='48' height='16' rotation='90'/>", ".#../.#../.#../...."},
        {"<object width='64' height='64'><ellipse/></object>", ".##./####/####/.##."},
        {"<object width='64' height='48'><capsule/></object>", "####/####/####/...."},
        {"<object y='4' width='64' height='56'><capsule/></object>", ".##./####/####/.##."},
        {"<object x='16'><polygon points='0,0 50,0 0,50'/></object>", ".###/.##./.#../...."},
        {"<object gid='1' x='16' y='48' width='32' height='16'/>", "..../..../.##./...."},
        {"<object width='64' height='64'><text>Note</text></object>", "..../..../..../...."},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char body[256];
        snprintf(body, sizeof body, OBJECTS("Collisions", "%s"), CASES[i][0]);
        assert_tiles(xml(4, 4, body), PLAINLY, CASES[i][1]);
    }
    assert_tiles(
        json(3, 1,
             "'layers': [{'type': 'group', 'offsetx': 16, 'layers': [{'type': 'objectgroup', "
             "'objects': [{'class': 'collision', 'polygon': [{'x': 0, 'y': 0}, "
             "{'x': 20, 'y': 0}, {'x': 0, 'y': 20}]}]}]}]"),
        PLAINLY, ".#.");
}

static void objects_elsewhere_block_only_if_marked(void **state) {
    (void)state;
    write_quoted("kit/ground.tsx", "<tileset objectalignment='topleft'>" TILES_XML "</tileset>");
    write_quoted("kit/rock.tx", "<template><tileset firstgid='1' source='ground.tsx'/>"
                                "<object gid='7' width='16' height='16'/></template>");
    const char *path =
        xml(4, 1,
            OBJECTS("Events", "<object name='Remove collision' width='16' height='16'/>"
                              "<object type='collision' x='16' width='16' height='16'/>"
                              "<object x='32' width='16' height='16'><properties><property "
                              "name='cost' value='4'/></properties></object>"
                              "<object template='../kit/rock.tx' x='48'/>"));
    assert_tiles(path, PLAINLY, ".#4.");
    assert_tiles(path, BY_LEGEND("class Rock = breakable"), ".#4r");
}

static void an_infinite_map_is_the_box_around_its_tiles(void **state) {
    (void)state;
    const char *path = write_quoted(
        "far.tmx",
        "<map infinite='1' width='99' height='99' tilewidth='16' tileheight='16'>" TILESET_XML
        "<layer name='Ground'><data encoding='csv'>"
        "<chunk x='-4' y='-2' width='2' height='2'>0,2,0,1</chunk>"
        "<chunk x='0' y='0' width='2' height='2'>4,0,0,0</chunk></data></layer>"
        "<layer name='Unpainted'><data encoding='csv'/></layer>" OBJECTS(
            "Collision", "<object x='-32' y='-16' width='16' height='16'/>") "</map>");
    struct rect bounds = assert_tiles(path, PLAINLY, "#.../.#../...3")->tiles.bounds;
    assert_int_equal(bounds.x, -3);
    assert_int_equal(bounds.y, -2);
    assert_tiles(path, BY_LEGEND("empty = deep"), "#WWW/.#WW/WWW3");
}

static const char *oriented(const char *orientation, const char *body) {
    return write_quoted(
        "oriented.tmx",
        "<map orientation='%s' width='3' height='2' tilewidth='64' tileheight='32'>%s</map>",
        orientation, body);
}

static void isometric_maps_are_square_grids(void **state) {
    (void)state;
    assert_tiles(
        oriented("isometric", LAYER("Collision", "1,0,0,0,0,0") OBJECTS(
                                  "Collision", "<object x='64' y='0' width='32' height='64'/>")),
        PLAINLY, "#.#/..#");
    // Half a tile right and down on the screen is one tile along x.
    assert_tiles(oriented("isometric", "<objectgroup name='Collision' offsetx='32' offsety='16'>"
                                       "<object width='32' height='32'/></objectgroup>"),
                 PLAINLY, ".#./...");
    // A tall picture takes its own cell alone, and a shape the cells that it covers on the screen.
    assert_tiles(oriented("isometric", TILESET("tilewidth='64' tileheight='128'", "")
                                           LAYER("Collision", "0,0,0,0,0,1")),
                 PLAINLY, ".../..#");
    assert_tiles(oriented("isometric",
                          TILESET("tilewidth='64' tileheight='128'",
                                  "<grid orientation='isometric' width='64' height='32'/>" TILE(
                                      0, SHAPES("<object x='-32' width='64' height='32'/>")))
                              LAYER("A", "0,0,0,0,0,1")),
                 PLAINLY, ".../.##");
    assert_tiles(oriented("oblique' skewx='48",
                          OBJECTS("Collision", "<object x='64' width='64' height='64'/>")),
                 PLAINLY, ".#./.#.");
    assert_refused(oriented("hexagonal", ""), PLAINLY, "is hexagonal");
    assert_refused(oriented("staggered", ""), PLAINLY, "is staggered");
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"\n<layer>", "line 4: is not XML: mismatched tag"},
        {LAYER("A", "1"), "layer \"A\": the data holds 1 tiles, not 2"},
        {LAYER("A", "1,x"), "tile number 2 is not a tile id"},
        {"<layer><data encoding='base64'>AA*A</data></layer>", "not base64"},
        {"<layer><data encoding='base64' compression='lz4'/></layer>",
         "unknown compression \"lz4\""},
        {"<layer><data encoding='hex'/></layer>", "unknown encoding \"hex\""},
        {"<layer width='16384' height='16384'><data/></layer>", "the limit is 67108864 tiles"},
        {"<tileset firstgid='1' source='gone.tsx'/>", "gone.tsx: No such file"},
        {OBJECTS("A", "<object template='gone.tx'/>"), "gone.tx: No such file"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_refused(xml(2, 1, CASES[i][0]), PLAINLY, CASES[i][1]);
    assert_refused(xml(2000000000, 1, ""), PLAINLY, "\"width\" is 2000000000");
    assert_refused(json(1, 1, "\n'layers': [,]"), PLAINLY, "line 2: is not JSON");
    assert_refused(write_quoted("a.tsx", "<tileset/>"), PLAINLY, "is a Tiled tileset, not a map");
    assert_refused(write_quoted("a.json", "{}"), PLAINLY, "neither a Tiled map nor an LDtk");
    assert_refused(write_quoted("a.tmx", "<!DOCTYPE map [<!ENTITY a 'aa'>]><map/>"), PLAINLY,
                   "DOCTYPE");
}

static void nesting_is_capped(void **state) {
    (void)state;
    char groups[1024] = "", arrays[1024] = "'layers': ";
    for (size_t i = 0; i < 100; i++) {
        memcpy(groups + strlen(groups), "<group>", sizeof "<group>");
        arrays[strlen(arrays)] = '[';
    }
    assert_refused(xml(1, 1, groups), PLAINLY, "nested more than 64 deep");
    assert_refused(json(1, 1, arrays), PLAINLY, "nested more than 64 deep");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_gives_the_same_tiles),
        cmocka_unit_test(data_of_another_size_is_refused),
        cmocka_unit_test(json_tilesets_of_every_age_are_read),
        cmocka_unit_test(walls_win_and_else_the_upper_layer_does),
        cmocka_unit_test(layers_are_known_by_their_names),
        cmocka_unit_test(the_marks_of_layers_and_groups_apply_to_all_in_them),
        cmocka_unit_test(a_legend_goes_before_the_usual_marks),
        cmocka_unit_test(a_blocked_layer_gives_the_only_walls),
        cmocka_unit_test(a_blocked_layer_needs_no_other_file),
        cmocka_unit_test(properties_are_known_by_their_names),
        cmocka_unit_test(what_cannot_be_honoured_is_warned_of),
        cmocka_unit_test(the_more_specific_mark_wins),
        cmocka_unit_test(lists_and_values_of_several_lines_are_read),
        cmocka_unit_test(unused_marks_are_listed),
        cmocka_unit_test(a_map_without_marks_lists_what_it_has),
        cmocka_unit_test(objects_take_the_tiles_whose_centres_they_cover),
        cmocka_unit_test(objects_elsewhere_block_only_if_marked),
        cmocka_unit_test(an_infinite_map_is_the_box_around_its_tiles),
        cmocka_unit_test(isometric_maps_are_square_grids),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(nesting_is_capped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
