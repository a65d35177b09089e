/** @file
 * Atomic operations on plain pointers to global or shared memory, and fences. Part of <kiln/kernel.h>.
 *
 * T is an integer type of 32 or 64 bits; where a row says so, float or double too. The operations are atomic
 * among all work-items of the device, and order no other access. For that, add a fence or use <stdatomic.h>.
 */
#ifndef KILN_ATOMIC_H
#define KILN_ATOMIC_H

/* Calls may nest, and so do the names of their locals. */
#ifdef __clang__
#pragma clang system_header
#endif

/* ---- Atomics ---- */

/** T kiln_atomic_add(T *p, T x): Adds x to *p, and returns the old value. Also for float and double. */
#define kiln_atomic_add(p, x) __atomic_fetch_add(p, x, __ATOMIC_RELAXED)
/** T kiln_atomic_sub(T *p, T x): Subtracts x from *p, and returns the old value. Also for float and double.
 */
#define kiln_atomic_sub(p, x) __atomic_fetch_sub(p, x, __ATOMIC_RELAXED)
/** T kiln_atomic_min(T *p, T x): Lowers *p to x, and returns the old value. Also for float and double. */
#define kiln_atomic_min(p, x) __atomic_fetch_min(p, x, __ATOMIC_RELAXED)
/** T kiln_atomic_max(T *p, T x): Raises *p to x, and returns the old value. Also for float and double. */
#define kiln_atomic_max(p, x) __atomic_fetch_max(p, x, __ATOMIC_RELAXED)
/** T kiln_atomic_and(T *p, T x): Does *p &= x, and returns the old value. */
#define kiln_atomic_and(p, x) __atomic_fetch_and(p, x, __ATOMIC_RELAXED)
/** T kiln_atomic_or(T *p, T x): Does *p |= x, and returns the old value. */
#define kiln_atomic_or(p, x) __atomic_fetch_or(p, x, __ATOMIC_RELAXED)
/** T kiln_atomic_xor(T *p, T x): Does *p ^= x, and returns the old value. */
#define kiln_atomic_xor(p, x) __atomic_fetch_xor(p, x, __ATOMIC_RELAXED)

/** T kiln_atomic_exchange(T *p, T x): Stores x, and returns the old value. Also for float and double. */
#define kiln_atomic_exchange(p, x)                                            \
    (__extension__({                                                          \
        __auto_type kiln_p_ = (p);                                            \
        __typeof__((void)0, *kiln_p_) kiln_new_ = (x), kiln_old_;             \
        __atomic_exchange(kiln_p_, &kiln_new_, &kiln_old_, __ATOMIC_RELAXED); \
        kiln_old_;                                                            \
    }))

/** T kiln_atomic_compare_exchange(T *p, T expected, T x): Stores x if *p has the bits of expected. Returns
 * the old value either way. Also for float and double. */
#define kiln_atomic_compare_exchange(p, expected, x)                                                       \
    (__extension__({                                                                                       \
        __auto_type kiln_p_ = (p);                                                                         \
        __typeof__((void)0, *kiln_p_) kiln_old_ = (expected), kiln_new_ = (x);                             \
        __atomic_compare_exchange(kiln_p_, &kiln_old_, &kiln_new_, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
        kiln_old_;                                                                                         \
    }))

/** T kiln_atomic_load(const T *p): Reads what other work-items may be writing. Also for float and double. */
#define kiln_atomic_load(p)                                   \
    (__extension__({                                          \
        __auto_type kiln_p_ = (p);                            \
        __typeof__((void)0, *kiln_p_) kiln_old_;              \
        __atomic_load(kiln_p_, &kiln_old_, __ATOMIC_RELAXED); \
        kiln_old_;                                            \
    }))

/** void kiln_atomic_store(T *p, T x): Writes what other work-items may be reading. Also for float and double.
 */
#define kiln_atomic_store(p, x)                                \
    (__extension__({                                           \
        __auto_type kiln_p_ = (p);                             \
        __typeof__((void)0, *kiln_p_) kiln_new_ = (x);         \
        __atomic_store(kiln_p_, &kiln_new_, __ATOMIC_RELAXED); \
    }))

/* ---- Fences ---- */

#ifdef __cplusplus
extern "C" {
#endif

/** void kiln_group_fence(void): The group sees this work-item's earlier accesses before its later ones. */
void kiln_group_fence(void) __attribute__((nothrow));

/** void kiln_device_fence(void): The same, for every work-item of the device. */
#define kiln_device_fence() __atomic_thread_fence(__ATOMIC_SEQ_CST)

#ifdef __cplusplus
}
#endif

#endif
