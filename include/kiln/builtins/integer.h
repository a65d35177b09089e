/* Part of <kiln/builtins.h>: the table of integer functions. */
#ifndef KILN_BUILTINS_INTEGER_H
#define KILN_BUILTINS_INTEGER_H

/* These results depend on the width, so add_sat(a_uchar, 1) must not quietly saturate as an int. */
#define KILN_KEEPS_WIDTH_(x) (sizeof(x) >= sizeof(int) || sizeof(x) == sizeof(kiln_lane_) || kiln_lanes_ > 1)
#define KILN_ONE_WIDTH_(name, c)                                                                     \
    _Static_assert(KILN_KEEPS_WIDTH_(kiln_a_) && KILN_KEEPS_WIDTH_(kiln_b_) && KILN_KEEPS_WIDTH_(c), \
                   #name " needs arguments of one width: cast them to the type that is meant")
#define KILN_SIZED_BINARY_(KIND, name, ...)                                                           \
    KILN_CALL_(KILN_BIND2_(__VA_ARGS__); KILN_OPERANDS2_(name, KIND); KILN_ONE_WIDTH_(name, kiln_b_); \
               KILN_MAP_(kiln_lane_, kiln_##name##_(KILN_X_, KILN_Y_)))
#define KILN_SIZED_TERNARY_(KIND, name, ...)                                      \
    KILN_CALL_(KILN_BIND3_(kiln_pair_, __VA_ARGS__); KILN_OPERANDS3_(name, KIND); \
               KILN_ONE_WIDTH_(name, kiln_c_);                                    \
               KILN_MAP_(kiln_lane_, kiln_##name##_(KILN_X_, KILN_Y_, KILN_Z_)))

#define KILN_UNSIGNED_LANE_ KILN_UNSIGNED_(sizeof(kiln_lane_))
#ifdef __OPENCL_C_VERSION__
#define KILN_ABS_LANE_ KILN_UNSIGNED_LANE_
#else
#define KILN_ABS_LANE_ KILN_TYPE_(KILN_IF_(kiln_lanes_ == 1, +kiln_given_lane_, (KILN_UNSIGNED_LANE_)0))
#endif
#define KILN_ABS_(KIND, name, ...)                                                                  \
    KILN_CALL_(KILN_BIND1_(__VA_ARGS__);                                                            \
               _Static_assert(!KILN_IS_REAL_(KILN_LANE_(kiln_a_)), "abs takes integers: use fabs"); \
               KILN_OPERANDS1_(name, NUMBER); KILN_MAP_(KILN_ABS_LANE_, KILN_BITS_OF_(kiln_abs_(KILN_X_))))
#define KILN_TO_UNSIGNED_(KIND, name, ...)                            \
    KILN_CALL_(KILN_BIND2_(__VA_ARGS__); KILN_OPERANDS2_(name, KIND); \
               KILN_MAP_(KILN_UNSIGNED_LANE_, kiln_##name##_(KILN_X_, KILN_Y_)))

/* The first argument alone decides the type; the second is read as unsigned lanes of that width. */
#define KILN_WITH_BITS_(name, lane, ...)                                                               \
    KILN_OPERANDS1_(name, INTEGER);                                                                    \
    _Static_assert(!KILN_IS_VECTOR_(kiln_b_) ||                                                        \
                       (KILN_IS_INTEGER_(KILN_LANE_(kiln_b_)) && KILN_LANES_(kiln_b_) == kiln_lanes_), \
                   #name " needs integer vectors of one length");                                      \
    KILN_MAP_(lane, __VA_ARGS__)
#define KILN_B_ \
    KILN_BITS_OF_(KILN_IF_(KILN_IS_VECTOR_(kiln_b_), KILN_VECTOR_PART_(kiln_b_)[kiln_i_], kiln_b_))

#define KILN_ROTATE_(KIND, name, ...) \
    KILN_CALL_(KILN_BIND2_(__VA_ARGS__); KILN_WITH_BITS_(name, kiln_lane_, kiln_rotate_(KILN_X_, KILN_B_)))

#define KILN_DOUBLE_WIDTH_                                                                    \
    KILN_TYPE_(KILN_IF_(KILN_IS_SIGNED_(kiln_lane_), (KILN_SIGNED_(2 * sizeof(kiln_lane_)))0, \
                        (KILN_UNSIGNED_(2 * sizeof(kiln_lane_)))0))
#define KILN_UPSAMPLE_(KIND, name, ...)                                                                  \
    KILN_CALL_(KILN_BIND2_(__VA_ARGS__);                                                                 \
               _Static_assert(sizeof(KILN_LANE_(kiln_a_)) < 8, "upsample takes lanes of up to 32 bits"); \
               KILN_WITH_BITS_(name, KILN_DOUBLE_WIDTH_, (ulong)KILN_X_ << KILN_WIDTH_ | KILN_B_))

/* ---- Integer functions ---- */

/** U abs(T x): The absolute value. In C, that of a signed scalar stays signed. [exact] */
#define abs(...) KILN_ABS_(INTEGER, abs, __VA_ARGS__)
/** U abs_diff(T x, T y): The distance between x and y, without overflow. [exact] */
#define abs_diff(...) KILN_TO_UNSIGNED_(INTEGER, abs_diff, __VA_ARGS__)
/** T add_sat(T x, T y): x + y, kept within the range of T. [exact] */
#define add_sat(...) KILN_SIZED_BINARY_(INTEGER, add_sat, __VA_ARGS__)
/** T sub_sat(T x, T y): x - y, kept within the range of T. [exact] */
#define sub_sat(...) KILN_SIZED_BINARY_(INTEGER, sub_sat, __VA_ARGS__)
/** T mad_sat(T x, T y, T z): x y + z, kept within the range of T. [exact] */
#define mad_sat(...) KILN_SIZED_TERNARY_(INTEGER, mad_sat, __VA_ARGS__)
/** T hadd(T x, T y): (x + y) >> 1, without overflow. [exact] */
#define hadd(...) KILN_BINARY_(INTEGER, hadd, __VA_ARGS__)
/** T rhadd(T x, T y): (x + y + 1) >> 1, without overflow. [exact] */
#define rhadd(...) KILN_BINARY_(INTEGER, rhadd, __VA_ARGS__)
/** T mul_hi(T x, T y): The upper half of the full product. [exact] */
#define mul_hi(...) KILN_SIZED_BINARY_(INTEGER, mul_hi, __VA_ARGS__)
/** T mad_hi(T x, T y, T z): mul_hi(x, y) + z, wrapping. [exact] */
#define mad_hi(...) KILN_SIZED_TERNARY_(INTEGER, mad_hi, __VA_ARGS__)
/** T mul24(T x, T y): x y, wrapping. OpenCL defines it for 24-bit values only. [exact] */
#define mul24(...) KILN_BINARY_(INTEGER, mul24, __VA_ARGS__)
/** T mad24(T x, T y, T z): mul24(x, y) + z, wrapping. [exact] */
#define mad24(...) KILN_TERNARY_(INTEGER, mad24, __VA_ARGS__)
/** T clz(T x): The number of leading zero bits; the width for 0. [exact] */
#define clz(...) KILN_UNARY_(INTEGER, clz, __VA_ARGS__)
/** T ctz(T x): The number of trailing zero bits; the width for 0. [exact] */
#define ctz(...) KILN_UNARY_(INTEGER, ctz, __VA_ARGS__)
/** T popcount(T x): The number of set bits. [exact] */
#define popcount(...) KILN_UNARY_(INTEGER, popcount, __VA_ARGS__)
/** T rotate(T x, T count): Rotates the bits of x to the left, by count modulo the width. [exact] */
#define rotate(...) KILN_ROTATE_(INTEGER, rotate, __VA_ARGS__)
/** W upsample(T high, U low): Joins two halves into a lane of twice the width. [exact] */
#define upsample(...) KILN_UPSAMPLE_(INTEGER, upsample, __VA_ARGS__)

#endif
