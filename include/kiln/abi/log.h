/* The log through which printf and assert reach the host. Compiled kernels write this layout, so it is part
 * of the contract, and docs/reference/printf.md describes it. Device code includes this file too. */
#ifndef KILN_ABI_LOG_H
#define KILN_ABI_LOG_H

#include <stdbool.h>
#include <stdint.h>

enum { KILN_LOG_VERSION = 1, KILN_LOG_TEXT_SIZE = 320 };
/* A counter that has reached this may have stopped counting. */
#define KILN_LOG_COUNT_LIMIT (UINT32_C(1) << 31)
enum kiln_log_file { KILN_LOG_STDOUT = 1, KILN_LOG_STDERR };

/* The first assertion that failed. Longer texts are cut. */
struct kiln_log_failure {
    uint64_t global_id[3], group_id[3];
    uint64_t line; /* 0 for abort */
    char file[KILN_LOG_TEXT_SIZE], function[KILN_LOG_TEXT_SIZE], condition[KILN_LOG_TEXT_SIZE];
};

/* The host sets the first two members and clears the rest. Records follow. */
struct kiln_log {
    uint64_t version;  /* a kernel leaves a log of another version alone */
    uint64_t capacity; /* for records, in bytes */
    uint64_t reserved; /* bytes that records have asked for */
    uint64_t lost;     /* those of them that did not fit */
    uint64_t failures;
    struct kiln_log_failure failure;
};

_Static_assert(sizeof(struct kiln_log) == 1056, "another layout needs another version");

/* Where the runtime leaves the host's value of stdout or stderr. Only a failure with a very long text spoils it. */
static inline uint64_t *kiln_log_file_address(struct kiln_log *log, enum kiln_log_file file) {
    return (uint64_t *)(log + 1) - file;
}

/* Added to a record's file: it has one word, and then that many bytes to write as they are. */
enum { KILN_LOG_BYTES = 4 };

/* One printf. Words follow: one for each argument, then the bytes of vectors that are wider than a word,
 * whose own word is their place among the words. The format comes next, then the strings. The word of a
 * string is its offset in the record, or 0 for NULL. */
struct kiln_log_record {
    uint32_t size; /* a multiple of 8 */
    uint32_t file;
    uint32_t arguments, words;
};

enum { KILN_ABSENT = -1, KILN_FROM_ARGUMENT = -2 };

/* %[flags][width][.precision][vlanes][length]letter */
struct kiln_conversion {
    int flag_count;
    int width, precision; /* or one of the two constants above */
    int lanes;            /* 0 for a scalar */
    int bytes;            /* that the length names, or 0 */
    char letter;          /* NUL if the format ends first */
    int size;             /* of its text */
};

static inline int kiln_scan_number(const char *text, int *at) {
    if (text[*at] == '*')
        return ++*at, KILN_FROM_ARGUMENT;
    int number = KILN_ABSENT;
    for (; text[*at] >= '0' && text[*at] <= '9'; ++*at)
        number = number > 99999999 ? number : (number < 0 ? 0 : 10 * number) + (text[*at] - '0');
    return number;
}

static inline bool kiln_is_flag(char c) {
    return c == '-' || c == '+' || c == ' ' || c == '#' || c == '0' || c == '\'';
}

/* The text starts with its %. */
static inline struct kiln_conversion kiln_scan_conversion(const char *text) {
    struct kiln_conversion conversion = {.precision = KILN_ABSENT};
    int at = 1;
    while (kiln_is_flag(text[at]))
        at++;
    conversion.flag_count = at - 1;
    conversion.width = kiln_scan_number(text, &at);
    if (text[at] == '.') {
        at++;
        int precision = kiln_scan_number(text, &at);
        conversion.precision = precision == KILN_ABSENT ? 0 : precision;
    }
    if (text[at] == 'v') {
        at++;
        conversion.lanes = kiln_scan_number(text, &at);
    }
    if (text[at] == 'h') {
        conversion.bytes = text[at + 1] == 'h' ? 1 : text[at + 1] == 'l' ? 4 : 2;
        at += conversion.bytes == 2 ? 1 : 2;
    }
    for (; text[at] == 'l' || text[at] == 'z' || text[at] == 'j' || text[at] == 't'; at++)
        conversion.bytes = 8;
    conversion.letter = text[at];
    conversion.size = at + (text[at] != '\0');
    return conversion;
}

#endif
