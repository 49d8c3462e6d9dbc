// The queue's rules, with this one thread as both the front end and the only worker.
#include "common/base/random.h"
#include "service/queue/workers.h"
#include "tests/support/scratch.h"
#include "tests/support/service_fixture.h"
#include "tests/support/testing.h"

enum { SIDE = 64, PLAYERS = 40, MOST_IDS = 4096, NO_REPLY = -1 };

// A search of many slices has this many sources, each of which floods the map.
enum { SHORT = 0, MEDIUM = 1, LONG = 40, ENDLESS = MAX_QUERY_PLACES };

static struct service_fixture fixture;
static struct queue *queue;
static struct worker worker;
static struct connection_queue *players[PLAYERS];

static struct outcome_of_request {
    int status, rank; // `rank` counts the replies before it
    uint64_t version;
} outcomes[MOST_IDS];
static int sent, answered;

// A `costs` query, or a find of four steps if `sources` is SHORT.
struct ask {
    int player, sources;
    const char *priority, *world;
    int deadline_ms, key; // 0 for none
    int age_ms;
};

static void open_queue(const char *name, const char *value) {
    static char rows[SIDE][SIDE + 1];
    uint64_t seed = 1;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x <= SIDE; x++)
            rows[y][x] = (x == SIDE ? "\n\n\n" : y == 0 ? "..." : ".=~")[random_next(&seed) % 3];
    const char *map = scratch_write("m.map", rows, sizeof rows);
    service_fixture_open(&fixture, (const char *const[]){"maps", map, "index", "none", "workers",
                                                         "1", name, value, NULL});
    queue = queue_new(&fixture.resources, &(struct problem){0});
    assert_non_null(queue);
    worker = (struct worker){.counters = fixture.resources.counters,
                             .charged_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID)};
    replies_init(&worker.replies);
    for (int i = 0; i < PLAYERS; i++)
        players[i] = queue_open(queue, &players[i], true);
    sent = answered = 0;
}

static int close_queue(void **state) {
    (void)state;
    for (int i = 0; i < PLAYERS; i++)
        queue_close(players[i]);
    struct service_stats stats;
    resources_stats(&fixture.resources, &stats);
    assert_int_equal(stats.queued + stats.queued_bytes + stats.paused + stats.paused_bytes, 0);
    queue_free(queue);
    replies_free(&worker.replies);
    service_fixture_close(&fixture);
    return 0;
}

static void record(uint64_t id, int status, uint64_t version) {
    assert_int_equal(outcomes[id].status, NO_REPLY);
    outcomes[id] = (struct outcome_of_request){status, answered++, version};
}

static void record_frame(const struct reply_frame *frame) {
    struct frame_reader reader = frame_open(frame->bytes, frame->size, SIZE_MAX);
    while (reader.left) {
        struct message reply;
        struct problem problem;
        uint64_t id = 0, version = 0;
        int status = 0;
        assert_true(frame_next(&reader, &reply, &problem));
        struct fields fields = fields_open(&reply.shallow, &problem);
        field_unsigned(&fields, "id", REQUIRED, &id);
        field_unsigned(&fields, "version", OPTIONAL, &version);
        assert_true(field_choice(&fields, "status", REQUIRED, STATUS_NAMES, STATUS_COUNT, &status));
        record(id, status, version);
    }
}

static void collect(void) {
    for (struct completions completions; queue_collect(queue, &completions);) {
        for (struct list_node *node; (node = list_take(&completions.frames)); free(node))
            record_frame(CONTAINER_OF(node, struct reply_frame, node));
        for (struct job *job; (job = job_of(list_take(&completions.ended))); job_free(job))
            record(job->request.id, job_ending(job), 0);
    }
}

static struct record open_request(struct packer *packer, const char *op, const char *world) {
    struct record record = pack_record(packer);
    pack_int(record_key(record, "id"), sent);
    pack_text(record_key(record, "op"), op);
    pack_text(record_key(record, world ? "world" : "map"), world ? world : "m");
    return record;
}

static void destroy_frame(struct request_frame *frame) {
    free((char *)frame->bytes);
    free(frame);
}

