/* Copy a function for each callback that it is given by name. The analysis of pointers does not tell callers
 * apart, so with one qsort for all comparisons, each call would seem to reach all of them.
 * Needs: locals in SSA form.  Leaves: no function that is named as an argument, up to a limit.
 *   call @qsort(%p, %n, 4, @by_size)  ->  call @qsort.1(%p, %n, 4, null), which calls @by_size
 */
#include "passes/lower/lower.h"
#include "passes/lower/pointers.h"

enum { LARGEST_GROWTH = 200000 }; /* in instructions */

struct specialisation {
    LLVMValueRef callback, copy;
    unsigned param;
    struct specialisation *next;
};

/* A function that only stores its callback gains nothing from a copy. */
static bool uses_for_call(LLVMValueRef param) {
    kiln_each_use(use, param)
        if (!LLVMIsAStoreInst(LLVMGetUser(use)) ||
            LLVMIsAAllocaInst(kiln_shim_underlying_object(LLVMGetOperand(LLVMGetUser(use), 1))))
            return true;
    return false;
}

bool kiln_opt_callbacks(struct kiln_job *job) {
    struct kiln_map copies = {0};
    struct kiln_values work = kiln_all_instructions(job);
    size_t before = work.len;
    kiln_each(call, work) {
        for (unsigned i = 0; kiln_callee(call) && i < LLVMGetNumArgOperands(call); i++) {
            LLVMValueRef fn = kiln_callee(call), callback = LLVMIsAFunction(LLVMGetOperand(call, i));
            if (!callback || LLVMIsDeclaration(fn) || kiln_is_kernel(fn) || i >= LLVMCountParams(fn) ||
                LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(fn) ||
                !uses_for_call(LLVMGetParam(fn, i)))
                continue;
            struct specialisation *found = kiln_map_get(&copies, fn);
            while (found && (found->callback != callback || found->param != i))
                found = found->next;
            if (!found && work.len - before > LARGEST_GROWTH)
                continue;
            if (!found) {
                found = kiln_new(job->arena, struct specialisation, 1);
                *found = (struct specialisation){callback, kiln_shim_clone_function(fn, kiln_name(fn)), i,
                                                 kiln_map_get(&copies, fn)};
                kiln_map_put(job->arena, &copies, fn, found);
                LLVMReplaceAllUsesWith(LLVMGetParam(found->copy, i), callback);
                kiln_each_instruction(inst, found->copy)
                    kiln_push(job->arena, &work, inst);
            }
            LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, found->copy);
            LLVMSetOperand(call, i, LLVMConstNull(LLVMTypeOf(callback)));
            kiln_remove_attribute(call, 1 + i, "nonnull");
            kiln_remove_attribute(found->copy, 1 + i, "nonnull");
        }
    }
    if (copies.len)
        kiln_run_llvm(job, "globaldce");
    return copies.len;
}
