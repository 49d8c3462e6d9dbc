// Draws a sweep as SVG: latency above and throughput below, against the load, on log scales.
#include <math.h>
#include <string.h>

#include "client/cli/load/report.h"
#include "common/base/clock.h"

enum { WIDTH = 800, HEIGHT = 620, LEFT = 76, RIGHT = 690 };
#define GRID_COLOUR "#e3e5e8"
#define FAINT_COLOUR "#6b7280"

// Values from `least` to `most` lie from pixel `start` to pixel `end`.
struct chart_axis {
    double least, most, start, end;
};

// A line through all runs: a percentile of latency, or else throughput.
struct series {
    const char *label, *colour;
    double share;
};

static const struct series LATENCIES[] = {
    {"p50", "#0072b2", 0.5}, {"p99", "#e69f00", 0.99}, {"p99.9", "#d55e00", 0.999}};
static const struct series THROUGHPUT = {"answers", "#009e73", 0};

// 0 if the run had no answer.
static double value_of(const struct series *series, const struct load_run *run) {
    if (series->share == 0)
        return run->throughput;
    return (double)durations_percentile(&run->results.latency, series->share) / NS_PER_MS;
}

static void axis_cover(struct chart_axis *axis, double value) {
    if (value > 0) {
        axis->least = axis->most > 0 ? MIN(axis->least, value / 1.5) : value / 1.5;
        axis->most = MAX(axis->most, value * 1.5);
    }
}

static double pixel_of(const struct chart_axis *axis, double value) {
    return axis->start +
           (axis->end - axis->start) * log(value / axis->least) / log(axis->most / axis->least);
}

// The tick after `value`: 1, 2, 5, 10 and so on, or powers of ten alone on a long axis.
static double next_tick(const struct chart_axis *axis, double value) {
    double power = pow(10, floor(log10(value) + 1e-9)), digit = value / power + 1e-9;
    if (axis->most / axis->least > 3000)
        return power * 10;
    return power * (digit < 2 ? 2 : digit < 5 ? 5 : 10);
}

static void write_number(FILE *file, double x, double y, const char *anchor, double value) {
    double unit = value >= 1e6 ? 1e6 : value >= 1e3 ? 1e3 : 1;
    fprintf(file, "<text x='%.1f' y='%.1f' text-anchor='%s' fill='" FAINT_COLOUR "'>%g%s</text>\n",
            x, y, anchor, value / unit,
            unit == 1e6   ? "M"
            : unit == 1e3 ? "k"
                          : "");
}

static void write_line(FILE *file, double x1, double y1, double x2, double y2, bool is_dashed) {
    fprintf(file, "<line x1='%.1f' y1='%.1f' x2='%.1f' y2='%.1f' stroke=%s/>\n", x1, y1, x2, y2,
            is_dashed ? "'" FAINT_COLOUR "' stroke-dasharray='5 4'" : "'" GRID_COLOUR "'");
}

static void write_grid(FILE *file, const struct chart_axis *x, const struct chart_axis *y,
                       const char *title) {
    double tick = x->least;
    while ((tick = next_tick(x, tick)) <= x->most) {
        write_line(file, pixel_of(x, tick), y->start, pixel_of(x, tick), y->end, false);
        write_number(file, pixel_of(x, tick), y->start + 18, "middle", tick);
    }
    tick = y->least;
    while ((tick = next_tick(y, tick)) <= y->most) {
        write_line(file, LEFT, pixel_of(y, tick), RIGHT, pixel_of(y, tick), false);
        write_number(file, LEFT - 8, pixel_of(y, tick) + 4, "end", tick);
    }
    fprintf(file,
            "<rect x='%d' y='%.0f' width='%d' height='%.0f' fill='none' stroke='" FAINT_COLOUR
            "'/>\n"
            "<text transform='translate(20 %.0f) rotate(-90)' text-anchor='middle'>%s</text>\n",
            LEFT, y->end, RIGHT - LEFT, y->start - y->end, (y->start + y->end) / 2, title);
}

