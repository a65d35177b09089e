/* A device's copy of a program's variables. A launch first sends what the host has changed in those that its
 * kernel may reach, and what kernels have changed comes back when the host learns that they are done. The host
 * device uses the variables in place, so its mirror only tells where they are. */
#ifndef KILN_RUNTIME_MIRROR_H
#define KILN_RUNTIME_MIRROR_H

#include "runtime/base/objects.h"
#include <kiln/abi/variables.h>

/* Sets module->mirror, for a program that needs one. */
kiln_status mirror_create(kiln_module *module);
/* The device has no work left. */
void mirror_destroy(kiln_module *module);
/* The program is being unloaded, so only the executable's variables may still be written. */
void mirror_disown(kiln_module *module);

/* What the compiler knows of a kernel of a program, or NULL. */
const struct kiln_kernel_variables *variables_of(const kiln_kernel *kernel);

/* Whether an argument points to a variable that is not constant. Needs variables_of(the kernel). */
bool mirror_has_variable_argument(const struct launch *launch);

/* Refuses a host pointer within an argument, if the kernel may follow it and it leads to no variable. */
kiln_status mirror_check_arguments(const struct launch *launch);

/* Whether device memory may hold the address of a variable. Once true, it stays so. */
bool mirror_has_loose(const kiln_module *module);

/* Whether a launch needs the next three. This takes no lock. */
bool mirror_is_needed(const struct launch *launch);
/* Queues the copies to the device. An argument that it translates moves to `args`, which has room for all, and
 * `addresses` gets the kernel's extra one. mirror_end must follow, even if this fails. */
kiln_status mirror_begin(kiln_stream *stream, const kiln_kernel *kernel, void **values, char *args,
                         void **addresses);
/* Comes between stream_begin and the launch. */
kiln_status mirror_attach(kiln_stream *stream, const kiln_kernel *kernel);
void mirror_end(kiln_stream *stream, const kiln_kernel *kernel, bool launched);

#endif
