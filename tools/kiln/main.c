/* kiln: look-ups about devices, programs and the installation. */
#include "commands.h"
#include "kiln-config.h"
#include "support/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define AS_ROW(name, arguments, summary) {#name, arguments, summary, command_##name},
static const struct command {
    const char *name, *arguments, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {COMMANDS(AS_ROW)};

static void print_usage(FILE *out) {
    fputs("usage: kiln COMMAND, --help or --version\n\nLooks up Kiln's devices, programs and "
          "installation.\n\nCommands:\n",
          out);
    for (const struct command *command = commands; command < commands + KILN_COUNT(commands); command++)
        fprintf(out, "  %s %-*s  %s\n", command->name, 28 - (int)strlen(command->name), command->arguments,
                command->summary);
}

static bool is_help(const char *argument) {
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int run(const struct command *command, int argc, char **argv) {
    bool help = argc == 1 && is_help(argv[0]);
    int status = help ? EXIT_SUCCESS : command->run(argc, argv);
    if (help || status == EXIT_USAGE)
        fprintf(help ? stdout : stderr, "usage: kiln %s %s\n  %s\n", command->name, command->arguments,
                command->summary);
    return status;
}

static int dispatch(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < KILN_COUNT(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return run(&commands[i], argc - 2, argv + 2);
    if (strcmp(name, "--version") == 0) {
        puts("kiln " KILN_VERSION);
        return EXIT_SUCCESS;
    }
    if (*name && !is_help(name))
        fprintf(stderr, "kiln: there is no command '%s'\n", name);
    print_usage(is_help(name) ? stdout : stderr);
    return is_help(name) ? EXIT_SUCCESS : EXIT_USAGE;
}

int main(int argc, char **argv) {
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    perror("kiln: cannot write the output");
    return EXIT_FAILURE;
}
