/* Faults of OpenCL drivers that Kiln's SPIR-V can work around. A module that needs to has a specialization
 * constant of 32 bits, which is 0 unless the runtime sets some of these. So other drivers drop the
 * workarounds when they compile it. */
#ifndef KILN_ABI_SPIRV_FAULTS_H
#define KILN_ABI_SPIRV_FAULTS_H

enum { KILN_FAULTS_SPEC_ID = 0x6b696c6e };

enum kiln_driver_fault {
    /* Mesa 26.1 with libclc 19: some functions of <math.h> are wrong for -0, NaN, subnormal or large
     * numbers. */
    KILN_FAULT_MATH_EDGES = 1,
    /* llvmpipe 26.1: fma of doubles rounds twice, which also spoils the functions that rely on it. */
    KILN_FAULT_SPLIT_FMA = 2,
    /* llvmpipe 26.1: a load whose address is the same for all work-items runs even if none reaches it. */
    KILN_FAULT_UNMASKED_LOADS = 4,
    /* llvmpipe with AVX-512 and LLVM up to 22: a choice between a value and a merge of its bits is wrong. */
    KILN_FAULT_MASKED_MERGES = 8,
    /* Mesa 26.1: a loop whose counter ends it by wrapping runs too long. */
    KILN_FAULT_WRAPPED_COUNTERS = 16,
    /* Intel's CPU runtime 2026.2: some loops are vectorised although their turns depend on one another. */
    KILN_FAULT_REORDERED_TURNS = 32,
};

#endif
