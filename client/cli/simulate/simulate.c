// wend simulate: plays a scenario, prints what happens and writes an animation of it.
#include <limits.h>

#include "client/cli/command.h"
#include "client/cli/output.h"
#include "client/cli/simulate/animation.h"
#include "common/formats/text.h"

static bool print_event(const struct unit_event *event, double seconds, bool json,
                        struct problem *problem) {
    json_t *id = event->actor->id;
    struct wend_point at = event->at;
    if (json) {
        json_t *line = json_pack("{sf sO ss s[ii] ss*}", "t", seconds, "unit", id, "event",
                                 event->event, "at", at.x, at.y, "reason", event->reason);
        if (event->link &&
            json_object_update_new(line, json_pack("{s[ii] sI}", "to", event->to.x, event->to.y,
                                                   "link", (json_int_t)event->link)) != 0) {
            json_decref(line);
            return FAIL_NO_MEMORY(problem);
        }
        return output_json(line, problem);
    }
    char name[64];
    snprintf(name, sizeof name, "%s", actor_id_text(id, &(struct id_text){0}));
    make_printable(name);
    printf("%8.2f s  %-12s %-8s %d,%d", seconds, name, event->event, at.x, at.y);
    if (event->link)
        printf(" to %d,%d", event->to.x, event->to.y);
    if (event->reason)
        printf("  %s", event->reason);
    putchar('\n');
    return true;
}

// `animation` may be NULL.
static bool play(struct simulation *simulation, struct animation *animation, bool json,
                 struct problem *problem) {
    if (animation && !animation_start(animation, simulation))
        return FAIL_NO_MEMORY(problem);
    while (!simulation_is_over(simulation)) {
        if (!simulation_tick(simulation, problem))
            return false;
        if (animation && !animation_record_tick(animation, simulation))
            return FAIL_NO_MEMORY(problem);
        for (size_t i = 0; i < simulation->events.count; i++)
            if (!print_event(&simulation->events.items[i], (double)simulation_ms(simulation) / 1000,
                             json, problem))
                return false;
    }
    return true;
}

static void print_summary(struct simulation *simulation, const char *page) {
    printf("%8.2f s  the end", (double)simulation_ms(simulation) / 1000);
    size_t busy = simulation_busy_count(simulation);
    if (busy)
        printf(", with %zu of %zu units still under way", busy, simulation->actors.count);
    putchar('\n');
    if (page) {
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%s", page);
        make_printable(name);
        printf("Open %s in a browser to watch it.\n", name);
    }
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    const char *path = NULL, *page = NULL;
    struct source source = {0};
    bool json = false, no_page = false;
    const struct option_row options[] = {
        OPTION_TEXT("FILE", NULL, &path, "a scenario, in JSON"),
        OPTION_TEXT("--animation", "FILE", &page,
                    "the web page to write. Default: NAME.animation.html in the current folder, "
                    "or none with --json"),
        OPTION_SWITCH("--no-animation", &no_page, "write no page"),
        OPTION_SWITCH("--json", &json, "print each event as a line of JSON"),
        MAP_FILE_OPTIONS(&source),
        {0},
    };
    if (!options_read(arguments, options, problem))
        return EXIT_BAD_INPUT;
    if (page && no_page) {
        problem_set(problem, PROBLEM_INVALID, "give --animation or --no-animation, not both");
        return EXIT_BAD_INPUT;
    }
    char usual_page[PATH_MAX];
    const char *name = path_file_name(path);
    snprintf(usual_page, sizeof usual_page, "%.*s.animation.html",
             (int)(path_extension(name) - name), name);
    if (!page && !no_page && !json)
        page = usual_page;

    struct simulation simulation;
    struct animation animation = {0};
    bool done = scenario_load(&simulation, path, source, problem) &&
                play(&simulation, page ? &animation : NULL, json, problem) &&
                (!page || animation_write(&animation, &simulation, page, problem));
    if (done && !json)
        print_summary(&simulation, page);
    animation_free(&animation);
    simulation_close(&simulation);
    return done ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command SIMULATE_COMMAND = {
    .name = "simulate",
    .summary = "Let units walk their routes, and write an animation of it",
    .examples = "  wend simulate deploy/samples/scenarios/skirmish.json\n",
    .run = run,
};
