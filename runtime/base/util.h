/* Arithmetic and copying that the whole runtime uses. */
#ifndef KILN_RUNTIME_UTIL_H
#define KILN_RUNTIME_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MEBIBYTE ((size_t)1 << 20)

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t divide_up(size_t size, size_t divisor) {
    return size / divisor + (size % divisor != 0);
}

static inline size_t round_up(size_t size, size_t multiple) {
    return divide_up(size, multiple) * multiple;
}

/* The place of the highest set bit. The value is not 0. */
static inline unsigned floor_log2(size_t value) {
    return 63 - (unsigned)__builtin_clzl(value);
}

/* Steps to the next box of a range of groups, with x fastest. False after the last. */
static inline bool next_box(uint32_t first[3], const uint32_t groups[3], const size_t box[3]) {
    for (size_t d = 0; d < 3; d++) {
        if (groups[d] - first[d] > box[d]) {
            first[d] += (uint32_t)box[d];
            return true;
        }
        first[d] = 0;
    }
    return false;
}

/* Copies a public struct between its size in this library and its size in the caller's header. */
static inline void copy_sized(void *to, size_t to_size, const void *from, size_t from_size) {
    memset(to, 0, to_size);
    memcpy(to, from, smaller(to_size, from_size));
}

/* Of strings that follow each other, each with its NUL. They need no table of pointers to be relocated. */
static inline const char *nth_string(const char *strings, size_t index) {
    while (index-- > 0)
        strings += strlen(strings) + 1;
    return strings;
}

static inline uint64_t now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

#endif
