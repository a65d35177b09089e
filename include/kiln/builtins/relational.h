/* Part of <kiln/builtins.h>: the table of tests, selections and shuffles. */
#ifndef KILN_BUILTINS_RELATIONAL_H
#define KILN_BUILTINS_RELATIONAL_H

/* True is 1 in a scalar, and -1 in a lane, as with the comparison operators. */
#define KILN_TRUTH_ KILN_SIGNED_((kiln_lanes_ == 1 ? sizeof(int) : sizeof(kiln_lane_)))
#define KILN_MAP_TRUTH_(test) KILN_MAP_(KILN_TRUTH_, (test) ? (kiln_lanes_ == 1 ? 1 : -1) : 0)
#define KILN_CLASSIFY_(KIND, name, ...)                               \
    KILN_CALL_(KILN_BIND1_(__VA_ARGS__); KILN_OPERANDS1_(name, KIND); \
               KILN_MAP_TRUTH_(kiln_##name##_(KILN_X_)))
#define KILN_COMPARE_(KIND, name, ...)                                \
    KILN_CALL_(KILN_BIND2_(__VA_ARGS__); KILN_OPERANDS2_(name, KIND); \
               KILN_MAP_TRUTH_(kiln_##name##_(KILN_X_, KILN_Y_)))
#define kiln_isfinite_ __builtin_isfinite
#define kiln_isinf_ __builtin_isinf
#define kiln_isnan_ __builtin_isnan
#define kiln_isnormal_ __builtin_isnormal
#define kiln_signbit_(x) _Generic(x, half: kiln_half_signbit_((half)(x)), default: __builtin_signbit(x))
#define kiln_isequal_(x, y) (x <= y && x >= y)
#define kiln_isnotequal_(x, y) (!kiln_isequal_(x, y))
#define kiln_isgreater_ __builtin_isgreater
#define kiln_isgreaterequal_ __builtin_isgreaterequal
#define kiln_isless_ __builtin_isless
#define kiln_islessequal_ __builtin_islessequal
#define kiln_islessgreater_ __builtin_islessgreater
#define kiln_isordered_ !__builtin_isunordered
#define kiln_isunordered_ __builtin_isunordered

#define KILN_TOP_BIT_(x) ((KILN_SIGNED_(sizeof(x)))(x) < 0)
#define KILN_ANY_OR_ALL_(KIND, name, ...)                                                  \
    KILN_CALL_(KILN_BIND1_(__VA_ARGS__); KILN_OPERANDS1_(name, KIND); int kiln_count_ = 0; \
               KILN_EACH_LANE_(kiln_count_ += KILN_TOP_BIT_(KILN_X_)) kiln_##name##_of_(kiln_count_))
#define kiln_any_of_(count) (count > 0)
#define kiln_all_of_(count) (count == kiln_lanes_)

/* A scalar condition chooses for all lanes at once. */
#define KILN_SELECT_(KIND, name, ...)                                                                     \
    KILN_CALL_(KILN_BIND3_(kiln_pair_, __VA_ARGS__); KILN_OPERANDS2_(name, KIND);                         \
               __auto_type kiln_z_ = KILN_VECTOR_PART_(kiln_c_);                                          \
               _Static_assert(KILN_IS_INTEGER_(KILN_LANE_(kiln_c_)) &&                                    \
                                  (!KILN_IS_VECTOR_(kiln_c_) || KILN_LANES_(kiln_c_) == kiln_lanes_),     \
                              "the condition of select is an integer, with as many lanes as the values"); \
               KILN_MAP_(kiln_lane_, KILN_IF_(KILN_IS_VECTOR_(kiln_c_), KILN_TOP_BIT_(KILN_Z_), kiln_c_)  \
                                         ? KILN_Y_                                                        \
                                         : KILN_X_))

#define KILN_LANE_BITS_(x) __builtin_bit_cast(KILN_UNSIGNED_LANE_, (kiln_lane_)(x))
#define kiln_bitselect_(x, y, mask)                                                                      \
    __builtin_bit_cast(kiln_lane_, (KILN_UNSIGNED_LANE_)((KILN_LANE_BITS_(x) & ~KILN_LANE_BITS_(mask)) | \
                                                         (KILN_LANE_BITS_(y) & KILN_LANE_BITS_(mask))))

/* The result has the length of the mask. */
#define KILN_PICK_LANES_(name, mask, ...)                                                   \
    _Static_assert(kiln_lanes_ > 1 && kiln_lanes_ != 3 && KILN_IS_VECTOR_(mask) &&          \
                       KILN_IS_INTEGER_(KILN_LANE_(mask)),                                  \
                   #name " takes vectors of 2, 4, 8 or 16 lanes, and a vector of indices"); \
    enum { kiln_choices_ = kiln_lanes_ };                                                   \
    KILN_CALL_(enum {kiln_lanes_ = KILN_LANES_(mask)}; KILN_MAP_(kiln_lane_, __VA_ARGS__))
#define KILN_PICK_(vector, mask) vector[mask[kiln_i_] & (kiln_choices_ - 1)]
#define KILN_SHUFFLE_(KIND, name, ...)                                \
    KILN_CALL_(KILN_BIND2_(__VA_ARGS__); KILN_OPERANDS1_(name, KIND); \
               KILN_PICK_LANES_(name, kiln_b_, KILN_PICK_(kiln_x_, kiln_b_)))
#define KILN_SHUFFLE2_(KIND, name, ...)                                                         \
    KILN_CALL_(KILN_BIND3_(kiln_pair_, __VA_ARGS__); KILN_OPERANDS2_(name, KIND);               \
               KILN_PICK_LANES_(name, kiln_c_,                                                  \
                                kiln_c_[kiln_i_] & kiln_choices_ ? KILN_PICK_(kiln_y_, kiln_c_) \
                                                                 : KILN_PICK_(kiln_x_, kiln_c_)))

/* ---- Tests ---- */

/** B isequal(T x, T y): x == y. [exact] */
#define isequal(...) KILN_COMPARE_(TEST, isequal, __VA_ARGS__)
/** B isnotequal(T x, T y): x != y, so true for NaN. [exact] */
#define isnotequal(...) KILN_COMPARE_(TEST, isnotequal, __VA_ARGS__)
/** B isgreater(T x, T y): x > y. [exact] */
#define isgreater(...) KILN_COMPARE_(TEST, isgreater, __VA_ARGS__)
/** B isgreaterequal(T x, T y): x >= y. [exact] */
#define isgreaterequal(...) KILN_COMPARE_(TEST, isgreaterequal, __VA_ARGS__)
/** B isless(T x, T y): x < y. [exact] */
#define isless(...) KILN_COMPARE_(TEST, isless, __VA_ARGS__)
/** B islessequal(T x, T y): x <= y. [exact] */
#define islessequal(...) KILN_COMPARE_(TEST, islessequal, __VA_ARGS__)
/** B islessgreater(T x, T y): x < y or x > y, so false for NaN. [exact] */
#define islessgreater(...) KILN_COMPARE_(TEST, islessgreater, __VA_ARGS__)
/** B isordered(T x, T y): Neither is NaN. [exact] */
#define isordered(...) KILN_COMPARE_(TEST, isordered, __VA_ARGS__)
/** B isunordered(T x, T y): Either is NaN. [exact] */
#define isunordered(...) KILN_COMPARE_(TEST, isunordered, __VA_ARGS__)
/** B isfinite(T x): x is neither infinite nor NaN. [exact] */
#define isfinite(...) KILN_CLASSIFY_(TEST, isfinite, __VA_ARGS__)
/** B isinf(T x): x is infinite. [exact] */
#define isinf(...) KILN_CLASSIFY_(TEST, isinf, __VA_ARGS__)
/** B isnan(T x): x is NaN. [exact] */
#define isnan(...) KILN_CLASSIFY_(TEST, isnan, __VA_ARGS__)
/** B isnormal(T x): x is finite, and neither zero nor subnormal. [exact] */
#define isnormal(...) KILN_CLASSIFY_(TEST, isnormal, __VA_ARGS__)
/** B signbit(T x): The sign bit of x is set. [exact] */
#define signbit(...) KILN_CLASSIFY_(TEST, signbit, __VA_ARGS__)
/** int any(T x): 1 if the top bit of some lane is set. That goes for a scalar too. [exact] */
#define any(...) KILN_ANY_OR_ALL_(INTEGER, any, __VA_ARGS__)
/** int all(T x): 1 if the top bit of every lane is set. That goes for a scalar too. [exact] */
#define all(...) KILN_ANY_OR_ALL_(INTEGER, all, __VA_ARGS__)

/* ---- Selections ---- */

/** T select(T x, T y, B c): y where c is true, else x. A lane is true if its top bit is set. [exact] */
#define select(...) KILN_SELECT_(NUMBER, select, __VA_ARGS__)
/** T bitselect(T x, T y, T mask): The bits of y where mask has a 1, else those of x. [exact] */
#define bitselect(...) KILN_TERNARY_(NUMBER, bitselect, __VA_ARGS__)
/** T shuffle(T x, U mask): Lane i is lane mask[i] of x, modulo its length. It is as long as mask. [exact] */
#define shuffle(...) KILN_SHUFFLE_(NUMBER, shuffle, __VA_ARGS__)
/** T shuffle2(T x, T y, U mask): As shuffle, from the lanes of x followed by those of y. [exact] */
#define shuffle2(...) KILN_SHUFFLE2_(NUMBER, shuffle2, __VA_ARGS__)

#endif
