#include "tests/support/backstage.h"

#include <stdio.h>

void backstage_open(struct backstage *backstage, const char *const *settings) {
    struct problem problem = {0};
    struct service_options *options = &backstage->options;
    *options = (struct service_options){.settings = &backstage->settings};
    settings_init(&backstage->settings);
    bool is_set = settings_set(&backstage->settings, "cache", "none", NULL, &problem);
    for (; is_set && *settings; settings += 2)
        is_set = settings_set(&backstage->settings, settings[0], settings[1], NULL, &problem);
    if (is_set && settings_finish(&backstage->settings, &problem) &&
        (options->catalog = catalog_new(&backstage->settings, NULL, &problem)) &&
        catalog_load(options->catalog, &problem) &&
        resources_init(&backstage->resources, NULL, options))
        return;
    fprintf(stderr, "%s\n", problem.message);
    abort();
}

void backstage_close(struct backstage *backstage) {
    resources_free(&backstage->resources);
    catalog_free(backstage->options.catalog);
    settings_free(&backstage->settings);
}
