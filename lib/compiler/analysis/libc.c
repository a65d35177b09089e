#include "analysis/libc.h"

#include <string.h>

static const char *const with_files_or_formats[] = {
    "stdout",   "stderr",   "printf",    "vprintf", "fprintf", "vfprintf", "puts",    "fputs",
    "putchar",  "putc",     "fputc",     "fwrite",  "fflush",  "ferror",   "perror",  "sprintf",
    "vsprintf", "snprintf", "vsnprintf", "sscanf",  "vsscanf", "setbuf",   "setvbuf",
};
static const char *const with_state_or_locale[] = {
    "rand",    "srand",   "random",  "srandom", "drand48",    "erand48",   "lrand48",  "nrand48",
    "mrand48", "jrand48", "srand48", "seed48",  "lcong48",    "strtok",    "strerror", "strerror_r",
    "strtod",  "strtof",  "atof",    "strxfrm", "localeconv", "setlocale", "time",     "clock",
};
static const char *const giving_blocks[] = {"malloc",         "calloc", "aligned_alloc",
                                            "posix_memalign", "strdup", "strndup"};
static const char *const formatting_blocks[] = {"asprintf", "vasprintf"};
static const char *const taking_blocks[] = {"free", "realloc", "reallocarray"};

static bool names_one_of(const char *name, const char *const *stems, size_t count) {
    static const char *const prefixes[] = {"__isoc99_", "__isoc23_", "__xpg_", "__"};
    size_t prefix = 0;
    for (size_t i = 0; !prefix && i < KILN_COUNT(prefixes); i++)
        prefix = kiln_starts_with(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    for (size_t i = 0; i < count; i++) {
        if (!kiln_starts_with(name + prefix, stems[i]))
            continue;
        const char *suffix = name + prefix + strlen(stems[i]);
        if (!*suffix || strcmp(suffix, "_chk") == 0)
            return true;
    }
    return false;
}

unsigned kiln_libc_traits(LLVMValueRef value) {
    if (!LLVMIsAGlobalObject(value) || !LLVMIsDeclaration(value))
        return 0;
    const char *name = kiln_name(value);
    if (names_one_of(name, with_files_or_formats, KILN_COUNT(with_files_or_formats)))
        return KILN_LIBC_LOGS | KILN_LIBC_OF_HOST;
    if (kiln_is_one_of(name, taking_blocks, KILN_COUNT(taking_blocks)) ||
        names_one_of(name, formatting_blocks, KILN_COUNT(formatting_blocks)))
        return KILN_LIBC_HEAP | KILN_LIBC_LOGS | KILN_LIBC_OF_HOST;
    if (kiln_is_one_of(name, giving_blocks, KILN_COUNT(giving_blocks)))
        return KILN_LIBC_HEAP | KILN_LIBC_OF_HOST;
    return names_one_of(name, with_state_or_locale, KILN_COUNT(with_state_or_locale)) ? KILN_LIBC_OF_HOST : 0;
}
