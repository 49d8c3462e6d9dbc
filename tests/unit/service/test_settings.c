#include <stdio.h>
#include <string.h>

#include "service/daemon/flags.h"
#include "service/log.h"
#include "service/settings/host.h"
#include "tests/support/scratch.h"
#include "tests/support/testing.h"

static struct settings settings;
static struct problem problem;
static enum daemon_action action;

static int set_up(void **state) {
    (void)state;
    settings_init(&settings);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    settings_free(&settings);
    return 0;
}

static bool parse(char **argv) {
    settings_reset_table(&settings);
    return flags_parse(1, argv, &settings, &action, &problem);
}

#define PARSE(...) parse((char *[]){"wendd", __VA_ARGS__, NULL})

static bool set(const char *name, const char *value) {
    return settings_set(&settings, name, value, NULL, &problem);
}

static void assert_refused(bool accepted, const char *message) {
    assert_false(accepted);
    assert_string_equal(problem.message, message);
}

static void defaults_keep_the_promises_of_the_protocol(void **state) {
    (void)state;
    assert_true(settings_finish(&settings, &problem));
    assert_true(settings.workers >= 1);
    assert_true(settings.queue >= 4096 && settings.connections >= 2000);
    assert_true(settings.worlds_per_connection >= 2048 && settings.worlds >= 8192);
    assert_true(settings.edits_per_request >= 4096);
    assert_int_equal(settings.log_level, LOG_INFO);
    struct indexed_profiles index = settings_indexed_profiles(&settings);
    assert_int_equal(index.count, 1);
    assert_string_equal(index.items[0]->name, "walker");
}

static void the_limits_on_memory_follow_from_one_figure(void **state) {
    (void)state;
    assert_true(PARSE("--workers=1"));
    assert_true(settings.memory_bytes <= host_limits().memory_bytes / 2);
    assert_true(PARSE("--memory=1G"));
    assert_int_equal(settings.world_bytes, 256 << 20);
    int64_t sum = settings.queue_bytes + 2 * settings.frame_bytes; // commands have as much again
    for (const struct setting *row = SETTINGS; row->name; row++)
        if (strstr(row->name, "-memory") && !strstr(row->name, "connection-"))
            sum += *(int64_t *)((char *)&settings + row->offset);
    assert_in_range(sum, 768 << 20, 1 << 30);

    assert_true(PARSE("--world-memory=0", "--memory=64G", "--max-unread=1G"));
    assert_true(settings.world_bytes == 0 && settings.unread_bytes == 1 << 30);
    assert_true(settings.frame_bytes == 80 << 20 && settings.ring_bytes == INT64_C(2) << 30);
    assert_refused(PARSE("--memory=1K"), "memory: 1024 bytes are less than 64M");
}

static void expect_limits(const char *root, int64_t cores, int64_t memory_bytes) {
    struct host_limits limits = cgroup_limits(scratch_path(root));
    assert_int_equal(limits.cores, cores);
    assert_int_equal(limits.memory_bytes, memory_bytes);
}

