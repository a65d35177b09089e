/* Every type, constant and prototype that the runtime declares for OpenCL, against Khronos's header. */
// REQUIRES: opencl
// RUN: gcc -std=c11 -Wall -Werror %includes %opencl-headers -fsyntax-only %s
#include "runtime/opencl/api.h"

#define CL_TARGET_OPENCL_VERSION 220
#include <CL/cl_ext.h>

#define SAME_TYPE(a, b, what) _Static_assert(__builtin_types_compatible_p(a, b), what);

#define CHECK_TYPE(name, type) SAME_TYPE(name, type, #name)
OPENCL_TYPES(CHECK_TYPE)

#define CHECK_CONSTANT(name, value) _Static_assert((name) == (value), #name);
OPENCL_CONSTANTS(CHECK_CONSTANT)

#define CHECK_ERROR(name, value, status) _Static_assert((name) == (value), #name);
OPENCL_ERRORS(CHECK_ERROR)

#define CHECK_PROTOTYPE(result, name, ...) SAME_TYPE(__typeof__(&name), result (*)(__VA_ARGS__), #name)
OPENCL_FUNCTIONS(CHECK_PROTOTYPE)
