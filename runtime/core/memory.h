/* The life of a block of memory, from allocation through the pool to release. */
#ifndef KILN_RUNTIME_MEMORY_H
#define KILN_RUNTIME_MEMORY_H

#include "runtime/base/objects.h"

void memory_init(struct memory *memory);
/* kiln_alloc, for what the runtime keeps. */
void *memory_alloc_own(kiln_device *device, size_t bytes);
/* Frees what the program allocated. */
void memory_free_all_but_lasting(kiln_device *device);
/* Releases every block. The device has no work left. */
void memory_destroy(kiln_device *device);
/* Releases freed blocks that no work can use any longer. */
void memory_collect(kiln_device *device);
/* The stream has no work left, and is going away. Needs the device's lock. */
void memory_forget_stream(kiln_stream *stream);
/* kiln_alloc and kiln_free for the runtime's own use, which the device's statistics leave out. */
void *memory_alloc_uncounted(kiln_device *device, size_t bytes);
void memory_free_uncounted(kiln_device *device, void *pointer);

#endif
