// wend scen: asks for every trip of a Moving AI scenario file, and compares the routes' lengths.
#include <math.h>
#include <stdio.h>

#include "client/cli/backend.h"
#include "client/cli/command.h"
#include "client/cli/output.h"
#include "client/cli/scen_file.h"
#include "client/cli/unit.h"
#include "common/base/clock.h"

// The walker's ground. Its diagonal of 1.414 can prefer a route that is slightly longer by the root
// of 2, so these costs are the closest that 16 bits allow: they rank routes as the root does unless
// their numbers of diagonal steps differ by tens of thousands.
#define STEP "33461:47321"
static const char EXACT_WALKER[] =
    "open=" STEP ",road=" STEP ",bridge=" STEP ",water=" STEP ",swamp=" STEP;

enum { WINDOW = 256, MOST_LISTED = 20 }; // trips in flight; differences that are shown

struct difference {
    const struct trip *trip;
    double length; // NAN if there is no route
};

struct comparison {
    struct trips trips;
    size_t done, different;
    struct difference listed[MOST_LISTED];
    double seconds;
};

static double route_length(const struct wend_result *result) {
    double length = result->status == WEND_OK ? 0 : NAN;
    for (size_t i = 1; i < result->path_count; i++)
        length += hypot(result->path[i].x - result->path[i - 1].x,
                        result->path[i].y - result->path[i - 1].y);
    return length;
}

static double stated_length(const struct trip *trip) {
    return trip->length == 0 && !point_equal(trip->from, trip->to) ? NAN : trip->length;
}

// Files give lengths with two decimals, rounded or cut, or with six significant digits.
static bool lengths_agree(double found, double stated) {
    return isnan(stated) ? isnan(found) : fabs(found - stated) <= MAX(0.011, stated * 5e-6);
}

static void compare(struct comparison *comparison, const struct wend_result *result) {
    struct difference found = {&comparison->trips.items[comparison->done++], route_length(result)};
    if (!lengths_agree(found.length, stated_length(found.trip)) &&
        comparison->different++ < MOST_LISTED)
        comparison->listed[comparison->different - 1] = found;
}

static bool compare_all(struct comparison *comparison, struct backend *backend,
                        const struct unit_kind *unit, struct problem *problem) {
    const struct trips *trips = &comparison->trips;
    struct wend_query query = unit_query(unit);
    query.map = backend->map;
    wend_ticket tickets[WINDOW] = {0};
    struct progress_line progress = {0};
    int64_t started = now_ns();
    for (size_t sent = 0; comparison->done < trips->count;) {
        // The window fills by halves, so that frames are large and workers never run dry.
        size_t end = MIN(trips->count, comparison->done - comparison->done % (WINDOW / 2) + WINDOW);
        for (; sent < end; sent++) {
            query.from = point_to_wend(trips->items[sent].from);
            query.to = point_to_wend(trips->items[sent].to);
            tickets[sent % WINDOW] = wend_submit(backend->client, &query);
        }
        const struct wend_result *result =
            backend_wait(backend, tickets[comparison->done % WINDOW], problem);
        if (!result)
            break;
        compare(comparison, result);
        if (progress_line_is_due(&progress))
            progress_line_show(&progress, "%zu of %zu trips, %zu differ", comparison->done,
                               trips->count, comparison->different);
    }
    progress_line_clear(&progress);
    comparison->seconds = (double)(now_ns() - started) / NS_PER_S;
    return comparison->done == trips->count;
}

static void print_length(const char *before, double length) {
    if (isnan(length))
        printf("%sno route", before);
    else
        printf("%s%.3f", before, length);
}

static void print_text(const struct comparison *comparison) {
    for (size_t i = 0; i < MIN(comparison->different, MOST_LISTED); i++) {
        const struct trip *trip = comparison->listed[i].trip;
        printf("line %zu: %d,%d to %d,%d", trip->line, trip->from.x, trip->from.y, trip->to.x,
               trip->to.y);
        print_length(": the file has ", stated_length(trip));
        print_length(", Wend has ", comparison->listed[i].length);
        putchar('\n');
    }
    if (comparison->different > MOST_LISTED)
        printf("and %zu more\n", comparison->different - MOST_LISTED);
    printf("%zu of %zu lengths match, in %.2f s\n", comparison->done - comparison->different,
           comparison->done, comparison->seconds);
}

static json_t *to_json(const struct comparison *comparison) {
    json_t *listed = json_array();
    for (size_t i = 0; i < MIN(comparison->different, MOST_LISTED); i++) {
        const struct trip *trip = comparison->listed[i].trip;
        json_array_append_new(listed,
                              json_pack("{sI s[ii] s[ii] so? so?}", "line", (json_int_t)trip->line,
                                        "from", trip->from.x, trip->from.y, "to", trip->to.x,
                                        trip->to.y, "expected", json_real(stated_length(trip)),
                                        "found", json_real(comparison->listed[i].length)));
    }
    return json_pack("{sI sI sI sf so}", "trips", (json_int_t)comparison->done, "matched",
                     (json_int_t)(comparison->done - comparison->different), "different",
                     (json_int_t)comparison->different, "seconds", comparison->seconds,
                     "differences", listed);
}

static bool run_file(struct comparison *comparison, const struct source *source, const char *path,
                     const struct unit_kind *unit, struct problem *problem) {
    // Tables are for a named profile, so only one that was chosen gets them.
    const char *const flags[] = {"--index", unit->name ? unit->name : "none", NULL};
    struct backend backend;
    struct wend_world *world = backend_open(&backend, source, flags, problem)
                                   ? backend_open_world(&backend, problem)
                                   : NULL;
    bool done = world &&
                scen_file_read(path, rect_from_wend(wend_world_bounds(world)), &comparison->trips,
                               problem) &&
                compare_all(comparison, &backend, unit, problem);
    backend_close(&backend);
    return done;
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    struct source source = {0};
    struct unit_kind unit = {0};
    const char *path = NULL;
    bool json = false;
    const struct option_row options[] = {
        MAP_OPERAND(&source),
        OPTION_TEXT("FILE", NULL, &path, "the scenario, as in the Moving AI benchmarks"),
        OPTION("--profile", "P", option_read_profile, struct unit_kind, &unit,
               "as for 'wend find'. Default: a walker whose diagonal costs the root of 2"),
        OPTION_SWITCH("--json", &json, "print the comparison as JSON"),
        SOURCE_OPTIONS(&source),
        {0},
    };
    struct comparison comparison = {0};
    bool done = unit_set_profile(&unit, EXACT_WALKER, problem) &&
                options_read(arguments, options, problem) &&
                run_file(&comparison, &source, path, &unit, problem);
    if (done && json)
        done = output_json(to_json(&comparison), problem);
    else if (done)
        print_text(&comparison);
    ARRAY_FREE(&comparison.trips);
    return !done ? EXIT_BAD_INPUT : comparison.different ? EXIT_NEGATIVE : EXIT_DONE;
}

const struct command SCEN_COMMAND = {
    .name = "scen",
    .summary = "Run a Moving AI scenario file and compare every length",
    .examples = "  wend scen arena.map arena.map.scen\n",
    .run = run,
};
