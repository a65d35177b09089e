/* Integer code, above all what the optimiser turns into types and intrinsics that a target may lack. */
// RUN: %compile -O3 && %run-everywhere
// RUN: %compile -O1 -g && %run-again
#include "same_as_host.h"

SAME_AS_HOST(narrow_arithmetic) {
    int8_t c = a;
    uint8_t uc = b;
    int16_t s = b >> 8;
    uint16_t us = a >> 8;
    uint64_t result = fold((int8_t)(c * uc), (uint8_t)(uc + c));
    result = fold(fold(result, (int16_t)(s >> (uc & 15))), (uint16_t)(us << (c & 7)));
    result = fold(fold(result, c / (uc | 1)), s % (us | 1));
    result = fold(fold(result, (uint8_t)(uc / 7) + (int8_t)(c % 3)), (uc + (uint8_t)a + 1) >> 1);
    return fold(result, (c < s) + 2 * (uc < us) + 4 * (c < 0 ? -c : c));
}

SAME_AS_HOST(division) {
    int64_t x = a, y = b;
    int32_t u = a, v = b;
    uint64_t result = fold(fold(a / 10, x / -7), fold(u % 1000, (uint32_t)a / 641));
    result = fold(fold(result, x % 16), u / 8);
    if (y != 0 && y != -1)
        result = fold(fold(result, x / y), fold(x % y, a % b));
    if (v != 0 && v != -1)
        result = fold(fold(result, u / v), fold(u % v, (uint32_t)u / (uint32_t)v));
    return result;
}

SAME_AS_HOST(narrowed_switch) {
    switch (a & 7) {
    case 0:
        return b * 3;
    case 1:
        return b >> 5;
    case 4:
        return b ^ a;
    case 5:
        b += 77;
        break;
    case 7:
        return ~b;
    }
    switch (b >> 40 & 0x1ffff) {
    case 0:
        return a + 1;
    case 0x1ffff:
        return a * a;
    case 0x7fff:
        return a - b;
    default:
        return b;
    }
}

/* Several cases lead straight to one block, whose phi then lists the switch's block more than once. */
SAME_AS_HOST(cases_that_share_a_block) {
    uint64_t result = b;
    switch (a % 251) {
    case 1:
    case 2:
    case 31:
    case 128:
    case 250:
        break;
    case 0:
    case 24:
        result = b / (a | 1);
        break;
    default:
        result = a % (b | 1);
    }
    return result + 1;
}

/* Their closed forms need 33 and 65 bits. */
SAME_AS_HOST(closed_form_loops) {
    uint32_t sum = 0;
    uint64_t cubes = 0;
    for (uint32_t i = 0; i < (a & 63); i++)
        sum += i * i * (uint32_t)b;
    for (uint64_t i = 0; i < (b & 63); i++)
        cubes += i * i * i + i * a;
    return fold(sum, cubes);
}

SAME_AS_HOST(wide_integers) {
    unsigned __int128 product = (unsigned __int128)a * b, joined = (unsigned __int128)a << 64 | b;
    __int128 signed_product = (__int128)(int64_t)a * (int64_t)b;
    uint64_t result = fold(product >> 64, signed_product >> 64);
    result = fold(fold(result, joined >> (b & 127)), (joined << (a & 127)) >> 64);
    result = fold(fold(result, (joined + product) >> 64), (joined - product) >> 64);
    return fold(fold(result, (joined < product) + 2 * (signed_product < 0)), product % (b | 1 | a >> 1));
}

SAME_AS_HOST(rotations_and_funnel_shifts) {
    uint32_t word = a;
    uint16_t half = b;
    uint8_t byte = a >> 8;
    uint64_t result = fold(a << (b & 63) | a >> (-b & 63), word >> (b & 31) | word << (-b & 31));
    result = fold(fold(result, a << 13 | b >> 51), (uint16_t)(half << 3 | half >> 13));
    result = fold(result, __builtin_rotateleft8(byte, b));
    return fold(result, b & 31 ? word << (b & 31) | (uint32_t)(a >> 32) >> (32 - (b & 31)) : word);
}

SAME_AS_HOST(bit_counts_and_swaps) {
    uint64_t result = fold(__builtin_popcountll(a), __builtin_parity(b));
    result = fold(fold(result, a ? __builtin_clzll(a) : 64), (uint32_t)b ? __builtin_ctz(b) : 32);
    result = fold(fold(result, __builtin_ffsll(a)), __builtin_clrsb(b));
    result = fold(fold(result, __builtin_bswap64(a)), __builtin_bswap32(b) + __builtin_bswap16(a));
    result = fold(fold(result, __builtin_bitreverse64(b)), __builtin_bitreverse8(a));
    for (uint16_t rest = a; rest; rest &= rest - 1)
        result++;
    return result;
}

