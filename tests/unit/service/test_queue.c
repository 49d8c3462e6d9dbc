// The rules of docs/scheduling.md, with this one thread as the front end and as the only worker.
//
// The clock is fake, and so is the solver, which the linker puts in the real one's place: a query
// is a `reach` whose `max_cost` says how much work it takes, and only that work makes time pass.
#include "common/base/random.h"
#include "service/queue/workers.h"
#include "tests/support/scratch.h"
#include "tests/support/service_fixture.h"
#include "tests/support/testing.h"

enum { SIDE = 256, PLAYERS = 200, MOST_IDS = 1 << 17, NO_REPLY = -1 };

// Amounts of work.
enum {
    NS_PER_WORK = SLICE_NS / SLICE_BUDGET,
    MS = NS_PER_MS / NS_PER_WORK,
    SHORT = MS / 200,
    MEDIUM = 6 * MS,
    LONG = 50 * MS,
    ENDLESS = 100000 * MS,
};

static struct service_fixture fixture;
static struct queue *queue;
static struct worker worker;
static struct connection_queue *players[PLAYERS];
static int64_t now, ns_per_reading; // commands take time only by the second
static int64_t slack_ns;            // of the requests that are sent

static struct reply_record {
    int status;
    int place; // how many replies came before it
    int64_t sent_ns, answered_ns;
    uint64_t version;
} replies[MOST_IDS];
static int sent, answered;

// The fakes.

static struct fake_search {
    const struct solver *solver;
    int64_t work_left, work_done;
} searches[4 * PLAYERS];
static size_t bytes_per_work; // that a search takes