static void the_tightest_control_group_above_the_process_counts(void **state) {
    (void)state;
    expect_limits("none", INT64_MAX, INT64_MAX);

    scratch_print("unit/proc/self/cgroup", "0::/games.slice/wendd.service\n");
    scratch_print("unit/sys/fs/cgroup/games.slice/wendd.service/cpu.max", "max 100000\n");
    scratch_print("unit/sys/fs/cgroup/games.slice/wendd.service/memory.max", "max\n");
    expect_limits("unit", INT64_MAX, INT64_MAX);
    scratch_print("unit/sys/fs/cgroup/games.slice/cpu.max", "400000 100000\n");
    scratch_print("unit/sys/fs/cgroup/games.slice/memory.max", "5000\n");
    expect_limits("unit", 4, 5000);
    scratch_print("unit/sys/fs/cgroup/games.slice/wendd.service/cpu.max", "150000 100000\n");
    scratch_print("unit/sys/fs/cgroup/games.slice/wendd.service/memory.high", "4000\n");
    expect_limits("unit", 2, 4000);

    scratch_print("container/proc/self/cgroup", "0::/\n");
    scratch_print("container/sys/fs/cgroup/cpu.max", "50000 100000\n");
    expect_limits("container", 1, INT64_MAX);

    scratch_print("old/proc/self/cgroup", "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\nbroken\n");
    scratch_print("old/sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
    scratch_print("old/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    scratch_print("old/sys/fs/cgroup/cpu,cpuacct/docker/cpu.cfs_quota_us", "300000\n");
    scratch_print("old/sys/fs/cgroup/cpu,cpuacct/docker/cpu.cfs_period_us", "100000\n");
    expect_limits("old", 3, 3000);
}

static void every_number_takes_its_range_and_no_more(void **state) {
    (void)state;
    for (const struct setting *row = SETTINGS; row->name; row++) {
        assert_ptr_equal(setting_find(row->name, strlen(row->name)), row);
        if (row->kind != SETTING_NUMBER && row->kind != SETTING_BYTES)
            continue;
        const int64_t values[] = {row->least, row->most, row->least - 1, row->most + 1};
        for (int i = 0; i < 4; i++) {
            char text[32];
            snprintf(text, sizeof text, "%lld", (long long)values[i]);
            assert_int_equal(set(row->name, text), i < 2);
            assert_int_equal(*(int64_t *)((char *)&settings + row->offset), values[MIN(i, 1)]);
        }
    }
}

static void sizes_take_units(void **state) {
    (void)state;
    const char *const SPELLINGS[] = {"3145728", "3072K", "3M", "3m", "3MB", "3 MiB"};
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++) {
        settings.cache_bytes = 0;
        assert_true(set("Cache_Size", SPELLINGS[i]));
        assert_int_equal(settings.cache_bytes, 3 << 20);
    }
    const char *const WRONG[] = {"M",          "1.5G", "3X", "3MM", "-1K", "9999999999999999999999",
                                 "9999999999T"};
    for (size_t i = 0; i < COUNT_OF(WRONG); i++)
        assert_false(set("cache-size", WRONG[i]));
}

static void a_refusal_names_the_setting_and_the_value(void **state) {
    (void)state;
    assert_refused(set("workers", "4K"), "workers: '4K' is not a whole number");
    assert_refused(set("queue", "0"), "queue: 0 is not from 1 to 16777216");
    assert_refused(set("viewer", "o"), "viewer: 'o' is not one of auto|on|off");
    assert_refused(set("insecure", "maybe"), "insecure: 'maybe' is neither true nor false");
    assert_refused(set("cache", ""), "cache: the value is empty");
    assert_refused(set("index", " ,"), "index: ' ,' names nothing");
    assert_refused(set("worker", "1"), "there is no setting 'worker'");
}

static void relative_paths_start_from_the_given_folder(void **state) {
    (void)state;
    assert_true(settings_set(&settings, "maps", "maps", "/etc/wend", &problem));
    assert_true(settings_set(&settings, "maps", "/srv/maps", "/etc/wend", &problem));
    assert_true(settings_set(&settings, "cache", "none", "/etc/wend", &problem));
    assert_string_equal(settings.maps.items[0], "/etc/wend/maps");
    assert_string_equal(settings.maps.items[1], "/srv/maps");
    assert_string_equal(settings.cache, "none");
}

static void flags_and_maps_come_in_any_order(void **state) {
    (void)state;
    assert_true(PARSE("a.map", "--workers", "3", "--listen=ipc://a", "--insecure", "b", "--listen",
                      "ipc://b", "--index", "robot, vehicle", "--check", "--", "--c.map"));
    assert_int_equal(action, ACTION_CHECK);
    assert_int_equal(settings.workers, 3);
    assert_true(settings.insecure);
    assert_int_equal(settings.listen.count, 2);
    assert_int_equal(settings.maps.count, 3);
    assert_string_equal(settings.maps.items[2], "--c.map");
    assert_string_equal(settings_indexed_profiles(&settings).items[1]->name, "vehicle");

    assert_true(PARSE("--insecure=no", "--index=none"));
    assert_false(settings.insecure);
    assert_int_equal(settings_indexed_profiles(&settings).count, 0);
    assert_true(PARSE("--workers=many", "--help", "--check"));
    assert_int_equal(action, ACTION_HELP);
}

static void wrong_flags_are_named(void **state) {
    (void)state;
    assert_refused(PARSE("--wrokers", "2"), "there is no flag --wrokers; see wendd --help");
    assert_true(PARSE("--Max_Edits=7", "--", "--A_b") && settings.edits_per_request == 7);
    assert_string_equal(settings.maps.items[0], "--A_b");
    assert_refused(PARSE("-w"), "there is no flag -w; see wendd --help");
    assert_refused(PARSE("--=1"), "there is no flag --=1; see wendd --help");
    assert_refused(PARSE("--cache"), "--cache needs a value: DIR");
    assert_refused(PARSE("--cache", "--insecure"), "--cache needs a value: DIR");
    assert_refused(PARSE("--index", "boat"), "index: there is no profile 'boat'");
    assert_refused(PARSE("--index", "robot,none"), "index: none can't go with other profiles");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(defaults_keep_the_promises_of_the_protocol),
        TEST(the_limits_on_memory_follow_from_one_figure),
        TEST(the_tightest_control_group_above_the_process_counts),
        TEST(every_number_takes_its_range_and_no_more),
        TEST(sizes_take_units),
        TEST(a_refusal_names_the_setting_and_the_value),
        TEST(relative_paths_start_from_the_given_folder),
        TEST(flags_and_maps_come_in_any_order),
        TEST(wrong_flags_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
