/* kiln config: the flags and paths with which other compilers use this installation. */
#include "commands.h"
#include "support/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In a pattern, '@' stands for the prefix. */
static const struct {
    const char *option, *pattern;
} answers[] = {
    {"--cflags", "-I@/include"},
    {"--libs", "-L@/lib -Wl,-rpath,@/lib -lkiln -lm"},
    {"--plugin", "@/lib/KilnPlugin.so"},
    {"--prefix", "@"},
};

static const char *pattern_for(const char *option) {
    for (size_t i = 0; i < KILN_COUNT(answers); i++)
        if (strcmp(option, answers[i].option) == 0)
            return answers[i].pattern;
    return NULL;
}

/* Flags are escaped as pkg-config's are, for make and for response files. A lone path is left as it is. */
static void print_answer(const char *pattern, const char *prefix) {
    for (const char *c = pattern; *c; c++) {
        if (*c != '@')
            putchar(*c);
        for (const char *p = prefix; *c == '@' && *p; p++)
            printf("%s%c", *pattern == '-' && strchr(" \t\"'\\$`&|;<>()*?[]{}#", *p) ? "\\" : "", *p);
    }
}

int command_config(int argc, char **argv) {
    for (int i = 0; i < argc; i++)
        if (!pattern_for(argv[i]))
            return EXIT_USAGE;
    if (argc == 0)
        return EXIT_USAGE;
    struct kiln_arena arena = {0};
    const char *prefix = kiln_own_prefix(&arena);
    if (!prefix)
        perror("kiln: cannot read /proc/self/exe");
    for (int i = 0; prefix && i < argc; i++) {
        print_answer(pattern_for(argv[i]), prefix);
        putchar(i + 1 < argc ? ' ' : '\n');
    }
    kiln_arena_free(&arena);
    return prefix ? EXIT_SUCCESS : EXIT_FAILURE;
}
