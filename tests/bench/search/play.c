// bench_play: ticking matches against a real wendd, beside a plain A* in the game's own process.
//
// Each match is scripted first, and A* answers its trips then, one match after another. So A* has
// warmer caches than it would on a host of many games.
#include <stdio.h>
#include <sys/resource.h>

#include "client/cli/options.h"
#include "common/base/clock.h"
#include "common/base/random.h"
#include "tests/bench/search/workload.h"

enum { WARM_UP_SECONDS = 2, MOST_TRIES = 100000, PATIENCE_MS = 600000 };

// Of 100 trips, so many end within so many tiles on either axis.
static const struct {
    int share;
    int32_t within;
} RANGES[] = {{70, 12}, {25, 48}, {5, INT16_MAX}};

struct scripted_trip {
    struct point from, to;
    uint64_t cost;
};

struct match {
    struct edit *edits;          // those that age it, and then one for each second
    struct scripted_trip *trips; // in the order of the ticks
    struct wend_client *client;
    struct wend_world *world;
};

struct play {
    int64_t match_count, hz, queries, seconds, age;
    struct workload workload; // its tiles and its reference are of the match being scripted
    struct match *matches;
    double plain_seconds; // of CPU, for the timed trips
};

// Of the timed ticks. The seconds are of CPU.
struct score {
    double service_seconds, client_seconds;
    int64_t missed; // results that were not there by the next tick
    long service_kib;
};

static int64_t first_timed_tick(const struct play *play) {
    return WARM_UP_SECONDS * play->hz;
}

static int64_t tick_count(const struct play *play) {
    return (WARM_UP_SECONDS + play->seconds) * play->hz;
}

// Matches edit on different ticks of the second.
static bool edits_on(const struct play *play, const struct match *match, int64_t tick) {
    return tick % play->hz == (match - play->matches) % play->hz;
}

static void *must_allocate(int64_t count, size_t size) {
    void *items = calloc((size_t)count, size);
    if (!items)
        give_up("out of memory");
    return items;
}

// What cpu_seconds() would give next if nothing came between. It is a system call, which can take
// as long as a query, so its own time is measured once it is warm, and left out.
static double start_timing(void) {
    cpu_seconds();
    double first = cpu_seconds(), second = cpu_seconds();
    return second + (second - first);
}

// ---- Scripting

static void apply_edit(struct tiles *tiles, struct edit edit) {
    struct point corner = tiles_to_local(tiles, (struct point){edit.rect.x, edit.rect.y});
    for (int32_t y = corner.y; y < corner.y + edit.rect.height; y++) {
        for (int32_t x = corner.x; x < corner.x + edit.rect.width; x++) {
            uint8_t *tile = &tiles->cells[y * tiles->bounds.width + x];
            *tile = tile_make(edit.terrain == EDIT_KEEP ? tile_terrain(*tile) : edit.terrain,
                              edit.obstacle);
        }
    }
}

static void refresh_reference(struct workload *workload, struct plain *plain) {
    reference_free(&workload->reference);
    reference_init(&workload->reference, &workload->source.tiles, workload->options.profile, false);
    plain_note_edits(plain);
}

static void make_edits(struct workload *workload, struct plain *plain, struct edit *edits,
                       int64_t count, uint64_t *seed) {
    for (int64_t i = 0; i < count; i++)
        apply_edit(&workload->source.tiles, edits[i] = match_edit(workload, seed));
    refresh_reference(workload, plain);
}

static int32_t draw_range(uint64_t *seed) {
    size_t i = 0;
    for (int left = random_between(seed, 0, 99); left >= RANGES[i].share; i++)
        left -= RANGES[i].share;
    return RANGES[i].within;
}

static int32_t draw_near(uint64_t *seed, int32_t middle, int32_t within, int32_t side) {
    return random_between(seed, MAX(middle - within, 0), MIN(middle + within, side - 1));
}

// Each has a route, since A* would flood a whole region for one that has none. Adds A*'s time.
static struct scripted_trip draw_trip(const struct workload *workload, struct plain *plain,
                                      uint64_t *seed, double *seconds) {
    const struct reference *reference = &workload->reference;
    const struct tiles *tiles = &workload->source.tiles;
    int32_t within = draw_range(seed);
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        struct point from, to;
        from = reference_point(reference, random_next(seed) % reference_area(reference));
        to.x = draw_near(seed, from.x, within, reference->width);
        to.y = draw_near(seed, from.y, within, reference->height);
        if (!reference_stands(reference, from) || !reference_stands(reference, to))
            continue;
        double started = start_timing();
        uint64_t cost = plain_search(plain, from, to);
        if (cost == NO_ROUTE)
            continue;
        *seconds += cpu_seconds() - started;
        return (struct scripted_trip){tiles_from_local(tiles, from), tiles_from_local(tiles, to),
                                      cost};
    }
    give_up("the map has no trips");
}

