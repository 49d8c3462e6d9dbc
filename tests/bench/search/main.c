// bench_search: Wend's speed on any maps, as ratios measured in one run.
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "tests/bench/search/course.h"

static const char USAGE[] = "usage: bench_search [OPTIONS] MAP_OR_FOLDER...\n"
                            "Times Wend beside a plain A* and libtcod, and checks its costs.\n"
                            "  --profile NAME  a built-in profile (walker)\n"
                            "  --explosives    breakable obstacles don't block\n"
                            "  --no-index      compile no tables\n"
                            "  --trips N       trips to time on each map (200)\n"
                            "  --within N      trips of at most N tiles\n"
                            "  --build N       first put N obstacles of 2x2 on open ground\n"
                            "  --breach N      first open N holes of 3x3 in walls\n"
                            "  --no-libtcod    leave out the slowest contestant\n"
                            "In place of that:\n"
                            "  --goals         range, next_to and nearest beside a plain find\n"
                            "  --sizes         the map repeated to 1024x1024 and to 4096x4096\n"
                            "  --workers       two workers beside one";

static int32_t number(const char *text) {
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > 100000)
        give_up("a count is from 1 to 100000");
    return (int32_t)value;
}

int main(int argc, char **argv) {
    static const struct option FLAGS[] = {
        {"profile", 1, NULL, 'p'}, {"explosives", 0, NULL, 'x'}, {"no-index", 0, NULL, 'i'},
        {"trips", 1, NULL, 't'},   {"within", 1, NULL, 'w'},     {"build", 1, NULL, 'b'},
        {"breach", 1, NULL, 'B'},  {"no-libtcod", 0, NULL, 'l'}, {"goals", 0, NULL, 'G'},
        {"sizes", 0, NULL, 'S'},   {"workers", 0, NULL, 'W'},    {0}};
    struct course_options options = {
        .profile = &BUILT_IN_PROFILES[0], .indexed = true, .trips = 200};
    void (*benchmark)(const struct paths *, const struct course_options *) = compare_maps;
    for (int flag; (flag = getopt_long(argc, argv, "", FLAGS, NULL)) != -1;) {
        switch (flag) {
        case 'p':
            options.profile = profile_find(NULL, 0, optarg, strlen(optarg));
            break;
        case 'x':
            options.explosives = true;
            break;
        case 'i':
            options.indexed = false;
            break;
        case 't':
            options.trips = number(optarg);
            break;
        case 'w':
            options.within = number(optarg);
            break;
        case 'b':
            options.built = number(optarg);
            break;
        case 'B':
            options.breached = number(optarg);
            break;
        case 'l':
            options.skip_libtcod = true;
            break;
        case 'G':
            benchmark = compare_goals;
            break;
        case 'S':
            benchmark = compare_sizes;
            break;
        case 'W':
            benchmark = compare_workers;
            break;
        default:
            give_up(USAGE);
        }
    }
    if (optind == argc || !options.profile)
        give_up(USAGE);

    struct paths maps = {0};
    struct diagnostics skipped = {0};
    struct problem problem;
    for (int i = optind; i < argc; i++)
        if (!map_files_list(argv[i], &(struct map_options){0}, &maps, &skipped, &problem))
            give_up(problem.message);
    setvbuf(stdout, NULL, _IOLBF, 0);
    benchmark(&maps, &options);
    paths_free(&maps);
    diagnostics_free(&skipped);
    return 0;
}
