/* Make real recursion cheaper, as C compilers do: a call in tail position becomes a loop, and a small function is
 * inlined into itself, so that the many calls for the leaves of a tree are mere tests.
 * Needs: portable form.  Leaves: a test for overflow in each real call, and in each turn that stands for one.
 */
#include "ir/inspect.h"
#include "passes/calls/calls.h"
#include "targets/host/prepare/prepare.h"

enum { LARGEST_RESULT = 800, MOST_LEVELS = 3 }; /* the first is in instructions */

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

/* It compares the sum of the frame's address and the top, as kiln-lower-stack has left it. */
static bool is_test_of_limit(LLVMValueRef inst) {
    LLVMValueRef sum = LLVMIsAICmpInst(inst) ? LLVMGetOperand(inst, 0) : NULL;
    LLVMValueRef bits =
        sum && kiln_opcode(sum) == LLVMAdd ? LLVMIsAPtrToIntInst(LLVMGetOperand(sum, 0)) : NULL;
    return bits && kiln_is_intrinsic(LLVMGetOperand(bits, 0), "llvm.addressofreturnaddress") &&
           LLVMGetICmpPredicate(inst) == LLVMIntSLT;
}

/* An inlined copy takes no room of its own. A test in a loop stays, to end endless recursion. */
static void drop_test_of_limit(struct kiln_job *job, LLVMValueRef copy) {
    struct kiln_values insts = kiln_instructions(job, copy);
    kiln_each(inst, insts)
        if (is_test_of_limit(inst) && !kiln_is_in_loop(job, inst))
            kiln_replace_and_erase(inst, kiln_int(job, 1, 0));
}

static void inline_into_itself(struct kiln_job *job, LLVMValueRef fn) {
    size_t size = kiln_instructions(job, fn).len, total = size;
    LLVMValueRef copy = kiln_shim_clone_function(fn, "");
    drop_test_of_limit(job, copy);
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
