/* Refuse a kernel whose locals, with those of the deepest chain of calls, need more memory than CUDA has.
 * Needs: the optimiser done, as it removes locals.  Leaves: the module as it was.
 *   alloca [100000 x i32]; alloca [100000 x i32]  ->  error: kernel 'k' needs 800000 bytes of private memory
 *
 * ptxas takes such a kernel, and no launch of it can succeed.
 */
#include "passes/legalise/alignment.h"
#include "targets/ptx/ptx.h"

enum { LARGEST_STACK = 512 * 1024 };

struct stack {
    uint64_t own, deepest; /* bytes */
    LLVMValueRef callee;   /* the one on the deepest chain, if it needs any */
};

static struct stack *stack_of(struct kiln_job *job, struct kiln_map *stacks, LLVMValueRef fn) {
    struct stack *stack = kiln_map_get(stacks, fn);
    if (stack)
        return stack;
    stack = kiln_new(job->arena, struct stack, 1);
    kiln_map_put(job->arena, stacks, fn, stack);
    uint64_t below = 0;
    kiln_each_instruction(inst, fn) {
        if (LLVMIsAAllocaInst(inst))
            stack->own = kiln_round_up(stack->own, LLVMGetAlignment(inst)) + kiln_alloca_size(job, inst);
        LLVMValueRef callee = kiln_callee(inst);
        if (callee && stack_of(job, stacks, callee)->deepest > below) {
            below = stack_of(job, stacks, callee)->deepest;
            stack->callee = callee;
        }
    }
    stack->deepest = stack->own + below;
    return stack;
}

bool kiln_ptx_check_frames(struct kiln_job *job) {
    struct kiln_map stacks = {0};
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        const struct stack *stack = stack_of(job, &stacks, kernel);
        if (stack->deepest <= LARGEST_STACK)
            continue;
        kiln_error(job, kernel, "kernel '%s' needs %llu bytes for local variables, over CUDA's limit of %d",
                   kiln_name(kernel), (unsigned long long)stack->deepest, LARGEST_STACK);
        for (LLVMValueRef fn = stack->callee; fn; fn = stack->callee) {
            stack = stack_of(job, &stacks, fn);
            const char *name = kiln_name(fn);
            kiln_note(job, NULL, "%llu of them are in '%s'", (unsigned long long)stack->own,
                      name + (*name == '$'));
        }
        kiln_note(job, NULL, "allocate large arrays with kiln_alloc, and give each work-item a part");
    }
    return false;
}
