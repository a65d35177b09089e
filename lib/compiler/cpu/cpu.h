/* The CPU that Kiln is built for. A folder beside this file describes each, and the build takes one.
 * docs/internals/host-pipeline.md says what a new one needs. */
#ifndef KILN_CPU_CPU_H
#define KILN_CPU_CPU_H

#include <stdbool.h>

#include <kiln/abi/host.h>

/* An instruction set for which the host target compiles each kernel. */
struct level {
    const char *name, *title; /* in symbols and options, and in remarks */
    const char *cpu, *features;
    unsigned vector_bytes; /* 0 where kernels stay scalar */
    unsigned registers;    /* vector registers */
    bool mask_registers; /* and with them masked accesses of every size, scatters and unsigned conversions */
    char math_letter;    /* names the instruction set in libmvec's symbols */
    unsigned register_bytes;  /* of those functions and of the next; in a stand-in, less than vector_bytes */
    const char *permute;      /* the intrinsic that rearranges the 4-byte words of a register */
    const char *inexact_math; /* a function that libmvec has exactly enough only at the level below */
    const struct level *stand_in; /* for tests: the next level's vector code in this one's instructions */
};

/* The arrays are for rows of constants to point to. */
struct kiln_cpu {
    const char *name; /* with which its triples start */
    char triple[32], data_layout[128];
    const char *narrow_abi; /* with which the triples end that have 32-bit pointers */

    const char *intrinsics; /* how their names start */
    const char *family,
        *vector_sets; /* what messages call it, and the instruction sets of those intrinsics */

    struct level levels[KILN_HOST_LEVELS]; /* from the baseline up */
    char level_advice[64];                 /* for a bad --arch */
    unsigned common_vector_bytes;          /* of the widest vector that all levels pass to a function alike */
    const char *widest_vector;             /* in bits, for LLVM's prefer-vector-width */
};

extern const struct kiln_cpu kiln_cpu;

#endif
