/* <kiln/kernel.h> and <math.h> on NVIDIA's special registers and libdevice. */
#include "device/device.h"

#define REGISTER(name, axis) uint32_t name##_##axis(void) __asm__("llvm.nvvm.read.ptx.sreg." #name "." #axis);
#define INDEX_FUNCTION(function, name, beyond) \
    REGISTER(name, x)                          \
    REGISTER(name, y)                          \
    REGISTER(name, z)                          \
    size_t function(unsigned dimension) {      \
        return dimension == 0   ? name##_x()   \
               : dimension == 1 ? name##_y()   \
               : dimension == 2 ? name##_z()   \
                                : (beyond);    \
    }

INDEX_FUNCTION(kiln_local_id, tid, 0)
INDEX_FUNCTION(kiln_group_id, ctaid, 0)
INDEX_FUNCTION(kiln_local_size, ntid, 1)
INDEX_FUNCTION(kiln_num_groups, nctaid, 1)

size_t kiln_global_id(unsigned dimension) {
    return kiln_group_id(dimension) * kiln_local_size(dimension) + kiln_local_id(dimension);
}

size_t kiln_global_size(unsigned dimension) {
    return kiln_num_groups(dimension) * kiln_local_size(dimension);
}

size_t kiln_global_offset(unsigned dimension) {
    (void)dimension;
    return 0;
}

unsigned kiln_work_dim(void) {
    return kiln_global_size(2) > 1 ? 3 : kiln_global_size(1) > 1 ? 2 : 1;
}

void bar_sync(void) __asm__("llvm.nvvm.barrier0");

void kiln_barrier(void) {
    bar_sync();
}

extern char kiln_dynamic_area[] __attribute__((section("kiln.shared"), aligned(128)));

void *kiln_dynamic_shared(void) {
    return kiln_dynamic_area;
}

#define FORWARD(type, name, params, args) \
    type __nv_##name params;              \
    type name params {                    \
        return __nv_##name args;          \
    }
#define UNARY(type, name) FORWARD(type, name, (type x), (x))
#define BINARY(type, name) FORWARD(type, name, (type x, type y), (x, y))
#define SCALE(type, name) FORWARD(type, name, (type x, int n), (x, n))
#define KILN_MATH(name, shape) shape(float, name##f) shape(double, name)
#include "device/math.def"
