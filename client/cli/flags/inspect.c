// wend inspect, for a flag file: what it holds, and a drawing of one level.
#include <stdio.h>

#include "client/cli/command.h"
#include "client/cli/flags/flag_style.h"
#include "client/cli/output.h"
#include "common/flags/file.h"

struct level_census {
    struct rect bounds; // around its zones
    int zones;
    int blocked, walled; // tiles of those zones that are solid, or have a wall or a post
};

struct flag_census {
    struct flag_map *map;
    int64_t level; // the one to show
    char hash[HASH_TEXT_SIZE];
    struct level_census levels[FLAG_LEVELS];
};

static bool count_zone(void *context, int32_t level, struct point corner, const struct zone *zone) {
    struct level_census *census = (struct level_census *)context + level;
    census->bounds =
        rect_around(census->bounds, (struct rect){corner.x, corner.y, ZONE_SIDE, ZONE_SIDE});
    census->zones++;
    census->blocked += __builtin_popcountll(zone_having(zone, FLAG_SOLID));
    census->walled += __builtin_popcountll(zone_having(zone, FLAG_WALLS));
    return true;
}

static struct cell style_at(const void *context, struct point at) {
    const struct flag_census *census = context;
    const struct zone *zone = flag_map_zone(census->map, (int32_t)census->level, at);
    return flag_style(zone_word(zone, at), zone != &VOID_ZONE);
}

static bool draw(const struct flag_census *census, const struct picture_options *options,
                 struct problem *problem) {
    struct rect bounds = census->levels[census->level].bounds;
    if (rect_is_empty(bounds))
        return !options->png ||
               FAIL(problem, PROBLEM_INVALID, "level %d is all void", (int)census->level);
    struct picture picture;
    bool drawn = picture_init(&picture, options, bounds, (struct rect){0}, problem);
    if (drawn) {
        picture_fill(&picture, style_at, census);
        drawn = picture_show(&picture, problem);
    }
    if (drawn && !options->png)
        flags_print_key();
    picture_free(&picture);
    return drawn;
}

static void print_text(const struct flag_census *census) {
    printf("tile flags, hash %s\n", census->hash);
    for (int i = 0; i < FLAG_LEVELS; i++) {
        const struct level_census *level = &census->levels[i];
        if (level->zones)
            printf("level %d: width %d, height %d, origin %d,%d, zones %d, blocked %d, walled %d\n",
                   i, level->bounds.width, level->bounds.height, level->bounds.x, level->bounds.y,
                   level->zones, level->blocked, level->walled);
        else
            printf("level %d: void\n", i);
    }
}

static json_t *to_json(const struct flag_census *census) {
    json_t *levels = json_array();
    for (int i = 0; i < FLAG_LEVELS; i++) {
        const struct level_census *level = &census->levels[i];
        json_array_append_new(levels, json_pack("{si si si s[ii] si si si}", "level", i, "width",
                                                level->bounds.width, "height", level->bounds.height,
                                                "origin", level->bounds.x, level->bounds.y, "zones",
                                                level->zones, "blocked", level->blocked, "walled",
                                                level->walled));
    }
    json_t *all = json_pack("{ss ss so}", "kind", "flags", "hash", census->hash, "levels", levels);
    if (all)
        json_object_update(all, json_array_get(levels, (size_t)census->level));
    return all;
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    const char *path = NULL;
    struct flag_census census = {0};
    struct picture_options picture = FLAG_PICTURE;
    bool json = false, is_flags;
    const struct option_row options[] = {
        OPTION_TEXT("MAP", NULL, &path, "a flag file"),
        FLAGS_OPTION(&is_flags),
        FLAG_LEVEL_OPTION(&census.level),
        PICTURE_OPTIONS(&picture),
        OPTION_SWITCH("--json", &json, "print the figures as JSON"),
        {0},
    };
    if (!options_read(arguments, options, problem) || !(census.map = flag_file_read(path, problem)))
        return EXIT_BAD_INPUT;
    hash_to_text(flag_file_hash(census.map), census.hash);
    flag_map_visit(census.map, NULL, count_zone, census.levels);
    bool done = (json && !picture.png) || draw(&census, &picture, problem);
    if (done && json)
        done = output_json(to_json(&census), problem);
    else if (done)
        print_text(&census);
    flag_map_release(census.map);
    return done ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command INSPECT_FLAGS_COMMAND = {
    .name = "inspect",
    .summary = "Show what a file of tile flags holds, and draw its walls",
    .examples = "  wend inspect town.flags --level 1\n"
                "  wend inspect town.flags --view 3200,3200,64,64 --png town.png\n",
    .run = run,
};
