/* Where the variables of private, shared and constant memory lie.
 *
 * Vulkan has no pointers into those, only arrays of one type. So each variable gets a number for its address, and
 * an array to live in: one of its own if every access to it can be traced, else its part of a pool. */
#ifndef KILN_TARGETS_VULKAN_LAYOUT_H
#define KILN_TARGETS_VULKAN_LAYOUT_H

#include "ir/kernel.h"

struct array {
    enum kiln_space space;
    uint64_t start, size; /* its addresses */
    bool is_growing;      /* it ends with dynamic shared memory */
    LLVMValueRef alloca;  /* the only variable in it, if that is a local */
    struct kiln_values accesses;
    struct KILN_LIST(struct resident) residents;
};

/* A shared variable has an address in each kernel that uses it. */
struct resident {
    LLVMValueRef variable, kernel;
    uint64_t address;
};

struct arrays KILN_LIST(struct array *);

/* Needs instructions to use variables directly, and only kernels to name shared ones. */
struct arrays kiln_lay_out_arrays(struct kiln_job *job);

#endif
