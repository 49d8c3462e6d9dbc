// The frame reader against msgpack-c, and the readers of fields and values.
#include <math.h>

#include "common/base/random.h"
#include "common/wire/codecs.h"
#include "common/wire/frame.h"
#include "tests/support/testing.h"

static struct packer packer;
static msgpack_zone *zone, *one_pass_zone;
static struct problem problem;

static int set_up(void **state) {
    (void)state;
    zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    one_pass_zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    return !zone || !one_pass_zone;
}

static int tear_down(void **state) {
    (void)state;
    msgpack_zone_free(zone);
    msgpack_zone_free(one_pass_zone);
    ARRAY_FREE(&packer);
    return 0;
}

// What has been packed since the last call. It lasts until more is packed.
static const msgpack_object *unpacked(void) {
    static msgpack_object value;
    assert_true(message_unpack(packer.items, packer.count, zone, &value, &problem));
    packer.count = 0;
    return &value;
}

static int write_bytes(void *context, const char *bytes, size_t size) {
    pack_raw(context, bytes, size);
    return 0;
}

static void pack_double(double number) {
    msgpack_pack_double(&(msgpack_packer){&packer, write_bytes}, number);
}

// Of every format, and not always in the shortest one.
static void pack_anything(uint64_t *seed, int depth) {
    static const char FILLER[70000];
    static const size_t SIZES[] = {0, 1, 2, 4, 8, 16, 31, 32, 255, 256, 65536};
    msgpack_packer *writer = &(msgpack_packer){&packer, write_bytes};
    size_t size = SIZES[random_between(seed, 0, COUNT_OF(SIZES) - 1)];
    int64_t number = (int64_t)random_next(seed) >> random_between(seed, 0, 63);
    int kind = random_between(seed, 0, depth > 0 ? 14 : 9);
    // clang-format off
    switch (kind) {
    case 0: pack_nil(&packer); break;
    case 1: pack_bool(&packer, number & 1); break;
    case 2: pack_int(&packer, number); break;
    case 3: pack_unsigned(&packer, (uint64_t)number); break;
    case 4: msgpack_pack_fix_int32(writer, (int32_t)number); break;
    case 5: msgpack_pack_float(writer, (float)number / 4); break;
    case 6: pack_double((double)number / 4); break;
    case 7: pack_string(&packer, FILLER, size); break;
    case 8: pack_binary(&packer, FILLER, size); break;
    case 9: msgpack_pack_ext_with_body(writer, FILLER, size, 1); break;
    // clang-format on
    case 13:
    case 14:
        pack_array(&packer, 2);
        for (int i = 0; i < 2; i++)
            pack_int(&packer, random_between(seed, -9, 99999) >> random_between(seed, 0, 12));
        break;
    default:
        size = (size_t)random_between(seed, 0, 17);
        (kind == 10 ? pack_array : pack_map)(&packer, size);
        for (size_t i = 0; i < (kind == 10 ? size : 2 * size); i++)
            pack_anything(seed, depth - 1);
    }
}

// Reading in one pass must come to the same.
static bool read_whole(const char *bytes, size_t size, size_t most_values) {
    struct frame_reader reader = frame_open(bytes, size, most_values);
    struct message message;
    bool is_good = true, is_unpacked = true;
    while (reader.left)
        is_good &= frame_next(&reader, &message, &problem);
    for (reader = frame_open(bytes, size, most_values); reader.left;
         msgpack_zone_clear(one_pass_zone))
        is_unpacked &=
            frame_unpack_next(&reader, one_pass_zone, &(msgpack_object){0}, &(struct problem){0});
    assert_int_equal(is_unpacked, is_good);
    return is_good;
}

static void assert_shallow_alike(const msgpack_object *shallow, const msgpack_object *whole) {
    assert_int_equal(shallow->type, whole->type);
    if (whole->type != MSGPACK_OBJECT_ARRAY && whole->type != MSGPACK_OBJECT_MAP &&
        whole->type != MSGPACK_OBJECT_EXT)
        assert_true(msgpack_object_equal(*shallow, *whole));
}

