// The pure parts of libc give glibc's results in a kernel, however the system's headers spell them: as plain
// calls at -O0, and as macros, inline functions and checked forms at -O2.
// RUN: %kilncc -D_GNU_SOURCE -O0 -fno-builtin --arch=baseline %s -o %t.plain
// RUN: %kilncc -D_GNU_SOURCE -O2 -D_FORTIFY_SOURCE=2 %s -o %t.fortified
// RUN: %if cuda %{ %on-cuda %t.plain %}
// RUN: %on-each %t.fortified
#include "conformance/same_as_host.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#define FOLD_ALL(result, ...)                                 \
    do {                                                      \
        const int64_t values[] = {__VA_ARGS__};               \
        (result) = fold_bytes(result, values, sizeof values); \
    } while (0)

static int sign(int order) {
    return (order > 0) - (order < 0);
}

static long place(const void *found, const char *text) {
    return found ? (const char *)found - text : -1;
}

/* From few letters, so that searches often succeed. */
static void make_text(char *text, uint64_t bits, size_t length) {
    for (size_t i = 0; i < length; i++, bits >>= 3)
        text[i] = "aabAB ,\xe9"[bits & 7];
    text[length] = '\0';
}

SAME_AS_HOST(searching_text) {
    char x[16], y[16];
    make_text(x, a, a % 15);
    make_text(y, b, b % 4);
    size_t n = b % (strlen(x) + 1);
    uint64_t result = strnlen(x, 5);
    FOLD_ALL(result, sign(strcmp(x, y)), sign(strncmp(x, y, n)), sign(strcasecmp(x, y)),
             sign(strncasecmp(x, y, n)), sign(memcmp(x, y, n < strlen(y) ? n : strlen(y))), strspn(x, y),
             strcspn(x, y));
    FOLD_ALL(result, place(strchr(x, y[0]), x), place(strrchr(x, y[0]), x), place(memchr(x, y[0], n), x),
             place(memrchr(x, y[0], n), x), place(strstr(x, y), x), place(strcasestr(x, y), x),
             place(strpbrk(x, y), x), place(memmem(x, n, y, strlen(y)), x));
    return result;
}

// NOLINTBEGIN(bugprone-not-null-terminated-result)
SAME_AS_HOST(copying_text) {
    char x[16], y[16], out[64], *rest;
    make_text(x, a, a % 15);
    make_text(y, b, b % 9);
    memset(out, '#', sizeof out);
    strncat(strcat(strcpy(out, x), y), x, b % 5);
    strncpy(out + 32, y, a % 12);
    uint64_t result = place(stpcpy(out + 48, y), out);
    result = fold(result, place(memccpy(out + 58, x, ' ', strnlen(x, 4)), out));
    memmove(out + a % 8, out + b % 8, a % 23);
    memcpy(out + 40, x, strnlen(x, b % 6));
    for (char *token = strtok_r(x, " ,", &rest); token; token = strtok_r(NULL, " ,", &rest))
        result = fold(result, place(token, x) * 16 + strlen(token));
    for (rest = y; rest;)
        result = fold(result, strlen(strsep(&rest, "a")));
    return fold_bytes(result, out, sizeof out);
}
// NOLINTEND(bugprone-not-null-terminated-result)

static int classify(int c) {
    const int classes[] = {isalnum(c), isalpha(c), isblank(c), iscntrl(c), isdigit(c), isgraph(c),
                           islower(c), isprint(c), ispunct(c), isspace(c), isupper(c), isxdigit(c)};
    int result = (tolower(c) & 511) << 9 | (toupper(c) & 511);
    for (size_t i = 0; i < COUNT(classes); i++)
        result = result << 1 | (classes[i] != 0);
    return result;
}

KILN_KERNEL void classify_kernel(int *out) {
    int i = kiln_global_id(0);
    out[i] = classify(i - 128);
}

TEST(every_character) {
    int *out = ARRAY(int, 384);
    LAUNCH(KILN_RANGE(.global = {384}, .local = {64}), classify_kernel, ON_DEVICE(out));
    EXPECT_EACH(i, 384, out[i], classify(i - 128));
}

SAME_AS_HOST(integers) {
    div_t narrow = div((int16_t)a, (int8_t)b | 1);
    ldiv_t wide = ldiv((int64_t)a / 2, (int32_t)b | 1);
    uint64_t result = 0;
    FOLD_ALL(result, abs((int16_t)a), labs((int64_t)a / 2), llabs((int32_t)b), imaxabs((int32_t)a),
             narrow.quot, narrow.rem, wide.quot, wide.rem, htonl(a), ntohs(b), ffs(a));
    return result;
}

SAME_AS_HOST(parsing_integers) {
    static const char *const starts[] = {
        "", " \t-", "+0x", "0", "-0X", "922337203685477580", "-922337203685477580", "1844674407370955161"};
    static const int bases[] = {0, 10, 10, 16, 2, 8, 36};
    char text[48], *end, *at = stpcpy(text, starts[a % 8]);
    for (uint64_t bits = b, n = a / 8 % 4; n--; bits >>= 4)
        *at++ = "0123456789afxZ -"[bits & 15];
    *at = '\0';
    errno = 0;
    uint64_t result = strtol(text, &end, bases[b % 7]);
    FOLD_ALL(result, end - text, errno);
    errno = 0;
    result = fold(result, strtoull(text, &end, bases[b % 7]));
    FOLD_ALL(result, end - text, errno);
    return a % 8 < 5 ? fold(result, atoi(text)) : result;
}

struct item {
    uint8_t key, serial, spare;
};

static int by_key(const void *x, const void *y) {
    return ((const struct item *)x)->key - ((const struct item *)y)->key;
}

static int by_remainder(const void *x, const void *y, void *modulus) {
    return *(const int *)x % *(int *)modulus - *(const int *)y % *(int *)modulus;
}

/* Items with equal keys keep their order, as they do in glibc. */
SAME_AS_HOST(sorting) {
    struct item items[21], wanted = {.key = b % 13};
    int numbers[5], modulus = 2 + b % 50;
    size_t count = a % (COUNT(items) + 1);
    for (size_t i = 0; i < count; i++, b = b * 6364136223846793005 + 1)
        items[i] = (struct item){(b >> 40) % 13, i, 0};
    qsort(items, count, sizeof *items, by_key);
    const struct item *found = bsearch(&wanted, items, count, sizeof *items, by_key);
    for (size_t i = 0; i < COUNT(numbers); i++)
        numbers[i] = a >> 8 * i & 0xfff;
    qsort_r(numbers, COUNT(numbers), sizeof *numbers, by_remainder, &modulus);
    return fold_bytes(fold_bytes(found ? found->key : 99, items, count * sizeof *items), numbers,
                      sizeof numbers);
}
