/* For the device libraries: C that the build compiles to bitcode, one library for each folder. */
#ifndef KILN_DEVICE_DEVICE_H
#define KILN_DEVICE_DEVICE_H

#include <kiln/kernel.h>
#include <stdbool.h>
#include <stdint.h>

/* KILN_SHARED for library code, which is not searched for marks. Use it at file scope, without static. */
#define KILN_LIBRARY_SHARED __attribute__((section("kiln.shared"), loader_uninitialized))
/* Without one initialised variable in a section, clang takes it to be read-only. */
__attribute__((section("kiln.shared"), unused)) static int kiln_shared_is_writable = 0;

/* kiln_target() for library code. It does not open the calling kernel to host-only code. */
kiln_target_id kiln_library_target(void) KILN_PURE_;

/* Fails the launch with "PLACE: MESSAGE", and ends the work-item. The place may be empty. */
_Noreturn void kiln_fail(const char *place, const char *message);
/* What the runtime gives the kernels that call this. */
void *kiln_heap_of_launch(void) KILN_PURE_;

#endif
