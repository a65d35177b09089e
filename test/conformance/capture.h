/* For tests of what a program prints. */
#ifndef KILN_TEST_CAPTURE_H
#define KILN_TEST_CAPTURE_H

#include "harness.h"

#include <sys/stat.h>
#include <unistd.h>

/* Collects what the expressions print to stdout or stderr. */
#define OUTPUT_OF(file, ...) (begin_capture(file), (void)(__VA_ARGS__), end_capture(file))
#define EXPECT_TEXT(got, expected) \
    (strcmp(got, expected) == 0 ? (void)0 : FAIL("got\n%s\nnot\n%s", got, expected))

static struct capture {
    FILE *store;
    int saved;
} captures[STDERR_FILENO + 1];

static void begin_capture(FILE *file) {
    struct capture capture = captures[fileno(file)] = (struct capture){tmpfile(), dup(fileno(file))};
    fflush(file);
    EXPECT(capture.store && dup2(fileno(capture.store), fileno(file)) >= 0);
}

static char *end_capture(FILE *file) {
    struct capture capture = captures[fileno(file)];
    struct stat status;
    EXPECT(dup2(capture.saved, fileno(file)) >= 0 && fstat(fileno(capture.store), &status) == 0);
    char *text = ARRAY(char, status.st_size + 1);
    EXPECT_EQ(pread(fileno(capture.store), text, status.st_size, 0), status.st_size);
    text[status.st_size] = '\0';
    fclose(capture.store);
    close(capture.saved);
    return text;
}

#endif
