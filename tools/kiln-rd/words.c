#include "words.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct words open_words(const char *path, struct mapping file) {
    if (file.size >= 2 && (!memcmp(file.bytes, "\xff\xfe", 2) || !memcmp(file.bytes, "\xfe\xff", 2)))
        fail("'%s' is text in UTF-16; save it in UTF-8", path);
    size_t mark = file.size >= 3 && !memcmp(file.bytes, "\xef\xbb\xbf", 3) ? 3 : 0;
    return (struct words){.path = path, .at = file.bytes + mark, .end = file.bytes + file.size, .line = 1};
}

static bool ends_line(const struct words *words, const char *at) {
    return at == words->end || *at == '\n' || *at == '\r';
}

bool next_line(struct words *words) {
    while (!ends_line(words, words->at))
        words->at++;
    if (words->at == words->end)
        return false;
    words->at += words->end - words->at > 1 && !memcmp(words->at, "\r\n", 2) ? 2 : 1;
    words->line++;
    return true;
}

static bool continues_line(const struct words *words) {
    return *words->at == '\\' && words->at + 1 < words->end && ends_line(words, words->at + 1);
}

const char *next_word(struct words *words) {
    while (!ends_line(words, words->at) && (isspace((unsigned char)*words->at) || continues_line(words)))
        if (continues_line(words))
            next_line(words);
        else
            words->at++;
    size_t len = 0;
    for (; words->at < words->end && !isspace((unsigned char)*words->at) && *words->at != '#' &&
           !continues_line(words);
         words->at++) {
        if (len == sizeof words->word - 1 || !*words->at)
            fail_in_line(words, "this is not text, or has a word of over %zu bytes", sizeof words->word - 1);
        words->word[len++] = *words->at;
    }
    words->word[len] = '\0';
    return len ? words->word : NULL;
}

double word_as_number(const struct words *words) {
    char *end;
    double value = strtod(words->word, &end);
    if (*end || end == words->word)
        fail_in_line(words, "\"%s\" is not a number such as 0.25", words->word);
    return value;
}

void fail_in_line(const struct words *words, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fail_in_file(words->path, words->line, format, args);
}

void check_in_line(const struct words *words, const char *problem) {
    if (problem)
        fail_in_line(words, "%s", problem);
}