static void assert_unpacked_alike(const msgpack_object *ours, const msgpack_object *theirs) {
    assert_shallow_alike(ours, theirs);
    if (theirs->type == MSGPACK_OBJECT_ARRAY) {
        assert_int_equal(ours->via.array.size, theirs->via.array.size);
        for (uint32_t i = 0; i < theirs->via.array.size; i++)
            assert_unpacked_alike(&ours->via.array.ptr[i], &theirs->via.array.ptr[i]);
    } else if (theirs->type == MSGPACK_OBJECT_MAP) {
        assert_int_equal(ours->via.map.size, theirs->via.map.size);
        for (uint32_t i = 0; i < theirs->via.map.size; i++) {
            assert_unpacked_alike(&ours->via.map.ptr[i].key, &theirs->via.map.ptr[i].key);
            assert_unpacked_alike(&ours->via.map.ptr[i].val, &theirs->via.map.ptr[i].val);
        }
    }
}

static void a_message_read_in_slices_is_the_same(void **state) {
    (void)state;
    for (uint64_t seed = 2, round = 0; round < 300; round++) {
        uint32_t count = (uint32_t)random_between(&seed, 0, 20);
        pack_map(&packer, 3);
        pack_anything(&seed, 2);
        pack_anything(&seed, 2);
        pack_text(&packer, "list");
        pack_array(&packer, count);
        for (uint32_t i = 0; i < count; i++)
            pack_anything(&seed, 2);
        pack_text(&packer, "after");
        pack_anything(&seed, 2);

        struct frame_reader reader = frame_open(packer.items, packer.count, SIZE_MAX);
        struct message message;
        enum progress progress = PROGRESS_PAUSED;
        int slices = 0;
        for (; progress == PROGRESS_PAUSED; slices++)
            progress = frame_next_within(&reader, &message, &(int64_t){2}, &problem);
        assert_true(progress == PROGRESS_DONE && slices > 1 && message.size == packer.count);

        struct value_span span = message_array_span(&message, "list");
        struct unpacker unpacker = {zone, SIZE_MAX, 0};
        msgpack_object top, item;
        assert_true(
            message_unpack_except(packer.items, packer.count, &span, 1, &unpacker, &top, &problem));
        struct array_reader list = array_open(packer.items, span);
        const msgpack_object_kv *whole = unpacked()->via.map.ptr;
        assert_true(list.size == count && top.via.map.ptr[1].val.via.array.size == count);
        assert_unpacked_alike(&top.via.map.ptr[2].val, &whole[2].val);
        for (uint32_t i = 0; i < count; i++) {
            assert_true(array_next(&list, &unpacker, &item, &problem));
            assert_unpacked_alike(&item, &whole[1].val.via.array.ptr[i]);
        }
    }
}

static void both_parses_agree_with_msgpack_c(void **state) {
    (void)state;
    for (uint64_t seed = 1, round = 0; round < 300; round++) {
        uint32_t count = (uint32_t)random_between(&seed, 0, 20);
        pack_map(&packer, count);
        for (uint32_t i = 0; i < 2 * count; i++)
            pack_anything(&seed, 2);
        struct frame_reader reader = frame_open(packer.items, packer.count, SIZE_MAX);
        struct message message;
        assert_true(frame_next(&reader, &message, &problem));
        assert_true(reader.left == 0 && message.size == packer.count);
        size_t cut = (size_t)random_between(&seed, 0, (int32_t)packer.count - 1);
        assert_false(read_whole(packer.items, cut, SIZE_MAX));

        msgpack_object theirs;
        assert_int_equal(msgpack_unpack(packer.items, packer.count, NULL, zone, &theirs),
                         MSGPACK_UNPACK_SUCCESS);
        assert_unpacked_alike(unpacked(), &theirs);
        msgpack_object_map whole = theirs.via.map;
        assert_int_equal(message.shallow.via.map.size, count);
        for (uint32_t i = 0; i < count; i++) {
            assert_shallow_alike(&message.shallow_fields[i].key, &whole.ptr[i].key);
            assert_shallow_alike(&message.shallow_fields[i].val, &whole.ptr[i].val);
        }
    }
}

