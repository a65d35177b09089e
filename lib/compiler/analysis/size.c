#include "analysis/size.h"

/* A branch to an earlier block counts as a loop. */
struct kiln_size kiln_measure(LLVMValueRef fn) {
    struct kiln_arena scratch = {0};
    struct kiln_map earlier = {0};
    struct kiln_size size = {0};
    kiln_each_block(block, fn) {
        kiln_set_add(&scratch, &earlier, block);
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            size.loops += kiln_map_get(&earlier, LLVMGetSuccessor(branch, i)) != NULL;
        kiln_each_in_block(inst, block)
            size.instructions++;
    }
    kiln_arena_free(&scratch);
    return size;
}
