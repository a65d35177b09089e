#include "tensor/code/scratch.h"

#include "tensor/graph/graph.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 64 * 1024 };

struct kiln_scratch_block {
    struct kiln_scratch_block *next;
    char bytes[];
};

void kiln_scratch_begin(struct kiln_scratch *scratch) {
    scratch->next = scratch->first;
    scratch->end = scratch->first + sizeof scratch->first;
    scratch->blocks = NULL;
}

void kiln_scratch_end(struct kiln_scratch *scratch) {
    for (struct kiln_scratch_block *block = scratch->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
}

void kiln_scratch_grow(struct kiln_scratch *scratch, size_t bytes) {
    size_t size = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
    struct kiln_scratch_block *block = kiln_allocate(sizeof *block + size);
    if (!block)
        longjmp(scratch->escape, 1);
    block->next = scratch->blocks;
    scratch->blocks = block;
    scratch->next = block->bytes;
    scratch->end = block->bytes + size;
}
