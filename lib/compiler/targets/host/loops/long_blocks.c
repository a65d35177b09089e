/* Split very long blocks, as the time of LLVM 19's instruction scheduler grows with the square of their length.
 * The back end would join the pieces again, unless their addresses are taken. */
#include "ir/inspect.h"
#include "ir/shim.h"
#include "targets/host/loops/loops.h"

enum { LONG_BLOCK = 6000, PIECE = 1000 }; /* instructions */

static void start_piece(struct kiln_job *job, LLVMValueRef inst) {
    LLVMValueRef address = LLVMBlockAddress(kiln_function_of(inst), kiln_shim_split_block(inst, "piece"));
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(job->context), KILN_TYPES(LLVMTypeOf(address)), false);
    LLVMValueRef nothing = LLVMGetInlineAsm(type, "", 0, "X", 1, true, false, LLVMInlineAsmDialectATT, false);
    kiln_build_before(job, inst);
    LLVMBuildCall2(job->builder, type, nothing, &address, 1, "");
}

static bool split(struct kiln_job *job, LLVMBasicBlockRef block) {
    struct kiln_values cuts = {0};
    size_t length = 0;
    for (LLVMValueRef inst = kiln_first_non_phi(block); inst; inst = LLVMGetNextInstruction(inst)) {
        if (LLVMIsAAllocaInst(inst)) /* outside the entry block it would grow the stack */
            length = cuts.len = 0;
        if (++length % PIECE == 0)
            kiln_push(job->arena, &cuts, inst);
    }
    /* From the end, so that each split moves few instructions. */
    for (size_t i = cuts.len; length > LONG_BLOCK && i-- > 0;)
        start_piece(job, cuts.at[i]);
    return length > LONG_BLOCK;
}

bool kiln_host_split_long_blocks(struct kiln_job *job) {
    bool changed = false;
    kiln_each_function(fn, job->module)
        kiln_each_block(block, fn)
            changed |= split(job, block);
    return changed;
}
