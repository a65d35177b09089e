/* Refuses a launch whose kernel may follow a host pointer that its device cannot read. Those to the program's
 * variables pass, whether or not they have been translated. */
#ifndef KILN_RUNTIME_FOLLOWED_H
#define KILN_RUNTIME_FOLLOWED_H

#include "runtime/core/placement.h"

/* NULL if there is nothing to check. */
static inline const struct kiln_followed_runs *followed_by(const kiln_kernel *kernel) {
    const struct kiln_program *program = kernel->module->program;
    if (!program || program->version < 3 || !program->followed ||
        kernel->module->device->info.features & KILN_FEATURE_ORDINARY_MEMORY)
        return NULL;
    return program->followed[kernel->index].count ? &program->followed[kernel->index] : NULL;
}

/* Both need followed_by(the kernel). */
kiln_status followed_check_arguments(const struct placement *placement, const kiln_kernel *kernel,
                                     void *const *values);
/* For a variable that has been sent. Sets *is_clear if it holds no such pointer for any kernel to follow. */
kiln_status followed_check_variable(struct placement *placement, size_t variable, const kiln_kernel *kernel,
                                    void *const *values, bool *is_clear);

#endif
