#include "util.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void say(const char *severity, const char *format, va_list args) {
    fprintf(stderr, "kiln-rd: %s: ", severity);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
}

void fail(const char *format, ...) {
    va_list args;
    va_start(args, format);
    say("error", format, args);
    va_end(args);
    exit(1);
}

void fail_in_file(const char *path, size_t line, const char *format, va_list args) {
    fprintf(stderr, "%s%s%.0zu: error: ", path, line ? ":" : "", line);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    exit(1);
}

void warn(const char *format, ...) {
    va_list args;
    va_start(args, format);
    say("warning", format, args);
    va_end(args);
}

void *allocate(size_t size) {
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        fail("there is no memory for %zu more bytes", size);
    return memory;
}

/* The capacity is the next power of two, so it need not be stored. */
void *grow(void *array, size_t count, size_t item_size) {
    if (count & (count - 1))
        return array;
    void *larger = reallocarray(array, count ? 2 * count : 1, item_size);
    if (!larger)
        fail("there is no memory for a list of %zu items", count);
    return larger;
}

char *text_of(const char *format, ...) {
    char *text;
    va_list args;
    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        fail("out of memory");
    va_end(args);
    return text;
}

bool is(const char *text, const char *other) {
    return text && strcmp(text, other) == 0;
}

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix) {
    return strlen(text) >= strlen(suffix) && strcasecmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

bool is_one_of(const char *word, const char *list) {
    size_t len = strlen(word);
    for (const char *at = list; len && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (at[len] == ' ' || !at[len]))
            return true;
    return false;
}

bool parse_number(const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    if (end == text)
        return false;
    end += *end == 'f';
    return !end[strspn(end, " \t\r\n")] && isfinite(*value);
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Edits from one word to the other. The case of a letter costs nothing. */
static size_t edit_distance(const char *a, const char *b) {
    size_t len = strlen(b), *row = allocate((len + 1) * sizeof *row);
    for (size_t j = 0; j <= len; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= len; j++) {
            size_t changed = diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            size_t moved = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = changed < moved ? changed : moved;
        }
    }
    size_t distance = row[len];
    free(row);
    return distance;
}

void consider(struct suggestion *suggestion, const char *candidate) {
    size_t distance = edit_distance(suggestion->word, candidate);
    bool near = distance <= (strlen(suggestion->word) + 1) / 3 && !is(candidate, suggestion->word);
    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *did_you_mean(const struct suggestion *suggestion) {
    return suggestion->best ? text_of("; did you mean '%s'?", suggestion->best) : "";
}
