/* Every type, constant, prototype and symbol that the runtime declares for CUDA, against the toolkit's. */
// REQUIRES: cuda
// RUN: gcc -std=c11 -Wall -Werror %includes -isystem %cuda-include %s -o %t && %t
#include "runtime/cuda/api.h"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define SAME_TYPE(a, b, what) _Static_assert(__builtin_types_compatible_p(a, b), what);

#define CHECK_TYPE(name, type) SAME_TYPE(name, type, #name)
CUDA_TYPES(CHECK_TYPE)

#define CHECK_CONSTANT(name, value) _Static_assert((name) == (value), #name);
CUDA_CONSTANTS(CHECK_CONSTANT)

#define AS_FIELD(type, name) type name;
#define CHECK_FIELD(type, name)                                    \
    SAME_TYPE(type, __typeof__(((CUDA_MEMCPY3D *)0)->name), #name) \
    _Static_assert(offsetof(struct ours, name) == offsetof(CUDA_MEMCPY3D, name), #name);
struct ours {
    CUDA_MEMCPY3D_FIELDS(AS_FIELD)
};
CUDA_MEMCPY3D_FIELDS(CHECK_FIELD)
_Static_assert(sizeof(struct ours) == sizeof(CUDA_MEMCPY3D), "CUDA_MEMCPY3D");

/* cudaTypedefs.h has the prototype of each form of a function, under the version that brought it. */
#define CHECK_PROTOTYPE(name, suffix, version, ...) \
    SAME_TYPE(PFN_##name##_v##version, CUresult (*)(__VA_ARGS__), #name)
CUDA_FUNCTIONS(CHECK_PROTOTYPE)

#define TEXT(name) #name
#define AS_SYMBOL(name, suffix, version, ...) {#name #suffix, TEXT(name)},
static const struct {
    const char *ours, *theirs; /* cuda.h renames a function to the symbol of its newest form */
} symbols[] = {CUDA_FUNCTIONS(AS_SYMBOL)};

/* The runtime keeps to the first form of these, as the second needs CUDA 12. */
static int is_kept_old(const char *symbol) {
    return strcmp(symbol, "cuEventElapsedTime") == 0 || strcmp(symbol, "cuMemPrefetchAsync") == 0;
}

int main(void) {
    int wrong = 0;
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++)
        if (strcmp(symbols[i].ours, symbols[i].theirs) != 0 && !is_kept_old(symbols[i].ours))
            wrong = printf("the runtime loads %s, and cuda.h names %s\n", symbols[i].ours, symbols[i].theirs);
    return wrong != 0;
}
