/* The settings, the counters, and the choice of the call that fails. */
#include "card.h"

#include <inttypes.h>
#include <stdio.h>

#define AS_DEFAULT(name, value) .name = value,
struct card_settings settings = {CARD_SETTINGS(AS_DEFAULT)};
struct card_counters card_counters;

static struct kiln_arena arena;
static struct kiln_strings switched_off;

void die(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fputs("test card: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    abort();
}

void *allocate(size_t size) {
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        die("out of memory");
    return memory;
}

static void set(char *word) {
    if (kiln_starts_with(word, "no-") && is_switch(word + strlen("no-"))) {
        kiln_push(&arena, &switched_off, word + strlen("no-"));
        return;
    }
    const char *name = strsep(&word, "=");
    char *end = "";
    uint64_t value = word ? strtoull(word, &end, 0) : 1;
    if (*end || end == word)
        die("'%s' is not a number", word);
    if (value && strcmp(name, "fail") == 0)
        value += card_counters.calls;
    if (value && strcmp(name, "lose") == 0)
        value += card_counters.submits;
#define SET_IF_NAMED(setting, initial) \
    if (strcmp(name, #setting) == 0) { \
        settings.setting = value;      \
        return;                        \
    }
    CARD_SETTINGS(SET_IF_NAMED)
    die("there is no setting '%s'", name);
}

static void set_all(const char *words) {
    char *rest = kiln_format(&arena, "%s", words ? words : "");
    for (char *word; (word = strsep(&rest, ", "));)
        if (*word)
            set(word);
}

static void read_environment(void) {
    set_all(getenv("KILN_CARD"));
}

void read_settings(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
}

void card_set(const char *words) {
    read_settings();
    set_all(words);
}

bool is_off(const char *name) {
    return kiln_is_one_of(name, switched_off.at, switched_off.len);
}

bool must_fail(const char *call) {
    if (++card_counters.calls != settings.fail)
        return false;
    card_counters.failures++;
    if (settings.report)
        fprintf(stderr, "test card: vk%s fails\n", call);
    return true;
}

__attribute__((destructor)) static void report(void) {
#define PRINT_COUNTER(name) \
    fprintf(stderr, "test card: %s %" PRIu64 "\n", #name, (uint64_t)card_counters.name);
    if (settings.report) {
        CARD_COUNTERS(PRINT_COUNTER)
    }
}
