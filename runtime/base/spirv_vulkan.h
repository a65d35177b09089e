/* Reads SPIR-V for Vulkan: the notes of Kiln's own, and the interface of another compiler's. No input is trusted. */
#ifndef KILN_RUNTIME_SPIRV_VULKAN_H
#define KILN_RUNTIME_SPIRV_VULKAN_H

#include "runtime/base/bundle.h"
#include "runtime/base/spirv.h"
#include <kiln/abi/vulkan.h>

/* What KILN_VULKAN_KERNEL_NOTE says. */
struct kernel_note {
    bool is_present;
    uint32_t shared_bytes, private_bytes, is_indirect;
    uint32_t word_count, words[KILN_VULKAN_PUSH_WORDS];
    uint32_t scratch_bytes; /* from KILN_VULKAN_SCRATCH_NOTE, or 0 */
};

/* This one needs no facts. */
kiln_status spirv_read_kernel_note(const struct spirv *module, uint32_t function, struct kernel_note *note);
bool spirv_is_for_vulkan(const struct spirv *module);
/* For spirv_read_kernels, once the bundle has room for the kernels. */
kiln_status spirv_read_vulkan_kernels(const struct spirv *module, struct bundle *bundle);

#endif
