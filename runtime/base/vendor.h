/* Loads a vendor's library at run time, so that Kiln builds and starts without it. */
#ifndef KILN_RUNTIME_VENDOR_H
#define KILN_RUNTIME_VENDOR_H

#include <kiln/runtime.h>
#include <stdbool.h>

/* Fills a table of function pointers. Their names follow each other, each with its NUL, and `optional` says of each
 * whether it may be missing. `what` names the library in messages. It stays loaded, as drivers start threads. */
kiln_status vendor_load(const char *what, const char *path, void *table, const char *names,
                        const bool *optional, size_t count);

/* The size of the stack that a thread gets if a driver starts it now. */
size_t vendor_stack_bytes(void);
/* For a driver that keeps the private memory of so many work-items on such a stack, and does not check that it fits.
 * Sets *room to the most that each may have. */
kiln_status vendor_check_stack(const kiln_kernel *kernel, size_t item_bytes, size_t stack_bytes, size_t items,
                               size_t *room);

/* Before Mesa 25.0, llvmpipe silently ends a loop early. Gives what such a version lacks, and otherwise NULL. */
const char *vendor_llvmpipe_lacks(const char *version);

#endif
