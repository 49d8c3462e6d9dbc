#include "service/daemon/flags.h"

#include "common/base/text.h"
#include "service/settings/config.h"

enum { HELP_COLUMN = 34, HELP_WIDTH = 100 };

struct assignment {
    const struct setting *setting;
    const char *value;
};

struct command_line {
    ARRAY_OF(struct assignment);
    const char *config;
    enum action action;
};

static bool assign(struct command_line *line, const struct setting *setting, const char *value,
                   struct problem *problem) {
    return ARRAY_PUSH(line, (struct assignment){setting, value}) || FAIL_NO_MEMORY(problem);
}

static bool read_action(struct command_line *line, const char *flag) {
    if (strcmp(flag, "--help") == 0 || strcmp(flag, "-h") == 0)
        line->action = ACTION_HELP;
    else if (strcmp(flag, "--version") == 0)
        line->action = ACTION_VERSION;
    else if (strcmp(flag, "--check") == 0)
        line->action = MAX(line->action, ACTION_CHECK);
    else
        return false;
    return true;
}

// Reads --NAME, --NAME=VALUE or --NAME VALUE, and moves `*words` to the last word that it used.
static bool read_flag(struct command_line *line, char ***words, struct problem *problem) {
    const char *flag = **words;
    if (read_action(line, flag))
        return true;
    size_t length = strcspn(flag, "=");
    bool is_config = text_is(flag, length, "--config");
    const struct setting *setting = flag[1] == '-' ? setting_find(flag + 2, length - 2) : NULL;
    if (!setting && !is_config)
        return FAIL(problem, PROBLEM_UNSUPPORTED, "there is no flag %s; see wendd --help", flag);
    const char *value = flag[length] ? flag + length + 1 : NULL;
    if (!value && setting && setting->kind == SETTING_SWITCH)
        value = "true";
    if (!value && (!(value = *++*words) || strncmp(value, "--", 2) == 0))
        return FAIL(problem, PROBLEM_INVALID, "%s needs a value", flag);
    if (setting)
        return assign(line, setting, value, problem);
    if (line->config)
        return FAIL(problem, PROBLEM_INVALID, "--config is given twice");
    line->config = value;
    return true;
}

static bool read_words(struct command_line *line, char **words, struct problem *problem) {
    const struct setting *maps = setting_find("maps", strlen("maps"));
    for (bool flags_ended = false; *words; words++) {
        bool is_flag = !flags_ended && (*words)[0] == '-' && (*words)[1];
        if (is_flag && strcmp(*words, "--") == 0)
            flags_ended = true;
        else if (!(is_flag ? read_flag(line, &words, problem)
                           : assign(line, maps, *words, problem)))
            return false;
    }
    return true;
}

static bool apply(const struct command_line *line, struct settings *settings,
                  struct problem *problem) {
    if (line->config && !config_read(line->config, settings, problem))
        return false;
    for (size_t i = 0; i < line->count; i++)
        if (line->items[i].setting->kind != SETTING_PATHS)
            setting_clear(line->items[i].setting, settings);
    for (size_t i = 0; i < line->count; i++) {
        const struct assignment *flag = &line->items[i];
        if (!settings_set(settings, flag->setting->name, flag->value, NULL, problem))
            return false;
    }
    return settings_finish(settings, problem);
}

bool flags_parse(int argc, char **argv, struct settings *settings, enum action *action,
                 struct problem *problem) {
    struct command_line line = {0};
    bool parsed = read_words(&line, argv + MIN(argc, 1), problem) &&
                  (line.action >= ACTION_HELP || apply(&line, settings, problem));
    *action = line.action;
    ARRAY_FREE(&line);
    return parsed;
}

static void print_flag(FILE *out, const char *name, const char *value_name, const char *help) {
    int column = fprintf(out, "  --%s %s", name, value_name ? value_name : "");
    for (bool first = true; *help; first = false) {
        int length = (int)strcspn(help, " ");
        if (first ? column + 2 > HELP_COLUMN : column + 1 + length > HELP_WIDTH) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", MAX(HELP_COLUMN - column, 1), "", length, help);
        help += length + (help[length] == ' ');
    }
    fputc('\n', out);
}

void flags_print_help(FILE *out) {
    fputs("Usage: wendd [FLAGS] [MAP | FOLDER]...\n"
          "Serves routes on the given maps, and on those that clients upload.\n"
          "A map's name is its file's name without the extension.\n"
          "\n"
          "Options:\n",
          out);
    print_flag(out, "config", "FILE",
               "An INI file with any of these settings, terrains, profiles and legends. Flags "
               "override it.");
    print_flag(out, "check", NULL, "Checks the settings and reads every map, then exits.");
    for (const struct setting *setting = SETTINGS; setting->name; setting++) {
        char help[512];
        snprintf(help, sizeof help, setting->initial ? "%s Default: %s." : "%s", setting->help,
                 setting->initial);
        print_flag(out, setting->name, setting->value_name, help);
    }
    print_flag(out, "help", NULL, "Prints this.");
    print_flag(out, "version", NULL, "Prints the version.");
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
