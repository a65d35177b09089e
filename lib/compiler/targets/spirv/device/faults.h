/* For the library's workarounds of drivers' faults. */
#ifndef KILN_TARGETS_SPIRV_DEVICE_FAULTS_H
#define KILN_TARGETS_SPIRV_DEVICE_FAULTS_H

#include <stdbool.h>

#include <kiln/abi/spirv_faults.h>

int spec_constant(int id, int otherwise) __asm__("_Z20__spirv_SpecConstantii") __attribute__((const));

static inline bool has_fault(enum kiln_driver_fault fault) {
    return spec_constant(KILN_FAULTS_SPEC_ID, 0) & fault;
}

#endif
