/* The CPU that a program is built for. A folder beside this file describes each.
 * docs/internals/host-pipeline.md says what a new one needs. */
#ifndef KILN_CPU_CPU_H
#define KILN_CPU_CPU_H

#include <kiln/abi/host.h>

#include "cpu/calls.h"
#include "cpu/variadic.h"

/* An instruction set for which the host target compiles each kernel. */
struct level {
    const char *name, *title; /* in symbols and options, and in remarks; NULL above the CPU's highest */
    const char *cpu, *features;
    unsigned vector_bytes; /* 0 where kernels stay scalar */
    unsigned registers;    /* vector registers */
    bool masked_accesses;  /* it has masked loads and stores of 4 and 8 bytes, and gathers */
    bool mask_registers;   /* and with them masked accesses of every size, and scatters */
    bool converts_to_unsigned;
    char math_letter;        /* names the instruction set in libmvec's symbols */
    unsigned register_bytes; /* of those functions and of the next; in a stand-in, less than vector_bytes */
    const char *permute;     /* the intrinsic that rearranges the 4-byte words of a register, or its bytes */
    bool permutes_bytes;
    const char *compress; /* the intrinsic that moves the words of a mask's lanes to the front, or NULL */
    /* Builds x * 2^n for a register of floats or doubles, with n of the same type. NULL if no instruction does that. */
    LLVMValueRef (*build_scale)(struct kiln_job *job, LLVMValueRef x, LLVMValueRef n);
    /* The functions, with a space on either side of each, that libmvec does not have exactly enough at this level. */
    const char *inexact_math;
    bool math_drops_signs;        /* its libmvec may give 0 for tan(-0) and the like */
    const struct level *stand_in; /* for tests: the next level's vector code in this one's instructions */
};

/* Those of its back end that passes/workarounds steers around, and that another CPU's lacks. */
enum kiln_cpu_fault {
    CPU_LOSES_BFLOAT_NANS = 1,
    CPU_ROUNDS_VECTORS_TWICE = 2,
    CPU_LACKS_WIDE_PRODUCTS = 4,
    CPU_LACKS_WIDE_TO_BFLOAT = 8,
};

struct kiln_cpu {
    enum kiln_cpu_number number;
    const char *triple, *data_layout;
    const char *narrow_abi; /* with which the triples end that have 32-bit pointers */
    void (*start_back_end)(void);

    const char *intrinsics; /* how their names start */
    /* Builds plain IR for a call of one, or gives NULL. It is NULL itself if the device library has them instead. */
    LLVMValueRef (*build_portable)(struct kiln_job *job, LLVMValueRef call);
    const char *family,
        *vector_sets; /* what messages call it, and the instruction sets of those intrinsics */

    struct level levels[KILN_HOST_LEVELS]; /* from the baseline up */
    const char *level_advice;              /* for a bad --arch */
    unsigned common_vector_bytes;          /* of the widest vector that all levels pass to a function alike */
    const char *widest_vector;             /* in bits, for LLVM's prefer-vector-width */
    unsigned faults;                       /* of enum kiln_cpu_fault */

    const struct kiln_convention *convention;
    const struct kiln_va_list *va_list_kind;
};

/* The CPU whose triple this is, or NULL. */
const struct kiln_cpu *kiln_cpu_of_triple(const char *triple);
/* The CPU that the session builds for. Unless its options name one, that is the one on which it runs. */
const struct kiln_cpu *kiln_cpu(const struct kiln_job *job);
/* Gives the module that CPU's triple and data layout. */
void kiln_target_cpu(struct kiln_job *job);
/* Of the libraries that the build has made, one for each CPU, the session's. */
struct kiln_text kiln_library_for_cpu(const struct kiln_job *job, const struct kiln_library *library);

#endif
