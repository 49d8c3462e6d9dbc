#include "client/cli/load/report.h"

#include <inttypes.h>
#include <math.h>

#include "client/cli/output.h"
#include "common/base/clock.h"

enum { NOTABLE_DELAY_MS = 10, MIB = 1 << 20 };

static const struct {
    const char *label, *field;
    double share;
} PERCENTILES[] = {{"p50", "p50_us", 0.5},
                   {"p90", "p90_us", 0.9},
                   {"p99", "p99_us", 0.99},
                   {"p99.9", "p999_us", 0.999},
                   {"max", "max_us", 1}};

static int64_t percentile_us(const struct durations *durations, double share) {
    return (durations_percentile(durations, share) + NS_PER_US - 1) / NS_PER_US;
}

static double latency_ms(const struct load_run *run, double share) {
    return (double)percentile_us(&run->results.latency, share) / 1000;
}

static void sum_runs(const struct sweep *sweep, struct run_results *sum) {
    for (size_t i = 0; i < sweep->runs.count; i++)
        results_merge(sum, &sweep->runs.items[i].results);
}

static void print_counts(const struct instance_set *set, const struct run_results *results) {
    printf("queries     sent %" PRIu64 ", answered %" PRIu64 ", lost %" PRIu64 ", errors %" PRIu64
           "\nstatuses   ",
           results->sent, results_answered(results), results->lost, results->statuses[WEND_ERROR]);
    for (int i = 0; i < RESULT_STATUS_COUNT; i++)
        printf("%s %s %" PRIu64, i ? "," : "", wend_status_name(i), results->statuses[i]);
    printf("\nedits       sent %" PRIu64 ", failed %" PRIu64 "\n", results->edits,
           results->failed_edits);
    if (set->script->verify || results->wrong)
        printf("routes      verified %" PRIu64 ", wrong %" PRIu64 "\n", results->verified,
               results->wrong);
}

void report_print_run(const struct instance_set *set, const struct load_run *run) {
    printf("load        %.9g queries/s for %g s, from %zu instances\n", run->rate, run->seconds,
           set->count);
    print_counts(set, &run->results);
    printf("throughput  %.0f answers/s\nlatency ms ", run->throughput);
    for (size_t i = 0; i < COUNT_OF(PERCENTILES); i++)
        printf("%s %s %.3f", i ? "," : "", PERCENTILES[i].label,
               latency_ms(run, PERCENTILES[i].share));
    printf("\ninstances   answers: least %.0f, median %.0f, most %.0f\n", run->answered.least,
           run->answered.median, run->answered.most);
    printf("            mean latency ms: least %.3f, median %.3f, most %.3f\n",
           run->mean_latency_us.least / 1000, run->mean_latency_us.median / 1000,
           run->mean_latency_us.most / 1000);
    printf("service     at most %.0f queued", run->peak_queued);
    if (run->peak_memory > 0)
        printf(" and %.1f MiB", run->peak_memory / MIB);
    printf("\ncpu us      a query: tester %.2f", run->tester_cpu_us);
    if (run->service_cpu_us > 0)
        printf(", service %.2f", run->service_cpu_us);
    puts(set->backend->service ? ", with the service inside it" : "");
}

void report_print_sweep(const struct instance_set *set, const struct sweep *sweep) {
    const struct load_run *knee = sweep_knee(sweep);
    printf("%10s %10s %9s %9s %9s %9s %10s %10s %8s\n", "queries/s", "answers/s", "answered",
           "p50 ms", "p99 ms", "p99.9 ms", "tester us", "service us", "MiB");
    for (size_t i = 0; i < sweep->runs.count; i++) {
        const struct load_run *run = &sweep->runs.items[i];
        double share = (double)results_answered(&run->results) / MAX((double)run->results.sent, 1);
        printf("%10.9g %10.0f %8.1f%% %9.3f %9.3f %9.3f ", run->rate, run->throughput, 100 * share,
               latency_ms(run, 0.5), latency_ms(run, 0.99), latency_ms(run, 0.999));
        printf("%10.2f ", run->tester_cpu_us);
        printf(run->service_cpu_us > 0 ? "%10.2f " : "         - ", run->service_cpu_us);
        printf(run->peak_memory > 0 ? "%8.1f" : "       -", run->peak_memory / MIB);
        puts(run == knee ? "  knee" : "");
    }
    struct run_results sum = {0};
    sum_runs(sweep, &sum);
    putchar('\n');
    print_counts(set, &sum);
    printf("peak        %.0f answers/s\n", sweep_peak(sweep));
    if (knee)
        printf("knee        %.9g queries/s%s: the most with 99%% answered and p99 within %g ms\n",
               knee->rate, knee == &sweep->runs.items[sweep->runs.count - 1] ? " or more" : "",
               sweep->most_p99_ms);
    else
        printf("knee        none: no rate had 99%% answered and p99 within %g ms\n",
               sweep->most_p99_ms);
}

