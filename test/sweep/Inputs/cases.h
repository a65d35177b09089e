/* What the generated code shares with main.c. A case is compiled twice: by kilncc into a kernel, and by plain
 * clang, with REFERENCE defined, into the function that gives the right results. */
#ifndef KILN_TEST_CASES_H
#define KILN_TEST_CASES_H

/* A group fills the host's widest vectors once and leaves a part of one. No array ends at a word's end. */
enum { GROUP = 67, ITEMS = 9 * GROUP, SCRATCH_BYTES = 1024, TABLE_REACH = 1 << 17 };

#ifdef __OPENCL_C_VERSION__
#define DEVICE global
#else
#define DEVICE
#endif

/* The arrays a, b, k and r have an element for each item, and all four are compared afterwards. Each item
 * has SCRATCH_BYTES of the scratch memory. The table may be read up to TABLE_REACH to either side. */
#define MEMORY                                                                                    \
    DEVICE void *as, DEVICE void *bs, DEVICE unsigned *ks, DEVICE void *rs, DEVICE char *scratch, \
        DEVICE const unsigned *table
#define PASS_MEMORY as, bs, ks, rs, scratch, table

#ifndef __OPENCL_C_VERSION__

#include <kiln/runtime.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#ifdef REFERENCE
#define KILN_SHARED static
#define kiln_barrier()
/* ISO C promises no alignment for an array of bytes, but programs from x86 count on it. */
#define ALIGNED_BY_HABIT _Alignas(16)
#else
#include <kiln/kernel.h>
#define ALIGNED_BY_HABIT
#endif

enum kind { UNUSED, UNSIGNED, SIGNED, FLOATING };

/* A type. The lanes of a vector of truth values have no bytes of their own: they are bits. */
struct shape {
    enum kind kind;
    int bits, fraction_bits, lane_bytes, lanes, size;
};

struct sweep_case {
    const char *name;
    struct shape a, b, r;
    bool keeps_nans;                                  /* or else any NaN may stand for any other */
    bool (*is_defined)(const void *x, const void *y); /* for a lane of a and one of b; NULL if always */
    void (*reference)(MEMORY, size_t i);
    kiln_status (*launch)(kiln_stream *stream, MEMORY, unsigned which);
    unsigned which; /* the case's bit in its kernel */
};

/* It ends with an empty one. */
extern const struct sweep_case cases[];

#endif

#endif
