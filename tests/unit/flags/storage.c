// How flag maps share and count their memory, and their files.
#include "tests/unit/flags/build.h"

#include <string.h>

#include "common/flags/file.h"
#include "tests/support/scratch.h"

// Written by release 1.0.0 from small_game(). Never write it again: it stands for users' files.
#define FIRST_RELEASE_FILE "tests/fuzz/seeds/flag_file/version-1.flags"

static struct problem problem;

static struct flag_map *small_game(void) {
    struct flag_map *map = map_over(NULL, NULL);
    APPLY(&map, EDIT(WALL, 3200, 3203, .block_range = true), EDIT(ZONE, 3208, 3200, ),
          EDIT(ROOF, 1, 2, .level = 1), EDIT(SET, 16383, 16383, .level = 3, .mask = 0xDEADBEEF));
    return map;
}

static void an_edit_leaves_the_version_before_as_it_was(void **state) {
    (void)state;
    struct flag_map *before = small_game(), *after = flag_map_retain(before);
    APPLY(&after, EDIT(FLOOR, 3201, 3203, ), EDIT(FLOOR, 3202, 3203, ));
    assert_int_equal(word_at(before, 0, 3201, 3203), 0);
    struct point untouched = {3199, 3203};
    assert_ptr_equal(flag_map_zone(before, 0, untouched), flag_map_zone(after, 0, untouched));
    flag_map_release(before);
    assert_int_equal(word_at(after, 0, 3201, 3203), FLAG_FLOOR);
    assert_int_equal(word_at(after, 0, 3199, 3203), FLAG_E | FLAG_E << SHOT_SHIFT);
    flag_map_release(after);
}

static void a_world_pays_only_for_what_differs_from_its_base(void **state) {
    (void)state;
    struct quota *quota = quota_new(1 << 20, "a test", NULL);
    struct flag_map *base = small_game();
    APPLY(&base, loc_edit((struct rect){3100, 3100, 255, 255}, true));
    struct flag_map *world = map_over(base, quota);
    flag_map_release(base);
    size_t bare = quota_used(quota);
    assert_true(bare < 1024);
    APPLY(&world, EDIT(LOC, 3200, 3200, ));
    assert_int_equal(quota_used(quota), bare);
    APPLY(&world, EDIT(NPC, 3200, 3200, ));
    assert_in_range(quota_used(quota), bare + sizeof(struct zone), bare + 2048);

    struct flag_edit undo[] = {EDIT(NPC, 3200, 3200, ), EDIT(ZONE, 9000, 9000, )};
    undo[0].add = undo[1].add = false;
    APPLY(&world, EDIT(ROOF, 9000, 9000, ), undo[0], undo[1]);
    assert_int_equal(quota_used(quota), bare);
    flag_map_release(world);
    assert_int_equal(quota_used(quota), 0);
    quota_release(quota);
}

static void assert_refused(const struct flag_map *map, const struct flag_edit *edits, size_t count,
                           enum problem_code code, const char *words) {
    size_t used = quota_used(map->quota);
    assert_null(flag_map_edit(map, edits, count, &problem));
    assert_int_equal(problem.code, code);
    assert_non_null(strstr(problem.message, words));
    assert_int_equal(word_at(map, 0, 5, 5), 0x7FFFFFFF);
    assert_int_equal(quota_used(map->quota), used);
}

static void refused_edits_change_nothing(void **state) {
    (void)state;
    struct quota *quota = quota_new(64 << 10, "a test", NULL);
    struct flag_map *map = map_over(NULL, quota);
    struct flag_edit edits[300] = {EDIT(ROOF, 5, 5, ), EDIT(ROOF, 16384, 5, )};
    assert_refused(map, edits, 2, PROBLEM_INVALID, "edits[1]: x: 16384");
    edits[1] = loc_edit((struct rect){0, 0, 255, 255}, true);
    assert_refused(map, edits, 2, PROBLEM_TOO_LARGE, "65536 bytes for a test");
    for (size_t i = 1; i < COUNT_OF(edits); i++)
        edits[i] = loc_edit((struct rect){0, 0, 255, 255}, false);
    assert_refused(map, edits, COUNT_OF(edits), PROBLEM_TOO_LARGE, "262144 zones");
    flag_map_release(map);
    quota_release(quota);
}

