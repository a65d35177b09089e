/* Let a work-item end inside a helper that stays a call: after a failed assertion, an overflow or exit.
 * Needs: kiln-mark-memory.  Leaves: calls of kiln_leave_kernel only in kernels.
 *   helper: call @kiln_leave_kernel()  ->  leaving = true; return
 *   kernel: call @helper()             ->  call @helper();  if (leaving) call @kiln_leave_kernel()
 */
#include "passes/calls/calls.h"

static void build_leave(struct kiln_job *job) {
    kiln_build_call(job, "kiln_leave_kernel", LLVMVoidTypeInContext(job->context), NULL, 0);
    LLVMBuildUnreachable(job->builder);
}

static LLVMBasicBlockRef add_landing(struct kiln_job *job, LLVMValueRef fn, void *data) {
    (void)data;
    if (!kiln_is_kernel(fn))
        return NULL;
    LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(job->context, fn, "leave");
    kiln_build_at_end(job, block);
    build_leave(job);
    return block;
}

/* Once a work-item has called exit, no other starts. */
static void test_exit_flag(struct kiln_job *job, LLVMValueRef kernel) {
    LLVMBasicBlockRef leave = add_landing(job, kernel, NULL), start = kiln_open_entry(job, kernel);
    LLVMValueRef address = kiln_build_query(job, KILN_EXIT_FLAG, kiln_pointer_type(job), NULL);
    LLVMValueRef flag = LLVMBuildLoad2(job->builder, kiln_int_type(job, 32), address, "");
    LLVMSetOrdering(flag, LLVMAtomicOrderingMonotonic);
    LLVMBuildCondBr(job->builder, LLVMBuildIsNull(job->builder, flag, ""), start, leave);
}

/* The passes before this one only declare it. In a kernel it needs no saved ids. */
static bool define_failure(struct kiln_job *job) {
    LLVMValueRef declared = LLVMGetNamedFunction(job->module, KILN_FAIL);
    if (!declared || !LLVMIsDeclaration(declared))
        return false;
    kiln_link_common_library(job);
    kiln_protect_barriers(job); /* the library calls all its functions convergent */
    struct kiln_values calls = kiln_calls_to(job, KILN_FAIL);
    kiln_each(call, calls)
        if (kiln_is_kernel(kiln_function_of(call)))
            kiln_shim_inline_call(call);
    kiln_add_attribute(LLVMGetNamedFunction(job->module, KILN_FAIL), KILN_FUNCTION_INDEX, "noinline", 0);
    kiln_run_llvm(job, "globaldce");
    return true;
}

/* Otherwise the target would inline the helper, and all its callers. */
static bool leave_at_traps(struct kiln_job *job) {
    struct kiln_values traps = job->target->traps ? (struct kiln_values){0} : kiln_calls_to(job, "llvm.trap");
    bool changed = false;
    kiln_each(trap, traps)
        if (kiln_tag(kiln_function_of(trap), KILN_FUNCTION_INDEX, KILN_TAG_APART)) {
            kiln_build_instead_of_rest(job, trap);
            build_leave(job);
            changed = true;
        }
    return changed;
}

bool kiln_lower_failures(struct kiln_job *job) {
    bool changed = define_failure(job);
    changed |= leave_at_traps(job);
    struct kiln_values kernels = kiln_kernels(job), calls = kiln_calls_to(job, "kiln_leave_kernel"),
                       starts = {0};
    kiln_each(kernel, kernels)
        if (kiln_kernel_flags(kernel) & KILN_MAY_EXIT) {
            test_exit_flag(job, kernel);
            changed = true;
        }
    kiln_each(call, calls)
        if (!kiln_is_kernel(kiln_function_of(call)))
            kiln_push(job->arena, &starts, call);
    if (!starts.len)
        return changed;
    LLVMValueRef flag = kiln_add_thread_local(job, kiln_int(job, 32, 0), "kiln.leaving");
    kiln_each(call, starts) {
        kiln_build_before(job, call);
        LLVMBuildStore(job->builder, kiln_int(job, 32, 1), flag);
    }
    kiln_unwind(job, &(struct kiln_unwinding){flag, starts, add_landing, NULL});
    kiln_run_llvm(job, "function(simplifycfg)");
    return true;
}