// Takes over what is in the packer.
static struct request_frame *frame_of(const struct packer *packer) {
    struct request_frame *frame = malloc(sizeof *frame);
    *frame = (struct request_frame){packer->items, packer->count, 1, destroy_frame};
    return frame;
}

// Returns the request's id.
static int admit(int player, struct packer *packer, int age_ms) {
    struct request_frame *frame = frame_of(packer);
    struct frame_reader reader = frame_open(frame->bytes, frame->size, MAX_REQUEST_VALUES);
    struct message message;
    struct request request;
    struct list jobs;
    assert_true(request_read(&reader, &message, &request, &(struct problem){0}));
    list_init(&jobs);
    int64_t arrived_ns = now_ns() - age_ms * NS_PER_MS;
    list_append(&jobs,
                &job_new(&request, frame, (struct destination){true, NULL}, arrived_ns)->node);
    request_frame_release(frame);
    outcomes[sent].status = NO_REPLY;
    queue_admit(players[player], &jobs);
    collect();
    return sent++;
}

static int create_world(int player) {
    struct packer packer = {0};
    pack_text(record_key(open_request(&packer, "world.create", "w"), "map"), "m");
    return admit(player, &packer, 0);
}

static int edit_world(int player) {
    struct packer packer = {0};
    pack_array(record_key(open_request(&packer, "world.edit", "w"), "edits"), 0);
    return admit(player, &packer, 0);
}

static int ask(struct ask ask) {
    struct packer packer = {0};
    struct record record = open_request(&packer, ask.sources ? "costs" : "find", ask.world);
    pack_text(record_key(record, "profile"), "robot");
    if (ask.sources) {
        const struct point corners[] = {{SIDE - 1, SIDE - 1}, {0, SIDE - 1}, {SIDE - 1, 0}, {0, 0}};
        pack_points(record_key(record, "targets"), corners, COUNT_OF(corners));
        pack_array(record_key(record, "sources"), (size_t)ask.sources);
        for (int i = 0; i < ask.sources; i++)
            pack_point(&packer, (struct point){i % SIDE, i / SIDE});
    } else {
        pack_point(record_key(record, "from"), (struct point){0, 0});
        pack_point(record_key(record, "to"), (struct point){4, 0});
    }
    if (ask.priority)
        pack_text(record_key(record, "priority"), ask.priority);
    if (ask.deadline_ms)
        pack_int(record_key(record, "deadline_ms"), ask.deadline_ms);
    if (ask.key)
        pack_int(record_key(record, "key"), ask.key);
    return admit(ask.player, &packer, ask.age_ms);
}

static void work(int turns) {
    for (; turns > 0 && !queue_is_empty(queue); turns--)
        assert_true(worker_take_turn(queue, &worker));
    collect();
}

// Returns how many turns it took.
static int finish(int id) {
    int turns = 0;
    for (; outcomes[id].status == NO_REPLY; turns++) {
        assert_false(queue_is_empty(queue));
        work(1);
    }
    return turns;
}

static int count_of(int status) {
    int count = 0;
    for (int id = 0; id < sent; id++)
        count += outcomes[id].status == status;
    return count;
}

static struct service_stats stats_now(void) {
    struct service_stats stats;
    resources_stats(&fixture.resources, &stats);
    return stats;
}

static void a_full_queue_loses_no_request(void **state) {
    (void)state;
    open_queue("queue", "2");
    for (int i = 0; i < 5; i++)
        ask((struct ask){0});
    work(INT32_MAX);
    assert_true(outcomes[0].status == STATUS_OK && outcomes[1].status == STATUS_OK);
    assert_int_equal(count_of(STATUS_BUSY), 3);
}

static void the_heaviest_gives_way_with_its_least_wanted(void **state) {
    (void)state;
    open_queue("queue", "4");
    create_world(0);
    int low = ask((struct ask){.priority = "low"});
    for (int i = 0; i < 3; i++)
        ask((struct ask){0});
    int newest = sent - 1, quiet = ask((struct ask){.player = 1});
    assert_int_equal(outcomes[low].status, STATUS_BUSY);
    int urgent = ask((struct ask){.priority = "high"}), edit = edit_world(0);
    assert_int_equal(outcomes[newest].status, STATUS_BUSY);
    work(INT32_MAX);
    assert_true(outcomes[quiet].status == STATUS_OK && outcomes[urgent].status == STATUS_OK &&
                outcomes[edit].status == STATUS_OK && count_of(STATUS_BUSY) == 2);
}

