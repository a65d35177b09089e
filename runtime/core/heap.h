/* The device's heap, from which malloc in kernels takes its blocks. <kiln/abi/heap.h> has its layout. */
#ifndef KILN_RUNTIME_HEAP_H
#define KILN_RUNTIME_HEAP_H

#include "runtime/base/objects.h"

/* Makes the heap if the device has none yet. It goes with the device's other memory. */
kiln_status heap_address(kiln_device *device, void **address);

#endif
