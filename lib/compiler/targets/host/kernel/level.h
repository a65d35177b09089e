/* The instruction sets for which each kernel is compiled. */
#ifndef KILN_TARGETS_HOST_KERNEL_LEVEL_H
#define KILN_TARGETS_HOST_KERNEL_LEVEL_H

#include "ir/ir.h"
#include <kiln/abi/host.h>

struct level {
    const char *name, *title; /* in symbols and options, and in remarks */
    const char *cpu, *features;
    unsigned vector_bytes;   /* 0 where kernels stay scalar */
    unsigned registers;      /* vector registers */
    bool mask_registers;     /* and with them masked accesses of every size, and scatters */
    char math_letter;        /* names the instruction set in libmvec's symbols */
    unsigned register_bytes; /* of those functions and of the next; in tests, less than vector_bytes */
    const char *permute;     /* the intrinsic that rearranges the 4-byte words of a register */
};

/* For tests, KILN_TEST_SHAPES=avx512 gives AVX2's entries the vector code of AVX-512. */
/* Then code is vectorised as widely as it can be, even where that is slower. */
bool kiln_host_is_under_test(void);
const struct level *kiln_host_level(enum kiln_host_level level);
/* The level of that name, or KILN_HOST_LEVELS. */
enum kiln_host_level kiln_host_level_named(const char *name);
/* False if --arch leaves the level out. The baseline is always wanted. */
bool kiln_host_level_wanted(struct kiln_job *job, enum kiln_host_level level);
/* Has the function compiled for the level. */
void kiln_host_set_level(LLVMValueRef fn, enum kiln_host_level level);

#endif
