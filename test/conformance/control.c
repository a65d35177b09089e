/* Branches, loops and calls, with neighbouring work-items going different ways. */
// RUN: %compile -O0 -g && %run-again
// RUN: %compile -O2 && %run-everywhere
#include "same_as_host.h"

SAME_AS_HOST(nested_loops_with_early_exits) {
    uint64_t result = 0;
    for (unsigned i = 0; i < a % 7; i++) {
        if (b >> i & 1)
            continue;
        unsigned j = 0;
        do {
            result = fold(result, i * 8 + j);
            if (result % 23 == 0)
                return ~result;
            if (result % 5 == 0)
                break;
        } while (++j < b % 6);
        result += j;
    }
    return result;
}

/* The counter is the same for all who are still in the loop, and differs after it. */
SAME_AS_HOST(counter_used_after_its_loop) {
    int outer, inner = -1;
    for (outer = 0; outer < 8; outer++)
        for (inner = 0; inner < 8; inner++)
            if ((a >> outer & b >> inner & 3) == 3)
                goto found;
    outer = 100;
found:
    return outer * 1000 + inner;
}

SAME_AS_HOST(jumps_into_a_loop) {
    unsigned left = b % 9;
    if (a & 1)
        goto middle;
top:
    a = fold(a, 1);
    if (a & 16)
        goto bottom;
middle:
    a = fold(a, 2);
bottom:
    if (left-- == 0)
        return a;
    if (a & 32)
        goto middle;
    goto top;
}

SAME_AS_HOST(switch_woven_into_a_loop) {
    int turns = b % 13 / 4 + 1;
    switch (b % 13 % 4) {
        do {
        case 0:
            a = fold(a, 0); /* fall through */
        case 3:
            a = fold(a, 3); /* fall through */
        case 2:
            a = fold(a, 2); /* fall through */
        case 1:
            a = fold(a, 1);
        } while (--turns > 0);
    }
    return a;
}

SAME_AS_HOST(interpreter) {
    uint64_t stack[18] = {b, 1};
    for (int top = 1;; a >>= 4) {
        switch (a & 15) {
        case 0:
            return fold(stack[top], top);
        case 1 ... 5:
            stack[++top] = a;
            break;
        case 6:
        case 7:
            if (top == 0)
                continue;
            stack[top - 1] *= stack[top] | 1;
            top--;
            break;
        default:
            stack[top] += stack[0]; /* fall through */
        case 15:
            stack[top] ^= stack[top] >> 7;
        }
    }
}

static bool noted(uint64_t *log, unsigned step, bool answer) {
    *log = *log * 8 + step;
    return answer;
}

SAME_AS_HOST(short_circuits) {
    uint64_t log = 0;
    bool answer = (noted(&log, 1, a & 1) && noted(&log, 2, b & 1)) ||
                  (noted(&log, 3, a & 2) ? noted(&log, 4, b & 2) : !noted(&log, 5, b & 4));
    return log * 2 + answer;
}

struct vector {
    float x, y, z;
};
struct pair {
    uint64_t first;
    int second;
};
struct matrix {
    uint64_t at[3][3];
};

__attribute__((noinline)) static struct vector cross(struct vector u, struct vector v) {
    return (struct vector){u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
}

__attribute__((noinline)) static struct pair split(uint64_t value, signed char bits) {
    return (struct pair){value >> -bits, (int)value & 0xff};
}

/* It changes its own copy of the argument. */
__attribute__((noinline)) static struct matrix transposed(struct matrix m) {
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < row; column++) {
            uint64_t kept = m.at[row][column];
            m.at[row][column] = m.at[column][row];
            m.at[column][row] = kept;
        }
    return m;
}

SAME_AS_HOST(structs_passed_and_returned) {
    struct vector w = cross((struct vector){a & 255, b & 255, 3}, (struct vector){5, a >> 56, b >> 56});
    struct pair pair = a & 1 ? split(a, -3) : split(b, -9);
    struct matrix m = {{{a, b, 1}, {2, pair.first, 3}, {pair.second, 4, 5}}}, t = transposed(m);
    return fold(fold((int)w.x + 3 * (int)w.y + 7 * (int)w.z, m.at[a % 3][b % 3]), t.at[a % 3][b % 3]);
}

/* C99 gives an inline function's body to the compiler only when it optimises. */
inline uint64_t doubled(uint64_t value) {
    return 2 * value;
}
extern uint64_t doubled(uint64_t value);

__attribute__((optnone, noinline)) static uint64_t never_optimised(uint64_t value) {
    return value * value + 1;
}

