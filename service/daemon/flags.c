#include "service/daemon/flags.h"

#include <ctype.h>
#include <string.h>

#include "common/cmdline/cmdline.h"
#include "service/settings/config.h"

enum { HELP_COLUMN = 34, HELP_WIDTH = 100 };

struct assignment {
    const struct setting *setting;
    const char *value;
};

// What the words said. The flags override the configuration wherever --config stands among them,
// so they are applied only once all are read.
struct command_line {
    struct {
        ARRAY_OF(struct assignment);
    } assignments;
    const char *config;
    bool check, version;
};

// What the row of a setting points to.
struct setting_flag {
    char name[64];
    const struct setting *setting;
    struct command_line *line;
};

struct flag_table {
    struct option_row *rows;
    struct setting_flag *flags;
};

static bool read_setting(const struct option_row *option, const char *text,
                         struct problem *problem) {
    const struct setting_flag *flag = option->value;
    return ARRAY_PUSH(&flag->line->assignments,
                      (struct assignment){flag->setting, text ? text : "true"}) ||
           FAIL_NO_MEMORY(problem);
}

static bool read_config(const struct option_row *option, const char *text,
                        struct problem *problem) {
    const char **config = option->value;
    if (*config)
        return FAIL(problem, PROBLEM_INVALID, "is given twice");
    *config = text;
    return true;
}

static void flag_table_free(struct flag_table *table) {
    free(table->rows);
    free(table->flags);
}

// Its readers fill `line`. False when memory is short; free it even then.
static bool flag_table_init(struct flag_table *table, struct command_line *line) {
    size_t count = 0;
    while (SETTINGS[count].name)
        count++;
    if (!(table->flags = calloc(count + 1, sizeof *table->flags)))
        return false;
    const struct option_row first[] = {
        OPTION("[MAP | FOLDER]...", NULL, read_setting, struct setting_flag,
               &table->flags[setting_find("maps", strlen("maps")) - SETTINGS],
               "Map files, or folders of them."),
        OPTION_HEADING("Options"),
        OPTION("--config", "FILE", read_config, const char *, &line->config,
               "An INI file with any of these settings, terrains, profiles and legends. Flags "
               "override it."),
        OPTION_SWITCH("--check", &line->check,
                      "Checks the settings and reads every map, then exits."),
    };
    const struct option_row last[] = {
        {.name = "--help", .help = "Prints this."},
        OPTION_SWITCH("--version", &line->version, "Prints the version."),
        {0},
    };
    if (!(table->rows = calloc(COUNT_OF(first) + count + COUNT_OF(last), sizeof *table->rows)))
        return false;
    struct option_row *row = mempcpy(table->rows, first, sizeof first);
    for (size_t i = 0; i < count; i++) {
        const struct setting *setting = &SETTINGS[i];
        struct setting_flag *flag = &table->flags[i];
        *flag = (struct setting_flag){.setting = setting, .line = line};
        snprintf(flag->name, sizeof flag->name, "--%s", setting->name);
        *row++ = (struct option_row)OPTION(flag->name, setting->value_name, read_setting,
                                           struct setting_flag, flag, setting->help,
                                           .initial = setting->initial);
    }
    memcpy(row, last, sizeof last);
    return true;
}

struct words {
    ARRAY_OF(char *);
};

// A flag may be spelt as in a configuration file: in any letter case, and with '_' for '-'. This
// copies the words with each flag in its usual spelling.
static bool copy_words(char *const *given, struct words *words) {
    for (bool flags_ended = false; *given; given++) {
        if (!ARRAY_PUSH(words, NULL) || !(words->items[words->count - 1] = strdup(*given)))
            return false;
        flags_ended |= strcmp(*given, "--") == 0;
        if (flags_ended || strncmp(*given, "--", 2) != 0)
            continue;
        for (char *letter = words->items[words->count - 1]; *letter && *letter != '='; letter++)
            *letter = (char)(*letter == '_' ? '-' : tolower((unsigned char)*letter));
    }
    return true;
}

static bool apply(const struct command_line *line, struct settings *settings,
                  struct problem *problem) {
    if (line->config && !config_read(line->config, settings, problem))
        return false;
    const struct assignment *flags = line->assignments.items;
    for (size_t i = 0; i < line->assignments.count; i++)
        if (flags[i].setting->kind != SETTING_PATHS)
            setting_clear(flags[i].setting, settings);
    for (size_t i = 0; i < line->assignments.count; i++)
        if (!settings_set(settings, flags[i].setting->name, flags[i].value, NULL, problem))
            return false;
    return settings_finish(settings, problem);
}

bool flags_parse(int argc, char **argv, struct settings *settings, enum daemon_action *action,
                 struct problem *problem) {
    struct command_line line = {0};
    struct flag_table table = {0};
    struct words words = {0};
    enum cmdline_outcome outcome = CMDLINE_REFUSED;
    if ((flag_table_init(&table, &line) && copy_words(argv + MIN(argc, 1), &words)) ||
        FAIL_NO_MEMORY(problem))
        outcome = cmdline_read("wendd", table.rows, words.count, words.items, problem);
    *action = outcome == CMDLINE_WANTS_HELP ? ACTION_HELP
              : line.version                ? ACTION_VERSION
              : line.check                  ? ACTION_CHECK
                                            : ACTION_SERVE;
    bool parsed =
        outcome != CMDLINE_REFUSED && (*action >= ACTION_HELP || apply(&line, settings, problem));
    for (size_t i = 0; i < words.count; i++)
        free(words.items[i]);
    ARRAY_FREE(&words);
    ARRAY_FREE(&line.assignments);
    flag_table_free(&table);
    return parsed;
}

void flags_print_help(FILE *out) {
    fputs("Usage: wendd [FLAGS] [MAP | FOLDER]...\n"
          "Serves routes on the given maps, and on those that clients upload.\n"
          "A map's name is its file's name without the extension.\n"
          "\n",
          out);
    struct command_line unused = {0};
    struct flag_table table = {0};
    if (flag_table_init(&table, &unused))
        cmdline_print_help(out, table.rows + 1, HELP_COLUMN, HELP_WIDTH); // past the operand
    flag_table_free(&table);
    fputs("\n"
          "A SIZE is in bytes, or ends in K, M or G. --listen may be repeated.\n"
          "SIGHUP reloads the maps. SIGTERM and SIGINT answer what is in flight, and exit.\n"
          "\n"
          "Exit status:\n"
          "  0  stopped by a signal, or --check found nothing wrong\n"
          "  1  it could not serve, as when its socket is taken\n"
          "  2  a flag, the configuration or a map is wrong\n",
          out);
}
