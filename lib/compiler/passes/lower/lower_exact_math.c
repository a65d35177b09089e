/* Make powers, roots and logarithms exact where the result is representable, so that (int)pow(3, 2) is 9.
 * Most targets' own functions promise only a few ulp. Calls that may be approximate stay as they are.
 * Needs: helpers inlined, after which LLVM has simplified the calls that it knows.  Leaves: portable form.
 *   %r = call double @pow(%x, %y)  ->  %estimate = call double @pow(%x, %y); <kiln_exact_pow(%x, %y, %estimate)>
 */
#include "passes/lower/lower.h"

/* device/exact.inc has the corrections. */
static const char *const functions[] = {"cbrt", "exp10", "exp2", "hypot", "log10", "log2", "pow", "tgamma"};
static const char *const powers[] = {"exp2", "log2", "pow"};

static void add_corrections(struct kiln_job *job, const char *name, struct kiln_values *corrections) {
    struct kiln_values calls = kiln_calls_to(job, name);
    kiln_each(call, calls) {
        if (!LLVMIsDeclaration(kiln_callee(call)) ||
            LLVMGetCalledFunctionType(call) != kiln_math_function_type(job, name) ||
            LLVMGetFastMathFlags(call) & LLVMFastMathApproxFunc)
            continue;
        struct kiln_values args = kiln_arguments(job, call), users = kiln_users(job, call);
        kiln_push(job->arena, &args, call);
        kiln_build_after(job, call);
        LLVMValueRef corrected = kiln_build_call(job, kiln_format(job->arena, "kiln_exact_%s", name),
                                                 LLVMTypeOf(call), args.at, args.len);
        kiln_each(user, users)
            kiln_replace_operand(user, call, corrected);
        kiln_push(job->arena, corrections, corrected);
    }
}

bool kiln_lower_exact_math(struct kiln_job *job) {
    struct kiln_values corrections = {0};
    for (size_t i = 0; i < KILN_COUNT(functions); i++) {
        if (job->target->has_exact_powers && kiln_is_one_of(functions[i], powers, KILN_COUNT(powers)))
            continue;
        add_corrections(job, functions[i], &corrections);
        add_corrections(job, kiln_format(job->arena, "%sf", functions[i]), &corrections);
    }
    if (!corrections.len)
        return false;
    kiln_link_common_library(job);
    kiln_each(call, corrections)
        kiln_shim_inline_call(call);
    kiln_run_llvm(job, "globaldce");
    return true;
}