static void refuses_malformed_frames(void **state) {
    (void)state;
    static const char *const FRAMES[] = {"",
                                         "\xc1",
                                         "\xdd\xff\xff\xff\xff",
                                         "\xdf\x7f\xff\xff\xff",
                                         "\xdb\x7f\xff\xff\xff",
                                         "\xc9\xff\xff\xff\xff\x01",
                                         "\x81\xa1x\xdd\x01\x01\x01\x01",
                                         "\x80\x80",
                                         "\x90\x80",
                                         "\x91\x80\x80",
                                         "\x92\x80\xcd\x01"};
    for (size_t i = 0; i < COUNT_OF(FRAMES); i++) {
        assert_false(read_whole(FRAMES[i], strlen(FRAMES[i]), SIZE_MAX));
        assert_non_null(strstr(problem.message, "malformed MessagePack"));
    }
}

static void a_batch_goes_on_after_a_message_past_the_limits(void **state) {
    (void)state;
    pack_array(&packer, 4);
    for (int depth = MAX_NESTING; depth <= MAX_NESTING + 1; depth++) {
        for (int i = 0; i < depth; i++)
            pack_array(&packer, 1);
        pack_nil(&packer);
    }
    for (int count = 100; count >= 99; count--) {
        pack_array(&packer, (size_t)count);
        for (int i = 0; i < count; i++)
            pack_nil(&packer);
    }
    struct frame_reader reader = frame_open(packer.items, packer.count, 100);
    struct message message;
    assert_true(frame_next(&reader, &message, &problem));
    assert_true(!frame_next(&reader, &message, &problem) && problem.code == PROBLEM_INVALID);
    assert_true(!frame_next(&reader, &message, &problem) && problem.code == PROBLEM_TOO_LARGE);
    assert_true(frame_next(&reader, &message, &problem) && reader.left == 0);
    packer.count = 0;
}

static void a_point_counts_toward_the_limits_like_any_array(void **state) {
    (void)state;
    for (int depth = MAX_NESTING - 1; depth <= MAX_NESTING; depth++) {
        pack_map(&packer, 2);
        pack_text(&packer, "deep");
        for (int i = 1; i < depth; i++)
            pack_array(&packer, 1);
        pack_point(&packer, (struct point){200, 300});
        pack_text(&packer, "last");
        pack_nil(&packer);
        size_t values = (size_t)depth + 6;
        assert_int_equal(read_whole(packer.items, packer.count, values), depth < MAX_NESTING);
        assert_false(read_whole(packer.items, packer.count, values - 1));
        packer.count = 0;
    }
}

static void whole_floats_are_integers(void **state) {
    (void)state;
    int64_t number;
    uint64_t large;
    pack_double(-5);
    assert_true(read_int(unpacked(), -5, 5, &number, &problem) && number == -5);
    pack_double(0x1p63);
    assert_true(read_unsigned(unpacked(), &large, &problem) && large == UINT64_C(1) << 63);
    const double wrong[] = {0.5, NAN, INFINITY, -INFINITY, 0x1p64, -1e300};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        pack_double(wrong[i]);
        const msgpack_object *value = unpacked();
        assert_false(read_int(value, INT64_MIN, INT64_MAX, &number, &problem));
        assert_false(read_unsigned(value, &large, &problem));
    }
    pack_unsigned(&packer, UINT64_MAX);
    assert_false(read_int(unpacked(), -5, 5, &number, &problem));
    assert_string_equal(problem.message,
                        "expected an integer from -5 to 5, not 18446744073709551615");
}

// Reads {FIRST: 1, SECOND: 1} as having `a` and perhaps `b`, and returns the complaint.
static const char *complaint(const char *first, const char *second) {
    struct record record = pack_record(&packer);
    pack_int(record_key(record, first), 1);
    pack_int(record_key(record, second), 1);
    struct fields fields = fields_open(unpacked(), &problem);
    field_int(&fields, "a", REQUIRED, 0, 9, &(int64_t){0});
    field_int(&fields, "b", OPTIONAL, 0, 9, &(int64_t){0});
    field_bool(&fields, "flag", OPTIONAL, &(bool){0});
    return fields_finish(&fields) ? "" : problem.message;
}

