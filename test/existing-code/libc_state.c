// The parts of libc that keep state have it for each work-item, and output reaches stdout and stderr however the
// kernel comes by them. Code for the host alone keeps the process's own.
// RUN: %kilncc %quick-targets -O2 -D_FORTIFY_SOURCE=2 %s -o %t
// RUN: %on-each-quick %t
// RUN: %kilncc -O0 -D_GNU_SOURCE -DON_HOST='kiln_target() != KILN_TARGET_CUDA' --targets=host %s -o %t.O0
// RUN: %on-host %t.O0
#include "conformance/capture.h"
#include "conformance/same_as_host.h"

#include <errno.h>
#include <locale.h>
#include <time.h>

// NOLINTBEGIN(cert-msc30-c,cert-msc50-cpp)
SAME_AS_HOST(random_numbers) {
    unsigned seed = a;
    unsigned short own[7] = {a, b, a >> 16, b >> 16, 3, b >> 32, 5};
    uint64_t result = rand_r(&seed);
    srand(b);
    srand48((long)a);
    for (int i = 0; i < 4; i++) {
        result = fold(fold(fold(result, rand()), random()), rand_r(&seed));
        result = fold(fold(fold(result, lrand48()), mrand48()), (uint64_t)(drand48() * 0x1p48));
        result = fold(fold(fold(result, nrand48(own)), jrand48(own)), (uint64_t)(erand48(own) * 0x1p48));
        if (i == 1)
            lcong48(own);
        if (i == 2)
            result = fold_bytes(result, seed48(own), 3 * sizeof *own);
    }
    return result;
}

KILN_KERNEL void first_draws(long *out) {
    out[2 * kiln_global_id(0)] = rand();
    out[2 * kiln_global_id(0) + 1] = lrand48() + (time(NULL) != -1) + (clock() != -1);
}

TEST(each_work_item_starts_as_a_process_does) {
    long *out = ARRAY(long, 2 * 70), first[2];
    srand(1);
    seed48((unsigned short[3]){0});
    first[0] = rand(), first[1] = lrand48();
    LAUNCH(KILN_RANGE(.global = {70}), first_draws, ON_DEVICE(out));
    EXPECT_EACH(i, 2 * 70, out[i], first[i % 2]);
}
// NOLINTEND(cert-msc30-c,cert-msc50-cpp)

SAME_AS_HOST(messages_and_tokens) {
    char text[64], copy[24] = "";
    uint64_t result = strxfrm(text, strerror(a % 16 ? (int)(a % 140) : (int)b), sizeof text);
    for (char *word = strtok(text, " /"); word; word = strtok(NULL, " "))
        result = fold_bytes(result, word, strlen(word) + 1);
#ifdef _GNU_SOURCE
    result = fold(result, strlen(strerror_r((int)(b % 150), copy, sizeof copy)));
    char *joined;
    int length = asprintf(&joined, "%s %lu", text, a);
    result = fold_bytes(result, joined, length + 1);
    free(joined);
#else
    result = fold(result, strerror_r((int)(b % 150), copy, sizeof copy));
#endif
    const struct lconv *locale = localeconv();
    result =
        fold(fold(fold(result, *locale->decimal_point), *locale->negative_sign), locale->int_n_sign_posn);
    return fold(fold_bytes(result, copy, sizeof copy), *setlocale(LC_ALL, NULL));
}

static int has_setting(void) {
    return getenv("KILN_DEVICE") ? 1 : 2;
}

static int has_none(void) {
    return 3;
}

KILN_KERNEL void start_library(int *out) {
    static int (*const starters[])(void) = {has_setting, has_none};
    out[kiln_global_id(0)] = starters[kiln_global_id(0)]();
}

TEST(the_environment_is_empty_behind_a_pointer) {
    int *out = ARRAY(int, 2);
    LAUNCH(KILN_RANGE(.global = {2}), start_library, ON_DEVICE(out));
    EXPECT(out[0] == 2 && out[1] == 3);
}

