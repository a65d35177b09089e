/* The harness of a self-checking program. It supplies main, which runs every TEST, or those named as
 * arguments, on the device that $KILN_DEVICE selects. $SKIP_TEST names one to leave out.
 *
 *     TEST(squares) {
 *         int *out = ARRAY(int, 65);
 *         LAUNCH(KILN_RANGE(.global = {65}), square, ON_DEVICE(out), 65);
 *         EXPECT_EACH(i, 65, out[i], i * i);
 *     }
 */
#ifndef KILN_TEST_HARNESS_H
#define KILN_TEST_HARNESS_H

#include <kiln/kiln.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* A failed expectation ends its test, and the next one runs. */
#define TEST(name)                                                   \
    static void test_##name(void);                                   \
    __attribute__((constructor)) static void register_##name(void) { \
        static struct test test = {#name, test_##name, NULL};        \
        *harness.last = &test;                                       \
        harness.last = &test.next;                                   \
    }                                                                \
    static void test_##name(void)

/* Host memory that starts as JUNK_BYTEs and lives until the test ends. */
#define ARRAY(type, count) ((type *)make_array((count) * sizeof(type)))
#define RANDOM_ARRAY(type, count) ((type *)make_random_array((count) * sizeof(type)))
/* Copies the ARRAY that `pointer` points into to the device, and gives the same place in the copy. */
#define ON_DEVICE(pointer) ((__typeof__(&*(pointer)))send_array(pointer))
/* Launches and waits, copies the sent arrays back, and checks that nothing was written around them. */
#define LAUNCH(...) (EXPECT_OK(kiln_launch(stream, __VA_ARGS__)), fetch_arrays(__FILE__, __LINE__))

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define EXPECT(condition) ((condition) ? (void)0 : FAIL("expected %s", #condition))
#define EXPECT_OK(status) ((status) == KILN_OK ? (void)0 : FAIL("%s", kiln_last_error()))
/* Both compare any arithmetic values exactly, as a long double holds them all. */
#define EXPECT_EQ(got, expected) EXPECT_EQ_AT(-1, #got, got, expected)
#define EXPECT_EACH(i, count, got, expected) \
    for (long i = 0; i < (long)(count); i++) \
    EXPECT_EQ_AT(i, #got, got, expected)
#define EXPECT_EQ_AT(index, text, got, expected)                                  \
    __extension__({                                                               \
        __auto_type got_value = +(got);                                           \
        __auto_type expected_value = +(expected);                                 \
        expect_equal(__FILE__, __LINE__, text, index, got_value, expected_value); \
    })

enum { JUNK_BYTE = 0xa5, ARRAY_MARGIN = 256 };

struct test {
    const char *name;
    void (*run)(void);
    struct test *next;
};

/* Both copies have a margin on each side. */
struct array {
    unsigned char *host, *device;
    size_t size;
    bool sent;
    struct array *next;
};

static kiln_device *device;
static kiln_stream *stream;
static struct {
    struct test *first, **last;
    struct array *arrays;
    uint64_t random_state;
    jmp_buf failure;
} harness = {.last = &harness.first};

__attribute__((format(printf, 3, 4))) static _Noreturn void fail_at(const char *file, int line,
                                                                    const char *format, ...) {
    va_list values;
    va_start(values, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    longjmp(harness.failure, 1);
}

/* The bytes are compared too, since -ffast-math lets a NaN equal anything. Zeros may differ in sign. */
static inline void expect_equal(const char *file, int line, const char *text, long index, long double got,
                                long double expected) {
    enum { VALUE_BYTES = 10 };
    if (got == expected && (expected == 0 || memcmp(&got, &expected, VALUE_BYTES) == 0))
        return;
    if (index < 0)
        fail_at(file, line, "%s is %.21Lg, not %.21Lg", text, got, expected);
    fail_at(file, line, "at %ld, %s is %.21Lg, not %.21Lg", index, text, got, expected);
}

/* SplitMix64. Each test sees the same sequence, whichever others run. */
static inline uint64_t random_bits(void) {
    uint64_t bits = harness.random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline void *make_array(size_t bytes) {
    size_t size = bytes + 2 * ARRAY_MARGIN;
    struct array *array = malloc(sizeof *array);
    unsigned char *host = aligned_alloc(ARRAY_MARGIN, size + -size % ARRAY_MARGIN);
    EXPECT(array && host);
    *array = (struct array){.host = memset(host, JUNK_BYTE, size), .size = size, .next = harness.arrays};
    harness.arrays = array;
    return host + ARRAY_MARGIN;
}

static inline void *make_random_array(size_t bytes) {
    unsigned char *data = make_array(bytes);
    for (size_t i = 0; i < bytes; i++)
        data[i] = random_bits();
    return data;
}

static inline void *send_array(const void *pointer) {
    struct array *array = harness.arrays;
    while (array && (uintptr_t)pointer - (uintptr_t)array->host >= array->size)
        array = array->next;
    EXPECT(array);
    if (!array->device && !(array->device = kiln_alloc(device, array->size)))
        FAIL("%s", kiln_last_error());
    EXPECT_OK(kiln_copy(stream, array->device, array->host, array->size));
    array->sent = true;
    return array->device + ((const unsigned char *)pointer - array->host);
}

static inline void fetch_arrays(const char *file, int line) {
    for (struct array *array = harness.arrays; array; array = array->next) {
        if (array->sent)
            kiln_copy(stream, array->host, array->device, array->size);
        array->sent = false;
    }
    if (kiln_stream_wait(stream) != KILN_OK)
        fail_at(file, line, "%s", kiln_last_error());
    for (struct array *array = harness.arrays; array; array = array->next)
        for (size_t i = 0; i < ARRAY_MARGIN; i++)
            if (array->host[i] != JUNK_BYTE || array->host[array->size - 1 - i] != JUNK_BYTE)
                fail_at(file, line, "a write beside an array of %zu bytes", array->size - 2 * ARRAY_MARGIN);
}

static void free_arrays(void) {
    while (harness.arrays) {
        struct array *array = harness.arrays;
        harness.arrays = array->next;
        kiln_free(device, array->device);
        free(array->host);
        free(array);
    }
}

static bool passes(const struct test *test) {
    harness.random_state = 0;
    if (setjmp(harness.failure)) {
        kiln_stream_wait(stream); /* clears its error for the next test */
        return false;
    }
    test->run();
    EXPECT_OK(kiln_stream_wait(stream));
    return true;
}

static bool is_selected(const struct test *test, char **names) {
    bool selected = !*names;
    for (; *names; names++)
        selected |= strcmp(*names, test->name) == 0;
    const char *skipped = getenv("SKIP_TEST");
    return selected && !(skipped && strcmp(skipped, test->name) == 0);
}

int main(int argc, char **argv) {
    (void)argc;
    device = kiln_device_open(NULL);
    stream = kiln_stream_create(device);
    if (!stream) {
        fprintf(stderr, "%s\n", kiln_last_error());
        return 1;
    }
    int passed = 0, failed = 0;
    for (const struct test *test = harness.first; test; test = test->next) {
        if (!is_selected(test, argv + 1))
            continue;
        if (passes(test)) {
            passed++;
        } else {
            fprintf(stderr, "FAILED: %s\n", test->name);
            failed++;
        }
        free_arrays();
    }
    kiln_device_close(device);
    printf("%d passed, %d failed\n", passed, failed);
    return failed || !passed;
}

#endif
