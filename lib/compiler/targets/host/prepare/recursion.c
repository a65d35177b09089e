/* Make real recursion cheaper, as C compilers do: a call in tail position becomes a loop, and a small function is
 * inlined into itself, so that the many calls for the leaves of a tree are mere tests.
 * Needs: portable form.  Leaves: every test for overflow.
 */
#include "passes/calls/calls.h"
#include "targets/host/prepare/prepare.h"

enum { LARGEST_RESULT = 400, MOST_LEVELS = 2 }; /* the first is in instructions */

static struct kiln_values own_calls(struct kiln_job *job, LLVMValueRef fn, LLVMValueRef callee) {
    struct kiln_values calls = {0};
    kiln_each_instruction(inst, fn)
        if (kiln_callee(inst) == callee)
            kiln_push(job->arena, &calls, inst);
    return calls;
}

/* Locals would make each frame several times as large. */
static bool has_locals(LLVMValueRef fn) {
    kiln_each_in_block(inst, LLVMGetEntryBasicBlock(fn))
        if (LLVMIsAAllocaInst(inst))
            return true;
    return false;
}

static void inline_into_itself(struct kiln_job *job, LLVMValueRef fn) {
    size_t size = kiln_instructions(job, fn).len, total = size;
    LLVMValueRef copy = kiln_shim_clone_function(fn, "");
    for (int level = 0; level < MOST_LEVELS; level++) {
        struct kiln_values calls = own_calls(job, fn, fn);
        if ((total += calls.len * size) > LARGEST_RESULT)
            break;
        kiln_each(call, calls) {
            LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, copy);
            kiln_shim_inline_call(call);
        }
    }
    LLVMDeleteFunction(copy);
}

bool kiln_host_opt_recursion(struct kiln_job *job) {
    struct kiln_cycles cycles = kiln_find_cycles(job);
    if (!cycles.all.len || kiln_keeps_locals(job))
        return false;
    kiln_run_llvm(job, "function(sroa,simplifycfg,tailcallelim)");
    kiln_each(cycle, cycles.all)
        if (cycle->len == 1 && !has_locals(cycle->at[0]))
            inline_into_itself(job, cycle->at[0]);
    return true;
}