__attribute__((weak)) uint64_t replaceable(uint64_t value) {
    return value ^ 0x5555;
}

static uint64_t größe$(uint64_t value) {
    static const int scale[] = {3, 5};
    return value * scale[value & 1];
}

/* These names mean something else in OpenCL or PTX. */
static uint64_t get_global_id(uint64_t value) {
    return value + 9;
}

__attribute__((noinline)) uint64_t barrier(uint64_t value) {
    return value >> 3;
}

SAME_AS_HOST(helpers_of_every_kind) {
    return fold(fold(doubled(a), never_optimised(b)),
                fold(replaceable(a), größe$(b)) + barrier(get_global_id(a)));
}

static void add_on_exit(uint64_t **total) {
    **total += 1000;
}

SAME_AS_HOST(gnu_extensions) {
    uint64_t total = a ?: b;
    for (int i = 0; i < 3; i++) {
        __attribute__((cleanup(add_on_exit))) uint64_t *guard = &total;
        if (b >> i & 1)
            break;
        *guard += ({
            __auto_type low = a & 15;
            low *low;
        });
    }
    return total;
}

KILN_KERNEL void twin_a(int *out) {
    out[kiln_global_id(0)] = kiln_global_id(0) + 7;
}

KILN_KERNEL void twin_b(int *out) {
    out[kiln_global_id(0)] = kiln_global_id(0) + 7;
}

static KILN_KERNEL void calls_twins(int *out) {
    twin_a(out);
    twin_b(out + kiln_global_size(0));
    out[kiln_global_id(0)] *= 2;
}

TEST(twin_kernels) {
    int *out = ARRAY(int, 64);
    LAUNCH(KILN_RANGE(.global = {32}), twin_a, ON_DEVICE(out));
    LAUNCH(KILN_RANGE(.global = {32}), twin_b, ON_DEVICE(out + 32));
    EXPECT_EACH(i, 64, out[i], i % 32 + 7);
}

TEST(kernel_that_calls_kernels) {
    int *out = ARRAY(int, 64);
    LAUNCH(KILN_RANGE(.global = {32}), calls_twins, ON_DEVICE(out));
    EXPECT_EACH(i, 64, out[i], i < 32 ? 2 * (i + 7) : i - 32 + 7);
}

KILN_KERNEL void takes_struct(float *out, struct vector v, bool negate) {
    out[kiln_global_id(0)] = negate ? -v.z : v.x + v.y;
}

KILN_KERNEL void passes_struct(float *out) {
    float i = kiln_global_id(0);
    takes_struct(out, (struct vector){i, 1, 2 * i}, kiln_global_id(0) % 2);
}

TEST(kernel_that_passes_a_struct_to_a_kernel) {
    float *out = ARRAY(float, 32);
    LAUNCH(KILN_RANGE(.global = {32}), passes_struct, ON_DEVICE(out));
    EXPECT_EACH(i, 32, out[i], i % 2 ? -2 * i : i + 1);
}

KILN_KERNEL void dot(int *out) {
    *out = 1;
}

KILN_KERNEL void kernel(int *global) {
    *global = 2;
}

KILN_KERNEL void größe(int *out) {
    *out = 3;
}

TEST(kernel_names_that_other_languages_reserve) {
    int *out = ARRAY(int, 3);
    LAUNCH(KILN_RANGE(.global = {1}), dot, ON_DEVICE(out));
    LAUNCH(KILN_RANGE(.global = {1}), kernel, ON_DEVICE(out + 1));
    LAUNCH(KILN_RANGE(.global = {1}), größe, ON_DEVICE(out + 2));
    EXPECT_EACH(i, 3, out[i], i + 1);
}

/* All who store to one address store the same value, and some addresses get no store. */
KILN_KERNEL void raise_flags(int *flags, const int *values, int n) {
    int i = kiln_global_id(0);
    if (i >= n)
        return;
    for (int k = 0; k < 4; k++)
        if (values[i] == k)
            flags[k] = values[i] + 10;
}

TEST(store_to_one_address_under_a_condition) {
    int *flags = memset(ARRAY(int, 4), 0, 4 * sizeof *flags), *values = ARRAY(int, 99);
    for (int i = 0; i < 99; i++)
        values[i] = i == 37 ? 1 : i % 9 == 4 ? 3 : 50;
    LAUNCH(KILN_RANGE(.global = {99}), raise_flags, ON_DEVICE(flags), ON_DEVICE(values), 99);
    EXPECT_EACH(k, 4, flags[k], k % 2 ? k + 10 : 0);
}
