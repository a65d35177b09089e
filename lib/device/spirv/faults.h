/* For the library's workarounds of drivers' faults. */
#ifndef KILN_DEVICE_SPIRV_FAULTS_H
#define KILN_DEVICE_SPIRV_FAULTS_H

#include <stdbool.h>

#include "runtime/spirv_faults.h"

int spec_constant(int id, int otherwise) __asm__("_Z20__spirv_SpecConstantii") __attribute__((const));

static inline bool has_fault(enum kiln_driver_fault fault) {
    return spec_constant(KILN_FAULTS_SPEC_ID, 0) & fault;
}

#endif
