/* Tells the runtime, before any constructor of the program can open a device, that kernels follow malloc's memory. */
#include <kiln/abi/malloc.h>

#pragma weak kiln_allocator

__attribute__((constructor(101))) static void request(void) {
    kiln_require_unified_malloc(&kiln_allocator);
}