static void write_series(FILE *file, const struct sweep *sweep, const struct series *series,
                         const struct chart_axis *x, const struct chart_axis *y, double label_y) {
    fprintf(file, "<g fill='%s'>\n", series->colour);
    double last_x = 0, last_y = 0;
    for (size_t i = 0; i < sweep->runs.count; i++) {
        const struct load_run *run = &sweep->runs.items[i];
        double value = value_of(series, run);
        if (value <= 0)
            continue;
        double at_x = pixel_of(x, run->rate), at_y = pixel_of(y, value);
        if (last_x > 0)
            fprintf(file, "<path d='M%.1f %.1f L%.1f %.1f' stroke='%s' stroke-width='2'/>\n",
                    last_x, last_y, at_x, at_y, series->colour);
        fprintf(file, "<circle cx='%.1f' cy='%.1f' r='3.5'><title>%.9g/s: %.6g</title></circle>\n",
                at_x, at_y, run->rate, value);
        last_x = at_x;
        last_y = at_y;
    }
    fprintf(file, "<text x='%d' y='%.0f' font-weight='bold'>%s</text></g>\n", RIGHT + 12, label_y,
            series->label);
}

static void write_panel(FILE *file, const struct sweep *sweep, const struct series *series,
                        size_t count, const struct chart_axis *x, struct chart_axis *y,
                        const char *title) {
    for (size_t i = 0; i < sweep->runs.count * count; i++)
        axis_cover(y, value_of(&series[i % count], &sweep->runs.items[i / count]));
    if (y->most == 0)
        axis_cover(y, 1);
    write_grid(file, x, y, title);
    const struct load_run *knee = sweep_knee(sweep);
    if (knee)
        write_line(file, pixel_of(x, knee->rate), y->start, pixel_of(x, knee->rate), y->end, true);
    for (size_t i = 0; i < count; i++)
        write_series(file, sweep, &series[i], x, y, y->end + 18 * (double)(count - i));
}

// The map's name is a user's text.
static void write_title(FILE *file, const char *map, size_t instances) {
    char name[48];
    snprintf(name, sizeof name, "%s", map);
    make_printable(name);
    fprintf(file, "<text x='%d' y='28' font-size='17' font-weight='bold'>%zu instances on ", LEFT,
            instances);
    for (const char *at = name; *at; at++)
        fprintf(file, strchr("<>&", *at) ? "&#%d;" : "%c", *at);
    fputs("</text>\n", file);
}

void chart_write(FILE *file, const struct sweep *sweep, const char *map, size_t instances) {
    struct chart_axis load = {.start = LEFT, .end = RIGHT};
    struct chart_axis latency = {.start = 360, .end = 64}, answers = {.start = 566, .end = 400};
    for (size_t i = 0; i < sweep->runs.count; i++)
        axis_cover(&load, sweep->runs.items[i].rate);
    axis_cover(&latency, sweep->most_p99_ms);
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='13' fill='#14161a'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            WIDTH, HEIGHT, WIDTH, HEIGHT);
    write_title(file, map, instances);
    write_panel(file, sweep, LATENCIES, COUNT_OF(LATENCIES), &load, &latency, "latency, ms");
    write_panel(file, sweep, &THROUGHPUT, 1, &load, &answers, "answers a second");

    double limit = pixel_of(&latency, sweep->most_p99_ms);
    write_line(file, LEFT, limit, RIGHT, limit, true);
    fprintf(file, "<text x='%d' y='%.1f' fill='" FAINT_COLOUR "'>limit for p99: %g ms</text>\n",
            LEFT + 8, limit + 15, sweep->most_p99_ms);
    const struct load_run *knee = sweep_knee(sweep);
    if (knee)
        fprintf(file, "<text x='%.1f' y='%.0f' text-anchor='middle'>knee: %.9g/s</text>\n",
                pixel_of(&load, knee->rate), latency.end - 8, knee->rate);
    fprintf(file,
            "<text x='%d' y='%d' text-anchor='middle'>load, queries a second</text>\n</svg>\n",
            (LEFT + RIGHT) / 2, HEIGHT - 12);
}
