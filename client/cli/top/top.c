// wend top: which connections cause a running service's load.
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "client/cli/command.h"
#include "client/cli/output.h"
#include "client/cli/top/sampler.h"

enum column { CPU, QUERIES, BUSY, WAIT, WORLDS, MEMORY, COLUMN_COUNT };

static const char *const COLUMN_NAMES[COLUMN_COUNT] = {"cpu",  "queries", "busy",
                                                       "wait", "worlds",  "memory"};

struct top_options {
    struct source source;
    double interval_s;
    int64_t count; // of samples; 0 for no end
    int sort;
    bool json;
};

// One connection, between two samples.
struct row {
    const struct connection_counts *counts;
    double values[COLUMN_COUNT];
};

struct rows {
    ARRAY_OF(struct row);
};

static struct row row_between(const struct connection_counts *before,
                              const struct connection_counts *now, double seconds) {
    double queries = (double)(now->queries - before->queries);
    double wait_ms = (double)(now->queue_wait_us - before->queue_wait_us) / 1e3;
    return (struct row){now,
                        {[CPU] = (double)(now->cpu_us - before->cpu_us) / 1e6 / seconds * 100,
                         [QUERIES] = queries / seconds,
                         [BUSY] = (double)(now->busy - before->busy) / seconds,
                         [WAIT] = queries > 0 ? wait_ms / queries : 0,
                         [WORLDS] = (double)now->worlds,
                         [MEMORY] = (double)now->bytes}};
}

// A connection that is new had no counts an interval ago.
static bool compare_samples(const struct sample *before, const struct sample *now,
                            double interval_s, struct rows *rows) {
    static const struct connection_counts NONE;
    size_t old_count = strcmp(before->service, now->service) == 0 ? before->count : 0;
    rows->count = 0;
    for (size_t i = 0, j = 0; i < now->count; i++) {
        const struct connection_counts *counts = &now->items[i];
        while (j < old_count && before->items[j].number < counts->number)
            j++;
        const struct connection_counts *old =
            j < old_count && before->items[j].number == counts->number ? &before->items[j] : &NONE;
        double seconds = MAX((double)(counts->age_us - old->age_us) / 1e6, interval_s);
        if (!ARRAY_PUSH(rows, row_between(old, counts, seconds)))
            return false;
    }
    return true;
}

static int compare_rows(const void *first, const void *second, void *column) {
    const struct row *a = first, *b = second;
    double difference = b->values[*(int *)column] - a->values[*(int *)column];
    if (difference != 0)
        return difference > 0 ? 1 : -1;
    return (a->counts->number > b->counts->number) - (a->counts->number < b->counts->number);
}

static bool print_json(const struct rows *rows, struct problem *problem) {
    json_t *list = json_array();
    for (size_t i = 0; i < rows->count; i++) {
        const struct connection_counts *counts = rows->items[i].counts;
        const double *values = rows->items[i].values;
        json_array_append_new(list, json_pack("{sI ss ss sb sf sf sf sf sI sI}", "number",
                                              (json_int_t)counts->number, "name", counts->name,
                                              "address", counts->address, "rings", counts->rings,
                                              "queries_per_s", values[QUERIES], "busy_per_s",
                                              values[BUSY], "cpu_percent", values[CPU], "wait_ms",
                                              values[WAIT], "worlds", (json_int_t)counts->worlds,
                                              "bytes", (json_int_t)counts->bytes));
    }
    return output_json(json_pack("{so}", "connections", list), problem);
}

// The name comes last, where no width or direction of its characters can move a figure.
static void print_row(const struct row *row) {
    const struct connection_counts *counts = row->counts;
    bool in_mib = counts->bytes >= 10 << 20;
    printf("%6" PRIu64 " %9.0f %7.0f %6.1f %8.3f %6" PRIu64 " %7" PRIu64 "%c %-5s %-15s %s\n",
           counts->number, row->values[QUERIES], row->values[BUSY], row->values[CPU],
           row->values[WAIT], counts->worlds, counts->bytes >> (in_mib ? 20 : 10),
           in_mib ? 'M' : 'K', counts->rings ? "yes" : "no", counts->address, counts->name);
}