static void the_queue_is_bounded_in_bytes(void **state) {
    (void)state;
    open_queue("queue-memory", "64K");
    for (int i = 0; i < 100; i++)
        ask((struct ask){.sources = ENDLESS});
    assert_in_range(stats_now().queued_bytes, 56 << 10, 64 << 10);
    int quiet = ask((struct ask){.player = 1, .sources = ENDLESS});
    assert_int_equal(outcomes[quiet].status, NO_REPLY);
}

static void only_its_own_commands_make_a_command_busy(void **state) {
    (void)state;
    open_queue("max-connection-commands", "2");
    create_world(0);
    edit_world(0);
    int refused = edit_world(0), other = create_world(1);
    work(INT32_MAX);
    assert_true(outcomes[refused].status == STATUS_BUSY && outcomes[other].status == STATUS_OK);
    int later = edit_world(0);
    finish(later);
    assert_int_equal(outcomes[later].version, 2);
}

static void a_short_request_waits_for_no_long_one(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    for (int i = 0; i < 10; i++)
        ask((struct ask){.sources = ENDLESS});
    finish(ask((struct ask){0}));
    assert_true(stats_now().paused <= 4);
    // More long searches than there are berths.
    for (int player = 0; player < PLAYERS - 1; player++)
        ask((struct ask){.player = player, .sources = ENDLESS});
    work(6 * PLAYERS);
    assert_int_equal(stats_now().paused, 32);
    assert_true(finish(ask((struct ask){.player = PLAYERS - 1})) < PLAYERS);
    finish(ask((struct ask){.player = PLAYERS - 1, .sources = MEDIUM}));
    assert_int_equal(answered, 3);
}

static void a_brief_search_waits_for_none_of_its_own_long_ones(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    for (int i = 0; i < 20; i++)
        ask((struct ask){.sources = ENDLESS});
    work(100);
    finish(ask((struct ask){.sources = MEDIUM}));
    assert_int_equal(answered, 1);
}

static void a_few_connections_cannot_take_all_berths(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    for (int i = 0; i < 40; i++)
        ask((struct ask){.player = i % 10, .sources = ENDLESS});
    work(1000);
    finish(ask((struct ask){.player = 10, .sources = LONG}));
    assert_int_equal(answered, 1);
}

// Or else, under a deadline that leaves time for two, none of them would finish.
static void long_searches_finish_one_after_another(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    int alone = finish(ask((struct ask){.sources = 4 * LONG}));
    int first = ask((struct ask){.sources = 4 * LONG});
    for (int i = 0; i < 9; i++)
        ask((struct ask){.sources = 4 * LONG});
    assert_true(finish(first) < 2 * alone);
}

static void a_quiet_connection_stays_ahead_of_a_crowd(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    for (int player = 1; player < PLAYERS; player++)
        ask((struct ask){.player = player, .sources = ENDLESS});
    work(3 * PLAYERS);
    for (int i = 0; i < 20; i++)
        assert_int_equal(finish(ask((struct ask){0})), 2); // one for its place, and one to run
}

static void a_crowd_does_not_leave_brief_searches_half_done(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    for (int i = 0; i < 3 * PLAYERS; i++)
        ask((struct ask){.player = i % PLAYERS, .sources = 2 * MEDIUM});
    work(INT32_MAX);
    assert_true(stats_now().restarts < PLAYERS); // only a connection's first may find no berth
}

static void newer_long_searches_do_not_overtake_a_dropped_one(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    for (int i = 0; i < 200; i++) // so many that trying them uses up the allowance
        ask((struct ask){.sources = LONG / 2});
    while (answered < 12) {
        ask((struct ask){.sources = LONG / 2});
        work(8);
    }
    for (int id = 0; id < 8; id++)
        assert_int_equal(outcomes[id].status, STATUS_OK);
}

static void connections_share_by_time_and_not_by_count(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    for (int i = 0; i < 200; i++)
        ask((struct ask){.sources = MEDIUM});
    finish(ask((struct ask){.player = 1, .sources = 20 * MEDIUM}));
    assert_in_range(answered, 5, 80);
}

