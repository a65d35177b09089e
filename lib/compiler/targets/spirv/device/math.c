/* The functions of math.def. OpenCL has each under the same name, overloaded on its types.
 * mesa_math.c replaces some. */

#define UNARY(name, builtin, T)                        \
    T builtin(T) __attribute__((overloadable, const)); \
    __attribute__((weak)) T name(T x) {                \
        return builtin(x);                             \
    }
#define BINARY(name, builtin, T) TWO_OPERANDS(name, builtin, T, T)
#define SCALE(name, builtin, T) TWO_OPERANDS(name, builtin, T, int)
#define TWO_OPERANDS(name, builtin, T, U)                 \
    T builtin(T, U) __attribute__((overloadable, const)); \
    __attribute__((weak)) T name(T x, U y) {              \
        return builtin(x, y);                             \
    }

#define KILN_MATH(name, shape) \
    shape(name, __spirv_ocl_##name, double) shape(name##f, __spirv_ocl_##name, float)
#include "device/math.def"
