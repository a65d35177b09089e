/** @file
 * Operations that the work-items of a sub-group or a group do together. Part of <kiln/kernel.h>.
 *
 * Every member of a sub-group, or every work-item of a group that has not returned, must reach the same call.
 * T is int, long, their unsigned types, float or double. Work-items count with x fastest, and values are
 * combined in a fixed order, so a result is the same from run to run.
 */
#ifndef KILN_COLLECTIVE_H
#define KILN_COLLECTIVE_H

/** @cond */
/* Stored objects pass these numbers to the functions below. */
enum { KILN_ADD_, KILN_MIN_, KILN_MAX_ };
enum { KILN_REDUCE_, KILN_INCLUSIVE_, KILN_EXCLUSIVE_ };
enum { KILN_FROM_LANE_, KILN_FROM_XOR_, KILN_FROM_BELOW_, KILN_FROM_ABOVE_ };

/* Each type, after the suffix of its symbols. */
#define KILN_COLLECTIVE_TYPES_(X) \
    X(i32, int) X(u32, unsigned) X(i64, long) X(u64, unsigned long) X(f32, float) X(f64, double)

/* What an exclusive scan of x's type gives to its first member. */
#define KILN_GREATEST_(x)    \
    _Generic(x,              \
        int: __INT_MAX__,    \
        unsigned: ~0u,       \
        long: __LONG_MAX__,  \
        unsigned long: ~0UL, \
        default: __builtin_inff())
#define KILN_LEAST_(x)       \
    _Generic(x,              \
        int: ~__INT_MAX__,   \
        unsigned: 0,         \
        long: ~__LONG_MAX__, \
        unsigned long: 0,    \
        default: -__builtin_inff())
#define KILN_NEUTRAL_(x, op) (op == KILN_ADD_ ? 0 : op == KILN_MIN_ ? KILN_GREATEST_(x) : KILN_LEAST_(x))
/** @endcond */

/* Only clang builds kernels. */
#if defined(__clang__) && !defined(__cplusplus)

