/* Is preloaded before Mesa's drm-shim, which in 26.1 forgets the address that a driver wants a buffer mapped at.
 * Unified memory needs that, so the buffer is mapped anywhere and then moved. */
#include <dlfcn.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/types.h>

void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset) {
    typeof(mmap64) *next = (typeof(mmap64) *)dlsym(RTLD_NEXT, "mmap64");
    if (!(flags & MAP_FIXED) || !(flags & MAP_SHARED))
        return next(addr, len, prot, flags, fd, offset);
    void *anywhere = next(NULL, len, prot, flags & ~MAP_FIXED, fd, offset);
    return anywhere == MAP_FAILED ? MAP_FAILED
                                  : mremap(anywhere, len, len, MREMAP_MAYMOVE | MREMAP_FIXED, addr);
}