/* ---- Output ---- */

static FILE *chosen_by_host;

static int say(FILE *file, const char *format, ...) {
    va_list list;
    va_start(list, format);
    int length = file ? vfprintf(file, format, list) : vprintf(format, list);
    va_end(list);
    return length;
}

static void write_everything(FILE *given, int n) {
    FILE *out = n > 1 ? stdout : stderr;
    int (*const writers[])(const char *, FILE *) = {fputs, NULL};
    int length = say(out, "%s %5.2f|", "said", 1.5 * n);
    length += say(NULL, "%d|", length);
    length += printf("%d|", n);
    fprintf(given, "%d %d|", length, given == stdout);
    fputs("to the variable", chosen_by_host);
    writers[n - 2]("through a pointer", out);
    fputc('0' + (int)fwrite("a\0b%d.", 2, 3, out), out);
    putc('\n', given);
    errno = ERANGE;
    perror("|why");
    if (fflush(out) || ferror(out))
        abort();
}

KILN_KERNEL void write_kernel(FILE *given, int n) {
    write_everything(given, n);
}

static kiln_status write_on_device(FILE *given) {
    kiln_status status = kiln_launch(stream, KILN_RANGE(.global = {1}), write_kernel, given, 2);
    return status == KILN_OK ? kiln_stream_wait(stream) : status;
}

TEST(files_as_values) {
    static const char expected[] = "said  3.00|11|2|16 1|through a pointera\0b%d.3\n";
    chosen_by_host = stderr;
    const char *out, *err = OUTPUT_OF(stderr, out = OUTPUT_OF(stdout, write_on_device(stdout)));
    EXPECT_TEXT(err, "to the variable|why: Numerical result out of range\n");
    EXPECT_TEXT(out, expected);
    EXPECT(memcmp(out, expected, sizeof expected) == 0);
}

TEST(another_file_fails_the_launch) {
    kiln_status status;
    OUTPUT_OF(stdout, status = write_on_device(ON_DEVICE(ARRAY(FILE, 1))));
    EXPECT_EQ(status, KILN_DEVICE_ERROR);
    EXPECT(strstr(kiln_last_error(), "no file but stdout and stderr"));
}

KILN_KERNEL void overrun(char *out, int n) {
    char small[4];
    sprintf(small, n < 0 ? "%Lf" : "%d", n);
    *out = *small;
}

TEST(what_cannot_be_formatted_fails_the_launch) {
    char *out = ON_DEVICE(ARRAY(char, 1));
    kiln_launch(stream, KILN_RANGE(.global = {1}), overrun, out, -1);
    EXPECT(kiln_stream_wait(stream) == KILN_DEVICE_ERROR && strstr(kiln_last_error(), "long double"));
#ifdef _FORTIFY_SOURCE
    kiln_launch(stream, KILN_RANGE(.global = {1}), overrun, out, 1000);
    EXPECT(kiln_stream_wait(stream) == KILN_DEVICE_ERROR && strstr(kiln_last_error(), "overrun"));
#endif
}

static FILE *journal;

static void note(long drawn) {
    fprintf(journal, "%ld %.1Lf", drawn, 2.5L);
}

#ifndef ON_HOST
#define ON_HOST (kiln_target() == KILN_TARGET_HOST)
#endif

KILN_KERNEL void draw_both(long *out) {
    *out = lrand48();
    if (ON_HOST)
        note(lrand48());
}

TEST(code_for_the_host_keeps_the_process_library) {
    char got[32] = "", expected[32] = "";
    srand48(7);
    if (strcmp(getenv("KILN_DEVICE"), "host") == 0)
        sprintf(expected, "%ld 2.5", lrand48());
    srand48(7);
    journal = fmemopen(got, sizeof got, "w");
    long *out = ARRAY(long, 1);
    LAUNCH(KILN_RANGE(.global = {1}), draw_both, ON_DEVICE(out));
    fclose(journal);
    EXPECT_TEXT(got, expected);
    EXPECT_EQ(*out, 0);
}
