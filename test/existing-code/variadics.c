// Variadic functions get every kind of argument as they do on the host, in registers and past them.
// RUN: %kilncc -O0 -g --targets=host -Wno-psabi %s -o %t.O0
// RUN: %on-host %t.O0
// RUN: %kilncc %quick-targets -O2 -Wno-psabi %s -o %t
// RUN: %on-each-quick %t
//
// RUN: not %kilncc -DWINDOWS --emit=llvm -Wno-psabi %s -o %t.ll 2>&1 | FileCheck %s
#include "conformance/same_as_host.h"

#ifdef WINDOWS
static __attribute__((ms_abi)) int foreign(int n, ...) {
    return n;
}

KILN_KERNEL void call_foreign(int *out) {
    // CHECK: [[@LINE+1]]:{{[0-9]+}}: error: 'foreign' takes variable arguments by another system's convention
    *out = foreign(*out, 2);
}
#endif

typedef float floats __attribute__((vector_size(16)));
typedef int wide __attribute__((vector_size(32)));
typedef short narrow __attribute__((vector_size(8)));

struct small {
    char bytes[3];
};
struct pair {
    long x, y;
};
struct mixed {
    double real;
    int whole[2];
};
struct three {
    float x, y, z;
};
struct large {
    long words[5];
};
struct aligned {
    _Alignas(16) long x;
    long y;
};
struct very_aligned {
    _Alignas(64) long words[8];
};

// clang-format off
#define KINDS(X) \
    X('i', int) X('l', long) X('d', double) X('q', __int128) X('f', floats) X('w', wide) X('n', narrow) \
    X('s', struct small) X('p', struct pair) X('m', struct mixed) X('t', struct three) X('L', struct large) \
    X('a', struct aligned) X('A', struct very_aligned) X('c', _Complex double)
// clang-format on

static uint64_t fold_list(const char *kinds, va_list list) {
    uint64_t result = 0;
    for (; *kinds; kinds++) {
        uint64_t words[8] = {0};
#define TAKE(letter, T)                      \
    if (*kinds == (letter)) {                \
        T value = va_arg(list, T);           \
        memcpy(words, &value, sizeof value); \
    }
        KINDS(TAKE)
        for (int i = 0; i < 8; i++)
            result = fold(result, words[i]);
        if (*kinds == '*')
            result = fold(result, *va_arg(list, const char *));
    }
    return result;
}

static uint64_t fold_all(const char *kinds, ...) {
    va_list list;
    va_start(list, kinds);
    uint64_t result = fold_list(kinds, list);
    va_end(list);
    return result;
}

SAME_AS_HOST(every_type) {
    int i = (int)a;
    double d = (double)(int)b;
    float f = (float)(short)a;
    char own = (char)b;
    __int128 q = (__int128)((unsigned __int128)a << 64 | b);
    struct pair p = {a, b};
    struct aligned al = {b, a};
    struct mixed m = {d, {i, 3}};
    struct three t = {f, 2, -f};
    struct small s = {{1, own, 3}};
    floats v = {f, 1, 2, 3};
    const uint64_t results[] = {
        fold_all(""),
        fold_all("iid**", own, (short)a, f, &own, "text"),
        fold_all("qiqqiq", q, i, ~q, q + 1, i, q + 2),
        fold_all("iiiiaia", 1, 2, 3, i, al, 5, al),
        fold_all("apspmsia", al, p, s, p, m, s, i, al),
        fold_all("tfncmtdftndc", t, v, (narrow){1, 2, i, 4}, __builtin_complex(d, 1.0), m, t, d, v, t,
                 (narrow){i}, d, __builtin_complex(2.0, d)),
        fold_all("LwiAw", (struct large){{a, 2, 3, 4, b}}, (wide){i, 1, 2, 3, 4, 5, 6, 7}, i,
                 (struct very_aligned){{b, [7] = a}}, (wide){1, i}),
        fold_all("ldldldldldldldldldld", a, d, 2L, 2., 3L, 3., 4L, 4., 5L, 5., 6L, 6., 7L, 7., 8L, 8., 9L, 9.,
                 b, -d),
    };
    return fold_bytes(0, results, sizeof results);
}

static void read_three(long *out, long x, long y, long z, long w, ...) {
    va_list list;
    va_start(list, w);
    __int128 wide_one = va_arg(list, __int128);
    out[0] = (long)wide_one, out[1] = (long)(wide_one >> 64), out[2] = va_arg(list, long) + x + y + z;
    va_end(list);
}

KILN_KERNEL void pass_with_one_register_left(long *out, long n) {
    read_three(out, 0, 0, 0, 0, (__int128)2 << 64 | n, 3L);
}

/* The host is no guide here, as LLVM 19 does not leave that register to the next argument. */
TEST(an_int128_with_one_register_left) {
    long *out = ARRAY(long, 3);
    LAUNCH(KILN_RANGE(.global = {1}), pass_with_one_register_left, ON_DEVICE(out), 1);
    EXPECT_EACH(i, 3, out[i], i + 1);
}

static long next_of(va_list *list) {
    return va_arg(*list, long);
}

/* The result's address and the named parameters take registers too, and some of those are on the stack. */
static struct large after_many(struct large first, double scale, struct pair p, long x, long y, ...) {
    va_list list, copy;
    va_start(list, y);
    first.words[0] += next_of(&list) + p.y;
    va_copy(copy, list);
    first.words[1] = (long)fold_list("pdl", list) + x;
    first.words[2] = (long)fold_list("pd", copy) + y;
    va_end(copy);
    va_end(list);
    va_start(list, y);
    first.words[3] = next_of(&list) + (long)scale;
    va_end(list);
    return first;
}

SAME_AS_HOST(copies_and_named_parameters) {
    struct large start = {{1, 2, 3, 4, 5}};
    struct large end = after_many(start, 7.0, (struct pair){1, 2}, 3, 4, a / 4, (struct pair){b, a}, 0.5, b);
    return fold_bytes(start.words[0], &end, sizeof end);
}

static uint64_t first_only(const char *kinds, ...) {
    return *kinds;
}

SAME_AS_HOST(through_pointers) {
    static uint64_t (*const functions[])(const char *, ...) = {fold_all, first_only};
    return functions[a & 1]("ldl", a, 1.5, b);
}

static uint64_t apply(int count, ...) {
    va_list list;
    va_start(list, count);
    uint64_t result = 0;
    while (count--)
        result = fold(result, va_arg(list, uint64_t (*)(const char *, ...))("i", count));
    va_end(list);
    return result;
}

SAME_AS_HOST(functions_as_arguments) {
    return apply((int)((a + b) % 3), fold_all, first_only);
}

/* Each level reads its own arguments after the levels below have passed theirs. */
static uint64_t descend(int depth, ...) {
    va_list list;
    va_start(list, depth);
    uint64_t first = va_arg(list, uint64_t);
    uint64_t below = depth ? descend(depth - 1, first * 3, (double)depth, (struct pair){depth, first}) : 0;
    uint64_t result = fold(below, fold_list("dp", list));
    va_end(list);
    return result;
}

SAME_AS_HOST(recursion) {
    return descend((int)(b % 9), a, 0.25, (struct pair){a, b});
}
