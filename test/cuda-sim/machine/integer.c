/* Instructions on integers, bits and predicates. */
#include "warp.h"

static uint64_t low_bits(unsigned count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static uint64_t high_product(uint64_t a, uint64_t b, enum type type) {
    if (is_signed(type))
        return (__int128)(int64_t)a * (int64_t)b >> type_bits[type];
    return (unsigned __int128)a * b >> type_bits[type];
}

/* A GPU does not trap on a zero divisor; the result is unspecified. */
static uint64_t quotient(uint64_t a, uint64_t b, enum type type) {
    if (b == 0)
        return UINT64_MAX;
    if (!is_signed(type))
        return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t shift_right(uint64_t a, uint32_t count, enum type type) {
    if (is_signed(type))
        return (int64_t)a >> (count < 64 ? count : 63);
    return count < 64 ? a >> count : 0;
}

static uint64_t funnel(uint64_t low, uint64_t high, unsigned right) {
    return (high << 32 | low) >> right;
}

static unsigned at_most_32(uint64_t count) {
    return count < 32 ? count : 32;
}

static unsigned significant_bits(uint64_t a) {
    return a ? 64 - __builtin_clzll(a) : 0;
}

/* The position of the highest bit that is not a copy of the sign, or -1. */
static int find_bit(uint64_t a, enum type type) {
    return (int)significant_bits(is_less(a, 0, type) ? ~a : a) - 1;
}

static uint64_t reverse_bits(uint64_t a, unsigned bits) {
    uint64_t reversed = 0;
    for (unsigned i = 0; i < bits; i++)
        reversed = reversed << 1 | (a >> i & 1);
    return reversed;
}

static uint64_t extract_field(uint64_t a, uint8_t start, uint8_t length, enum type type) {
    uint64_t field = shift_right(a, start, type) & low_bits(length);
    bool negative = is_signed(type) && length && length < 64 && field >> (length - 1);
    return negative ? field | ~low_bits(length) : field;
}

static uint64_t insert_field(uint64_t field, uint64_t into, uint8_t start, uint8_t length) {
    if (start >= 64)
        return into;
    uint64_t mask = low_bits(length) << start;
    return (into & ~mask) | (field << start & mask);
}

static uint64_t permute_bytes(uint64_t bytes, uint64_t selectors) {
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
        uint8_t byte = bytes >> (selectors & 7) * 8;
        result |= (uint64_t)(selectors & 8 ? byte >> 7 ? 0xff : 0 : byte) << i * 8;
    }
    return result;
}

static uint64_t truth_table(uint64_t a, uint64_t b, uint64_t c, uint64_t table) {
    uint64_t result = 0;
    for (unsigned i = 0; i < 8; i++)
        if (table >> i & 1)
            result |= (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c);
    return result;
}

static uint64_t product_24(uint64_t a, uint64_t b, enum type type) {
    return extract_field(a, 0, 24, type) * extract_field(b, 0, 24, type);
}

/* Of the four bytes of each source. The two may differ in sign. */
static uint64_t dot_product(uint64_t a, uint64_t b, const struct instruction *in) {
    uint64_t sum = 0;
    for (unsigned start = 0; start < 32; start += 8)
        sum += extract_field(a, start, 8, in->type) * extract_field(b, start, 8, in->source_type);
    return sum;
}

static uint64_t add_with_carry(struct warp *warp, unsigned lane, const struct instruction *in, uint64_t a,
                               uint64_t b, bool carry) {
    unsigned bits = type_bits[in->type];
    unsigned __int128 sum = (unsigned __int128)(a & low_bits(bits)) + (b & low_bits(bits)) + carry;
    warp->carry = (warp->carry & ~(1u << lane)) | (uint32_t)(sum >> bits) << lane;
    return sum;
}

/* For subtraction the flag holds the borrow. */
static uint64_t subtract_with_borrow(struct warp *warp, unsigned lane, const struct instruction *in,
                                     uint64_t a, uint64_t b, bool borrow) {
    uint64_t difference = add_with_carry(warp, lane, in, a, ~b, !borrow);
    warp->carry ^= 1u << lane;
    return difference;
}

/* In the table, a to d are the source operands extended from the instruction's type. RAW is for an operand
 * that has another type. */
#define RAW(index) operand(warp, in, index)[lane]
#define CARRY (warp->carry >> lane & 1)
#define ADD_CC(x, y, carry) add_with_carry(warp, lane, in, x, y, carry)
enum { WHOLE = BITS | INTEGERS, LOGIC = BITS | ONLY(PRED) };

#define OPERATIONS(X)                                                                         \
    X(mov, "mov", "rr", ANY_TYPE, a)                                                          \
    X(selp, "selp", "rrrr", ANY_TYPE, c & 1 ? a : b)                                          \
    X(add, "add", "rrr", INTEGERS, a + b)                                                     \
    X(sub, "sub", "rrr", INTEGERS, a - b)                                                     \
    X(mul_lo, "mul.lo", "rrr", INTEGERS, (a * b))                                             \
    X(mul_hi, "mul.hi", "rrr", INTEGERS, high_product(a, b, type))                            \
    X(mul_wide, "mul.wide", "rrr", INTEGERS, (a * b))                                         \
    X(mad_lo, "mad.lo", "rrrr", INTEGERS, (a * b) + c)                                        \
    X(mad_hi, "mad.hi", "rrrr", INTEGERS, high_product(a, b, type) + c)                       \
    X(mad_wide, "mad.wide", "rrrr", INTEGERS, (a * b) + RAW(3))                               \
    X(mul24_lo, "mul24.lo", "rrr", INTEGERS, product_24(a, b, type))                          \
    X(mad24_lo, "mad24.lo", "rrrr", INTEGERS, product_24(a, b, type) + c)                     \
    X(dp4a, "dp4a", "rrrr", INTEGERS, dot_product(a, b, in) + c)                              \
    X(div, "div", "rrr", INTEGERS, quotient(a, b, type))                                      \
    X(rem, "rem", "rrr", INTEGERS, a - quotient(a, b, type) * b)                              \
    X(sad, "sad", "rrrr", INTEGERS, c + (is_less(a, b, type) ? b - a : a - b))                \
    X(abs, "abs", "rr", SIGNED, (int64_t)a < 0 ? -a : a)                                      \
    X(neg, "neg", "rr", SIGNED, -a)                                                           \
    X(min, "min", "rrr", INTEGERS, is_less(a, b, type) ? a : b)                               \
    X(max, "max", "rrr", INTEGERS, is_less(a, b, type) ? b : a)                               \
    X(add_cc, "add.cc", "rrr", INTEGERS, ADD_CC(a, b, 0))                                     \
    X(addc, "addc", "rrr", INTEGERS, a + b + CARRY)                                           \
    X(addc_cc, "addc.cc", "rrr", INTEGERS, ADD_CC(a, b, CARRY))                               \
    X(sub_cc, "sub.cc", "rrr", INTEGERS, subtract_with_borrow(warp, lane, in, a, b, 0))       \
    X(subc, "subc", "rrr", INTEGERS, a - b - CARRY)                                           \
    X(subc_cc, "subc.cc", "rrr", INTEGERS, subtract_with_borrow(warp, lane, in, a, b, CARRY)) \
    X(mad_lo_cc, "mad.lo.cc", "rrrr", INTEGERS, ADD_CC((a * b), c, 0))                        \
    X(mad_hi_cc, "mad.hi.cc", "rrrr", INTEGERS, ADD_CC(high_product(a, b, type), c, 0))       \
    X(madc_lo, "madc.lo", "rrrr", INTEGERS, (a * b) + c + CARRY)                              \
    X(madc_hi, "madc.hi", "rrrr", INTEGERS, high_product(a, b, type) + c + CARRY)             \
    X(madc_lo_cc, "madc.lo.cc", "rrrr", INTEGERS, ADD_CC((a * b), c, CARRY))                  \
    X(madc_hi_cc, "madc.hi.cc", "rrrr", INTEGERS, ADD_CC(high_product(a, b, type), c, CARRY)) \
    X(and, "and", "rrr", LOGIC, (a & b))                                                      \
    X(or, "or", "rrr", LOGIC, a | b)                                                          \
    X(xor, "xor", "rrr", LOGIC, a ^ b)                                                        \
    X(not, "not", "rr", LOGIC, ~a)                                                            \
    X(lop3, "lop3", "rrrrr", ONLY(B32), truth_table(a, b, c, d))                              \
    X(shl, "shl", "rrr", BITS, (uint32_t)RAW(2) < 64 ? a << (uint32_t)RAW(2) : 0)             \
    X(shr, "shr", "rrr", WHOLE, shift_right(a, RAW(2), type))                                 \
    X(shf_l_wrap, "shf.l.wrap", "rrrr", ONLY(B32), funnel(a, b, 32 - (c & 31)))               \
    X(shf_r_wrap, "shf.r.wrap", "rrrr", ONLY(B32), funnel(a, b, c & 31))                      \
    X(shf_l_clamp, "shf.l.clamp", "rrrr", ONLY(B32), funnel(a, b, 32 - at_most_32(c)))        \
    X(shf_r_clamp, "shf.r.clamp", "rrrr", ONLY(B32), funnel(a, b, at_most_32(c)))             \
    X(popc, "popc", "rr", BITS, __builtin_popcountll(a))                                      \
    X(clz, "clz", "rr", BITS, type_bits[type] - significant_bits(a))                          \
    X(brev, "brev", "rr", BITS, reverse_bits(a, type_bits[type]))                             \
    X(bfind, "bfind", "rr", INTEGERS, find_bit(a, type))                                      \
    X(bfind_shift, "bfind.shiftamt", "rr", INTEGERS,                                          \
      find_bit(a, type) < 0 ? UINT64_MAX : type_bits[type] - 1 - find_bit(a, type))           \
    X(bfe, "bfe", "rrrr", INTEGERS, extract_field(a, b, c, type))                             \
    X(bfi, "bfi", "rrrrr", BITS, insert_field(a, b, c, d))                                    \
    X(prmt, "prmt", "rrrr", ONLY(B32), permute_bytes(b << 32 | a, c))                         \
    X(setp_eq, "setp.eq", "rrr", WHOLE, a == b)                                               \
    X(setp_ne, "setp.ne", "rrr", WHOLE, a != b)                                               \
    X(setp_lt, "setp.lt", "rrr", INTEGERS, is_less(a, b, type))                               \
    X(setp_le, "setp.le", "rrr", INTEGERS, !is_less(b, a, type))                              \
    X(setp_gt, "setp.gt", "rrr", INTEGERS, is_less(b, a, type))                               \
    X(setp_ge, "setp.ge", "rrr", INTEGERS, !is_less(a, b, type))                              \
    X(setp_lo, "setp.lo", "rrr", UNSIGNED, a < b)                                             \
    X(setp_ls, "setp.ls", "rrr", UNSIGNED, a <= b)                                            \
    X(setp_hi, "setp.hi", "rrr", UNSIGNED, a > b)                                             \
    X(setp_hs, "setp.hs", "rrr", UNSIGNED, a >= b)

/* Extends with a mask and a sign bit, which keeps the type out of the loop. */
#define SOURCE(index) (((sources[index][lane] & mask) ^ sign) - sign)
#define AS_HANDLER(tag, name, shape, types, value)                                                     \
    static void run_##tag(struct warp *warp, const struct instruction *in, uint32_t lanes) {           \
        enum type type = in->type;                                                                     \
        uint64_t mask = low_bits(type_bits[type]), sign = is_signed(type) ? mask / 2 + 1 : 0;          \
        uint64_t *result = operand(warp, in, 0);                                                       \
        const uint64_t *sources[] = {operand(warp, in, 1), operand(warp, in, 2), operand(warp, in, 3), \
                                     operand(warp, in, 4)};                                            \
        each_lane(lane, lanes) {                                                                       \
            uint64_t a = SOURCE(0), b = SOURCE(1), c = SOURCE(2), d = SOURCE(3);                       \
            (void)b, (void)c, (void)d;                                                                 \
            result[lane] = value;                                                                      \
        }                                                                                              \
    }
OPERATIONS(AS_HANDLER)

static void pack(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    unsigned bits = type_bits[in->type] / in->width;
    each_lane(lane, lanes) {
        uint64_t whole = 0;
        for (unsigned i = 0; i < in->width; i++)
            whole |= (RAW(1 + i) & low_bits(bits)) << i * bits;
        RAW(0) = whole;
    }
}

static void unpack(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    unsigned bits = type_bits[in->type] / in->width;
    each_lane(lane, lanes) {
        uint64_t whole = RAW(in->width);
        for (unsigned i = 0; i < in->width; i++)
            RAW(i) = whole >> i * bits;
    }
}

#define AS_ROW(tag, name, shape, types, value) {name, shape, types, 0, run_##tag, false},
const struct opcode integer_opcodes[] = {
    {"mov", "rv", BITS, 0, pack, false},
    {"mov", "vr", BITS, 0, unpack, false},
    OPERATIONS(AS_ROW){0},
};
