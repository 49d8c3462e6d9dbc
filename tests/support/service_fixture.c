#include "tests/support/service_fixture.h"

#include <stdio.h>

void service_fixture_open(struct service_fixture *fixture, const char *const *settings) {
    struct problem problem = {0};
    struct service_options *options = &fixture->options;
    *options = (struct service_options){.settings = &fixture->settings};
    settings_init(&fixture->settings);
    bool is_set = settings_set(&fixture->settings, "cache", "none", NULL, &problem);
    for (; is_set && *settings; settings += 2)
        is_set = settings_set(&fixture->settings, settings[0], settings[1], NULL, &problem);
    if (is_set && settings_finish(&fixture->settings, &problem) &&
        (options->catalog = catalog_new(&fixture->settings, NULL, &problem)) &&
        catalog_load(options->catalog, &problem) &&
        resources_init(&fixture->resources, &fixture->settings, options->catalog))
        return;
    fprintf(stderr, "%s\n", problem.message);
    abort();
}

void service_fixture_close(struct service_fixture *fixture) {
    resources_free(&fixture->resources);
    catalog_free(fixture->options.catalog);
    settings_free(&fixture->settings);
}
