/* What Kiln's SPIR-V for Vulkan and its runtime agree on. docs/devices/vulkan.md describes the module. */
#ifndef KILN_ABI_VULKAN_H
#define KILN_ABI_VULKAN_H

#include <kiln/abi/spirv_faults.h>
#include <stdint.h>

/* The ids of its specialization constants, besides KILN_FAULTS_SPEC_ID. Each has 32 bits, and may be missing. */
enum kiln_vulkan_constant {
    /* The size of a group, with the next two for y and z. The entry point's LocalSize must say the same. */
    KILN_VULKAN_GROUP_SIZE = 0,
    KILN_VULKAN_SHARED_BYTES = 3, /* dynamic shared memory: a multiple of 8, and not 0 */
    KILN_VULKAN_LAUNCH = 4,       /* a set of kiln_vulkan_launch */
    KILN_VULKAN_TRAITS = 5,       /* a set of kiln_vulkan_trait */
    KILN_VULKAN_BIAS = 6,         /* a pointer is a device address plus 2^32 times this */
};

/* What sets a launch apart from the usual one. A pipeline that has a bit also serves launches without it. */
enum kiln_vulkan_launch {
    KILN_VULKAN_UNEVEN = 1, /* the last groups have items that must not run */
    KILN_VULKAN_GENERAL =
        2, /* it has an offset, or 2^32 items along a dimension, or takes several dispatches */
};

/* What a device does beyond Vulkan's promises. Each allows shorter code within the same bounds. */
enum kiln_vulkan_trait {
    KILN_VULKAN_FUSES = 1,                    /* Fma with NoContraction rounds once, for float */
    KILN_VULKAN_FUSES_DOUBLE = 2,             /* and for double */
    KILN_VULKAN_KEEPS_SUBNORMALS = 4,         /* the entry point has DenormPreserve for float */
    KILN_VULKAN_DIVIDES_EXACTLY = 8,          /* FDiv and Sqrt round correctly, for both types */
    KILN_VULKAN_KEEPS_DOUBLE_SUBNORMALS = 16, /* the entry point has DenormPreserve for double */
};

/* It follows a kernel's packed arguments, at the next multiple of 8. A bare module reads only `data`. */
struct kiln_vulkan_param {
    uint64_t data;                      /* a pointer to the block of a KILN_RECORD_DATA */
    uint32_t first_group[3], groups[3]; /* where this dispatch starts, and the size of the whole launch */
    uint64_t scratch;                   /* a pointer, for a kernel with a KILN_VULKAN_SCRATCH_NOTE */
};

/* Every device has this many words of push constants. */
enum { KILN_VULKAN_PUSH_WORDS = 32 };
/* Added to the number of a word in the note below: the bias is taken from that word as it is pushed. */
enum { KILN_VULKAN_WITHOUT_BIAS = 1 << 16 };

/* An OpString for each entry point holds this text, and then numbers with a space before each:
 *   - the id of its function;
 *   - its static shared memory and its private arrays, in bytes;
 *   - 1 if it is indirect, else 0;
 *   - for each word of its push constants, the word of the packed arguments that goes there.
 * An indirect kernel has two more words of push constants: a pointer to all the packed arguments, which must be
 * aligned to KILN_MAX_ALIGN. */
#define KILN_VULKAN_KERNEL_NOTE "kiln.kernel"

/* A kernel with long private arrays has this too, with its function's id and the bytes of scratch memory that each
 * work-item of a dispatch needs. The items are rounded up to a multiple of KILN_VULKAN_SCRATCH_LANES. */
#define KILN_VULKAN_SCRATCH_NOTE "kiln.scratch"
enum { KILN_VULKAN_SCRATCH_LANES = 32 };

/* A bare module has no records, so it has these two as well.
 * The first is followed by the function's id, its kiln_kernel_flag bits, its required size and its size hint, and
 * for each parameter its kiln_param_kind, size, alignment and offset. */
#define KILN_VULKAN_SIGNATURE_NOTE "kiln.signature"
/* A space follows, and then a part of a KILN_RECORD_DATA in hexadecimal. The parts are in order. */
#define KILN_VULKAN_DATA_NOTE "kiln.data"

#endif
