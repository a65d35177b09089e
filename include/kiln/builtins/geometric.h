/* Part of <kiln/builtins.h>: the table of geometric functions. */
#ifndef KILN_BUILTINS_GEOMETRIC_H
#define KILN_BUILTINS_GEOMETRIC_H

/* Copies the lanes into an array of the type in which they are computed. */
#define KILN_ARRAY_(name, ...)       \
    KILN_WORKING_ name[kiln_lanes_]; \
    KILN_EACH_LANE_(name[kiln_i_] = (KILN_WORKING_)__VA_ARGS__)

#define KILN_DOT_(KIND, name, ...)                                                                   \
    KILN_CALL_(KILN_BIND2_(__VA_ARGS__); KILN_OPERANDS2_(name, KIND); KILN_ARRAY_(kiln_p_, KILN_X_); \
               KILN_ARRAY_(kiln_q_, KILN_Y_); (kiln_lane_)kiln_dot_(kiln_p_, kiln_q_, kiln_lanes_))
#define KILN_LENGTH_(KIND, name, ...)                                                                \
    KILN_CALL_(KILN_BIND1_(__VA_ARGS__); KILN_OPERANDS1_(name, KIND); KILN_ARRAY_(kiln_p_, KILN_X_); \
               (kiln_lane_)kiln_##name##_(kiln_p_, kiln_lanes_))
#define KILN_DISTANCE_(KIND, name, ...)                                \
    KILN_CALL_(KILN_BIND2_(__VA_ARGS__); KILN_OPERANDS2_(name, KIND);  \
               KILN_ARRAY_(kiln_p_, KILN_X_ - (KILN_WORKING_)KILN_Y_); \
               (kiln_lane_)kiln_##name##_(kiln_p_, kiln_lanes_))
#define kiln_distance_ kiln_length_
#define kiln_fast_distance_ kiln_fast_length_
#define KILN_NORMALIZE_(KIND, name, ...)                                                             \
    KILN_CALL_(KILN_BIND1_(__VA_ARGS__); KILN_OPERANDS1_(name, KIND); KILN_ARRAY_(kiln_p_, KILN_X_); \
               kiln_##name##_(kiln_p_, kiln_lanes_); KILN_MAP_(kiln_lane_, kiln_p_[kiln_i_]))

#define KILN_CROSS_TERM_(i, j) ((KILN_WORKING_)kiln_x_[(kiln_i_ + i) % 3] * kiln_y_[(kiln_i_ + j) % 3])
#define KILN_CROSS_(KIND, name, ...)                                                                        \
    KILN_CALL_(KILN_BIND2_(__VA_ARGS__); KILN_OPERANDS2_(name, KIND);                                       \
               _Static_assert(kiln_lanes_ == 3 || kiln_lanes_ == 4, "cross takes vectors of 3 or 4 lanes"); \
               KILN_MAP_(kiln_lane_, kiln_i_ == 3 ? 0 : KILN_CROSS_TERM_(1, 2) - KILN_CROSS_TERM_(2, 1)))

/* ---- Geometric functions ---- */

/** S dot(T x, T y): The sum of the lanes' products. [2N ulp of terms] */
#define dot(...) KILN_DOT_(FLOAT, dot, __VA_ARGS__)
/** T cross(T x, T y): The cross product, of 3 or 4 lanes. A fourth lane gives 0. [3 ulp of terms] */
#define cross(...) KILN_CROSS_(FLOAT, cross, __VA_ARGS__)
/** S length(T x): sqrt(dot(x, x)), without overflow or underflow on the way. [3+N ulp] */
#define length(...) KILN_LENGTH_(FLOAT, length, __VA_ARGS__)
/** S distance(T x, T y): length(x - y). [3+N ulp] */
#define distance(...) KILN_DISTANCE_(FLOAT, distance, __VA_ARGS__)
/** T normalize(T x): x / length(x). A zero vector stays as it is. [3+N ulp] */
#define normalize(...) KILN_NORMALIZE_(FLOAT, normalize, __VA_ARGS__)
/** S fast_length(T x): length(x), if dot(x, x) neither overflows nor underflows. [3+N ulp] */
#define fast_length(...) KILN_LENGTH_(FLOAT, fast_length, __VA_ARGS__)
/** S fast_distance(T x, T y): fast_length(x - y). [3+N ulp] */
#define fast_distance(...) KILN_DISTANCE_(FLOAT, fast_distance, __VA_ARGS__)
/** T fast_normalize(T x): normalize(x), if dot(x, x) neither overflows nor underflows. [3+N ulp] */
#define fast_normalize(...) KILN_NORMALIZE_(FLOAT, fast_normalize, __VA_ARGS__)

#endif
