/* The functions of <kiln/kernel.h>, over Vulkan's builtin variables. */
#include "device/device.h"
#include "targets/vulkan/device/builtins.h"

#define INLINE __attribute__((always_inline))

/* Each of these needs a constant dimension. */
#define VECTOR(name, builtin, beyond)                                                   \
    uint32_t name##_along(unsigned dimension) BUILTIN("kiln.vulkan." builtin);          \
    static inline INLINE uint32_t name(unsigned dimension) {                            \
        uint32_t x = name##_along(0), y = name##_along(1), z = name##_along(2);         \
        return dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : (beyond); \
    }
VECTOR(local_id, "LocalInvocationId", 0)
VECTOR(local_size, "WorkgroupSize", 1)
VECTOR(id_in_dispatch, "GlobalInvocationId", 0)
VECTOR(group_in_dispatch, "WorkgroupId", 0)
VECTOR(groups_in_dispatch, "NumWorkgroups", 1)
/* The members of kiln_vulkan_param. */
VECTOR(first_group, "first_group", 0)
VECTOR(groups_in_launch, "groups", 1)

static inline INLINE bool launch_is(enum kiln_vulkan_launch kind) {
    return spec_constant(KILN_VULKAN_LAUNCH, 0) & kind;
}

INLINE bool kiln_range_is_uneven(void) {
    return launch_is(KILN_VULKAN_UNEVEN);
}

INLINE size_t kiln_range_offset(size_t offset) {
    return launch_is(KILN_VULKAN_GENERAL) ? offset : 0;
}

INLINE size_t kiln_local_id(unsigned dimension) {
    return local_id(dimension);
}

INLINE size_t kiln_local_size(unsigned dimension) {
    return local_size(dimension);
}

INLINE size_t kiln_group_id(unsigned dimension) {
    uint32_t first = first_group(dimension);
    return group_in_dispatch(dimension) + (launch_is(KILN_VULKAN_GENERAL) ? first : 0);
}

INLINE size_t kiln_num_groups(unsigned dimension) {
    uint32_t all = groups_in_launch(dimension), here = groups_in_dispatch(dimension);
    return launch_is(KILN_VULKAN_GENERAL) ? all : here;
}

INLINE size_t kiln_global_id(unsigned dimension) {
    size_t general = kiln_group_id(dimension) * local_size(dimension) + local_id(dimension);
    size_t usual = id_in_dispatch(dimension);
    return launch_is(KILN_VULKAN_GENERAL) ? general : usual;
}

INLINE size_t kiln_global_size(unsigned dimension) {
    return kiln_num_groups(dimension) * local_size(dimension);
}

INLINE size_t kiln_global_offset(unsigned dimension) {
    (void)dimension;
    return 0;
}

INLINE unsigned kiln_work_dim(void) {
    return kiln_global_size(2) > 1 ? 3 : 1 + (kiln_global_size(1) > 1);
}

void barrier(int orders_global_memory) __asm__("kiln.vulkan.barrier") __attribute__((convergent));

INLINE void kiln_barrier(void) {
    barrier(true);
}

extern char kiln_dynamic_area[] __attribute__((section("kiln.shared"), aligned(128)));

INLINE void *kiln_dynamic_shared(void) {
    return kiln_dynamic_area;
}