static void priority_orders_a_connections_queries(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    for (int i = 0; i < 6; i++)
        ask((struct ask){.sources = LONG, .priority = "low"});
    work(30);
    int normal = ask((struct ask){.sources = LONG});
    int high = ask((struct ask){.sources = LONG, .priority = "high"}), before = answered;
    finish(normal);
    assert_true(outcomes[high].rank == before && outcomes[normal].rank == before + 1);
}

static void a_running_search_ends_by_cancel_key_or_deadline(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    int cancelled = ask((struct ask){.sources = ENDLESS});
    int replaced = ask((struct ask){.sources = ENDLESS, .key = 7});
    int late = ask((struct ask){.sources = ENDLESS, .deadline_ms = 1000000});
    while (stats_now().paused < 3)
        work(1);
    queue_cancel(players[1], (uint64_t)late);
    finish(ask((struct ask){.key = 7})); // another op
    finish(ask((struct ask){.player = 1, .sources = MEDIUM, .key = 7}));
    assert_true(queue_expire(queue, now_ns()) < NEVER_NS && stats_now().paused == 3);

    queue_cancel(players[0], (uint64_t)cancelled);
    int newer = ask((struct ask){.sources = MEDIUM, .key = 7});
    assert_true(queue_expire(queue, now_ns() + 1001 * NS_PER_S) == NEVER_NS);
    assert_int_equal(stats_now().paused, 0);
    queue_cancel(players[0], (uint64_t)cancelled); // an old id hits nothing
    finish(newer);
    assert_true(outcomes[cancelled].status == STATUS_CANCELLED &&
                outcomes[replaced].status == STATUS_CANCELLED &&
                outcomes[late].status == STATUS_EXPIRED && outcomes[newer].status == STATUS_OK);
}

static void the_newest_goes_first_when_the_oldest_is_half_late(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    int patient = ask((struct ask){.deadline_ms = 8000000, .age_ms = 3000000});
    int late = ask((struct ask){.deadline_ms = 8000000, .age_ms = 5000000});
    int newest = ask((struct ask){.deadline_ms = 8000000});
    work(INT32_MAX);
    assert_true(outcomes[patient].rank == 0 && outcomes[newest].rank == 1);
    assert_int_equal(outcomes[late].status, STATUS_OK);
}

static void searches_finish_with_no_memory_to_pause_in(void **state) {
    (void)state;
    open_queue("search-memory", "0");
    for (int player = 0; player < 4; player++)
        ask((struct ask){.player = player, .sources = LONG});
    while (!queue_is_empty(queue)) {
        work(1);
        assert_true(stats_now().paused <= 4);
    }
    assert_int_equal(count_of(STATUS_OK), 4);
    assert_in_range(stats_now().restarts, 3, 12);
}

static void a_congested_connection_waits_alone(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    queue_set_congested(players[0], true);
    int held = ask((struct ask){0});
    finish(ask((struct ask){.player = 1, .sources = MEDIUM}));
    assert_int_equal(outcomes[held].status, NO_REPLY);
    queue_set_congested(players[0], false);
    finish(held);
}

static void a_congested_connection_gives_up_its_search_memory(void **state) {
    (void)state;
    open_queue("search-memory", "0");
    int held = ask((struct ask){.sources = LONG});
    work(5);
    queue_set_congested(players[0], true);
    assert_int_equal(stats_now().paused, 0);
    finish(ask((struct ask){.player = 1, .sources = LONG}));
    queue_set_congested(players[0], false);
    finish(held);
    assert_int_equal(count_of(STATUS_OK), 2);
}

static void requests_pass_an_upload_whose_rows_are_being_read(void **state) {
    (void)state;
    static char row[4096];
    struct packer packer = {0};
    open_queue(NULL, NULL);
    struct record put = pack_record(&packer);
    pack_int(record_key(put, "id"), sent);
    pack_text(record_key(put, "op"), "map.put");
    pack_text(record_key(put, "map"), "large");
    pack_array(record_key(put, "rows"), sizeof row);
    memset(row, '.', sizeof row);
    for (size_t y = 0; y < sizeof row; y++)
        pack_string(&packer, row, sizeof row);
    admit(0, &packer, 0);
    work(2);
    assert_in_range(finish(ask((struct ask){0})), 1, 4);
}

