/* The functions of <stdlib.h>, <inttypes.h> and <arpa/inet.h> that keep no state. */
#include "device/libc.h"

#define ARITHMETIC(T, prefix)                           \
    T prefix##abs(T x) {                                \
        return x < 0 ? (T)(0 - (unsigned long)x) : x;   \
    }                                                   \
    struct prefix##quotient {                           \
        T quot, rem;                                    \
    };                                                  \
    struct prefix##quotient prefix##div(T x, T y) {     \
        return (struct prefix##quotient){x / y, x % y}; \
    }

ARITHMETIC(int, )
ARITHMETIC(long, l)
ARITHMETIC(long long, ll)
ARITHMETIC(intmax_t, imax)

#define SWAP(name, bits)                        \
    uint##bits##_t name(uint##bits##_t value) { \
        return __builtin_bswap##bits(value);    \
    }

SWAP(htonl, 32)
SWAP(ntohl, 32)
SWAP(htons, 16)
SWAP(ntohs, 16)

/* ---- Searching and sorting ---- */

void *bsearch(const void *key, const void *items, size_t count, size_t size,
              int (*compare)(const void *, const void *)) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        char *item = (char *)items + middle * size;
        int order = compare(key, item);
        if (order == 0)
            return item;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

/* Always inlined, so that the comparison is a parameter of qsort itself, for which the compiler copies it. */
#define SORT_STEP static inline __attribute__((always_inline))

struct array {
    char *items;
    size_t size;
    int (*compare)(const void *, const void *);
    int (*compare_with)(const void *, const void *, void *);
    void *context;
};

SORT_STEP bool is_less(const struct array *array, size_t i, size_t j) {
    const char *x = array->items + i * array->size, *y = array->items + j * array->size;
    return (array->compare ? array->compare(x, y) : array->compare_with(x, y, array->context)) < 0;
}

SORT_STEP void reverse(const struct array *array, size_t first, size_t end) {
    for (; first + 1 < end; first++, end--) {
        char *x = array->items + first * array->size, *y = array->items + (end - 1) * array->size;
        for (size_t i = 0; i < array->size; i++) {
            char kept = x[i];
            x[i] = y[i];
            y[i] = kept;
        }
    }
}

struct runs {
    size_t first, middle, end;
};

/* Exchanges the upper part of the first run with the lower part of the second, so that two smaller pairs of
 * runs remain, which meet at the middle of the whole. */
SORT_STEP void split_merge(const struct array *array, struct runs runs, struct runs halves[2]) {
    size_t half = runs.first + (runs.end - runs.first) / 2, mirror = half + runs.middle;
    size_t low = runs.middle > half ? mirror - runs.end : runs.first;
    size_t high = runs.middle > half ? half : runs.middle;
    while (low < high) {
        size_t probe = low + (high - low) / 2;
        if (is_less(array, mirror - 1 - probe, probe))
            high = probe;
        else
            low = probe + 1;
    }
    high = mirror - low;
    for (int step = 0; step < 3 && low < runs.middle && runs.middle < high; step++)
        reverse(array, step == 1 ? runs.middle : low, step == 0 ? runs.middle : high);
    halves[0] = (struct runs){runs.first, low, half};
    halves[1] = (struct runs){half, high, runs.end};
}

/* Equal items keep their order, as they do with glibc's merge sort, but this needs no memory beyond a short
 * stack. It makes O(n log n) comparisons and O(n log^2 n) exchanges. */
SORT_STEP void sort(const struct array *array, size_t count) {
    struct runs stack[48]; /* each level halves the runs, and no device has 2^47 bytes */
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t first = 0; first + width < count; first += 2 * width) {
            stack[0] =
                (struct runs){first, first + width, first + 2 * width < count ? first + 2 * width : count};
            for (int depth = 1; depth > 0;) {
                struct runs runs = stack[--depth];
                if (runs.first < runs.middle && runs.middle < runs.end) {
                    split_merge(array, runs, stack + depth);
                    depth += 2;
                }
            }
        }
    }
}

void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    sort(&(struct array){.items = items, .size = size, .compare = compare}, count);
}

void qsort_r(void *items, size_t count, size_t size, int (*compare)(const void *, const void *, void *),
             void *context) {
    sort(&(struct array){.items = items, .size = size, .compare_with = compare, .context = context}, count);
}

/* ---- Text to integers ---- */

/* "0x" with no digit after it is a zero and then some text. */
static bool has_prefix(const char *text, char letter, int base, int wanted) {
    return (wanted == 0 || wanted == base) && text[0] == '0' && (text[1] | 0x20) == letter &&
           digit_of(text[2]) < base;
}

static unsigned long parse(const char *text, char **end, int base, bool is_signed, bool is_c23) {
    if (base < 0 || base == 1 || base > 36) {
        errno = EINVAL;
        return 0;
    }
    const char *at = text;
    while (is_space(*at))
        at++;
    bool negative = *at == '-', overflow = false;
    at += negative || *at == '+';
    if (has_prefix(at, 'x', 16, base) || (is_c23 && has_prefix(at, 'b', 2, base))) {
        base = (at[1] | 0x20) == 'x' ? 16 : 2;
        at += 2;
    }
    base = base ? base : *at == '0' ? 8 : 10;

    const char *digits = at;
    unsigned long value = 0, most = is_signed ? (unsigned long)LONG_MAX + negative : ULONG_MAX;
    for (; digit_of(*at) < base; at++) {
        overflow |= __builtin_mul_overflow(value, (unsigned long)base, &value);
        overflow |= __builtin_add_overflow(value, (unsigned long)digit_of(*at), &value);
    }
    if (end)
        *end = (char *)(at == digits ? text : at);
    if (!overflow && value <= most)
        return negative ? -value : value;
    errno = ERANGE;
    return most;
}

/* From glibc 2.38, the headers pick the second name in C23, which knows "0b". */
#define PARSER(T, name, is_signed)                              \
    T name(const char *text, char **end, int base) {            \
        return parse(text, end, base, is_signed, false);        \
    }                                                           \
    T __isoc23_##name(const char *text, char **end, int base) { \
        return parse(text, end, base, is_signed, true);         \
    }

PARSER(long, strtol, true)
PARSER(long long, strtoll, true)
PARSER(intmax_t, strtoimax, true)
PARSER(unsigned long, strtoul, false)
PARSER(unsigned long long, strtoull, false)
PARSER(uintmax_t, strtoumax, false)

int atoi(const char *text) {
    return strtol(text, NULL, 10);
}

long atol(const char *text) {
    return strtol(text, NULL, 10);
}

long long atoll(const char *text) {
    return strtol(text, NULL, 10);
}
