/* The life of a block of memory, from allocation through the pool to release. */
#ifndef KILN_RUNTIME_HEAP_H
#define KILN_RUNTIME_HEAP_H

#include "runtime/base/objects.h"

void heap_init(struct heap *heap);
/* Releases every block. The device has no work left. */
void heap_destroy(kiln_device *device);
/* Releases freed blocks that no work can use any longer. */
void heap_collect(kiln_device *device);
/* The stream has no work left, and is going away. Needs the device's lock. */
void heap_forget_stream(kiln_stream *stream);

#endif