static void differences_rebuild_a_world_from_its_base(void **state) {
    (void)state;
    struct flag_map *base = small_game(), *world = map_over(base, NULL);
    struct flag_edit freed = EDIT(ZONE, 3208, 3200, );
    freed.add = false;
    APPLY(&world, freed, EDIT(SET, 1, 2, .level = 1), EDIT(ZONE, 64, 64, ),
          EDIT(NPC, 3200, 3200, ));
    struct flag_edits edits = {0};
    assert_true(flag_map_differences(world, &edits));
    assert_int_equal(edits.count, 4);
    struct flag_map *rebuilt = map_over(base, NULL);
    assert_false(flag_map_equal(rebuilt, world));
    apply_edits(&rebuilt, edits.items, edits.count);
    assert_true(flag_map_equal(rebuilt, world));
    ARRAY_FREE(&edits);
    flag_map_release(rebuilt);
    flag_map_release(world);
    flag_map_release(base);
}

static void a_zone_with_the_flags_of_void_still_exists(void **state) {
    (void)state;
    struct flag_map *map = map_over(NULL, NULL);
    APPLY(&map, EDIT(ZONE, 8, 8, .planes = &VOID_ZONE));
    assert_ptr_not_equal(flag_map_zone(map, 0, (struct point){8, 8}), &VOID_ZONE);
    flag_map_release(map);
}

static void a_file_of_the_first_release_opens_and_is_written_alike(void **state) {
    (void)state;
    struct flag_map *old = flag_file_read(FIRST_RELEASE_FILE, &problem), *game = small_game();
    assert_non_null(old);
    assert_int_equal(word_at(old, 3, 16383, 16383), 0xDEADBEEF);
    assert_true(flag_map_equal(old, game));
    assert_true(flag_file_write(game, scratch_path("game.flags"), &problem));
    struct flag_map *reread = flag_file_read(scratch_path("game.flags"), &problem);
    assert_non_null(reread);
    assert_int_equal(reread->mapping_size, old->mapping_size);
    assert_memory_equal(reread->mapping, old->mapping, old->mapping_size);
    flag_map_release(reread);
    flag_map_release(game);
    flag_map_release(old);
}

static void assert_unreadable(const void *bytes, size_t size, const char *words) {
    assert_null(flag_file_read(scratch_write("bad.flags", bytes, size), &problem));
    assert_non_null(strstr(problem.message, "bad.flags: "));
    assert_non_null(strstr(problem.message, words));
}

static void every_cut_and_every_changed_byte_is_refused(void **state) {
    (void)state;
    struct flag_map *game = small_game();
    size_t size;
    uint8_t *bytes = flag_file_encode(game, &size, &problem);
    for (size_t i = 0; i < size; i++) {
        assert_unreadable(bytes, i, i < 8 ? "not a flag file" : i < 40 ? "cut off" : "header says");
        bytes[i] ^= 2;
        assert_unreadable(bytes, size,
                          i < 8               ? "WENDFLAG"
                          : i < 16            ? "version"
                          : i >= 32 && i < 40 ? "header says"
                                              : "checksum");
        bytes[i] ^= 2;
    }
    free(bytes);
    flag_map_release(game);
}

static void a_wrong_list_of_zones_is_refused_despite_its_checksum(void **state) {
    (void)state;
    static const struct {
        size_t offset;
        uint16_t value;
        const char *words;
    } MISTAKES[] = {
        {40, 3193, "zone 0: 3193, 3200 on level 0 is not the corner"},
        {42, 16384, "is not the corner"},
        {44, 4, "is not the corner"},
        {48, 3192, "zone 1: 3192, 3200 on level 0 is listed twice"},
        {46, 2, "not 0 or 1"},
        {46, 0, "fewer zones"},
        {62, 1, "more zones"},
    };
    struct flag_map *game = small_game();
    for (size_t i = 0; i < COUNT_OF(MISTAKES); i++) {
        size_t size;
        char *bytes = flag_file_encode(game, &size, &problem);
        memcpy(bytes + MISTAKES[i].offset, &MISTAKES[i].value, sizeof MISTAKES[i].value);
        struct hash checksum = hash_bytes(bytes + 32, size - 32);
        memcpy(bytes + 16, &checksum, sizeof checksum);
        assert_unreadable(bytes, size, MISTAKES[i].words);
        free(bytes);
    }
    flag_map_release(game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_edit_leaves_the_version_before_as_it_was),
        cmocka_unit_test(a_world_pays_only_for_what_differs_from_its_base),
        cmocka_unit_test(refused_edits_change_nothing),
        cmocka_unit_test(differences_rebuild_a_world_from_its_base),
        cmocka_unit_test(a_zone_with_the_flags_of_void_still_exists),
        cmocka_unit_test(a_file_of_the_first_release_opens_and_is_written_alike),
        cmocka_unit_test(every_cut_and_every_changed_byte_is_refused),
        cmocka_unit_test(a_wrong_list_of_zones_is_refused_despite_its_checksum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
