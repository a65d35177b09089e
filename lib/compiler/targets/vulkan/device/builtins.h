/* What the library asks of Vulkan itself. The writer of SPIR-V knows these names. */
#ifndef KILN_TARGETS_VULKAN_DEVICE_BUILTINS_H
#define KILN_TARGETS_VULKAN_DEVICE_BUILTINS_H

#include <stdbool.h>
#include <stdint.h>

#include <kiln/abi/vulkan.h>

#define BUILTIN(name) __asm__(name) __attribute__((const))

int spec_constant(int id, int otherwise) BUILTIN("_Z20__spirv_SpecConstantii");

static inline bool has_trait(enum kiln_vulkan_trait trait) {
    return spec_constant(KILN_VULKAN_TRAITS, 0) & trait;
}

/* Vulkan promises only a float's precision for either type: 2.5 ulp for a divisor from 2^-126 to 2^126, 2 ulp for
 * InverseSqrt, and what those two give together for Sqrt. Fma rounds once or twice. */
#define ESTIMATES(T, suffix, bits)                                      \
    T device_divide##suffix(T, T) BUILTIN("kiln.vulkan.FDiv." bits);    \
    T device_sqrt##suffix(T) BUILTIN("kiln.vulkan.Sqrt." bits);         \
    T device_rsqrt##suffix(T) BUILTIN("kiln.vulkan.InverseSqrt." bits); \
    T device_fma##suffix(T, T, T) BUILTIN("kiln.vulkan.Fma." bits);
ESTIMATES(float, f, "32")
ESTIMATES(double, , "64")

/* Within 3 + 2|x| ulp; and within 3 ulp, or 2^-21 from 0.5 to 2. */
float device_exp2f(float) BUILTIN("kiln.vulkan.Exp2.32");
float device_log2f(float) BUILTIN("kiln.vulkan.Log2.32");

#endif