/** @cond */
#define KILN_TOGETHER_ __attribute__((convergent, nothrow))
#define KILN_SYMBOL_(name) __asm__(#name) __attribute__((overloadable)) KILN_TOGETHER_
#define KILN_AS_COLLECTIVES_(suffix, T)                                                         \
    T kiln_subgroup_move_(T x, int from, unsigned n) KILN_SYMBOL_(kiln_subgroup_move_##suffix); \
    T kiln_subgroup_fold_(T x, int kind, int op) KILN_SYMBOL_(kiln_subgroup_fold_##suffix);     \
    T kiln_group_move_(T x, unsigned item) KILN_SYMBOL_(kiln_group_move_##suffix);              \
    T kiln_group_fold_(T x, int kind, int op) KILN_SYMBOL_(kiln_group_fold_##suffix);
KILN_COLLECTIVE_TYPES_(KILN_AS_COLLECTIVES_)
KILN_AS_COLLECTIVES_(i64, long long)
KILN_AS_COLLECTIVES_(u64, unsigned long long)
/** @endcond */

/* ---- Sub-groups ---- */

/** unsigned kiln_subgroup_max_size(void): The size of a full sub-group: 32 on CUDA, and 1 elsewhere. */
unsigned kiln_subgroup_max_size(void) __attribute__((const, nothrow));
/** unsigned kiln_subgroup_size(void): The size of this sub-group. Only a group's last one may not be full. */
unsigned kiln_subgroup_size(void) __attribute__((const, nothrow));
/** unsigned kiln_subgroup_lane(void): This work-item's position in its sub-group. */
unsigned kiln_subgroup_lane(void) __attribute__((const, nothrow));
/** unsigned kiln_subgroup_id(void): This sub-group's position in its group. */
unsigned kiln_subgroup_id(void) __attribute__((const, nothrow));
/** unsigned kiln_subgroup_count(void): The number of sub-groups in a group. */
unsigned kiln_subgroup_count(void) __attribute__((const, nothrow));

/** void kiln_subgroup_barrier(void): As kiln_barrier(), for the sub-group alone. */
void kiln_subgroup_barrier(void) KILN_TOGETHER_;
/** unsigned long kiln_subgroup_ballot(bool c): Has bit i set if c is true in lane i. */
unsigned long kiln_subgroup_ballot(_Bool c) KILN_TOGETHER_;
/** bool kiln_subgroup_any(bool c): Whether c is true in some lane. */
#define kiln_subgroup_any(c) (kiln_subgroup_ballot(c) != 0)
/** bool kiln_subgroup_all(bool c): Whether c is true in every lane. */
#define kiln_subgroup_all(c) (kiln_subgroup_ballot(!(c)) == 0)

/** T kiln_subgroup_shuffle(T x, unsigned lane): The x of that lane. If there is none, the caller's own. */
#define kiln_subgroup_shuffle(x, lane) kiln_subgroup_move_(x, KILN_FROM_LANE_, lane)
/** T kiln_subgroup_broadcast(T x, unsigned lane): A shuffle in which every lane names the same one. */
#define kiln_subgroup_broadcast(x, lane) kiln_subgroup_move_(x, KILN_FROM_LANE_, lane)
/** T kiln_subgroup_shuffle_xor(T x, unsigned mask): A shuffle from the caller's lane ^ mask. */
#define kiln_subgroup_shuffle_xor(x, mask) kiln_subgroup_move_(x, KILN_FROM_XOR_, mask)
/** T kiln_subgroup_shuffle_up(T x, unsigned n): A shuffle from the lane n below the caller's. */
#define kiln_subgroup_shuffle_up(x, n) kiln_subgroup_move_(x, KILN_FROM_BELOW_, n)
/** T kiln_subgroup_shuffle_down(T x, unsigned n): A shuffle from the lane n above the caller's. */
#define kiln_subgroup_shuffle_down(x, n) kiln_subgroup_move_(x, KILN_FROM_ABOVE_, n)

/** T kiln_subgroup_reduce_add(T x): The sum of x over all lanes. */
#define kiln_subgroup_reduce_add(x) kiln_subgroup_fold_(x, KILN_REDUCE_, KILN_ADD_)
/** T kiln_subgroup_reduce_min(T x): The least of x over all lanes. */
#define kiln_subgroup_reduce_min(x) kiln_subgroup_fold_(x, KILN_REDUCE_, KILN_MIN_)
/** T kiln_subgroup_reduce_max(T x): The greatest of x over all lanes. */
#define kiln_subgroup_reduce_max(x) kiln_subgroup_fold_(x, KILN_REDUCE_, KILN_MAX_)
/** T kiln_subgroup_scan_inclusive_add(T x): The sum of x over this lane and those before it. */
#define kiln_subgroup_scan_inclusive_add(x) kiln_subgroup_fold_(x, KILN_INCLUSIVE_, KILN_ADD_)
/** T kiln_subgroup_scan_inclusive_min(T x): The least of x over this lane and those before it. */
#define kiln_subgroup_scan_inclusive_min(x) kiln_subgroup_fold_(x, KILN_INCLUSIVE_, KILN_MIN_)
/** T kiln_subgroup_scan_inclusive_max(T x): The greatest of x over this lane and those before it. */
#define kiln_subgroup_scan_inclusive_max(x) kiln_subgroup_fold_(x, KILN_INCLUSIVE_, KILN_MAX_)
/** T kiln_subgroup_scan_exclusive_add(T x): The sum of x over the lanes before this one, or 0. */
#define kiln_subgroup_scan_exclusive_add(x) kiln_subgroup_fold_(x, KILN_EXCLUSIVE_, KILN_ADD_)
/** T kiln_subgroup_scan_exclusive_min(T x): The least of x over the lanes before this one, or T's maximum. */
#define kiln_subgroup_scan_exclusive_min(x) kiln_subgroup_fold_(x, KILN_EXCLUSIVE_, KILN_MIN_)
/** T kiln_subgroup_scan_exclusive_max(T x): The greatest of x over the lanes before this one, or T's minimum.
 */
#define kiln_subgroup_scan_exclusive_max(x) kiln_subgroup_fold_(x, KILN_EXCLUSIVE_, KILN_MAX_)

/* ---- Groups ---- */

/** T kiln_group_broadcast(T x, unsigned item): The x of that work-item. All must name the same one, which
 * must exist. */
#define kiln_group_broadcast(x, item) kiln_group_move_(x, item)
/** bool kiln_group_any(bool c): Whether c is true in some work-item. */
#define kiln_group_any(c) (kiln_group_reduce_max((c) ? 1 : 0) != 0)
/** bool kiln_group_all(bool c): Whether c is true in every work-item. */
#define kiln_group_all(c) (kiln_group_reduce_min((c) ? 1 : 0) != 0)

/** T kiln_group_reduce_add(T x): The sum of x over all items. */
#define kiln_group_reduce_add(x) kiln_group_fold_(x, KILN_REDUCE_, KILN_ADD_)
/** T kiln_group_reduce_min(T x): The least of x over all items. */
#define kiln_group_reduce_min(x) kiln_group_fold_(x, KILN_REDUCE_, KILN_MIN_)
/** T kiln_group_reduce_max(T x): The greatest of x over all items. */
#define kiln_group_reduce_max(x) kiln_group_fold_(x, KILN_REDUCE_, KILN_MAX_)
/** T kiln_group_scan_inclusive_add(T x): The sum of x over this item and those before it. */
#define kiln_group_scan_inclusive_add(x) kiln_group_fold_(x, KILN_INCLUSIVE_, KILN_ADD_)
/** T kiln_group_scan_inclusive_min(T x): The least of x over this item and those before it. */
#define kiln_group_scan_inclusive_min(x) kiln_group_fold_(x, KILN_INCLUSIVE_, KILN_MIN_)
/** T kiln_group_scan_inclusive_max(T x): The greatest of x over this item and those before it. */
#define kiln_group_scan_inclusive_max(x) kiln_group_fold_(x, KILN_INCLUSIVE_, KILN_MAX_)
/** T kiln_group_scan_exclusive_add(T x): The sum of x over the items before this one, or 0. */
#define kiln_group_scan_exclusive_add(x) kiln_group_fold_(x, KILN_EXCLUSIVE_, KILN_ADD_)
/** T kiln_group_scan_exclusive_min(T x): The least of x over the items before this one, or T's maximum. */
#define kiln_group_scan_exclusive_min(x) kiln_group_fold_(x, KILN_EXCLUSIVE_, KILN_MIN_)
/** T kiln_group_scan_exclusive_max(T x): The greatest of x over the items before this one, or T's minimum. */
#define kiln_group_scan_exclusive_max(x) kiln_group_fold_(x, KILN_EXCLUSIVE_, KILN_MAX_)

#endif

#endif
