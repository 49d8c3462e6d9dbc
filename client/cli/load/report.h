// The results of a load test, as text, as JSON and as a chart.
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "client/cli/load/sweep.h"

void report_print_run(const struct instance_set *set, const struct load_run *run);
void report_print_sweep(const struct instance_set *set, const struct sweep *sweep);

// NULL when memory is short.
json_t *report_run_to_json(const struct instance_set *set, const struct load_run *run);
json_t *report_sweep_to_json(const struct instance_set *set, const struct sweep *sweep);

// Warns of the run's first fault, and of a tester that could not keep to its own schedule.
void report_warnings(const struct load_run *run);

// Writes an SVG of latency and throughput against load. The sweep has a run or more.
void chart_write(FILE *file, const struct sweep *sweep, const char *map, size_t instances);