static struct fake_search *search_of(const struct solver *solver) {
    struct fake_search *search = searches;
    while (search->solver && search->solver != solver)
        assert_true(++search < searches + COUNT_OF(searches));
    search->solver = solver;
    return search;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
__typeof__(solver_begin) __wrap_solver_begin;
__typeof__(solver_run) __wrap_solver_run;
__typeof__(solver_memory) __wrap_solver_memory;

void __wrap_solver_begin(struct solver *solver, const struct query *query, struct world *world) {
    (void)world;
    *search_of(solver) = (struct fake_search){solver, (int64_t)query->max_cost, 0};
}

const struct answer *__wrap_solver_run(struct solver *solver, int64_t budget) {
    static const struct answer FOUND = {.outcome = OUTCOME_OK};
    struct fake_search *search = search_of(solver);
    int64_t work = MIN(budget, search->work_left);
    search->work_left -= work;
    search->work_done += work;
    now += work * NS_PER_WORK;
    return search->work_left ? NULL : &FOUND;
}

size_t __wrap_solver_memory(const struct solver *solver) {
    return (size_t)search_of(solver)->work_done * bytes_per_work;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static int64_t read_fake_clock(clockid_t clock) {
    (void)clock;
    return now += ns_per_reading;
}

// The front end's part.

static void open_queue(const char *name, const char *value) {
    static char rows[SIDE][SIDE + 1];
    memset(rows, '.', sizeof rows);
    for (int y = 0; y < SIDE; y++)
        rows[y][SIDE] = '\n';
    const char *map = scratch_write("m.map", rows, sizeof rows);
    service_fixture_open(&fixture, (const char *const[]){"maps", map, "index", "none", "workers",
                                                         "1", "memory", "8G", name, value, NULL});
    queue = queue_new(&fixture.resources, &(struct problem){0});
    assert_non_null(queue);
    worker_init(&worker, queue, &fixture.resources, FIRST_WORKER_COUNTERS);
    worker.read_clock = read_fake_clock;
    for (int i = 0; i < PLAYERS; i++)
        players[i] = queue_open(queue, &players[i], true);
    memset(searches, 0, sizeof searches);
    sent = answered = 0;
    slack_ns = 0;
    now = NS_PER_S;
    ns_per_reading = 0;
    bytes_per_work = 0;
}

static struct service_stats stats_now(void) {
    struct service_stats stats;
    resources_stats(&fixture.resources, &stats);
    return stats;
}

static uint64_t count_restarts(void) {
    return fixture.resources.counters[FIRST_WORKER_COUNTERS].restarts;
}

static void disconnect(int player) {
    queue_close(players[player]);
    players[player] = NULL;
}

static int close_queue(void **state) {
    (void)state;
    for (int i = 0; i < PLAYERS; i++)
        if (players[i])
            disconnect(i);
    while (worker_run_slice(&worker, TAKE_TO_CLOSE))
        continue;
    struct service_stats stats = stats_now();
    assert_int_equal(stats.queued + stats.queued_bytes + stats.paused + stats.paused_bytes, 0);
    assert_int_equal(stats.connections + stats.worlds + stats.world_bytes + stats.uploads, 0);
    queue_free(queue);
    worker_free(&worker);
    service_fixture_close(&fixture);
    return 0;
}

static void record(uint64_t id, int status, uint64_t version) {
    assert_int_equal(replies[id].status, NO_REPLY);
    replies[id] = (struct reply_record){status, answered++, replies[id].sent_ns, now, version};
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
    for (struct completions completions; queue_collect(queue, &completions, now);) {
        struct connection_queue *player = *(struct connection_queue **)completions.owner;
        for (struct list_node *node; (node = list_take(&completions.frames)); free(node))
            record_frame(CONTAINER_OF(node, struct reply_frame, node));
        for (struct job *job; (job = job_of(list_take(&completions.ended))); job_free(job)) {
            record(job->request.id, job_ending(job), 0);
            job_release(job, queue_session(player));
        }
        queue_note_garbage(player);
    }
}

static void destroy_frame(struct request_frame *frame) {
    free((char *)frame->bytes);
    free(frame);
}

// Takes over what is in the packer, and returns the request's id.
static int admit(int player, struct packer *packer) {
    struct request_frame *frame = malloc(sizeof *frame);
    *frame = (struct request_frame){packer->items, packer->count, 1, destroy_frame};
    struct frame_reader reader = frame_open(frame->bytes, frame->size, MAX_REQUEST_VALUES);
    struct message message;
    struct request request;
    struct problem problem;
    struct list jobs;
    assert_true(
        request_read(&message, frame_next(&reader, &message, &problem), &request, &problem));
    list_init(&jobs);
    list_append(&jobs, &job_new(&request, frame, (struct destination){true, NULL}, now)->node);
    request_frame_release(frame);
    assert_true(sent < MOST_IDS);
    replies[sent] = (struct reply_record){.status = NO_REPLY, .sent_ns = now};
    queue_admit(players[player], &jobs, slack_ns);
    collect();
    return sent++;
}

// Requests.

static struct record open_request(struct packer *packer, const char *op, const char *world) {
    struct record record = pack_record(packer);
    pack_int(record_key(record, "id"), sent);
    pack_text(record_key(record, "op"), op);
    pack_text(record_key(record, world ? "world" : "map"), world ? world : "m");
    return record;
}

struct ask {
    int player;
    int64_t work; // 0 for SHORT
    const char *priority, *world;
    int deadline_ms, key; // 0 for none
};

static int ask(struct ask ask) {
    struct packer packer = {0};
    struct record record = open_request(&packer, "reach", ask.world);
    pack_point(record_key(record, "from"), (struct point){0, 0});
    pack_int(record_key(record, "max_cost"), ask.work ? ask.work : SHORT);
    if (ask.priority)
        pack_text(record_key(record, "priority"), ask.priority);
    if (ask.deadline_ms)
        pack_int(record_key(record, "deadline_ms"), ask.deadline_ms);
    if (ask.key)
        pack_int(record_key(record, "key"), ask.key);
    return admit(ask.player, &packer);
}

#define ASK(...) ask((struct ask){.player = __VA_ARGS__})
#define ASK_MANY(count, ...) ask_many(count, (struct ask){.player = __VA_ARGS__})

static void ask_many(int count, struct ask each) {
    while (count-- > 0)
        ask(each);
}

static void pack_edits(struct record request, int count, struct rect rect) {
    pack_array(record_key(request, "edits"), (size_t)count);
    for (int i = 0; i < count; i++) {
        struct record edit = pack_record(request.packer);
        pack_rect(record_key(edit, "rect"), rect);
        pack_text(record_key(edit, "terrain"), i % 2 ? "wall" : "road");
    }
}

static const struct rect ONE_TILE = {0, 0, 1, 1}, WHOLE_MAP = {0, 0, SIDE, SIDE};

static int create_world(int player, const char *name, int edits) {
    struct packer packer = {0};
    struct record request = open_request(&packer, "world.create", name);
    pack_text(record_key(request, "map"), "m");
    pack_edits(request, edits, ONE_TILE);
    return admit(player, &packer);
}

static int edit_world(int player, int edits, struct rect rect) {
    struct packer packer = {0};
    pack_edits(open_request(&packer, "world.edit", "w"), edits, rect);
    return admit(player, &packer);
}

// A tile-flag world "w" of so many zones, each with memory of its own.
static int create_flag_world(int player, int zones) {
    struct packer packer = {0};
    struct record request = open_request(&packer, "world.create", "w");
    pack_text(record_key(request, "kind"), "flags");
    pack_array(record_key(request, "edits"), (size_t)zones);
    for (int i = 0; i < zones; i++) {
        struct record edit = pack_record(&packer);
        pack_text(record_key(edit, "kind"), "floor");
        pack_int(record_key(edit, "x"), i % 256 * 8);
        pack_int(record_key(edit, "z"), i / 256 * 8);
    }
    return admit(player, &packer);
}

// The worker's part.

static bool run_slice(void) {
    bool has_run = worker_run_slice(&worker, TAKE_ANY);
    queue_expire(queue, now);
    collect();
    return has_run;
}

static void run_all(void) {
    while (run_slice())
        continue;
}

static void run_for(int64_t ms) {
    for (int64_t end = now + ms * NS_PER_MS; now < end;)
        if (!run_slice())
            now = end;
}

// Returns how many slices it took.
static int finish(int id) {
    int slices = 0;
    for (; replies[id].status == NO_REPLY; slices++)
        assert_true(run_slice());
    return slices;
}

static int64_t wait_ns(int id) {
    finish(id);
    return replies[id].answered_ns - replies[id].sent_ns;
}

static int count_of(int status) {
    int count = 0;
    for (int id = 0; id < sent; id++)
        count += replies[id].status == status;
    return count;
}

// Rule 1: the connection with the least CPU time gets the next slice.

static void a_search_gets_its_share_beside_any_number(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    for (int others = 0; others < PLAYERS - 1; others += 33) {
        int64_t fair_ns = (int64_t)(others + 1) * MEDIUM * NS_PER_WORK;
        assert_in_range(wait_ns(ASK(0, MEDIUM)), fair_ns / 4, fair_ns * 11 / 10);
        for (int player = others + 1; player <= others + 33 && player < PLAYERS; player++)
            ASK_MANY(3, player, ENDLESS);
        run_for(200);
    }
}

static void a_quiet_connection_stays_ahead_of_a_crowd(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    for (int tick = 0; tick < 1000; tick++) // so it is the one that has had the most
        finish(ASK(0, 6 * SHORT));
    for (int player = 1; player < PLAYERS; player++)
        ASK(player, ENDLESS);
    run_for(60);
    for (int tick = 0; tick < 200; tick++) {
        assert_int_equal(wait_ns(ASK(0, 6 * SHORT)), 6 * SHORT * NS_PER_WORK);
        run_for(16);
    }
}

static void a_quiet_connection_goes_before_a_crowds_bursts(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    for (int burst = 0; burst < 4; burst++) {
        for (int player = 1; player < PLAYERS; player++)
            ASK_MANY(2, player, MS);
        int64_t waited_ns = wait_ns(ASK(0));
        assert_true(burst == 0 || waited_ns == SHORT * NS_PER_WORK); // at first all look alike
        run_all();
    }
}

static void a_crowd_does_not_leave_its_searches_half_done(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    for (int player = 0; player < PLAYERS; player++)
        ASK_MANY(5, player, MS);
    while (answered < 3 * PLAYERS) // until their first slices are behind them
        run_slice();
    while (run_slice())
        assert_true(stats_now().paused <= 1);
}

static void connections_share_by_time_and_not_by_count(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    ASK_MANY(2000, 0, MS / 10);
    finish(ASK(1, LONG));
    assert_in_range(answered, 470, 530);
}

static void idle_time_is_not_saved_up(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    ASK(0, ENDLESS);
    run_for(1000);
    assert_in_range(wait_ns(ASK(1, LONG)), 95 * NS_PER_MS, 103 * NS_PER_MS);
}

static void going_idle_between_requests_gains_nothing(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    int search = ASK(1, 4 * LONG);
    while (replies[search].status == NO_REPLY)
        finish(ASK(0, MS / 5));
    assert_in_range(wait_ns(search), 390 * NS_PER_MS, 410 * NS_PER_MS);
}

static void the_cpu_limit_spaces_the_slices(void **state) {
    (void)state;
    open_queue("cpu-limit", "25");
    int id = ASK(0, 20 * LONG);
    while (replies[id].status == NO_REPLY)
        if (!run_slice())
            now += 10 * NS_PER_US;
    assert_in_range(wait_ns(id), 3980 * NS_PER_MS, 4000 * NS_PER_MS);
}

static void the_front_end_stands_in_only_while_the_queue_is_light(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    create_world(0, "w", 1);
    int tick = ASK(0, .world = "w");
    while (worker_run_slice(&worker, TAKE_IF_LIGHT))
        collect();
    assert_int_equal(replies[tick].status, STATUS_OK);

    ASK_MANY(1000, 0);
    assert_false(worker_run_slice(&worker, TAKE_IF_LIGHT));
}

static void the_front_end_keeps_work_only_until_the_least_slack_is_up(void **state) {
    (void)state;
    open_queue("workers", "2");
    slack_ns = 4 * SLICE_NS;
    int medium = ASK(0, MEDIUM);
    int64_t began = now;
    while (worker_run_slice(&worker, TAKE_IF_LIGHT) && queue_stays_with_front(queue, now))
        continue;
    assert_in_range(now - began, slack_ns, slack_ns + SLICE_NS);
    finish(medium);

    ASK(0, MEDIUM);
    assert_true(queue_stays_with_front(queue, now));
    slack_ns = 0;
    ASK(1, MEDIUM);
    assert_false(queue_stays_with_front(queue, now));
}

static void with_one_worker_the_front_end_keeps_light_work_and_gathers_its_replies(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    int quick = ASK(0), slow = ASK(0, LONG);
    int64_t began = now;
    while (worker_run_slice(&worker, TAKE_IF_LIGHT) && !queue_is_announced(queue))
        assert_true(queue_stays_with_front(queue, now));
    assert_in_range(now - began, 2 * NS_PER_MS, 2 * NS_PER_MS + 3 * SLICE_NS);
    collect();
    assert_true(replies[quick].status == STATUS_OK && replies[slow].status == NO_REPLY);

    ASK_MANY(1000, 0);
    assert_false(queue_stays_with_front(queue, now));
}

// Rule 2: commands run in order, in slices.

// It takes many slices, and of all that come after it only those on its world wait for it.
static void expect_to_be_passed(int command, int least_slices, uint64_t version) {
    int behind = ASK(0, .world = "w");
    assert_in_range(finish(ASK(1)) + finish(ASK(0)), 1, least_slices / 2);
    assert_int_equal(replies[command].status, NO_REPLY);
    assert_true(finish(command) >= least_slices / 2);
    finish(behind);
    assert_true(replies[command].status == STATUS_OK && replies[behind].version == version);
}

static void long_commands_take_many_slices_and_are_seen_whole(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    ns_per_reading = SLICE_NS / 2;
    expect_to_be_passed(create_world(0, "w", 50000), 90, 0);
    expect_to_be_passed(edit_world(0, 50000, ONE_TILE), 90, 1);
    expect_to_be_passed(edit_world(0, 255, WHOLE_MAP), 50, 2);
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
    admit(0, &packer);
    ns_per_reading = SLICE_NS / 2;
    run_slice();
    assert_in_range(finish(ASK(0)), 1, 8);
    assert_int_equal(catalog_stats(fixture.resources.catalog).upload_bytes, 4096 * 4096);
}

static void expect_slices_to_free(int least_slices) {
    int slices = 0;
    for (uint64_t left = stats_now().world_bytes; left > 0; slices++) {
        assert_true(run_slice());
        left = stats_now().world_bytes;
    }
    assert_true(slices >= least_slices);
}

static void workers_free_a_closed_connection_in_slices(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    for (int i = 0; i < 2000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        finish(create_world(0, name, 1));
    }
    ASK_MANY(10000, 0, ENDLESS, .world = "0");
    run_for(10);
    uint64_t bytes = stats_now().world_bytes;
    disconnect(0);
    ns_per_reading = 5 * NS_PER_US;
    assert_int_equal(stats_now().world_bytes, bytes);
    expect_slices_to_free(150);
}

static void one_large_world_is_freed_in_slices(void **state) {
    (void)state;
    struct packer packer = {0};
    open_queue(NULL, NULL);
    assert_true(finish(create_flag_world(0, 60000)) > 100);
    open_request(&packer, "world.drop", "w");
    finish(admit(0, &packer));
    expect_slices_to_free(10);
}

// Rule 3: queries begin by priority, from both ends.

static void priority_orders_a_connections_queries(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    ASK_MANY(6, 0, LONG, .priority = "low");
    run_for(10);
    int normal = ASK(0, LONG), high = ASK(0, LONG, .priority = "high");
    finish(normal);
    assert_true(replies[high].place == 0 && replies[normal].place == 1);
}

static void a_short_query_waits_a_few_slices_behind_its_own_long_ones(void **state) {
    (void)state;
    static const int64_t WORKS[] = {MS / 10, MS / 2, 2 * MS, LONG};
    open_queue(NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(WORKS); i++) {
        int first = ASK(0);
        ASK_MANY(300, 0, WORKS[i]);
        assert_in_range(wait_ns(ASK(0)), 1, 10 * SLICE_NS);
        assert_in_range(wait_ns(first), 1, 2 * SLICE_NS);
        run_for(5);
        assert_in_range(wait_ns(ASK(0)), 1, 10 * SLICE_NS);
        run_all();
    }
}

static void newer_searches_do_not_starve_an_older_one(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    ASK_MANY(10, 0, MEDIUM);
    while (answered < 25) {
        ASK(0, MEDIUM);
        run_for(2);
    }
    for (int id = 0; id < 10; id++)
        assert_int_equal(replies[id].status, STATUS_OK);
}

// Returns the share of the time, in percent, that went into searches which were answered.
static int64_t goodput_at_ten_times_the_peak(int connections, int64_t work, int deadline_ms) {
    int64_t began = now, next = now, gap_ns = work * NS_PER_WORK / 10, before = count_of(STATUS_OK);
    while (now - began < 2 * NS_PER_S) {
        for (; next <= now; next += gap_ns)
            ASK(sent % connections, work, .deadline_ms = deadline_ms);
        if (!run_slice())
            now = next;
    }
    int64_t percent = (count_of(STATUS_OK) - before) * work * NS_PER_WORK * 100 / (now - began);
    run_all();
    return percent;
}

static void overload_keeps_the_throughput(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    assert_true(goodput_at_ten_times_the_peak(1, 2 * MS, 100) > 90);
    assert_true(goodput_at_ten_times_the_peak(1, 2 * MS, 0) > 90);
    assert_true(goodput_at_ten_times_the_peak(1, 20 * MS, 100) > 90);
    assert_true(goodput_at_ten_times_the_peak(50, 2 * MS, 250) > 90);
    assert_true(goodput_at_ten_times_the_peak(50, MS / 2, 250) > 90);
}

// Rule 4: a long search lets its connection's other queries by.

static void a_short_query_amid_long_ones_is_found_by_its_probe(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    ASK_MANY(150, 0, LONG);
    int amid = ASK(0);
    ASK_MANY(150, 0, LONG);
    assert_true(wait_ns(amid) < 25 * NS_PER_MS);
    run_for(200);
    assert_in_range(count_restarts(), 290, 300);
    assert_true(stats_now().paused <= 2);
}

static void a_medium_search_passes_an_endless_one(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    ASK(0, ENDLESS);
    run_for(10);
    for (int i = 0; i < 3; i++)
        assert_true(wait_ns(ASK(0, MEDIUM)) < 13 * NS_PER_MS);
}

static void a_batch_of_ordinary_searches_wastes_nothing(void **state) {
    (void)state;
    uint64_t seed = 1;
    open_queue(NULL, NULL);
    for (int i = 0; i < 1000; i++)
        ASK(0, random_between(&seed, SHORT, MS));
    run_all();
    assert_true(answered == 1000 && count_restarts() == 0);
}

// Rule 5: a full queue refuses the newest, least urgent query of the heaviest connection.

static void a_full_queue_loses_no_request(void **state) {
    (void)state;
    open_queue("queue", "2");
    ASK_MANY(5, 0);
    run_all();
    assert_true(replies[0].status == STATUS_OK && replies[1].status == STATUS_OK);
    assert_int_equal(count_of(STATUS_BUSY), 3);
}

static void the_heaviest_gives_way_with_its_least_wanted(void **state) {
    (void)state;
    open_queue("queue", "4");
    create_world(0, "w", 0);
    int low = ASK(0, .priority = "low");
    ASK_MANY(3, 0);
    int newest = sent - 1, quiet = ASK(1);
    assert_int_equal(replies[low].status, STATUS_BUSY);
    int urgent = ASK(0, .priority = "high"), edit = edit_world(0, 0, ONE_TILE);
    assert_int_equal(replies[newest].status, STATUS_BUSY);
    run_all();
    assert_true(replies[quiet].status == STATUS_OK && replies[urgent].status == STATUS_OK &&
                replies[edit].status == STATUS_OK && count_of(STATUS_BUSY) == 2);
}

static void the_queue_is_bounded_in_bytes(void **state) {
    (void)state;
    open_queue("queue-memory", "64K");
    ASK_MANY(1000, 0);
    assert_in_range(stats_now().queued_bytes, 63 << 10, 64 << 10);
    assert_int_equal(replies[ASK(1)].status, NO_REPLY);
}

static void only_its_own_commands_make_a_command_busy(void **state) {
    (void)state;
    open_queue("max-connection-commands", "2");
    create_world(0, "w", 0);
    edit_world(0, 0, ONE_TILE);
    int refused = edit_world(0, 0, ONE_TILE), other = create_world(1, "w", 0);
    run_all();
    assert_true(replies[refused].status == STATUS_BUSY && replies[other].status == STATUS_OK);
    int later = edit_world(0, 0, ONE_TILE);
    finish(later);
    assert_int_equal(replies[later].version, 2);
}

// How else a query ends.

static void a_running_search_ends_by_cancel_key_or_deadline(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    int cancelled = ASK(0, ENDLESS), replaced = ASK(0, ENDLESS, .key = 7);
    int late = ASK(1, ENDLESS, .deadline_ms = 100);
    run_for(20);
    queue_cancel(players[0], (uint64_t)late); // not its own
    finish(ASK(1, .key = 7));
    assert_int_equal(stats_now().paused, 3);

    queue_cancel(players[0], (uint64_t)cancelled);
    int newer = ASK(0, MEDIUM, .key = 7);
    assert_in_range(wait_ns(late), 100 * NS_PER_MS, 100 * NS_PER_MS + SLICE_NS);
    assert_int_equal(stats_now().paused, 0);
    assert_true(replies[cancelled].status == STATUS_CANCELLED &&
                replies[replaced].status == STATUS_CANCELLED &&
                replies[late].status == STATUS_EXPIRED && replies[newer].status == STATUS_OK);
}

static void searches_keep_to_their_memory(void **state) {
    (void)state;
    open_queue("search-memory", "64M");
    bytes_per_work = (40 << 20) / LONG;
    int too_large = ASK(0, 2 * LONG);
    finish(too_large);
    assert_int_equal(replies[too_large].status, STATUS_ERROR);

    for (int player = 1; player <= 16; player++)
        ASK(player, LONG);
    int small = 0;
    for (int slice = 0; run_slice(); slice++) {
        assert_true(stats_now().paused_bytes <= 64 << 20);
        if (slice % 50 == 0)
            small += ASK(0, MS) > 0;
    }
    assert_in_range(count_of(STATUS_BUSY), 1, 15);
    assert_int_equal(count_of(STATUS_OK) + count_of(STATUS_BUSY), 16 + small);
    for (int id = sent - small; id < sent; id++)
        assert_int_equal(replies[id].status, STATUS_OK);
}

static void a_congested_connection_finishes_its_search_and_begins_no_other(void **state) {
    (void)state;
    open_queue(NULL, NULL);
    int begun = ASK(0, LONG);
    run_for(5);
    queue_set_congested(players[0], true);
    int held = ASK(0), other = ASK(1, MEDIUM);
    run_all();
    assert_true(replies[begun].status == STATUS_OK && replies[other].status == STATUS_OK);
    assert_true(replies[held].status == NO_REPLY && stats_now().paused == 0);
    queue_set_congested(players[0], false);
    finish(held);
}

static void every_request_ends_once_on_its_own_version(void **state) {
    (void)state;
    enum { ACTIVE = 30 };
    static const int64_t WORKS[] = {SHORT, SHORT, SHORT, MS / 10, MS, MEDIUM};
    static uint64_t expected[MOST_IDS];
    uint64_t seed = 3, versions[ACTIVE] = {0};
    open_queue("queue", "90");
    for (int player = 0; player < ACTIVE; player++)
        create_world(player, "w", 0);
    while (sent < 10000) {
        int player = random_between(&seed, 0, random_between(&seed, 0, ACTIVE - 1));
        int dice = random_between(&seed, 0, 99);
        if (dice < 15)
            expected[edit_world(player, dice ? 1 : 2000, ONE_TILE)] = ++versions[player];
        else if (dice < 25)
            queue_cancel(players[player], (uint64_t)random_between(&seed, sent - 50, sent));
        else if (dice < 27)
            queue_set_congested(players[player], sent % 4 == 0);
        else if (dice < 55)
            for (int slices = random_between(&seed, 1, 8); slices > 0; slices--)
                run_slice();
        else
            expected[ASK(player, WORKS[random_between(&seed, 0, 5)],
                         PRIORITY_NAMES[random_between(&seed, 0, 2)], "w", dice % 4 ? 0 : 20,
                         random_between(&seed, 0, 9))] = versions[player];
    }
    for (int player = 0; player < ACTIVE; player++)
        queue_set_congested(players[player], false);
    run_all();
    assert_int_equal(answered, sent);
    assert_true(count_of(STATUS_BUSY) && count_of(STATUS_EXPIRED) && count_of(STATUS_CANCELLED));
    assert_int_equal(count_of(STATUS_ERROR), 0);
    for (int id = 0; id < sent; id++)
        if (replies[id].status == STATUS_OK)
            assert_int_equal(replies[id].version, expected[id]);
}

#define TEST(name) cmocka_unit_test_teardown(name, close_queue)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_search_gets_its_share_beside_any_number),
        TEST(a_quiet_connection_stays_ahead_of_a_crowd),
        TEST(a_quiet_connection_goes_before_a_crowds_bursts),
        TEST(a_crowd_does_not_leave_its_searches_half_done),
        TEST(connections_share_by_time_and_not_by_count),
        TEST(idle_time_is_not_saved_up),
        TEST(going_idle_between_requests_gains_nothing),
        TEST(the_cpu_limit_spaces_the_slices),
        TEST(the_front_end_stands_in_only_while_the_queue_is_light),
        TEST(the_front_end_keeps_work_only_until_the_least_slack_is_up),
        TEST(with_one_worker_the_front_end_keeps_light_work_and_gathers_its_replies),
        TEST(long_commands_take_many_slices_and_are_seen_whole),
        TEST(requests_pass_an_upload_whose_rows_are_being_read),
        TEST(workers_free_a_closed_connection_in_slices),
        TEST(one_large_world_is_freed_in_slices),
        TEST(priority_orders_a_connections_queries),
        TEST(a_short_query_waits_a_few_slices_behind_its_own_long_ones),
        TEST(newer_searches_do_not_starve_an_older_one),
        TEST(overload_keeps_the_throughput),
        TEST(a_short_query_amid_long_ones_is_found_by_its_probe),
        TEST(a_medium_search_passes_an_endless_one),
        TEST(a_batch_of_ordinary_searches_wastes_nothing),
        TEST(a_full_queue_loses_no_request),
        TEST(the_heaviest_gives_way_with_its_least_wanted),
        TEST(the_queue_is_bounded_in_bytes),
        TEST(only_its_own_commands_make_a_command_busy),
        TEST(a_running_search_ends_by_cancel_key_or_deadline),
        TEST(searches_keep_to_their_memory),
        TEST(a_congested_connection_finishes_its_search_and_begins_no_other),
        TEST(every_request_ends_once_on_its_own_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
