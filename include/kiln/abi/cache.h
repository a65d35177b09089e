/* The disk cache, which the runtime and the run-time compiler share. Each has a folder in it.
 *
 * A file is written under another name and then renamed, and starts with the kiln_checksum of its other bytes. So
 * readers need no lock, and a killed writer does no harm. Files hold code that we run, so no other user may be able
 * to write to them. */
#ifndef KILN_ABI_CACHE_H
#define KILN_ABI_CACHE_H

#include <kiln/runtime.h>

/* Opens the folder of that name, and gives the most that its files may take. The descriptor is -1 if there is no
 * cache. Only a malformed $KILN_CACHE_SIZE is a failure. */
KILN_API kiln_status kiln_cache_folder(const char *name, int *folder, uint64_t *limit);
/* The size of a file. 0 if it is missing, or not to be trusted. */
KILN_API size_t kiln_cache_size(int folder, const char *name);
/* Zero unless the file has that size, and is not damaged. */
KILN_API int kiln_cache_read(int folder, const char *name, void *bytes, size_t size);
/* Sets the first eight bytes. Zero if the file could not be written. */
KILN_API int kiln_cache_write(int folder, const char *name, void *bytes, size_t size);

#endif