static void script_match(struct play *play, struct match *match, struct plain *plain) {
    uint64_t seed = (uint64_t)(match - play->matches);
    match->edits = must_allocate(play->age + WARM_UP_SECONDS + play->seconds, sizeof *match->edits);
    match->trips = must_allocate(tick_count(play) * play->queries, sizeof *match->trips);
    make_edits(&play->workload, plain, match->edits, play->age, &seed);
    for (int64_t tick = 0; tick < tick_count(play); tick++) {
        double untimed = 0;
        double *seconds = tick < first_timed_tick(play) ? &untimed : &play->plain_seconds;
        if (edits_on(play, match, tick))
            make_edits(&play->workload, plain, &match->edits[play->age + tick / play->hz], 1,
                       &seed);
        for (int64_t i = tick * play->queries; i < (tick + 1) * play->queries; i++)
            match->trips[i] = draw_trip(&play->workload, plain, &seed, seconds);
    }
}

static void script_matches(struct play *play) {
    struct tiles *tiles = &play->workload.source.tiles;
    uint8_t *unedited = must_allocate((int64_t)tiles_count(tiles), 1);
    memcpy(unedited, tiles->cells, tiles_count(tiles));
    struct plain *plain = plain_new(&play->workload.reference);
    play->matches = must_allocate(play->match_count, sizeof *play->matches);
    for (int64_t i = 0; i < play->match_count; i++) {
        script_match(play, &play->matches[i], plain);
        memcpy(tiles->cells, unedited, tiles_count(tiles));
        refresh_reference(&play->workload, plain);
    }
    plain_free(plain);
    free(unedited);
}

// ---- Playing

// A trip's tag is its place in the script.
static void check_result(const struct match *match, const struct wend_result *result) {
    if (result->status != WEND_OK)
        give_up(*result->message ? result->message : wend_status_name(result->status));
    if (result->kind == WEND_FIND && result->cost != match->trips[result->tag].cost)
        give_up("a route's cost is not that of A*");
}

static void wait_for_all(const struct match *match) {
    while (wend_pending(match->client))
        check_result(match, wend_wait(match->client, 0, WEND_FOREVER));
}

static void open_match(const struct play *play, struct match *match,
                       const struct wend_options *options) {
    struct wend_error error;
    if (!(match->client = wend_client_new(options, &error)))
        give_up(error.message);
    match->world = open_world(&play->workload, match->client);
    for (int64_t i = 0; i < play->age; i++)
        send_edit(match->world, match->edits[i]);
    wait_for_all(match);
}

// Returns how many results of the tick before were not there.
static int64_t take_results(const struct play *play, const struct match *match, int64_t tick) {
    int64_t missed = play->queries;
    for (const struct wend_result *result; (result = wend_poll(match->client));) {
        check_result(match, result);
        missed -= result->kind == WEND_FIND && (int64_t)result->tag / play->queries == tick - 1;
    }
    return missed;
}

static void send_requests(const struct play *play, const struct match *match, int64_t tick) {
    if (edits_on(play, match, tick))
        send_edit(match->world, match->edits[play->age + tick / play->hz]);
    for (int64_t i = tick * play->queries; i < (tick + 1) * play->queries; i++) {
        const struct scripted_trip *trip = &match->trips[i];
        wend_submit(match->client,
                    &(struct wend_query){
                        sizeof(struct wend_query), .tag = (uint64_t)i, .world = match->world,
                        .profile = play->workload.options.profile->name,
                        .from = {trip->from.x, trip->from.y}, .to = {trip->to.x, trip->to.y}});
    }
    wend_flush(match->client);
}

static double seconds_of(clockid_t clock) {
    return (double)clock_ns(clock) / NS_PER_S;
}

static double seconds_of_other_threads(void) {
    return seconds_of(CLOCK_PROCESS_CPUTIME_ID) - cpu_seconds();
}

// The matches' ticks are spread evenly. Sleeping between them is the game's cost, not libwend's.
static struct score play_ticks(const struct play *play, const struct wendd *wendd) {
    struct score score = {0};
    int64_t start = now_ns();
    for (int64_t tick = 0; tick < tick_count(play); tick++) {
        if (tick == first_timed_tick(play))
            score = (struct score){.service_seconds = -seconds_of(wendd->clock),
                                   .client_seconds = -seconds_of_other_threads()};
        for (int64_t i = 0; i < play->match_count; i++) {
            int64_t due =
                start + (tick * play->match_count + i) * NS_PER_S / (play->hz * play->match_count);
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                            &(struct timespec){due / NS_PER_S, due % NS_PER_S}, NULL);
            double started = start_timing();
            score.missed += take_results(play, &play->matches[i], tick);
            send_requests(play, &play->matches[i], tick);
            score.client_seconds += cpu_seconds() - started;
        }
    }
    score.service_seconds += seconds_of(wendd->clock);
    score.client_seconds += seconds_of_other_threads();
    return score;
}

