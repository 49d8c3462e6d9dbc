#include "client/cli/load/plan.h"

#include "common/formats/text.h"

enum { SWEEP_DEADLINE_MS = 1000, HOUR_MS = 3600000, MOST_SHARE = 1000000 };

static bool read_mix(const struct option_row *option, const char *text, struct problem *problem) {
    int32_t *shares = ((struct mix *)option->value)->shares, sum = 0;
    bool good = parse_integers(text, shares, TRIP_KIND_COUNT) == TRIP_KIND_COUNT;
    for (int i = 0; good && i < TRIP_KIND_COUNT; i++) {
        good = shares[i] >= 0 && shares[i] <= MOST_SHARE;
        sum += good ? shares[i] : 0;
    }
    return (good && sum > 0) ||
           FAIL(problem, PROBLEM_INVALID, "'%s' is not three shares, like 70,25,5", text);
}

static bool read_rates(const struct option_row *option, const char *text, struct problem *problem) {
    struct rates *rates = option->value;
    struct text rest = text_of(text);
    do {
        struct text word = text_trim(text_cut(&rest, ','));
        double rate;
        if (!text_to_number(word, &rate) || rate < LEAST_RATE || rate > MOST_RATE)
            return FAIL(problem, PROBLEM_INVALID, "'%.*s' is not a number from %g to %.0f",
                        QUOTED(word), LEAST_RATE, MOST_RATE);
        if (rates->count == MAX_SWEEP_RUNS)
            return FAIL(problem, PROBLEM_TOO_LARGE, "more than %d rates", MAX_SWEEP_RUNS);
        rates->items[rates->count++] = rate;
    } while (rest.length > 0);
    return true;
}

bool plan_read(struct plan *plan, const struct arguments *arguments, struct problem *problem) {
    *plan = (struct plan){.instances = 10,
                          .batch = 1,
                          .edit_every = 20,
                          .seed = 1,
                          .threads = 1,
                          .rate = 1000,
                          .seconds = 5,
                          .mix = {{70, 25, 5}},
                          .timeout_ms = 30000,
                          .most_p99_ms = 50};
    bool has_mix = false, has_deadline = false, has_rate = false;
    const struct option_row options[] = {
        OPTION_HEADING("The load"),
        OPTION_TEXT("--map", "MAP", &plan->source.map,
                    "a map file, or with --connect a map's name. Default: a made-up map of "
                    "512x512, or the service's only one"),
        OPTION_INTEGER("--instances", "N", &plan->instances, 1, 50000,
                       "game instances, each with a connection and a world. Default 10"),
        OPTION_REAL("--rate", "PER_S", &plan->rate, LEAST_RATE, MOST_RATE,
                    "queries a second, from all instances together. Default 1000",
                    .given = &has_rate),
        OPTION_REAL("--seconds", "S", &plan->seconds, 0.01, 1e6, "how long to send. Default 5"),
        OPTION_INTEGER("--batch", "N", &plan->batch, 1, 4096,
                       "queries that an instance sends at a time. Default 1"),
        OPTION_SWITCH("--ticking", &plan->is_ticking,
                      "an instance takes its results only when it next sends, as a game does on "
                      "its tick"),
        OPTION("--mix", "NEAR,FAR,NONE", read_mix, struct mix, &plan->mix,
               "shares of near, far and unreachable goals. Default 70,25,5", .given = &has_mix),
        OPTION_TEXT("--scenario", "FILE", &plan->scenario,
                    "take the trips from a Moving AI scenario file instead"),
        OPTION_INTEGER("--edit-every", "N", &plan->edit_every, 0, INT32_MAX,
                       "queries between an instance's edits, or 0 for no edits. Default 20"),
        UNIT_OPTIONS(&plan->unit),
        OPTION_INTEGER("--deadline-ms", "MS", &plan->deadline_ms, 0, HOUR_MS,
                       "each query's deadline, or 0 for none. Default 0, and 1000 in a sweep",
                       .given = &has_deadline),
        OPTION_INTEGER("--timeout-ms", "MS", &plan->timeout_ms, 1, HOUR_MS,
                       "a query with no deadline is lost after this. Default 30000"),
        OPTION_SWITCH("--no-retry", &plan->never_retry, "let a busy query end, not try again"),
        OPTION_SWITCH("--no-rings", &plan->no_rings, "use ZeroMQ alone, as from another host"),
        OPTION_INTEGER("--seed", "N", &plan->seed, 0, 0x1p53, "of trips and edits. Default 1"),
        OPTION_INTEGER("--threads", "N", &plan->threads, 1, 256,
                       "the tester's own threads. Default 1"),

        OPTION_HEADING("The results"),
        OPTION_SWITCH("--verify", &plan->verify,
                      "afterwards, hold every answer to a plain Dijkstra search"),
        OPTION_SWITCH("--json", &plan->json, "print them as JSON"),

        OPTION_HEADING("A sweep, with --seconds at each rate"),
        OPTION_SWITCH("--sweep", &plan->is_sweep,
                      "start at --rate, and find the knee: the highest rate that is kept up with"),
        OPTION("--rates", "R,R...", read_rates, struct rates, &plan->rates,
               "sweep over just these rates"),
        OPTION_REAL("--p99-ms", "MS", &plan->most_p99_ms, 0.001, HOUR_MS,
                    "the p99 that still counts as keeping up. Default 50"),
        OPTION_TEXT("--svg", "FILE", &plan->svg, "sweep, and draw latency against load"),

        OPTION_HEADING("For a service of its own"),
        OPTION_TEXT("--workers", "N", &plan->workers, "search threads. Default: the cores"),
        MAP_FILE_OPTIONS(&plan->source),
        OPTION_HEADING("For a running service"),
        CONNECT_OPTIONS(&plan->source),
        {0},
    };
    if (!options_read(arguments, options, problem))
        return false;
    plan->is_sweep |= plan->rates.count > 0 || plan->svg;
    if (plan->is_sweep && !has_deadline)
        plan->deadline_ms = SWEEP_DEADLINE_MS;
    if (has_mix && plan->scenario)
        return FAIL(problem, PROBLEM_INVALID, "give --mix or --scenario, not both");
    if (has_rate && plan->rates.count > 0)
        return FAIL(problem, PROBLEM_INVALID, "give --rate or --rates, not both");
    return !(plan->workers && plan->source.endpoint) ||
           FAIL(problem, PROBLEM_INVALID,
                "--workers is for a service of its own, not for --connect");
}