static void a_large_edit_takes_many_turns_and_is_seen_whole(void **state) {
    (void)state;
    struct packer packer = {0};
    open_queue(NULL, NULL);
    finish(create_world(0));
    pack_array(record_key(open_request(&packer, "world.edit", "w"), "edits"), 4096);
    for (int i = 0; i < 4096; i++) {
        struct record edit = pack_record(&packer);
        pack_rect(record_key(edit, "rect"), (struct rect){0, 0, SIDE, SIDE});
        pack_text(record_key(edit, "terrain"), i < 4095 ? "wall" : "road");
    }
    int edit = admit(0, &packer, 0), behind = ask((struct ask){.world = "w"});
    work(2);
    finish(ask((struct ask){.player = 1}));
    finish(ask((struct ask){0}));
    assert_int_equal(outcomes[edit].status, NO_REPLY);
    finish(behind);
    assert_true(outcomes[behind].status == STATUS_OK && outcomes[behind].version == 1);
}

static void every_request_ends_once_on_its_own_version(void **state) {
    (void)state;
    static const int SIZES[] = {SHORT, SHORT, SHORT, SHORT, MEDIUM, 3 * MEDIUM};
    static uint64_t expected[MOST_IDS];
    uint64_t seed = 3, versions[PLAYERS] = {0};
    open_queue("queue", "90");
    for (int player = 0; player < PLAYERS; player++)
        create_world(player);
    while (sent < 1500) {
        int player = random_between(&seed, 0, random_between(&seed, 0, PLAYERS - 1));
        int dice = random_between(&seed, 0, 99);
        if (dice < 15)
            expected[edit_world(player)] = ++versions[player];
        else if (dice < 25)
            queue_cancel(players[player], (uint64_t)random_between(&seed, 0, sent));
        else if (dice < 26)
            queue_expire(queue, now_ns() + 2000 * NS_PER_S);
        else if (dice < 55)
            work(random_between(&seed, 1, 4));
        else
            expected[ask((struct ask){player, SIZES[random_between(&seed, 0, 5)],
                                      PRIORITY_NAMES[random_between(&seed, 0, 2)], "w",
                                      dice % 4 ? 0 : 1000000, random_between(&seed, 0, 9), 0})] =
                versions[player];
    }
    work(INT32_MAX);
    assert_int_equal(answered, sent);
    assert_true(count_of(STATUS_BUSY) && count_of(STATUS_EXPIRED) && count_of(STATUS_CANCELLED));
    assert_int_equal(count_of(STATUS_ERROR), 0);
    for (int id = 0; id < sent; id++)
        if (outcomes[id].status == STATUS_OK)
            assert_int_equal(outcomes[id].version, expected[id]);
}

#define TEST(name) cmocka_unit_test_teardown(name, close_queue)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_full_queue_loses_no_request),
        TEST(the_heaviest_gives_way_with_its_least_wanted),
        TEST(the_queue_is_bounded_in_bytes),
        TEST(only_its_own_commands_make_a_command_busy),
        TEST(a_short_request_waits_for_no_long_one),
        TEST(a_brief_search_waits_for_none_of_its_own_long_ones),
        TEST(a_few_connections_cannot_take_all_berths),
        TEST(long_searches_finish_one_after_another),
        TEST(a_quiet_connection_stays_ahead_of_a_crowd),
        TEST(a_crowd_does_not_leave_brief_searches_half_done),
        TEST(newer_long_searches_do_not_overtake_a_dropped_one),
        TEST(connections_share_by_time_and_not_by_count),
        TEST(priority_orders_a_connections_queries),
        TEST(a_running_search_ends_by_cancel_key_or_deadline),
        TEST(the_newest_goes_first_when_the_oldest_is_half_late),
        TEST(searches_finish_with_no_memory_to_pause_in),
        TEST(a_congested_connection_waits_alone),
        TEST(a_congested_connection_gives_up_its_search_memory),
        TEST(requests_pass_an_upload_whose_rows_are_being_read),
        TEST(a_large_edit_takes_many_turns_and_is_seen_whole),
        TEST(every_request_ends_once_on_its_own_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