#define FOLD_OVERFLOW(type, operation)                                          \
    do {                                                                        \
        type value;                                                             \
        bool over = __builtin_##operation##_overflow((type)a, (type)b, &value); \
        result = fold(fold(result, over), value);                               \
    } while (0)

SAME_AS_HOST(overflow_checks) {
    uint64_t result = b && a * b / b != a;
    FOLD_OVERFLOW(int8_t, add);
    FOLD_OVERFLOW(uint16_t, mul);
    FOLD_OVERFLOW(int32_t, sub);
    FOLD_OVERFLOW(int32_t, mul);
    FOLD_OVERFLOW(uint32_t, add);
    FOLD_OVERFLOW(int64_t, add);
    FOLD_OVERFLOW(int64_t, mul);
    FOLD_OVERFLOW(uint64_t, sub);
    FOLD_OVERFLOW(uint64_t, mul);
    int32_t mixed;
    return fold(result, __builtin_mul_overflow((int64_t)a, b, &mixed));
}

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : value > high ? high : value;
}

SAME_AS_HOST(saturation) {
    uint32_t x = a, y = b;
    uint64_t result = fold(x + y < x ? UINT32_MAX : x + y, a > b ? a - b : 0);
    result = fold(result, clamp((int16_t)a + (int16_t)b, INT16_MIN, INT16_MAX));
    result = fold(result, clamp((int8_t)a - (int8_t)b, INT8_MIN, INT8_MAX));
    result = fold(result, clamp((int64_t)(int32_t)a + (int32_t)b, INT32_MIN, INT32_MAX));
    return fold(fold(result, clamp((uint8_t)a + (uint8_t)b, 0, UINT8_MAX)), (a > b) - (a < b));
}

typedef int32_t three_ints __attribute__((ext_vector_type(3)));
typedef uint16_t five_shorts __attribute__((ext_vector_type(5)));
typedef uint8_t many_bytes __attribute__((vector_size(32)));

SAME_AS_HOST(vectors_of_odd_length) {
    three_ints three = {(int16_t)a, (int16_t)b, (int8_t)(a >> 20)};
    five_shorts five = {a, b, a >> 16, b >> 16, a >> 32};
    many_bytes many = {a, b, a >> 8, b >> 8};
    three = three * three.zxy + (three > 0);
    five = (five + __builtin_shufflevector(five, five, 4, 0, 1, 2, 3)) >> 1;
    five[b % 5] ^= 0x55;
    many += (uint8_t)(b >> 16);
    many[a % 32] = 1;
    return fold(fold(three[a % 3], five[a % 5]), fold(__builtin_reduce_add(five), many[b % 32] + many[1]));
}

/* The optimiser freezes a value before it branches on it earlier than the source does. */
SAME_AS_HOST(conditions_moved_out_of_loops) {
    uint64_t result = 0;
    int shift = b & 127;
    for (unsigned i = 0; i < a % 9; i++) {
        if (shift < 64 && (a >> shift & 1))
            result = fold(result, a / (i + 1) + a % (i + 1));
        else
            result += i;
    }
    return result;
}

struct fields {
    unsigned a : 1;
    int b : 7;
    uint64_t c : 33;
    bool d : 1;
    int e : 22;
};
struct __attribute__((packed)) packed_fields {
    unsigned a : 3, b : 21;
    int64_t c : 47;
};

SAME_AS_HOST(bit_fields) {
    struct fields f[2] = {{a, b, a >> 3, b & 4, a >> 40}, {0}};
    struct packed_fields p[2] = {{b, a, b >> 9}, {a, b, a >> 17}};
    f[a & 1].c += b;
    f[b & 1].b ^= f[0].e;
    p[a >> 1 & 1].b++;
    uint64_t result = fold(fold(f[0].a + f[0].d, f[a & 1].b), fold(f[b & 1].c, f[0].e));
    return fold(fold(result, p[b & 1].c), p[a & 1].a + p[0].b);
}

SAME_AS_HOST(booleans) {
    bool flags[8], any = false, all = true, odd = false;
    for (int i = 0; i < 8; i++)
        flags[i] = a >> i & 1;
    flags[b % 8] ^= b & 8;
    for (int i = 0; i < 8; i++)
        any |= flags[i], all &= flags[i], odd ^= flags[i];
    return fold(fold(any - all, -(int)odd), (any > odd) + (uint64_t)(4.0f * flags[a % 8]));
}

/* No work-item reaches the traps, but each target must have something to put there. */
SAME_AS_HOST(traps_and_hints) {
    if (a == 0x123456789abc && b == 77)
        __builtin_trap();
    if (__builtin_expect(a == 0xcba987654321, 0))
        __builtin_unreachable();
    __builtin_assume(b != 0x123456789abc);
    __builtin_prefetch(&a);
    return a * 3 + b + __builtin_constant_p(a + b * a);
}
