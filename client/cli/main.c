// wend: the command line. It finds the command and reports how that ended.
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/command.h"
#include "common/flags/file.h"

static const struct command *const COMMANDS[] = {
    &FIND_COMMAND,  &INSPECT_COMMAND, &VIEW_COMMAND,   &SCEN_COMMAND, &LOAD_COMMAND,
    &STATS_COMMAND, &TOP_COMMAND,     &KEYGEN_COMMAND, &PACK_COMMAND, &SIMULATE_COMMAND,
};

static void print_usage(FILE *stream) {
    fputs("Usage: wend COMMAND [ARGUMENTS]\n"
          "The command line of Wend, a pathfinding service for games.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(stream, "  %-10s%s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fputs("\n'wend COMMAND --help' lists a command's options; 'wend --version' the release.\n"
          "Exit status: 0 done, 1 no path or a failed comparison, 2 bad input.\n",
          stream);
}

static const struct command *variant_for(const struct command *command, int count, char **words) {
    for (int i = 0; command->for_flags && i < count; i++)
        if (!strcmp(words[i], "--flags") || flag_file_is_named(words[i]))
            return command->for_flags;
    return command;
}

static enum exit_status run(const char *name, int count, char **words, struct problem *problem) {
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        const struct command *command = variant_for(COMMANDS[i], count, words);
        if (!strcmp(name, command->name))
            return command->run(&(struct arguments){command, count, words}, problem);
    }
    problem_set(problem, PROBLEM_INVALID, "unknown command '%s'; see wend --help", name);
    return EXIT_BAD_INPUT;
}

static enum exit_status dispatch(int argc, char **argv, struct problem *problem) {
    const char *first = argv[1];
    if (!strcmp(first, "--version")) {
        puts("wend " WEND_RELEASE);
        return EXIT_DONE;
    }
    if (strcmp(first, "help") != 0 && strcmp(first, "--help") != 0 && strcmp(first, "-h") != 0)
        return run(first, argc - 2, argv + 2, problem);
    if (argc > 2)
        return run(argv[2], 1, (char *[]){"--help"}, problem);
    print_usage(stdout);
    return EXIT_DONE;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    struct problem problem = {0};
    enum exit_status status = dispatch(argc, argv, &problem);
    if (status != EXIT_BAD_INPUT && (fflush(stdout) != 0 || ferror(stdout))) {
        problem_set(&problem, PROBLEM_INVALID, "standard output: %s", strerror(errno));
        status = EXIT_BAD_INPUT;
    }
    if (status == EXIT_BAD_INPUT)
        fprintf(stderr, "wend: %s\n", problem.message);
    return (int)status;
}
