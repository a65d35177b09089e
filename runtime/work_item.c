/* <kiln/kernel.h> for ordinary host code, which may call a kernel's helpers: a launch of one work-item. */
#include <kiln/kiln.h>

#define CONSTANT(name, value)                  \
    KILN_API size_t name(unsigned dimension) { \
        (void)dimension;                       \
        return value;                          \
    }

CONSTANT(kiln_global_id, 0)
CONSTANT(kiln_local_id, 0)
CONSTANT(kiln_group_id, 0)
CONSTANT(kiln_global_size, 1)
CONSTANT(kiln_local_size, 1)
CONSTANT(kiln_num_groups, 1)

KILN_API void kiln_barrier(void) {}

/* Such a launch has no shared_bytes. */
KILN_API void *kiln_dynamic_shared(void) {
    return NULL;
}

KILN_API kiln_target_id kiln_target(void) {
    return KILN_TARGET_HOST;
}
