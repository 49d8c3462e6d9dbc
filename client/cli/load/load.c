// wend load: plays many game instances against a service, and reports how it bore up.
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/cli/command.h"
#include "client/cli/load/plan.h"
#include "client/cli/load/report.h"
#include "client/cli/load/verify.h"
#include "client/cli/output.h"

enum { DESCRIPTORS_PER_INSTANCE = 6, SPARE_DESCRIPTORS = 600 };

struct load_test {
    struct plan plan;
    struct backend backend;
    struct script script;
    struct instance_set set;
    struct sweep sweep; // of one run, if the plan is no sweep
    FILE *svg;
};

static atomic_bool is_interrupted;

static void interrupt(int signal) {
    (void)signal;
    atomic_store(&is_interrupted, true);
}

// The first signal ends the sending, and the report still comes. The second ends the program.
static void catch_interrupts(void) {
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

// libzmq aborts when descriptors run out, so a test that would do that is refused.
static bool make_room(const struct plan *plan, struct problem *problem) {
    rlim_t needed = (rlim_t)plan->instances * DESCRIPTORS_PER_INSTANCE + 2 * (rlim_t)plan->threads +
                    SPARE_DESCRIPTORS;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MAX(limit.rlim_cur, needed);
    return setrlimit(RLIMIT_NOFILE, &limit) == 0 ||
           FAIL(problem, PROBLEM_TOO_LARGE,
                "%d instances need %ju descriptors, but the hard limit (ulimit -Hn) is %ju",
                (int)plan->instances, (uintmax_t)needed, (uintmax_t)limit.rlim_max);
}

// A service of its own indexes the profile under test, as one in production would.
static bool open_backend(struct load_test *test, const struct source *source,
                         struct problem *problem) {
    const struct plan *plan = &test->plan;
    const char *index = plan->unit.name ? plan->unit.name : "walker";
    const char *const flags[] = {"--index", plan->unit.inline_profile ? "none" : index,
                                 plan->workers ? "--workers" : NULL, plan->workers, NULL};
    return backend_open(&test->backend, source, flags, problem) &&
           (test->backend.map ||
            FAIL(problem, PROBLEM_INVALID, "--map is missing, and the service has no single map"));
}

static bool open_made_up_map(struct load_test *test, struct problem *problem) {
    const char *temporary = getenv("TMPDIR");
    char folder[PATH_MAX], path[PATH_MAX + 16];
    snprintf(folder, sizeof folder, "%s/wend-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        return FAIL(problem, PROBLEM_INVALID, "%s: %s", folder, strerror(errno));
    snprintf(path, sizeof path, "%s/made-up.map", folder);
    struct source source = test->plan.source;
    source.map = path;
    bool opened = workload_write_map(path, problem) && open_backend(test, &source, problem);
    unlink(path);
    rmdir(folder);
    return opened;
}

static bool write_script(struct load_test *test, struct problem *problem) {
    const struct plan *plan = &test->plan;
    struct script *script = &test->script;
    *script = (struct script){.query = unit_query(&plan->unit),
                              .batch = plan->batch,
                              .edit_every = plan->edit_every,
                              .verify = plan->verify};
    script->query.deadline_ms = (uint32_t)plan->deadline_ms;
    struct wend_world *world = backend_open_world(&test->backend, problem);
    const struct wend_view *view = world ? unit_view(&plan->unit, world, problem) : NULL;
    bool copied = view && reference_grid_from_world(&script->grid, world, view,
                                                    plan->unit.explosives, problem);
    wend_world_close(world);
    if (copied && plan->scenario)
        return scen_file_read(plan->scenario, script->grid.tiles.bounds, &script->trips, problem);
    return copied &&
           workload_mix(&script->grid, plan->mix, (uint64_t)plan->seed, &script->trips, problem);
}

static bool prepare(struct load_test *test, struct problem *problem) {
    const struct plan *plan = &test->plan;
    test->sweep.most_p99_ms = plan->most_p99_ms;
    test->set = (struct instance_set){.backend = &test->backend,
                                      .script = &test->script,
                                      .count = (size_t)plan->instances,
                                      .threads = (size_t)plan->threads,
                                      .timeout_ms = (int32_t)plan->timeout_ms,
                                      .is_ticking = plan->is_ticking,
                                      .no_rings = plan->no_rings,
                                      .never_retry = plan->never_retry,
                                      .is_interrupted = &is_interrupted};
    bool has_map = plan->source.map || plan->source.endpoint;
    if (!make_room(plan, problem) ||
        !(has_map ? open_backend(test, &plan->source, problem) : open_made_up_map(test, problem)) ||
        !write_script(test, problem) ||
        !instance_set_open(&test->set, (uint64_t)plan->seed, problem))
        return false;
    test->svg = plan->svg ? fopen(plan->svg, "we") : NULL;
    return test->svg || !plan->svg ||
           FAIL(problem, PROBLEM_INVALID, "%s: %s", plan->svg, strerror(errno));
}

// 0 when there is no more to run.
static double next_rate(const struct load_test *test) {
    const struct plan *plan = &test->plan;
    size_t done = test->sweep.runs.count;
    if (plan->rates.count > 0)
        return done < plan->rates.count ? plan->rates.items[done] : 0;
    if (done == 0)
        return plan->rate;
    return plan->is_sweep ? sweep_next_rate(&test->sweep) : 0;
}

// A fault ends a sweep, since the worlds may no longer be what their instances think.
static enum exit_status run_all(struct load_test *test, struct problem *problem) {
    catch_interrupts();
    do {
        struct load_run run = {.rate = next_rate(test), .seconds = test->plan.seconds};
        if (!instance_set_run(&test->set, &run, problem) ||
            (test->plan.verify && !verify_run(&test->set, &run.results, problem)) ||
            !(sweep_add(&test->sweep, &run) || FAIL_NO_MEMORY(problem)))
            return EXIT_BAD_INPUT;
        report_warnings(&run);
        if (results_has_faults(&run.results))
            return EXIT_NEGATIVE;
    } while (next_rate(test) > 0 && !atomic_load(&is_interrupted));
    return EXIT_DONE;
}

static bool report(struct load_test *test, struct problem *problem) {
    const struct plan *plan = &test->plan;
    const struct load_run *only = test->sweep.runs.items;
    if (test->svg) {
        chart_write(test->svg, &test->sweep, test->backend.map, test->set.count);
        if (fflush(test->svg) != 0)
            return FAIL(problem, PROBLEM_INVALID, "%s: %s", plan->svg, strerror(errno));
    }
    if (plan->json)
        return output_json(plan->is_sweep ? report_sweep_to_json(&test->set, &test->sweep)
                                          : report_run_to_json(&test->set, only),
                           problem);
    if (plan->is_sweep)
        report_print_sweep(&test->set, &test->sweep);
    else
        report_print_run(&test->set, only);
    return true;
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    struct load_test test = {0};
    enum exit_status status = EXIT_BAD_INPUT;
    if (plan_read(&test.plan, arguments, problem) && prepare(&test, problem))
        status = run_all(&test, problem);
    if (status != EXIT_BAD_INPUT && !report(&test, problem))
        status = EXIT_BAD_INPUT;
    if (test.svg)
        fclose(test.svg);
    instance_set_close(&test.set);
    backend_close(&test.backend);
    reference_grid_free(&test.script.grid);
    ARRAY_FREE(&test.script.trips);
    ARRAY_FREE(&test.sweep.runs);
    return status;
}

const struct command LOAD_COMMAND = {
    .name = "load",
    .summary = "Load a service with many simulated game instances, and measure it",
    .examples = "  wend load --instances 100 --rate 2000 --seconds 3\n"
                "  wend load --map valley.map --verify\n"
                "  wend load --connect default --map valley --sweep --svg load.svg\n",
    .run = run,
};