static void fields_name_the_mistake(void **state) {
    (void)state;
    assert_string_equal(complaint("b", "a"), "");
    assert_string_equal(complaint("a", "a"), "the field 'a' is given twice");
    assert_string_equal(complaint("a", "bb"), "unknown field 'bb'");
    assert_string_equal(complaint("b", "A"), "unknown field 'A'");
    assert_string_equal(complaint("b", "flag"), "the field 'a' is missing");
    assert_string_equal(complaint("flag", "a"), "flag: expected true or false, not 1");
}

static void a_record_counts_past_one_byte(void **state) {
    (void)state;
    struct record record = pack_record(&packer);
    for (int i = 0; i < 300; i++)
        pack_int(record_key(record, i < 299 ? "filler" : "last"), i);
    struct fields fields = fields_open(unpacked(), &problem);
    uint64_t last;
    assert_true(field_unsigned(&fields, "last", REQUIRED, &last) && last == 299);
}

static void values_come_back_as_they_went(void **state) {
    (void)state;
    struct terrain_table terrains, terrains_read;
    terrain_table_init(&terrains);
    int mud = terrain_add(&terrains, "mud", 3, &problem);
    assert_true(terrain_add_scaled(&terrains, 2500, &problem) > mud);
    pack_terrains(&packer, &terrains);
    assert_true(read_terrains(unpacked(), &terrains_read, &problem));
    assert_memory_equal(&terrains, &terrains_read, sizeof terrains);

    const struct edit edits[] = {
        {{INT32_MIN, INT32_MAX, 3, 4}, (int16_t)mud, .obstacle = EDIT_KEEP},
        {{1, 2, 3, 4}, EDIT_KEEP, EDIT_KEEP, .kind = EDIT_RESET},
        {{1, 2, 3, 4},
         EDIT_KEEP,
         OBSTACLE_NONE,
         EDIT_PUT_AREA,
         65535,
         MAX_OBJECT_ID,
         .hidden_from = TEAM_BIT(63)},
        {{1, 2, 3, 4}, TERRAIN_OPEN, EDIT_KEEP, EDIT_PUT_AREA, 0, 1, .hidden_from = ~NO_TEAM},
        edit_removing(7)};
    for (const struct edit *edit = edits; edit < edits + COUNT_OF(edits); edit++) {
        struct edit read;
        pack_edit(&packer, edit, &terrains);
        assert_true(read_edit(unpacked(), &terrains, &read, &problem));
        assert_memory_equal(edit, &read, offsetof(struct edit, kind) + sizeof read.kind);
        assert_true(read.id == edit->id && read.extra_cost == edit->extra_cost &&
                    read.hidden_from == edit->hidden_from);
    }

    struct profile profile, profile_read;
    profile_init(&profile);
    assert_true(profile_set_size(&profile, 3, &problem) &&
                profile_set_cost(&profile, "mud", 3, 7, &(int64_t){9}, &problem) &&
                profile_set_cost(&profile, "open", 4, MAX_STEP_COST, NULL, &problem));
    pack_profile(&packer, &profile);
    assert_true(read_profile(unpacked(), &profile_read, &problem));
    assert_memory_equal(&profile, &profile_read, sizeof profile);

    struct hash hash = {0x0123456789abcdef, 0xfedcba9876543210}, hash_read;
    pack_hash(record_key(pack_record(&packer), "hash"), hash);
    struct fields fields = fields_open(unpacked(), &problem);
    assert_true(field_hash(&fields, "hash", REQUIRED, &hash_read) && hash_equal(hash, hash_read));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_parses_agree_with_msgpack_c),
        cmocka_unit_test(a_message_read_in_slices_is_the_same),
        cmocka_unit_test(refuses_malformed_frames),
        cmocka_unit_test(a_batch_goes_on_after_a_message_past_the_limits),
        cmocka_unit_test(a_point_counts_toward_the_limits_like_any_array),
        cmocka_unit_test(whole_floats_are_integers),
        cmocka_unit_test(fields_name_the_mistake),
        cmocka_unit_test(a_record_counts_past_one_byte),
        cmocka_unit_test(values_come_back_as_they_went),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
