/* What malloc and realloc are defined as in lifetimes.c. */
#undef malloc
#undef realloc
#include <stdlib.h>

/* Counts down. The allocation that finds it at 0 fails. */
_Atomic long allocations_before_failure = -1;

void *failing_malloc(size_t bytes) {
    return allocations_before_failure-- == 0 ? NULL : malloc(bytes);
}

void *failing_realloc(void *old, size_t bytes) {
    return allocations_before_failure-- == 0 ? NULL : realloc(old, bytes);
}
