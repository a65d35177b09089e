/* Does nothing, so that its time is the cost of a launch. */
#include <kiln/kernel.h>

KILN_KERNEL void empty(void) {}