static long resident_kib(pid_t process) {
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", process);
    FILE *status = fopen(line, "re");
    if (!status)
        give_up("the service has gone");
    long kib = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmRSS:", strlen("VmRSS:")) == 0)
            kib = strtol(line + strlen("VmRSS:"), NULL, 10);
    fclose(status);
    return kib;
}

static int64_t count_ring_connections(struct wend_client *client) {
    wend_ticket ticket =
        wend_submit(client, &(struct wend_query){sizeof(struct wend_query), .kind = WEND_STATS});
    const struct wend_result *result = wend_wait(client, ticket, WEND_FOREVER);
    for (size_t i = 0; i < result->stat_count; i++)
        if (strcmp(result->stats[i].name, "ring_connections") == 0)
            return (int64_t)result->stats[i].value;
    return 0;
}

static void run_and_print(const struct play *play, bool no_rings) {
    struct wendd wendd = wendd_start(&play->workload);
    struct wend_options options = {sizeof options,
                                   wendd.endpoint,
                                   wend_context_new(NULL),
                                   .timeout_ms = PATIENCE_MS,
                                   .silence_ms = PATIENCE_MS,
                                   .no_rings = no_rings};
    for (int64_t i = 0; i < play->match_count; i++)
        open_match(play, &play->matches[i], &options);
    struct score score = play_ticks(play, &wendd);
    score.service_kib = resident_kib(wendd.process);
    if (!no_rings && count_ring_connections(play->matches->client) != play->match_count)
        give_up("some matches had no rings");
    for (int64_t i = 0; i < play->match_count; i++) {
        wait_for_all(&play->matches[i]);
        wend_client_free(play->matches[i].client);
    }
    wend_context_free(options.context);
    wendd_stop(&wendd);

    double queries = (double)(play->match_count * play->seconds * play->hz * play->queries);
    printf("%-26s %-7s %7.1fx %9.1f %11.2f %11.2f %7.2f%% %11.1f\n", play->workload.source.name,
           no_rings ? "zeromq" : "rings",
           play->plain_seconds / (score.service_seconds + score.client_seconds),
           play->plain_seconds / queries * 1e6, score.service_seconds / queries * 1e6,
           score.client_seconds / queries * 1e6, (double)score.missed / queries * 100,
           (double)score.service_kib / 1024);
}

static void raise_descriptor_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int main(int argc, char **argv) {
    struct play play = {.match_count = 100, .hz = 20, .queries = 2, .seconds = 5};
    const char *map = NULL, *profile = "walker";
    bool rings_only = false;
    const struct option_row table[] = {
        OPTION_TEXT("[MAP]", NULL, &map, "a map file"),
        OPTION_TEXT("--profile", "NAME", &profile, "a built-in profile (walker)"),
        OPTION_INTEGER("--matches", "N", &play.match_count, 1, 2000,
                       "each with a client and a world, which it edits once a second (100)"),
        OPTION_INTEGER("--hz", "N", &play.hz, 1, 1000, "ticks a second (20)"),
        OPTION_INTEGER("--queries", "N", &play.queries, 1, 1000,
                       "in a tick: 70% within 12 tiles, 25% within 48, and 5% anywhere (2)"),
        OPTION_INTEGER("--seconds", "N", &play.seconds, 1, 600, "to time, after 2 to warm up (5)"),
        OPTION_INTEGER("--age", "N", &play.age, 0, 50000, "edits that each world has had (0)"),
        OPTION_SWITCH("--rings-only", &rings_only, "leave out the run over ZeroMQ alone"),
        {0},
    };
    struct problem problem;
    enum cmdline_outcome outcome =
        cmdline_read("bench_play", table, (size_t)argc - 1, argv + 1, &problem);
    if (outcome == CMDLINE_REFUSED)
        give_up(problem.message);
    if (outcome == CMDLINE_WANTS_HELP || !map) {
        cmdline_print_help(stdout, table, 22, 100);
        return 0;
    }
    struct workload_options options = {.profile = profile_find(NULL, 0, profile, strlen(profile))};
    if (!options.profile)
        give_up("--profile: it is not a built-in profile");
    raise_descriptor_limit();
    workload_open(&play.workload, map, &options);
    script_matches(&play);

    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%-26s %-7s %8s %9s %11s %11s %8s %11s\n", "map", "over", "A*/Wend", "A*, us",
           "service, us", "libwend, us", "missed", "service MiB");
    run_and_print(&play, false);
    if (!rings_only)
        run_and_print(&play, true);
    for (int64_t i = 0; i < play.match_count; i++) {
        free(play.matches[i].edits);
        free(play.matches[i].trips);
    }
    free(play.matches);
    workload_close(&play.workload);
    return 0;
}