// A terminal is drawn afresh, with as many rows as fit, and cuts off their ends.
static void print_table(const struct rows *rows) {
    enum { OTHER_LINES = 4 };
    struct winsize window = {0};
    bool is_screen = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > OTHER_LINES;
    size_t shown = is_screen ? MIN(rows->count, (size_t)window.ws_row - OTHER_LINES) : rows->count;
    double queries = 0, cpu = 0;
    for (size_t i = 0; i < rows->count; i++) {
        queries += rows->items[i].values[QUERIES];
        cpu += rows->items[i].values[CPU];
    }
    fputs(is_screen ? "\033[H\033[J\033[?7l" : "", stdout);
    printf("%zu connection%s, %.0f queries/s, %.1f%% of a core\n\n", rows->count,
           rows->count == 1 ? "" : "s", queries, cpu);
    puts("    ID QUERIES/S  BUSY/S   CPU%  WAIT_MS WORLDS   MEMORY RINGS FROM            NAME");
    for (size_t i = 0; i < shown; i++)
        print_row(&rows->items[i]);
    fputs(is_screen ? "\033[?7h" : "", stdout);
}

static bool show(struct rows *rows, const struct top_options *options, struct problem *problem) {
    if (rows->count)
        qsort_r(rows->items, rows->count, sizeof *rows->items, compare_rows, &(int){options->sort});
    if (options->json)
        return print_json(rows, problem);
    print_table(rows);
    return true;
}

static bool watch(struct sampler *sampler, const struct top_options *options,
                  struct problem *problem) {
    struct sample samples[2] = {0};
    struct rows rows = {0};
    bool goes_on = sampler_take(sampler, &samples[0], problem);
    for (int64_t i = 0; goes_on && (i < options->count || !options->count) && !fflush(stdout);
         i++) {
        struct sample *before = &samples[i % 2], *now = &samples[(i + 1) % 2];
        usleep((useconds_t)(options->interval_s * 1e6));
        goes_on =
            sampler_take(sampler, now, problem) &&
            (compare_samples(before, now, options->interval_s, &rows) || FAIL_NO_MEMORY(problem)) &&
            show(&rows, options, problem);
    }
    ARRAY_FREE(&samples[0]);
    ARRAY_FREE(&samples[1]);
    ARRAY_FREE(&rows);
    return goes_on;
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    struct top_options given = {.source.endpoint = "default", .interval_s = 1};
    bool has_count = false;
    const struct option_row options[] = {
        OPTION_CHOICE("--sort", "COLUMN", &given.sort, COLUMN_NAMES,
                      "cpu (the default), queries, busy, wait, worlds or memory"),
        OPTION_REAL("--interval", "SECONDS", &given.interval_s, 0.05, 600,
                    "between samples (default: 1)"),
        OPTION_INTEGER("--count", "N", &given.count, 0, INT32_MAX,
                       "stop after N samples, or with 0 never (default: 0 on a terminal, else 1)",
                       .given = &has_count),
        OPTION_SWITCH("--json", &given.json, "print each sample as a line of JSON"),
        CONNECT_OPTIONS(&given.source),
        {0},
    };
    if (!options_read(arguments, options, problem))
        return EXIT_BAD_INPUT;
    if (!has_count)
        given.count = given.json || !isatty(STDOUT_FILENO);
    struct sampler sampler = {0};
    bool done = sampler_open(&sampler, &given.source, problem) && watch(&sampler, &given, problem);
    sampler_close(&sampler);
    return done ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command TOP_COMMAND = {
    .name = "top",
    .summary = "Show which connections cause a running service's load",
    .examples = "  wend top\n"
                "  wend top --connect tcp://127.0.0.1:7700 --sort memory --json\n",
    .run = run,
};
