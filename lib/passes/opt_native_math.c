/* On NVIDIA's GPUs, give the native_* functions of <kiln/builtins.h> the hardware's approximations.
 * Needs: the checks passed, and those functions not yet inlined.  Leaves: calls of libdevice.
 *   define float @kiln_native_sin_(float %x) { call @sinf }  ->  ... { call @__nv_fast_sinf }
 *
 * After inlining they look like any call under -ffast-math, for which these are too coarse: the error of a
 * sine or logarithm is absolute, and a power needs a positive base.
 */
#include <string.h>

#include "passes/internal.h"

static bool has_fast_form(const char *name) {
    static const char *const names[] = {"sinf", "cosf",  "tanf",   "expf", "exp10f",
                                        "logf", "log2f", "log10f", "powf"};
    for (size_t i = 0; i < KILN_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static void call_fast_form(struct kiln_job *job, LLVMValueRef call) {
    const char *name = kiln_format(job->arena, "__nv_fast_%s", kiln_callee_name(call));
    struct kiln_values args = kiln_arguments(job, call);
    kiln_build_before(job, call);
    kiln_replace_and_erase(call, kiln_build_call(job, name, LLVMTypeOf(call), args.at, args.len));
}

bool kiln_opt_native_math(struct kiln_job *job) {
    struct kiln_values calls = {0};
    kiln_each_function(fn, job->module)
        if (job->target->kind == TARGET_PTX && strstr(kiln_name(fn), "kiln_native_"))
            kiln_each_instruction(inst, fn)
                if (has_fast_form(kiln_callee_name(inst)))
                    kiln_push(job->arena, &calls, inst);
    kiln_each(call, calls)
        call_fast_form(job, call);
    return calls.len;
}
