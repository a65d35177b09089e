/* Reading a text file as lines of words. */
#ifndef KILN_RD_WORDS_H
#define KILN_RD_WORDS_H

#include "util.h"

struct words {
    const char *path, *at, *end;
    size_t line; /* from 1; 0 once the rest is binary */
    char word[128];
};

/* Starts after any byte-order mark. */
struct words open_words(const char *path, struct mapping file);
/* The line's next word, or NULL. A backslash continues a line, and # starts a comment. */
const char *next_word(struct words *words);
/* Goes to the start of the next line. False at the end of the file. */
bool next_line(struct words *words);
/* The present word as a number. */
double word_as_number(const struct words *words);
PRINTF_LIKE(2) _Noreturn void fail_in_line(const struct words *words, const char *format, ...);
/* Fails with the problem, if there is one. */
void check_in_line(const struct words *words, const char *problem);

#endif
