/* Memory for one evaluation, freed all at once. A small one never leaves the stack.
 * When the heap has no room the allocation jumps to `escape`, so planning code has no failure paths. */
#ifndef KILN_TENSOR_SCRATCH_H
#define KILN_TENSOR_SCRATCH_H

#include <setjmp.h>
#include <stddef.h>

struct kiln_scratch {
    char *next, *end;
    struct kiln_scratch_block *blocks;
    jmp_buf escape;
    _Alignas(max_align_t) char first[32 * 1024];
};

void kiln_scratch_begin(struct kiln_scratch *scratch);
void kiln_scratch_end(struct kiln_scratch *scratch);
void kiln_scratch_grow(struct kiln_scratch *scratch, size_t bytes);

/* The memory is aligned for pointers and 64-bit numbers, and is not cleared. */
static inline void *kiln_scratch_take(struct kiln_scratch *scratch, size_t bytes) {
    bytes += -bytes % sizeof(void *);
    if (bytes > (size_t)(scratch->end - scratch->next))
        kiln_scratch_grow(scratch, bytes);
    scratch->next += bytes;
    return scratch->next - bytes;
}

#define kiln_take(scratch, type, count) ((type *)kiln_scratch_take(scratch, sizeof(type) * (count)))

#endif