// Each setter releases the object and gives NULL if it fails, and accepts that NULL.
static json_t *set_field(json_t *object, const char *field, json_t *value) {
    if (json_object_set_new(object, field, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *set_count(json_t *object, const char *field, uint64_t count) {
    return set_field(object, field, json_integer((json_int_t)count));
}

static json_t *spread_to_json(struct spread spread) {
    return json_pack("{sI sI sI}", "min", (json_int_t)spread.least, "median",
                     (json_int_t)spread.median, "max", (json_int_t)spread.most);
}

static json_t *cpu_to_json(double us) {
    return us > 0 ? json_real(round(us * 100) / 100) : json_null();
}

static json_t *counts_to_json(const struct instance_set *set, const struct run_results *results) {
    json_t *report = set_count(json_object(), "instances", set->count), *statuses = json_object();
    report = set_count(report, "sent", results->sent);
    report = set_count(report, "answered", results_answered(results));
    report = set_count(report, "lost", results->lost);
    report = set_count(report, "errors", results->statuses[WEND_ERROR]);
    report = set_count(report, "verified", results->verified);
    report = set_count(report, "wrong", results->wrong);
    report = set_count(report, "edits", results->edits);
    report = set_count(report, "failed_edits", results->failed_edits);
    for (int i = 0; i < RESULT_STATUS_COUNT; i++)
        statuses = set_count(statuses, wend_status_name(i), results->statuses[i]);
    return set_field(report, "statuses", statuses);
}

json_t *report_run_to_json(const struct instance_set *set, const struct load_run *run) {
    const struct run_results *results = &run->results;
    json_t *report = counts_to_json(set, results);
    report = set_field(report, "rate", json_real(run->rate));
    report = set_field(report, "seconds", json_real(run->seconds));
    report = set_field(report, "throughput", json_real(round(run->throughput * 10) / 10));
    for (size_t i = 0; i < COUNT_OF(PERCENTILES); i++)
        report = set_field(report, PERCENTILES[i].field,
                           json_integer(percentile_us(&results->latency, PERCENTILES[i].share)));
    report = set_field(report, "instance_answered", spread_to_json(run->answered));
    report = set_field(report, "instance_mean_us", spread_to_json(run->mean_latency_us));
    report = set_count(report, "unsent", run->unsent);
    report = set_field(report, "send_delay_p99_us",
                       json_integer(percentile_us(&results->send_delay, 0.99)));
    report = set_field(report, "tester_cpu_us", cpu_to_json(run->tester_cpu_us));
    report = set_field(report, "service_cpu_us", cpu_to_json(run->service_cpu_us));
    report = set_count(report, "peak_queued", (uint64_t)run->peak_queued);
    return set_field(report, "peak_memory_bytes",
                     run->peak_memory > 0 ? json_integer((json_int_t)run->peak_memory)
                                          : json_null());
}

json_t *report_sweep_to_json(const struct instance_set *set, const struct sweep *sweep) {
    struct run_results sum = {0};
    sum_runs(sweep, &sum);
    const struct load_run *knee = sweep_knee(sweep);
    json_t *report = counts_to_json(set, &sum), *runs = json_array();
    report = set_field(report, "knee", knee ? json_real(knee->rate) : json_null());
    report = set_field(report, "peak_throughput", json_real(round(sweep_peak(sweep) * 10) / 10));
    for (size_t i = 0; i < sweep->runs.count; i++)
        json_array_append_new(runs, report_run_to_json(set, &sweep->runs.items[i]));
    return set_field(report, "runs", runs);
}

void report_warnings(const struct load_run *run) {
    if (run->results.first_fault.message[0])
        output_warning("first fault at %.9g/s: %s", run->rate, run->results.first_fault.message);
    int64_t delay_ms = durations_percentile(&run->results.send_delay, 0.99) / NS_PER_MS;
    if (delay_ms >= NOTABLE_DELAY_MS)
        output_warning("at %.9g/s the tester itself was %" PRId64 " ms late (p99), which counts as "
                       "latency; try more --threads or a larger --batch",
                       run->rate, delay_ms);
    if (run->unsent)
        output_warning("at %.9g/s the tester had no time for %" PRIu64 " queries", run->rate,
                       run->unsent);
}
